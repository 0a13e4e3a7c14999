"""Paths as a command names them: with globs, and with parts that are not known."""

import re
from fnmatch import fnmatchcase

UNKNOWN = "\0"
"""Stands for text that only running the command would reveal."""
HOME = "/home/~"


def shown(text: str) -> str:
    return "`" + text.replace(UNKNOWN, "…").replace(HOME, "~")[:80] + "`"


def within(path: str, folder: str) -> bool:
    return (path + "/").startswith(folder.rstrip("/") + "/")


def is_glob(path: str) -> bool:
    return "*" in path or "?" in path or "[" in path


def may_name(pattern: str, name: str) -> bool:
    """Letter case is ignored, as some file systems do."""
    if not is_glob(pattern) or pattern == name:
        return pattern.lower() == name.lower()
    if name.startswith(".") and not pattern.startswith("."):
        return False
    if "[" in pattern:
        pattern = re.sub(r"\[\[:\w+:\]\]", "?", pattern).replace("[^", "[!")
    return fnmatchcase(name.lower(), pattern.lower())


def overlap(pattern: str, path: str) -> bool:
    """Whether one may be the other, or lie inside it."""
    return all(map(may_name, pattern.rstrip("/").split("/"), path.split("/")))


def inside(pattern: str, path: str) -> bool:
    """Whether the pattern may name the path, or something in it."""
    return pattern.count("/") >= path.count("/") and overlap(pattern, path)
