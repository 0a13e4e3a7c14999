"""The layers that a child puts around itself. The parent prepares them once."""

import ctypes
import errno
import mmap
import os
import resource
import signal
import struct
from typing import BinaryIO

ALLOWED_CALLS = (
    *("read", "write"),
    *("brk", "mremap", "munmap"),
    *("clock_gettime", "gettimeofday", "clock_nanosleep", "futex", "getpid"),
    *("restart_syscall", "rt_sigreturn", "exit", "exit_group"),
)
"""None of these makes a descriptor or a task, or reaches another process."""
STACK_BYTES = 8 * 2**20

_PR_SET_PDEATHSIG, _PR_SET_DUMPABLE, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 4, 22, 38
_SECCOMP_MODE_FILTER, _INSTRUCTION_BYTES = 2, 8
_LANDLOCK_CREATE_RULESET, _LANDLOCK_RESTRICT_SELF = 444, 446
_LANDLOCK_FILE_RIGHTS = {1: 13, 2: 14, 3: 15, 4: 15}
"""How many rights each version of Landlock knows. Later ones know at least 16."""


class Confinement:
    def __init__(self, *, memory_bytes: int, cpu_s: int) -> None:
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._filter = _compiled_filter()
        self._ruleset = self._empty_ruleset()
        self._limits = {
            resource.RLIMIT_AS: (memory_bytes, memory_bytes),
            resource.RLIMIT_STACK: (STACK_BYTES, STACK_BYTES),
            resource.RLIMIT_CPU: (cpu_s, cpu_s + 1),
            resource.RLIMIT_CORE: (0, 0),
            resource.RLIMIT_FSIZE: (0, 0),
            resource.RLIMIT_NPROC: (0, 0),
        }
        self.layers = ["seccomp", "rlimits", *(["landlock"] if self._ruleset >= 0 else [])]
        # Children inherit these two.
        self._prctl(_PR_SET_NO_NEW_PRIVS, 1)
        self._prctl(_PR_SET_DUMPABLE, 0)

    def restrict(self) -> None:
        """All but seccomp, which would kill the compiler when it looks for a faulty line's file."""
        self._prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        for kind, limit in self._limits.items():
            resource.setrlimit(kind, limit)
        if self._ruleset >= 0:
            _require(self._libc.syscall(_LANDLOCK_RESTRICT_SELF, self._ruleset, 0))

    def seal(self) -> None:
        length = len(self._filter) // _INSTRUCTION_BYTES
        program = struct.pack("HP", length, ctypes.addressof(self._filter))
        _require(self._libc.prctl(_PR_SET_SECCOMP, ctypes.c_ulong(_SECCOMP_MODE_FILTER), program))

    def _prctl(self, option: int, value: int) -> None:
        _require(self._libc.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))))

    def _empty_ruleset(self) -> int:
        """A ruleset that grants nothing, or -1 where the kernel has no Landlock."""
        version = self._libc.syscall(_LANDLOCK_CREATE_RULESET, None, ctypes.c_size_t(0), 1)
        if version < 1:
            return -1
        files = 2 ** _LANDLOCK_FILE_RIGHTS.get(version, 16) - 1
        tcp, signals_and_sockets = (3 if version >= 4 else 0), (3 if version >= 6 else 0)
        handled = struct.pack("QQQ", files, tcp, signals_and_sockets)
        size = ctypes.c_size_t(len(handled))
        return _require(self._libc.syscall(_LANDLOCK_CREATE_RULESET, handled, size, 0))


def _compiled_filter() -> "ctypes.Array[ctypes.c_char]":
    """Made in a process of its own, because what pyseccomp imports would slow every fork."""
    source, sink = os.pipe()
    with os.fdopen(source, "rb") as reader:
        with os.fdopen(sink, "wb", buffering=0) as writer:
            if not (pid := os.fork()):
                try:
                    _export_allow_list(writer)
                    os._exit(0)
                except Exception as error:
                    writer.write(str(error).encode())
                finally:
                    os._exit(1)
        written = reader.read()
    if os.waitpid(pid, 0)[1]:
        raise OSError(f"the seccomp filter cannot be built ({written.decode(errors='replace')})")
    return ctypes.create_string_buffer(written, len(written))


def _export_allow_list(file: BinaryIO) -> None:
    import pyseccomp

    rules = pyseccomp.SyscallFilter(pyseccomp.KILL_PROCESS)
    for call in ALLOWED_CALLS:
        rules.add_rule(pyseccomp.ALLOW, call)
    plain_memory = pyseccomp.Arg(3, pyseccomp.EQ, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    rules.add_rule(pyseccomp.ALLOW, "mmap", plain_memory)
    # Allocators give advice and can do without it, while some advice is dangerous from root.
    rules.add_rule(pyseccomp.ERRNO(errno.EINVAL), "madvise")
    rules.export_bpf(file)


def _require(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
