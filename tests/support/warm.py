"""Runs the command in a fork of a process that has done its imports, most of its time."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        *("pytest", "scipy.special", "matplotlib.backends.backend_svg", "matplotlib.style"),
        *("jinja2", "rich.table", "echo_orchestrator.cli", "echo_orchestrator.commands.running"),
        *(f"echo_{name}.app" for name in ("firewall", "grader")),
        *(f"echo_orchestrator.exams.qa.{name}" for name in ("exam", "charts")),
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
    os.chdir(cwd)
    tempfile.tempdir = None
    sys.argv = ["echo-exam", *args]
    main()
