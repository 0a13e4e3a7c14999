"""Keeps uncommitted edits from being lost, and tracked tests from going unnoticed."""

import posixpath
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from itertools import takewhile

from echo_firewall.guard.shell import _tables as tables
from echo_firewall.guard.shell._paths import inside, is_glob, may_name, overlap, shown, within
from echo_firewall.guard.shell._scope import FOUND, Blocked, Scope


def remove(word: str, scope: Scope, *, moved: bool = False) -> None:
    """For a file or folder that is deleted, or `moved` with its edits."""
    scope.write(word, tree=True, follow_last=False)
    for path in _present(word, scope, follow_last=False):
        _lose(path, scope, edits=not moved)


def empty(word: str, scope: Scope) -> None:
    for path in _present(word, scope, follow_last=True):
        _lose(path, scope, edits=True)


def clear(word: str, scope: Scope) -> None:
    """For a folder that a tool wipes before it writes there."""
    scope.write(word, tree=True)
    for path in _present(word, scope, follow_last=True):
        _lose(path, scope, edits=True)
        if _tracked(path, scope):
            raise Blocked(f"This would wipe {shown(word)}, which Git tracks. Name a new folder.")


def untrack(word: str, scope: Scope) -> None:
    if scope.holds_protected(word):
        scope.ask(f"{shown(word)} holds the guard's settings, which would leave the repository.")
    for path in _present(word, scope, follow_last=False):
        _lose(path, scope, edits=False)


def widen(word: str, scope: Scope) -> None:
    """For a path given to Git, whose own globs match dots and slashes too."""
    for pattern in filter(is_glob, scope.resolve(word, follow_last=False)):
        scope.searched[pattern] = {posixpath.basename(pattern)}
        for kept in (f"{scope.root}/{name}" for name in tables.SETTING_FILES):
            if fnmatchcase(kept, pattern) and scope.files.exists(kept) is not False:
                scope.keep(kept)


def restore(word: str, scope: Scope) -> None:
    """For a path that Git puts back as it was."""
    scope.write(word, tree=True, follow_last=False)
    widen(word, scope)
    for path in scope.resolve(word, follow_last=False):
        if path not in scope.searched and scope.files.exists(path) is False:
            continue
        ours = within(path, scope.root)
        if ours:
            _lose(path, scope, edits=True)
        # What this repository does not track may belong to another one inside it.
        if not ours or scope.files.edited() is None or _tracked(path, scope) == []:
            scope.ask(f"Cannot tell whether this discards uncommitted edits in {shown(word)}.")


def shelve(scope: Scope, *, untracked: bool) -> None:
    """For a stash of the whole project, which takes uncommitted settings with it."""
    edited = scope.files.edited() or ()
    for name in tables.SETTINGS:
        path = f"{scope.root}/{name}"
        new = untracked and scope.files.exists(path) is not False and not scope.files.tracked(path)
        if new or any(within(file, path) for file in edited):
            scope.ask(f"This may stash {shown(name)}, which the guard needs. Name what to stash.")
            return


def _present(word: str, scope: Scope, *, follow_last: bool) -> list[str]:
    return [
        path
        for path in sorted(scope.resolve(word, follow_last=follow_last))
        if within(path, scope.root)
        and not re.search(tables.CACHE, path.removeprefix(scope.root))
        and (_sought(path, scope) or scope.files.exists(path) is not False)
    ]


def _lose(path: str, scope: Scope, *, edits: bool) -> None:
    tracked = _tracked(path, scope)
    if tracked == []:
        return
    if edits and (lost := _matching(path, scope.files.edited() or (), scope)):
        name = posixpath.relpath(lost[0], scope.root)
        raise Blocked(
            f"This would discard uncommitted edits in {shown(name)}. "
            "Commit them, or set them aside with `git stash push -- PATH`."
        )
    from echo_core.patches import is_test_file  # Slow to import, and seldom needed.

    name = posixpath.relpath(path, scope.root)
    if tracked is None:
        unnamed = name == "." or name.endswith(FOUND)
        tests = unnamed or is_test_file(name) or is_test_file(f"{name}/a") or inside(name, "tests")
    else:
        tests = any(is_test_file(file.removeprefix(scope.root + "/")) for file in tracked)
    if tests:
        scope.ask(f"This may remove or undo tests in {shown(name)}. Say why they must go.")


def _tracked(path: str, scope: Scope) -> list[str] | None:
    if not (is_glob(path) or path in scope.searched):
        files = scope.files.tracked(path)
        return None if files is None else list(files)
    files = scope.files.tracked(_fixed_part(posixpath.dirname(path)))
    return None if files is None else _matching(path, files, scope)


def _fixed_part(path: str) -> str:
    return "/".join(takewhile(lambda part: not is_glob(part), path.split("/"))) or "/"


def _sought(path: str, scope: Scope) -> set[str]:
    """The names that the path stands for at any depth."""
    return scope.searched.get(path) or ({posixpath.basename(path)} if "/**/" in path else set())


def _matching(path: str, files: Iterable[str], scope: Scope) -> list[str]:
    if not (names := _sought(path, scope)):
        return [file for file in files if overlap(path, file)]
    folder = _fixed_part(posixpath.dirname(path))
    below = {file: file.removeprefix(folder).split("/") for file in files if within(file, folder)}
    parts = {part for parts in below.values() for part in parts}
    named = {part for part in parts if any(may_name(name, part) for name in names)}
    return [file for file, parts in below.items() if not named.isdisjoint(parts)]
