"""Reads which files a patch changes."""

import re
from typing import Literal, NamedTuple


class Change(NamedTuple):
    path: str
    kind: Literal["write", "move", "delete"] = "write"


def changes(patch: str) -> list[Change]:
    """For the `*** Begin Patch` format, whose reader ignores space around a header."""
    found: list[Change] = []
    header = r"(?m)^[^\S\n]*\*\*\* (Add File|Update File|Delete File|Move to):(.*)"
    for action, path in re.findall(header, patch):
        if action == "Move to" and found:
            found[-1] = Change(found[-1].path, "move")
        found.append(Change(path.strip(), "delete" if action == "Delete File" else "write"))
    return found


def diff_changes(diff: str) -> list[Change]:
    """For a unified diff, with or without Git's `a/` and `b/`."""
    found = []
    header = r'(?m)^--- "?(?:a/)?([^\t\n"]+).*\n\+\+\+ "?(?:b/)?([^\t\n"]+)'
    for old, new in re.findall(header, diff):
        found.append(Change(old, "delete") if new == "/dev/null" else Change(new))
    for side, path in re.findall(r"(?m)^rename (from|to) (.+)", diff):
        found.append(Change(path, "move" if side == "from" else "write"))
    return found
