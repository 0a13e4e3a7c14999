"""The layers that a child puts around itself. The parent prepares them once."""

import ctypes
import errno
import mmap
import resource
import signal
from pathlib import Path
from typing import BinaryIO

from echo_sandbox import forking, kernel

ALLOWED_CALLS = (
    *("read", "write"),
    *("brk", "mremap", "munmap"),
    *("clock_gettime", "gettimeofday", "clock_nanosleep", "futex", "getpid"),
    *("restart_syscall", "rt_sigreturn", "exit", "exit_group"),
)
"""None of these makes a descriptor or a task, or reaches another process."""
STACK_BYTES = 8 * 2**20


class Confinement:
    def __init__(self, *, memory_bytes: int, cpu_s: int) -> None:
        """`memory_bytes` comes on top of all that this process has mapped by now."""
        self._filter = _compiled_filter()
        self._ruleset = kernel.new_ruleset()
        mapped = int(Path("/proc/self/statm").read_bytes().split()[0]) * mmap.PAGESIZE
        self._limits = {
            resource.RLIMIT_AS: (mapped + memory_bytes, mapped + memory_bytes),
            resource.RLIMIT_STACK: (STACK_BYTES, STACK_BYTES),
            resource.RLIMIT_CPU: (cpu_s, cpu_s + 1),
            resource.RLIMIT_CORE: (0, 0),
            resource.RLIMIT_FSIZE: (0, 0),
            resource.RLIMIT_NPROC: (0, 0),
        }
        self.layers = ["seccomp", "rlimits", *([] if self._ruleset is None else ["landlock"])]
        # Children inherit these two.
        kernel.prctl(kernel.NO_NEW_PRIVS, 1)
        kernel.prctl(kernel.DUMPABLE, 0)

    def restrict(self) -> None:
        """All but seccomp, which would kill the compiler when it looks for a faulty line's file."""
        kernel.prctl(kernel.PDEATHSIG, signal.SIGKILL)
        for kind, limit in self._limits.items():
            resource.setrlimit(kind, limit)
        if self._ruleset is not None:
            kernel.enforce(self._ruleset)

    def seal(self) -> None:
        kernel.load_filter(self._filter)


def _compiled_filter() -> "ctypes.Array[ctypes.c_char]":
    """Made in a process of its own, because what pyseccomp imports would slow every fork."""
    try:
        code = forking.in_a_child(_export_allow_list)
    except OSError as error:
        raise OSError(f"the seccomp filter cannot be built ({error})") from error
    return ctypes.create_string_buffer(code, len(code))


def _export_allow_list(file: BinaryIO) -> None:
    import pyseccomp

    rules = pyseccomp.SyscallFilter(pyseccomp.KILL_PROCESS)
    for call in ALLOWED_CALLS:
        rules.add_rule(pyseccomp.ALLOW, call)
    plain_memory = pyseccomp.Arg(3, pyseccomp.EQ, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    rules.add_rule(pyseccomp.ALLOW, "mmap", plain_memory)
    # Allocators give advice and can do without it, while some advice is dangerous from root.
    for advice in ("madvise", "mbind"):
        rules.add_rule(pyseccomp.ERRNO(errno.EINVAL), advice)
    rules.export_bpf(file)
