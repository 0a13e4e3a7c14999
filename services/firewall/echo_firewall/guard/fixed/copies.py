"""Runs a check in temporary copies of a Git project, whose own files are only read."""

import asyncio
import contextlib
import os
import re
import shutil
from collections.abc import AsyncIterator, Sequence
from pathlib import Path, PurePosixPath

from echo_core.errors import Unavailable
from echo_firewall.guard.fixed.changes import Changes
from echo_firewall.guard.fixed.verdict import Side
from echo_firewall.guard.local.git import git
from echo_firewall.guard.local.running import environment, run_check, scratch_folder
from echo_firewall.guard.local.snapshot import CACHES, is_the_guards
from echo_firewall.guard.policy import Policy
from echo_firewall.guard.results import Results

MAX_IGNORED_FILE_BYTES = 100 * 2**20
DEPENDENCIES = (".venv", "vendor")


@contextlib.asynccontextmanager
async def copies(root: Path, policy: Policy, check: str, base: str) -> AsyncIterator["Copies"]:
    with scratch_folder() as scratch:
        try:
            yield await asyncio.to_thread(Copies, root, policy, check, base, scratch)
        except OSError as error:
            raise Unavailable(f"Cannot copy the project to {scratch}: {error}.") from error


class Copies:
    def __init__(self, root: Path, policy: Policy, check: str, base: str, scratch: Path) -> None:
        self._changes = changes = Changes(root, policy, check, base, scratch)
        self.base, self.texts = changes.base, changes.texts
        self.source, self.tests = changes.source, changes.tests
        self._root, self._top, self._scratch = root, changes.top, scratch
        self._check = policy.checks[check]
        self._shared = {os.path.normpath(changes.prefix / folder) for folder in policy.share}
        self._copy = scratch
        self._runs = 0
        self.now: Results | None = None

    async def run(self, source: Side, tests: Side) -> Results:
        self._runs += 1
        self._copy = self._scratch / str(self._runs) / self._top.name
        await asyncio.to_thread(self._assemble, source, tests)
        command = [self._moved(word) for word in _to_the_end(self._check.command)]
        folder = self._copy / self._changes.prefix
        results = await run_check(command, folder, self._environment(), self._check.timeout_s)
        await asyncio.to_thread(shutil.rmtree, self._copy.parent, ignore_errors=True)
        if self._runs == 1:
            self._changes.learn(results.outcomes)
        if (source == "now" or not self.source) and (tests == "now" or not self.tests):
            self.now = results
        return results

    @property
    def caveat(self) -> str:
        if (self._scratch / "loaded").exists() or not any(p.endswith(".py") for p in self.source):
            return ""
        return (
            "\nThe check's Python did not get the guard's PYTHONPATH, so it may have imported your "
            "own files for the copy's. Have the check add to that variable, not replace it."
        )

    def _assemble(self, source: Side, tests: Side) -> None:
        self._make_room(self._copy / self._changes.prefix)
        for path, origin in self._changes.origins(source, tests).items():
            self._place(origin, path)
        for path, text in self._changes.joined(source, tests).items():
            (self._copy / path).write_bytes(os.fsencode(text))
        self._add_ignored()
        # Some builds ask git where they are, so the copy gets a repository on borrowed objects.
        git(self._copy, "init", "-q", "--template=")
        objects = self._top / str(git(self._top, "rev-parse", "--git-path", "objects"))
        (self._copy / ".git/objects/info/alternates").write_bytes(os.fsencode(objects))
        git(self._copy, "-c", "core.hooksPath=/dev/null", "reset", "-q", self.base)

    def _add_ignored(self) -> None:
        """What git ignores is alike on both sides, so it can be neither the fix nor its test."""
        files = self._changes.files
        folders = {str(above) for path in files["now"] for above in PurePosixPath(path).parents}
        known = files["base"] | files["now"] | folders
        for path in self._shared - known:
            self._link(path)
        for entry in (entry for folder in folders for entry in (self._top / folder).iterdir()):
            path = str(entry.relative_to(self._top))
            if path in known or is_the_guards(f"{path}/"):
                continue
            if entry.name == "node_modules" and entry.is_dir():
                self._link_packages(path)
            elif entry.name in DEPENDENCIES or os.path.lexists(entry / "pyvenv.cfg"):
                self._link(path)
            elif entry.name in CACHES or entry.suffix == ".egg-info":
                continue
            elif entry.is_dir():
                self._make_room(self._copy / path)  # a check may expect its output folder
            elif _is_small_file(entry) and not self._changes.is_test(path):
                self._place(entry, path)

    def _link_packages(self, folder: str) -> None:
        """One by one: a workspace's own packages are links, and must lead to the copy."""
        for package in (self._top / folder).iterdir():
            path = f"{folder}/{package.name}"
            if package.is_symlink():
                self._place(package, path)
            elif package.name.startswith("@"):
                self._link_packages(path)
            elif package.name not in (".cache", ".vite", ".vite-temp"):
                self._link(path)

    def _link(self, path: str) -> None:
        if self._is_free(self._copy / path):
            (self._copy / path).symlink_to(self._top / path)

    def _place(self, origin: Path, path: str) -> None:
        if not self._is_free(self._copy / path):
            return
        if origin.is_symlink():
            target = os.path.normpath((self._top / path).parent / origin.readlink())
            (self._copy / path).symlink_to(self._moved(target))
        else:
            shutil.copy2(origin, self._copy / path)

    def _is_free(self, place: Path) -> bool:
        return self._make_room(place.parent) and not os.path.lexists(place)

    def _make_room(self, folder: Path) -> bool:
        """Never through a link, nor over a file that is a folder on the other side."""
        with contextlib.suppress(FileExistsError, NotADirectoryError):
            if os.path.realpath(folder) == str(folder):
                folder.mkdir(parents=True, exist_ok=True)
                return True
        return False

    def _moved(self, text: str) -> str:
        original = f"(?<![^= ]){re.escape(str(self._top))}(?![^/ ])"
        return re.sub(original, lambda _: str(self._copy), text)

    def _environment(self) -> dict[str, str]:
        variables = environment(self._root)
        site = self._scratch / "site"
        site.mkdir(exist_ok=True)
        shutil.copy(Path(__file__).with_name("sitecustomize.py"), site)
        pytest = variables.get("PYTEST_ADDOPTS", "")
        return variables | {
            "PYTHONPATH": os.pathsep.join(filter(None, (str(site), variables.get("PYTHONPATH")))),
            "ECHO_GUARD_ORIGINAL": str(self._top),
            "ECHO_GUARD_COPY": str(self._copy),
            "ECHO_GUARD_LOADED": str(self._scratch / "loaded"),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTEST_ADDOPTS": f"{pytest} --continue-on-collection-errors --maxfail=0",
            # In a folder that it shared with the user, Cargo would take one side's build for all.
            **dict.fromkeys(("CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"), f"{self._copy}/target"),
            "UV_NO_SYNC": "1",  # or `uv run` would install the copy into the user's environment
        }


def _to_the_end(command: Sequence[str]) -> Sequence[str]:
    """A run that stops at its first failure would hide the tests after it."""
    for start in (("cargo", "test"), ("cargo", "nextest", "run")):
        if tuple(command[: len(start)]) == start and "--no-fail-fast" not in command:
            return (*start, "--no-fail-fast", *command[len(start) :])
    is_pytest = any(PurePosixPath(word).name == "pytest" for word in command[:3])
    return (*command, "--maxfail=0") if is_pytest and "--" not in command else command


def _is_small_file(path: Path) -> bool:
    return path.is_file() and path.stat().st_size <= MAX_IGNORED_FILE_BYTES
