"""Runs the command in a fork of a process that has done its imports, most of its time.

The services that share its environment get such a fork too. Those that run foreign code start
afresh, and so does everything under `kit.start`.
"""

import fcntl
import json
import multiprocessing
import os
import runpy
import socket
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

EXAMS = ("qa", "arc2", "arc3", "swebench", "memx")
LAUNCHER = "echo_core.launcher"

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        *("pytest", "scipy.special", "matplotlib.backends.backend_svg", "matplotlib.style"),
        *("jinja2", "rich.table", "uvicorn", "tantivy", "echo_orchestrator.cli"),
        *(f"echo_orchestrator.cli.{name}" for name in ("running", "auditing", "dry_run")),
        *(f"echo_{name}.app" for name in ("firewall", "grader", "relay")),
        *(
            f"echo_orchestrator.exams.{name}.{part}"
            for name in EXAMS
            for part in ("exam", "charts")
        ),
    ]
)


def run(args, env, cwd, stdin):
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("in", "out", "err")]
        streams[0].write_text(stdin or "")
        child = _FORKS.Process(target=_main, args=(args, env, cwd or Path.cwd(), streams))
        child.start()
        try:
            child.join()
        finally:
            child.kill()
        return subprocess.CompletedProcess(args, child.exitcode, *map(Path.read_text, streams[1:]))


def _main(args, env, cwd, streams):
    from echo_orchestrator.cli import main

    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND), number)
    sys.stdin = os.fdopen(0)
    os.environ.clear()
    os.environ.update(env)
    sys.path[:0] = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    os.chdir(cwd)
    tempfile.tempdir = None
    if args[0] in ("run", "resume", "ask"):
        _lend(_Spare())
    sys.argv = ["echo-exam", *args]
    main()


def _lend(spare):
    unused = [spare]

    class Popen(subprocess.Popen):
        def __new__(cls, args, *_, env=None, **options):
            shares = env and env.items() >= os.environ.items()
            if unused and shares and args[-1] == LAUNCHER:
                return unused.pop().launch(env, options["pass_fds"])
            return super().__new__(cls)

    subprocess.Popen = Popen


class _Spare:
    """Forked before the command has a thread, a lock or a loop. It stands in for one `Popen`."""

    def __init__(self):
        self.returncode = None
        self._line, theirs = socket.socketpair()
        self.pid = os.fork()
        if not self.pid:
            try:
                self._line.close()
                os.setsid()
                self._serve(theirs)
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(1)
        theirs.close()

    def launch(self, env, passed):
        reader, writer = os.pipe()
        self.stdin = os.fdopen(writer, "wb")
        socket.send_fds(self._line, [b"\n"], [reader, *passed])
        self._line.sendall(json.dumps([env, passed]).encode())
        self._line.close()
        os.close(reader)
        return self

    @staticmethod
    def _serve(line):
        _, received, *_ = socket.recv_fds(line, 1, 16)
        if not received:  # the command ended with no services
            return
        with line, line.makefile("rb") as file:
            env, numbers = json.load(file)
        # Out of the way first, since each must end up under the number that the parent knows.
        moved = [fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, 200) for fd in received]
        os.closerange(3, 200)
        for fd, number in zip(moved, [0, *numbers], strict=True):
            os.dup2(fd, number)
            os.close(fd)
        os.environ.update(env)
        sys.argv = [LAUNCHER]
        del sys.modules[LAUNCHER]
        runpy.run_module(LAUNCHER, run_name="__main__", alter_sys=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stdin.close()
        self.returncode = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
