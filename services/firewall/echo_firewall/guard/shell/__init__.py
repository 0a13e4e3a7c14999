"""Rules on a shell command or an edit. Nothing is run, and only `files` looks at the disk.

A hook imports this before every command, so it must stay quick to import.
"""

from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple

from echo_firewall.guard.shell._disk import Branches, Files
from echo_firewall.guard.shell._patches import changes
from echo_firewall.guard.shell._paths import is_glob, within
from echo_firewall.guard.shell._scope import Blocked, Scope
from echo_firewall.guard.shell._tables import SETTINGS
from echo_firewall.guard.shell._walk import Walk

__all__ = [
    "MAX_CHARACTERS",
    "SETTINGS",
    "Branches",
    "Files",
    "Ruling",
    "classify",
    "classify_edit",
    "classify_patch",
    "is_glob",
    "within",
]

MAX_CHARACTERS = 100_000


class Ruling(NamedTuple):
    decision: Literal["OK", "MODIFY", "ASK", "BLOCK"]
    reasons: tuple[str, ...]
    suggestion: str | None = None


def classify(
    command: str,
    *,
    root: str,
    protected: Sequence[str] = (),
    links: Mapping[str, str] = MappingProxyType({}),
    allow_programs: Collection[str] = (),
    cwd: str | None = None,
    files: Files | None = None,
) -> Ruling:
    """Rule on `command`, started in `cwd`, or else in the project folder `root`.

    `protected` are project-relative paths that may not change, besides `.git` and `SETTINGS`.
    `links` maps project-relative symlinks that `files` does not know to their absolute targets.
    """
    scope = Scope(root, protected, cwd, files, links, allow_programs)
    walk = Walk(scope, command)
    try:
        if len(command) > MAX_CHARACTERS:
            raise Blocked(f"The command is over {MAX_CHARACTERS:,} characters. Split it up.")
        if not command.strip():
            raise Blocked("The command is empty. Give a command.")
        walk.read()
    except Blocked as blocked:
        return Ruling("BLOCK", (str(blocked),))
    reasons = tuple(dict.fromkeys([*scope.questions, *(c.reason for c in walk.cuts.values())]))
    if not reasons:
        return Ruling("OK", ("Every part of the command is allowed.",))
    suggestion = walk.suggestion().strip() if walk.cuts else None
    return Ruling("ASK" if scope.questions else "MODIFY", reasons, suggestion)


def classify_edit(
    path: str,
    *,
    root: str,
    protected: Sequence[str] = (),
    cwd: str | None = None,
    files: Files | None = None,
) -> Ruling:
    """Rule on an agent's own tool for writing a file: BLOCK if it is protected, or else OK."""
    return _edits([path], Scope(root, protected, cwd, files))


def classify_patch(
    text: str,
    *,
    root: str,
    protected: Sequence[str] = (),
    cwd: str | None = None,
    files: Files | None = None,
) -> Ruling:
    """Rule likewise on every file that a patch for Codex's `apply_patch` names."""
    paths = [change.path for change in changes(text)]
    return _edits(paths, Scope(root, protected, cwd, files))


def _edits(paths: Sequence[str], scope: Scope) -> Ruling:
    try:
        for path in paths:
            scope.edit(path)
    except Blocked as blocked:
        return Ruling("BLOCK", (str(blocked),))
    return Ruling("OK", ("No protected file changes.",))
