"""What a game's process gives up before it loads the game.

Unlike a program, a game imports libraries. So Landlock lets it read those and its own folder, and
seccomp refuses every call that could write, connect, start a task or reach another process.
"""

import contextlib
import errno
import fcntl
import os
import re
import signal
import sys
import sysconfig
from collections.abc import Callable
from functools import partial
from pathlib import Path

from echo_sandbox import forking, kernel

ALLOWED_CALLS = (
    *("read", "pread64", "lseek", "close", "getdents64", "getcwd"),
    *("write", "sendto", "recvfrom"),  # on the descriptors that it was given
    *("stat", "lstat", "fstat", "newfstatat", "statx", "readlink", "readlinkat"),
    *("brk", "mmap", "mprotect", "mremap", "munmap"),
    *("clock_gettime", "clock_getres", "gettimeofday", "time", "getrusage", "times"),
    *("clock_nanosleep", "nanosleep", "futex", "sched_yield", "sched_getaffinity"),
    *("getpid", "gettid", "getuid", "geteuid", "getgid", "getegid", "uname", "getrandom"),
    *("rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "sigaltstack"),
    *("restart_syscall", "exit", "exit_group"),
)
LOADERS_CACHE = "/etc/ld.so.cache"


class Confinement:
    """Make it once the SDK is imported. It tries each layer in a child."""

    def __init__(self) -> None:
        self._layers: list[Callable[[Path], None]] = []
        self.lacks: list[str] = []
        """Why it is not whole, if it is not."""
        if sys.platform != "linux":
            self.lacks.append("seccomp and Landlock need Linux")
            return
        # Its import runs a program, which a child may not. If it fails, the trial says why.
        with contextlib.suppress(Exception):
            import pyseccomp  # noqa: F401
        self._libraries = _libraries()
        for name, layer in (("Landlock", self._close_files), ("seccomp", self._limit_calls)):
            try:
                forking.in_a_child(partial(_try_out, layer))
            except OSError as cause:
                self.lacks.append(f"{name} cannot be used ({cause})")
            else:
                self._layers.append(layer)

    def enter(self, folder: Path) -> None:
        """Puts on the layers that there are, for good. The service decides whether they suffice."""
        for layer in self._layers:
            layer(folder)

    def _close_files(self, folder: Path) -> None:
        ruleset = kernel.new_ruleset([*self._libraries, str(folder)])
        if ruleset is None:
            raise OSError("the kernel is older than 5.13, or has it switched off")
        kernel.prctl(kernel.NO_NEW_PRIVS, 1)
        kernel.enforce(ruleset)
        os.close(ruleset)

    def _limit_calls(self, _: Path) -> None:
        import pyseccomp
        from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, Arg

        kernel.prctl(kernel.PDEATHSIG, signal.SIGKILL)
        kernel.prctl(kernel.DUMPABLE, 0)
        # An error, and not death: libraries try calls that they can do without.
        rules = pyseccomp.SyscallFilter(ERRNO(errno.EPERM))
        for call in ALLOWED_CALLS:
            rules.add_rule(ALLOW, call)
        # Landlock before Linux 6.2 would let a file that may be read be truncated.
        writing = os.O_ACCMODE | os.O_CREAT | os.O_TRUNC
        rules.add_rule(ALLOW, "open", Arg(1, MASKED_EQ, writing, 0))
        rules.add_rule(ALLOW, "openat", Arg(2, MASKED_EQ, writing, 0))
        # Other commands lock files, or have the kernel signal another process.
        for command in (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL):
            rules.add_rule(ALLOW, "fcntl", Arg(1, EQ, command))
        for call in ("kill", "tgkill"):
            rules.add_rule(ALLOW, call, Arg(0, EQ, os.getpid()))
        rules.add_rule(ERRNO(errno.ENOTTY), "ioctl")
        rules.load()


def _libraries() -> list[str]:
    """Python's own, the packages that are loaded, and the folders of the loaded shared libraries.

    Not `sys.path`, which may name the user's home or a checkout with its runs.
    """
    packages = [module for name, module in sys.modules.items() if "." not in name]
    paths = {path for module in packages for path in getattr(module, "__path__", ())}
    mapped = Path("/proc/self/maps").read_text(errors="surrogateescape")
    paths.update(re.findall(r"(?m) (/.*)/lib[^/\n]*\.so[.\d]*$", mapped))
    paths.update([sysconfig.get_path("stdlib"), LOADERS_CACHE])
    return sorted(filter(os.path.exists, paths))


def _try_out(layer: Callable[[Path], None], _: object) -> None:
    layer(Path(__file__).parent)
    with contextlib.suppress(PermissionError):
        os.open(os.devnull, os.O_WRONLY)
        raise OSError("it has no effect")
