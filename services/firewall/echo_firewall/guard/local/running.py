"""Runs a check in the project's environment, and gathers the reports that it writes."""

import asyncio
import contextlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Coroutine, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from echo_core.errors import Unavailable
from echo_firewall.guard.local import state
from echo_firewall.guard.local.git import plain_environment
from echo_firewall.guard.local.snapshot import CACHES
from echo_firewall.guard.results import Results, read_results

MAX_OUTPUT_BYTES = 256 * 2**20
POLL_S = 0.05
PYTEST_SETTINGS = ("pyproject.toml", "pytest.ini", "pytest.toml", "setup.cfg", "tox.ini")
PYTEST_REPORT = "$PYTEST_CURRENT_TEST.xml"
"""pytest fills the variable in only inside a test, so a test's own runs of pytest go elsewhere."""

T = TypeVar("T")

_running: set[int] = set()
_scratch: set[str] = set()


def virtual_environment(root: Path) -> Path | None:
    """The project's own, or else the one that `guard init` found on this machine."""
    own = [root / ".venv", *sorted(file.parent for file in root.glob("*/pyvenv.cfg"))]
    recorded = state.recall(root, "environment")
    folders = [*own, Path(recorded)] if recorded else own
    return next((folder for folder in folders if (folder / "bin").is_dir()), None)


def environment(root: Path) -> dict[str, str]:
    variables = plain_environment()
    variables.pop("PYTEST_CURRENT_TEST", None)
    programs = [root / "node_modules" / ".bin"]
    if folder := virtual_environment(root):
        programs.insert(0, folder / "bin")
        if (folder / "pyvenv.cfg").exists():
            variables["VIRTUAL_ENV"] = str(folder)
    search = [*map(str, filter(Path.is_dir, programs)), variables.get("PATH", os.defpath)]
    return variables | {"PATH": os.pathsep.join(search)}


async def run_check(
    command: Sequence[str], folder: Path, variables: Mapping[str, str], timeout_s: float
) -> Results:
    with scratch_folder() as scratch:
        before = await asyncio.to_thread(_xml_files, folder, command)
        variables = {**variables, **_asking_for_reports(command, folder, variables, scratch)}
        exit_code = await _run(_verbose(command), folder, variables, timeout_s, scratch)

        def gather() -> Results:
            asked_for = list(scratch.glob("report-*"))
            files = asked_for or [file for file, _ in _xml_files(folder, command) - before]
            output = (scratch / "output").read_bytes()[-MAX_OUTPUT_BYTES:].decode(errors="replace")
            return read_results(exit_code, output, map(Path.read_bytes, files), str(folder))

        return await asyncio.to_thread(gather)


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="echo-guard-", ignore_cleanup_errors=True) as name:
        _scratch.add(name)
        try:
            yield Path(name).resolve()
        finally:
            _scratch.discard(name)


def until_signalled(work: Coroutine[object, object, T]) -> T:
    """Checks have sessions of their own, so they and their copies would outlive the guard."""

    def end(number: int, _: object) -> None:
        for group in _running:
            _kill(group)
        for name in _scratch:
            shutil.rmtree(name, ignore_errors=True)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, end)
    return asyncio.run(work)


async def _run(
    command: Sequence[str],
    folder: Path,
    variables: Mapping[str, str],
    timeout_s: float,
    scratch: Path,
) -> int | None:
    deadline = time.monotonic() + timeout_s
    with (scratch / "output").open("wb") as output:
        try:
            process = subprocess.Popen(  # noqa: ASYNC220
                command,
                cwd=folder,
                env={**variables, "PWD": str(folder)},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        except OSError as error:
            raise Unavailable(
                f"Cannot start {command[0]!r}: {error.strerror}. Install it in the project's "
                "environment, or correct the policy's check."
            ) from error
        _running.add(process.pid)
        try:
            while True:
                exit_code = process.poll()
                with contextlib.suppress(FileNotFoundError):  # a second pytest would overwrite it
                    (scratch / PYTEST_REPORT).rename(scratch / f"report-{time.monotonic_ns()}")
                if exit_code is not None or time.monotonic() > deadline:
                    return exit_code
                if os.fstat(output.fileno()).st_size > MAX_OUTPUT_BYTES:
                    _kill(process.pid)
                await asyncio.sleep(POLL_S)
        finally:
            _running.discard(process.pid)
            _kill(process.pid)
            process.wait()


def _kill(group: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def _asking_for_reports(
    command: Sequence[str], folder: Path, variables: Mapping[str, str], scratch: Path
) -> dict[str, str]:
    """Variables that make pytest and Node write JUnit XML, unless the project has its own wish."""

    def told(*files: str) -> str:
        texts = [(folder / f).read_text("latin-1") for f in files if (folder / f).is_file()]
        return " ".join((*command, *texts))

    asked = {}
    pytest, node = variables.get("PYTEST_ADDOPTS", ""), variables.get("NODE_OPTIONS", "")
    if not re.search(r"--junit-?xml|no:junitxml", told(*PYTEST_SETTINGS) + pytest):
        asked["PYTEST_ADDOPTS"] = f"{pytest} --junitxml={shlex.quote(str(scratch / PYTEST_REPORT))}"
    scripts = told("package.json") + node
    if re.search(r"--test(?![\w-])", scripts) and "--test-reporter" not in scripts:
        asked["NODE_OPTIONS"] = (
            f"{node} --test-reporter=spec --test-reporter-destination=stdout "
            f'--test-reporter=junit --test-reporter-destination="{scratch}/report-node"'
        )
    return asked


def _verbose(command: Sequence[str]) -> Sequence[str]:
    """These runners write no report, but can name each test."""
    if tuple(command[1:3]) == ("-m", "unittest"):
        return (*command, "-v", "-b")
    return (*command[:2], "-v", *command[2:]) if tuple(command[:2]) == ("go", "test") else command


def _xml_files(folder: Path, command: Sequence[str]) -> set[tuple[Path, int]]:
    """In the project or named by the command, each with the time of its last change."""
    found = [folder / word.rpartition("=")[2] for word in command if word.endswith(".xml")]
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in CACHES]
        found += [Path(parent, name) for name in names if name.endswith(".xml")]
    return {(file, file.stat().st_ctime_ns) for file in found if os.path.isfile(file)}  # noqa: PTH113
