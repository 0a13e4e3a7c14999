"""A project in a folder of this machine."""

import asyncio
import contextlib
import hashlib
import os
import signal
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from echo_core.digests import file_sha256, sha256
from echo_core.errors import Unavailable
from echo_core.workspace import Tried
from echo_firewall.guard.project import ECHO_FOLDER, MAX_FILE_BYTES, TAIL_CHARS, File, OutOfBounds

CHECK_TIMEOUT_S = 600
DRAIN_S = 1
UNHASHED = frozenset(
    {".git", ".cache", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis"}
    | {".coverage", ".DS_Store", ".gradle", ".tox", ".nox", ".venv", "node_modules"}
)
UNHASHED_IF_MARKED = {"venv": "pyvenv.cfg", "env": "pyvenv.cfg", "target": "CACHEDIR.TAG"}
"""Source folders have these names too, so they count unless their tool's own file is in them."""


class LocalProject:
    def __init__(self, root: Path, *, timeout_s: float = CHECK_TIMEOUT_S) -> None:
        self._folder = root.resolve()
        self.root = str(self._folder)
        self._timeout_s = timeout_s
        self._groups: set[int] = set()

    async def read(self, path: str) -> File | None:
        try:
            return await asyncio.to_thread(self._read, path)
        except OSError as error:
            raise Unavailable(f"Cannot read {path!r}: {error.strerror}.") from error

    async def hash(self) -> str:
        return await asyncio.to_thread(self._hash)

    async def symlinks(self) -> dict[str, str]:
        return await asyncio.to_thread(self._symlinks)

    async def run(self, arguments: tuple[str, ...]) -> Tried:
        try:
            process, watch = await asyncio.get_running_loop().subprocess_exec(
                _Watch,
                *arguments,
                cwd=self.root,
                stdin=subprocess.DEVNULL,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except OSError as error:
            raise Unavailable(
                f"Cannot start {arguments[0]!r}: {error.strerror}. Correct the policy's check."
            ) from error
        group = process.get_pid()
        self._groups.add(group)
        with contextlib.closing(process):
            try:
                await asyncio.wait([watch.exited], timeout=self._timeout_s)
                exit_code = process.get_returncode()
            finally:
                self._groups.discard(group)
                _kill(group)
                await asyncio.wait([watch.drained], timeout=DRAIN_S)
        return Tried(exit_code=exit_code, output=watch.tail.decode(errors="replace"))

    def kill_checks(self) -> None:
        for group in self._groups:
            _kill(group)

    def _read(self, path: str) -> File | None:
        real = Path(os.path.realpath(self._folder / path))
        if not real.is_relative_to(self._folder):
            raise OutOfBounds(path)
        # Some file systems ignore letter case.
        if real.relative_to(self._folder).as_posix().casefold().split("/")[0] == ECHO_FOLDER:
            raise OutOfBounds(path)
        # The path as given: realpath passes over a missing folder or a loop that `..` follows.
        if not (self._folder / path).is_file():
            return None
        with real.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            return File(file_sha256(real), None)
        return File(sha256(content), content)

    def _hash(self) -> str:
        whole = hashlib.sha256()
        for path, entry in sorted(self._walk(_unhashed), key=lambda found: found[0]):
            whole.update(os.fsencode(f"{path}\0{_state(entry)}\0"))
        return whole.hexdigest()

    def _symlinks(self) -> dict[str, str]:
        entries = self._walk(lambda _: False)
        return {path: os.path.realpath(entry) for path, entry in entries if entry.is_symlink()}

    def _walk(
        self, skip: Callable[[os.DirEntry[str]], bool]
    ) -> Iterator[tuple[str, os.DirEntry[str]]]:
        """Everything but folders, with its relative path. Links are not followed."""
        folders = [""]
        while folders:
            folder = folders.pop()
            try:
                entries = list(os.scandir(self._folder / folder))
            except (FileNotFoundError, PermissionError):
                continue  # a check could not list it either
            for entry in entries:
                path = folder + entry.name
                if path == ECHO_FOLDER or skip(entry):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    folders.append(f"{path}/")
                else:
                    yield path, entry


class _Watch(asyncio.SubprocessProtocol):
    """Tells a check's end from its output's, which a child left behind may hold open."""

    def __init__(self) -> None:
        self.tail = b""
        self.exited: asyncio.Future[None] = asyncio.Future()
        self.drained: asyncio.Future[None] = asyncio.Future()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.tail = (self.tail + data)[-4 * TAIL_CHARS :]

    def process_exited(self) -> None:
        self.exited.set_result(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set_result(None)


def _kill(group: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def _unhashed(entry: os.DirEntry[str]) -> bool:
    if marker := UNHASHED_IF_MARKED.get(entry.name):
        return os.path.lexists(Path(entry, marker))
    return entry.name in UNHASHED


def _state(entry: os.DirEntry[str]) -> str:
    try:
        if entry.is_symlink():
            return f"link {Path(entry).readlink()}"
        return file_sha256(Path(entry)) if entry.is_file() else "special"
    except OSError as error:
        return f"unreadable {error.errno}"
