"""What differs between a commit and the files of a Git project, parted into source and tests."""

import os
import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from echo_core.errors import InputError, Unavailable
from echo_core.patches import is_test_path
from echo_firewall.guard.fixed.definitions import holders, rust_tests, with_rust_tests
from echo_firewall.guard.fixed.verdict import Side
from echo_firewall.guard.local.git import commit_of, git, paths
from echo_firewall.guard.local.snapshot import PROSE, is_left_out, project_files
from echo_firewall.guard.policy import POLICY_FILE, Policy, read_policy
from echo_firewall.guard.project import MAX_FILE_BYTES

DATA = (".json", ".jsonl", ".csv", ".tsv", ".txt", ".yaml", ".yml", ".xml", ".out", ".expected")
RECIPES = {"make": ("Makefile", "GNUmakefile", "makefile"), "just": ("justfile", "Justfile")}
_BEFORE_A_SCRIPT = re.compile(r"(.*/)?((ba|z)?sh|python[\d.]*|node)|-c|-f|--config(-file)?")


class Changes:
    """Of the whole repository, also where the project is one folder of it."""

    def __init__(self, root: Path, policy: Policy, check: str, base: str, scratch: Path) -> None:
        top, commit = git(root, "rev-parse", "--show-toplevel"), commit_of(root, base)
        if not top or not commit:
            raise InputError(f"{base!r} is no commit of a Git repository at {root}. Name one.")
        self.top, self.base, self.prefix = Path(top), commit, root.relative_to(top)
        self._policy, self._command = policy, policy.checks[check].command
        self._folders: dict[Side, Path] = {"base": scratch / "base", "now": self.top}
        self._index = scratch / "index"
        self.files: dict[Side, set[str]] = {"base": self._check_out()}
        self._require_the_bases_check(check)
        self.files["now"] = {p for p in project_files(self.top) if _is_file_or_link(self.top / p)}
        changed = self._changed()
        self.texts = {side: self._texts(side, changed) for side in self.files}
        self.tests = {path for path in changed if self.is_test(path) or self._is_test_data(path)}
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
            path: with_rust_tests(self.texts[source][path], self.texts[tests][path])
            for path in self._mixed
            if source != tests
        }

    def learn(self, tests: Collection[str]) -> None:
        """Only a run shows which files of other names hold tests."""
        texts = {path: text for path, text in self.texts["base"].items() if path in self.source}
        found = {path for path in holders(texts, tests) if not self._is(path, self._policy.source)}
        self.source -= found
        self.tests |= found

    def is_test(self, path: str) -> bool:
        own = os.path.relpath(path, self.prefix)
        pairs = zip(("sh", *self._command), self._command, strict=False)
        scripts = [os.path.normpath(b) for a, b in pairs if _BEFORE_A_SCRIPT.fullmatch(a)]
        if own in (*scripts, *RECIPES.get(self._command[0], ())):
            return True
        named = is_test_path(own) or self._is(path, self._policy.tests)
        return named and not self._is(path, self._policy.source)

    def _is(self, path: str, patterns: Collection[str]) -> bool:
        own = os.path.relpath(path, self.prefix)
        return any(fnmatchcase(f"{own}/", f"{pattern.rstrip('/')}/*") for pattern in patterns)

    def _is_test_data(self, path: str) -> bool:
        """A file of data that the base's tests name, and nothing else there but prose."""
        if not path.endswith(DATA) or self._is(path, self._policy.source):
            return False
        found = git(self.top, "grep", "-lzIF", "-e", PurePosixPath(path).name, self.base)
        naming = [line.partition(":")[2] for line in paths(found) if not line.endswith(PROSE)]
        return bool(naming) and all(map(self.is_test, naming))

    def _apart(self, *arguments: str) -> str:
        """With an index of its own, which nobody has told to overlook a change."""
        plain = [f"core.{key}=false" for key in ("splitIndex", "sparseCheckout", "ignoreStat")]
        options = [word for setting in (*plain, "core.fsmonitor=") for word in ("-c", setting)]
        output = git(self.top, *options, *arguments, GIT_INDEX_FILE=str(self._index))
        if output is None:
            raise Unavailable(f"Git cannot check out {self.base}. Fetch it, or free some disk.")
        return output

    def _check_out(self) -> set[str]:
        self._apart("read-tree", self.base)
        self._apart("checkout-index", "-a", f"--prefix={self._folders['base']}/")
        return {path for path in paths(self._apart("ls-files", "-z")) if not is_left_out(path)}

    def _require_the_bases_check(self, name: str) -> None:
        then = read_policy(self._folders["base"] / self.prefix / POLICY_FILE)
        redefined = name in then.checks and then.checks[name].command != self._command
        narrowed = {*then.tests} - {*self._policy.tests} or {*self._policy.source} - {*then.source}
        if redefined or (narrowed and then.checks):
            raise InputError(
                f"The base's policy declares the check {name!r} or its tests otherwise. Commit "
                "the new policy by itself, and take that commit as the base."
            )

    def _changed(self) -> set[str]:
        """A submodule is taken as it is now, on both sides."""
        then, now = self.files["base"], self.files["now"]
        submodules = {path for path in then if not _is_file_or_link(self._folders["base"] / path)}
        self._apart("update-index", "-q", "--refresh")
        edited = then.intersection(paths(self._apart("diff-files", "--name-only", "-z")))
        return {
            path
            for path in edited | (then ^ now)
            if submodules.isdisjoint((path, *map(str, PurePosixPath(path).parents)))
        }

    def _texts(self, side: Side, changed: set[str]) -> dict[str, str]:
        files = {path: self._folders[side] / path for path in changed & self.files[side]}
        return {
            path: os.fsdecode(file.read_bytes())
            for path, file in files.items()
            if not file.is_symlink() and file.is_file() and file.stat().st_size <= MAX_FILE_BYTES
        }

    def _has_other_rust_tests(self, path: str) -> bool:
        versions = [texts[path] for texts in self.texts.values() if path in texts]
        return path.endswith(".rs") and len({str(rust_tests(text)) for text in versions}) > 1


def _is_file_or_link(path: Path) -> bool:
    return path.is_symlink() or path.is_file()
