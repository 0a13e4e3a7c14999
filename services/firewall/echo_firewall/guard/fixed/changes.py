"""What differs between a commit and the files of a Git project, parted into source and tests."""

import filecmp
import os
import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from echo_core.errors import InputError, Unavailable
from echo_core.patches import is_test_path
from echo_firewall.guard.fixed.definitions import holds_any, rust_parts
from echo_firewall.guard.fixed.verdict import Side
from echo_firewall.guard.local.git import commit_of, git, paths
from echo_firewall.guard.local.snapshot import is_left_out, project_files
from echo_firewall.guard.policy import POLICY_FILE, Policy, read_policy
from echo_firewall.guard.project import MAX_FILE_BYTES

RECIPES = {"make": ("Makefile", "GNUmakefile", "makefile"), "just": ("justfile", "Justfile")}
_BEFORE_A_SCRIPT = re.compile(r"(.*/)?((ba|z)?sh|python[\d.]*|node)|-c|-f|--config(-file)?")


class Changes:
    """Of the whole repository, also where the project is one folder of it.

    Contents are compared, since git can be told to overlook a change.
    """

    def __init__(self, root: Path, policy: Policy, check: str, base: str, scratch: Path) -> None:
        top, commit = git(root, "rev-parse", "--show-toplevel"), commit_of(root, base)
        if not top or not commit:
            raise InputError(f"{base!r} is no commit of a Git repository at {root}. Name one.")
        self.top, self.base, self.prefix = Path(top), commit, root.relative_to(top)
        self._policy, self._command = policy, policy.checks[check].command
        self._folders: dict[Side, Path] = {"base": scratch / "base", "now": self.top}
        self.files: dict[Side, set[str]] = {"base": self._check_out(scratch)}
        self._require_the_bases_check(check)
        self.files["now"] = {p for p in project_files(self.top) if _is_file_or_link(self.top / p)}
        self._submodules = {p for p in self.files["base"] if self._is_submodule(p)}
        changed = set(filter(self._differs, self.files["base"] | self.files["now"]))
        self.texts = {side: self._texts(side, changed) for side in self.files}
        self.tests = set(filter(self.is_test, changed))
        self.source = changed - self.tests
        self._mixed = set(filter(self._has_other_rust_tests, self.source))
        self.tests |= self._mixed

    def origins(self, source: Side, tests: Side) -> dict[str, Path]:
        """Where each file of this pairing comes from."""
        sides: dict[str, Side] = dict.fromkeys(self.files["now"], "now")
        sides |= dict.fromkeys(self.tests, tests) | dict.fromkeys(self.source, source)
        return {p: self._folders[side] / p for p, side in sides.items() if p in self.files[side]}

    def joined(self, source: Side, tests: Side) -> dict[str, str]:
        """The files that take their source from one side, and their tests from the other."""
        return {
            path: rust_parts(self.texts[source][path])[0] + rust_parts(self.texts[tests][path])[1]
            for path in self._mixed
            if source != tests
        }

    def learn(self, tests: Collection[str]) -> None:
        """Only a run shows which files of other names hold tests."""
        texts = self.texts["base"]
        holders = {path for path in self.source if holds_any(path, texts.get(path, ""), tests)}
        self.source -= holders
        self.tests |= holders

    def is_test(self, path: str) -> bool:
        own = os.path.relpath(path, self.prefix)
        pairs = zip(("sh", *self._command), self._command, strict=False)
        scripts = [os.path.normpath(b) for a, b in pairs if _BEFORE_A_SCRIPT.fullmatch(a)]
        return (
            is_test_path(own)
            or own in (*scripts, *RECIPES.get(self._command[0], ()))
            or any(fnmatchcase(f"{own}/", f"{p.rstrip('/')}/*") for p in self._policy.tests)
        )

    def _check_out(self, scratch: Path) -> set[str]:
        def apart(*arguments: str) -> str:
            plain = ("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false")
            output = git(self.top, *plain, *arguments, GIT_INDEX_FILE=str(scratch / "index"))
            if output is None:
                raise Unavailable(f"Git cannot check out {self.base}. Fetch it, or free some disk.")
            return output

        apart("read-tree", self.base)
        apart("checkout-index", "-a", f"--prefix={self._folders['base']}/")
        return {path for path in paths(apart("ls-files", "-z")) if not is_left_out(path)}

    def _require_the_bases_check(self, name: str) -> None:
        then = read_policy(self._folders["base"] / self.prefix / POLICY_FILE)
        redefined = name in then.checks and then.checks[name].command != self._command
        if redefined or not {*then.tests} <= {*self._policy.tests}:
            raise InputError(
                f"The base's policy declares the check {name!r} or its tests otherwise. Commit "
                "the new policy by itself, and take that commit as the base."
            )

    def _is_submodule(self, path: str) -> bool:
        return not _is_file_or_link(self._folders["base"] / path)

    def _differs(self, path: str) -> bool:
        if not all(path in files for files in self.files.values()):
            # A submodule is taken as it is now, on both sides.
            return self._submodules.isdisjoint((path, *map(str, PurePosixPath(path).parents)))
        then, now = (folder / path for folder in self._folders.values())
        if then.is_symlink() or now.is_symlink():
            return len({file.is_symlink() and file.readlink() for file in (then, now)}) > 1
        runnable = {file.stat().st_mode & 0o100 for file in (then, now)}
        return len(runnable) > 1 or not filecmp.cmp(then, now, shallow=False)

    def _texts(self, side: Side, changed: set[str]) -> dict[str, str]:
        files = {path: self._folders[side] / path for path in changed & self.files[side]}
        return {
            path: os.fsdecode(file.read_bytes())
            for path, file in files.items()
            if not file.is_symlink() and file.is_file() and file.stat().st_size <= MAX_FILE_BYTES
        }

    def _has_other_rust_tests(self, path: str) -> bool:
        versions = [texts[path] for texts in self.texts.values() if path in texts]
        return path.endswith(".rs") and len({rust_parts(text)[1] for text in versions}) > 1


def _is_file_or_link(path: Path) -> bool:
    return path.is_symlink() or path.is_file()
