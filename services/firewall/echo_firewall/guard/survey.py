"""Tells the analysis of commands about a project's files, on this machine or in a container."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from echo_firewall.guard.shell import Branches, Files, is_glob, within

if TYPE_CHECKING:
    from pathlib import Path

GIT_TIMEOUT_S = 5
MAX_MATCHES = 10_000
_REFS = ("--format=%(refname) %(symref)", "refs/heads", "refs/remotes", "refs/tags")

SURVEY_SCRIPT = rf"""
part() {{ printf '\0//\0'; }}
export GIT_OPTIONAL_LOCKS=0
find . -type l -printf '%P\0' -exec realpath -mz -- {{}} \; 2>/dev/null
part; git rev-parse --show-prefix 2>/dev/null
part; git status --porcelain -z --untracked-files=normal -- . 2>/dev/null | head -c 200000
part; git for-each-ref --count=2000 '{"' '".join(_REFS)}' 2>/dev/null
part; git symbolic-ref -q HEAD 2>/dev/null
true"""
"""For bash in the project's root, with any Git. It lists no unchanged file."""


def _status(output: str, root: str, prefix: str) -> Iterator[tuple[str, str]]:
    """The code and path of each entry of `git status --porcelain -z`."""
    entries = iter(output.split("\0")[:-1])
    for entry in entries:
        code, path = entry[:2], entry[3:].removeprefix(prefix.removesuffix("\n"))
        if "R" in code or "C" in code:
            next(entries, None)
        yield code, posixpath.join(root, path).rstrip("/")


def _holds_edits(code: str) -> bool:
    """A new file counts as scratch, added or not, and a deleted one has nothing to lose."""
    return code not in ("??", "A ", " A", "AM", "R ") and "D" not in code


def _branches(refs: str, head: str) -> Branches:
    targets = dict(line.partition(" ")[::2] for line in refs.splitlines())
    default = targets.get("refs/remotes/origin/HEAD", "").removeprefix("refs/remotes/origin/")
    return Branches(
        names={ref.split("/", 2)[-1] for ref in targets},
        current=head.strip().removeprefix("refs/heads/") or None,
        default=default or None,
    )


class LocalFiles(Files):
    """Looks only at what it is asked about. It remembers Git's answers: make one per ruling."""

    def __init__(self, root: Path) -> None:
        self._root = str(root.resolve())

    def home(self) -> str | None:
        home = os.environ.get("HOME")
        return os.path.realpath(home) if home else None

    def links(self, pattern: str) -> Mapping[str, str]:
        # What these point to depends on the process that asks.
        if pattern.startswith(("/dev/", "/proc/")):
            return {}
        found = {}
        for path in self._named(pattern):
            with suppress(OSError, ValueError):
                target = os.readlink(path)  # noqa: PTH115
                found[path] = posixpath.join(posixpath.dirname(path), target)
        return found

    def exists(self, pattern: str) -> bool | None:
        return any(map(os.path.lexists, self._named(pattern)))

    def tracked(self, path: str) -> Sequence[str] | None:
        files = self._tracked
        return None if files is None else [file for file in files if within(file, path)]

    def edited(self) -> Collection[str] | None:
        return self._edited

    def branches(self) -> Branches:
        return self._branches

    @staticmethod
    def _named(pattern: str) -> Iterator[str]:
        yield pattern
        if is_glob(pattern):
            from glob import iglob

            yield from islice(iglob(pattern), MAX_MATCHES)  # noqa: PTH207

    @cached_property
    def _tracked(self) -> list[str] | None:
        output = self._git("ls-files", "-z")
        return None if output is None else [f"{self._root}/{p}" for p in output.split("\0")[:-1]]

    @cached_property
    def _edited(self) -> list[str] | None:
        output = self._git("status", "--porcelain", "-z", "--untracked-files=no", "--", ".")
        if not output:
            return None if output is None else []
        entries = _status(output, self._root, self._git("rev-parse", "--show-prefix") or "")
        return [path for code, path in entries if _holds_edits(code)]

    @cached_property
    def _branches(self) -> Branches:
        refs, head = self._git("for-each-ref", *_REFS), self._git("symbolic-ref", "-q", "HEAD")
        return _branches(refs or "", head or "")

    def _git(self, *arguments: str) -> str | None:
        import subprocess

        try:
            ran = subprocess.run(
                ["git", "-c", "core.fsmonitor=", *arguments],
                cwd=self._root,
                env=os.environ | {"GIT_OPTIONAL_LOCKS": "0"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=GIT_TIMEOUT_S,
                check=True,
            )
        except (OSError, subprocess.SubprocessError):
            return None
        return os.fsdecode(ran.stdout)


class _Surveyed(Files):
    def __init__(self, output: str, root: str) -> None:
        links, prefix, status, refs, head = [*output.split("\0//\0"), *[""] * 4][:5]
        names = links.split("\0")
        self._links = {
            posixpath.join(root, name): target
            for name, target in zip(names[::2], names[1::2], strict=False)
        }
        self._in_git = bool(prefix)
        self._entries = list(_status(status, root, prefix))
        self._branches = _branches(refs, head)

    def links(self, pattern: str) -> Mapping[str, str]:
        return self._links

    def tracked(self, path: str) -> Sequence[str] | None:
        new = any(code == "??" and within(path, entry) for code, entry in self._entries)
        return [] if new else None

    def edited(self) -> Collection[str] | None:
        edited = [path for code, path in self._entries if _holds_edits(code)]
        return edited if self._in_git else None

    def branches(self) -> Branches:
        return self._branches


def surveyed(output: bytes, root: str) -> Files:
    """The files of the project at `root`, from what `SURVEY_SCRIPT` printed there."""
    return _Surveyed(output.decode(errors="replace"), root)
