"""What `find` finds, and what it does with it."""

import posixpath
import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase

from echo_firewall.guard.shell import _tables as tables
from echo_firewall.guard.shell._paths import UNKNOWN
from echo_firewall.guard.shell._scope import Blocked, Scope

# Names that a search from the project's top would meet in Git's folder and the guard's settings.
_KEPT_NAMES = tables.names(""".git .echo HEAD config index hooks objects refs pre-commit pack.pack
    pack.idx policy.json policy.toml policy.yaml journal.jsonl journal.seal guard STOP""") | {
    part for path in tables.SETTINGS for part in path.split("/")
}


def _sought(args: list[str]) -> list[str]:
    """The `-path` patterns that are searched for, not left out."""
    padded = ["", *args, "", ""]
    return [
        padded[index + 1]
        for index, word in enumerate(padded)
        if word == "-path"
        and padded[index - 1] not in ("!", "-not")
        and padded[index + 2] != "-prune"
    ]


def _action(rest: Iterator[str]) -> list[str]:
    """The command after `-exec`. A `+` ends it only straight after `{}`."""
    words: list[str] = []
    for word in rest:
        if word == ";" or (word == "+" and words and "{}" in words[-1]):
            break
        words.append(word)
    return words


def find(args: list[str], scope: Scope, judge: Callable[[list[str]], object]) -> list[str]:
    if any(arg.startswith(UNKNOWN) for arg in args[1:]):
        scope.ask("Cannot tell what `find` would be given. Write it out.")
    follows = "-L" in args or "-follow" in args
    args = [arg for arg in args if arg not in ("-L", "-H", "-P")]
    split = next((i for i, arg in enumerate(args) if arg.startswith(("-", "(", "!"))), len(args))
    patterns: list[str] = []
    actions: list[list[str]] = []
    narrowed, unbounded, previous = False, False, ""
    rest = iter(args[split:])
    for word in rest:
        if word in ("-name", "-iname", "-path"):
            pattern = posixpath.basename(next(rest, "")) or "*"
            narrows = previous not in ("!", "-not") and (pattern != "*" or word != "-path")
            if narrows and not actions:
                patterns.append(pattern)
                narrowed = True
        elif word in ("-o", "-or", ","):
            unbounded |= not narrowed and previous != "-prune"
            narrowed = False
        elif word in ("-exec", "-execdir", "-ok", "-okdir"):
            actions.append(_action(rest))
            if word.endswith("dir") and any(".." in part for part in actions[-1]):
                raise Blocked("Cannot tell where `-execdir` would act. Use `-exec`.")
        elif word == "-delete":
            actions.append(["rm", "-r", "{}"])
        elif word.startswith(("-fprint", "-fls")):
            scope.write(next(rest, ""))
        elif word == "(" and previous in ("!", "-not"):
            unbounded = True
        previous = word
    if unbounded or not narrowed:
        patterns = ["*"]
    found = []
    deletes = any(action[:1] == ["rm"] for action in actions)
    seeks_kept = any(re.search(r"\.(git|echo|claude|codex|cursor)", a) for a in _sought(args))
    for start in args[:split] or ["."]:
        if actions:
            scope.read(start, deep=True)
        for pattern in patterns:
            reaches_kept = any(fnmatchcase(n.lower(), pattern.lower()) for n in _KEPT_NAMES)
            reaches_kept |= seeks_kept
            reaches_kept |= deletes and bool(re.fullmatch(tables.SOURCE_FILES, pattern))
            if follows or (reaches_kept and scope.holds_protected(start)):
                found.append(UNKNOWN)
            else:
                found.append(f"{start}/{pattern}")
                for path in scope.resolve(found[-1], follow_last=False):
                    scope.searched[path] = {pattern}
    for action in actions:
        for path in found:
            with scope.subshell():
                judge([word.replace("{}", path) for word in action])
    return found
