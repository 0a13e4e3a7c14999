"""What is known part-way through a command, and which paths it may read or change."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase

from echo_firewall.guard.shell import _tables as tables

UNKNOWN = "\0"
"""Stands for text that only running the command would reveal."""
HOME = "/home/~"
MAX_STEPS = 20_000
MAX_VALUES = 256
MAX_PATH = 4096
MAX_LINKS = 40


class Blocked(Exception):
    """Carries the reason, which says what to do instead."""


def shown(text: str) -> str:
    return "`" + text.replace(UNKNOWN, "…").replace(HOME, "~")[:80] + "`"


def within(path: str, folder: str) -> bool:
    return (path + "/").startswith(folder.rstrip("/") + "/")


def _may_name(pattern: str, name: str) -> bool:
    if name.startswith(".") and not pattern.startswith("."):
        return False
    pattern = re.sub(r"\[\[:\w+:\]\]", "?", pattern).replace("[^", "[!")
    return fnmatchcase(name.lower(), pattern.lower()) or pattern == name


def _overlap(pattern: str, path: str) -> bool:
    """Whether one may be the other, or lie inside it."""
    return all(map(_may_name, pattern.rstrip("/").split("/"), path.split("/")))


class Scope:
    """Folders and variables hold every value that they may have at this point."""

    def __init__(
        self,
        root: str,
        protected: Sequence[str],
        links: Mapping[str, str],
        allow_programs: Collection[str],
    ) -> None:
        self.root = posixpath.normpath(root)
        self.protected = [self._in_root(path) for path in (*protected, ".git")]
        self.links = {self._in_root(path): target for path, target in links.items()}
        self.allow_programs = allow_programs
        self.folders = {self.root}
        self.intended = self.root
        """The folder if every `cd` works."""
        self.visited: list[str] = []
        self.variables = {"HOME": {HOME}, "TMPDIR": {"/tmp"}, "RANDOM": {"1"}, "$": {"1"}}
        self.written: set[str] = set()
        self.downloaded: set[str] = set()
        self._steps = 0

    def _in_root(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self.root, path))

    def step(self) -> None:
        self._steps += 1
        if self._steps > MAX_STEPS or len(self.folders) > MAX_VALUES:
            raise Blocked("The command has too many parts to check. Split it up.")

    @contextmanager
    def subshell(self) -> Iterator[None]:
        before = self.intended, self.folders, self.variables.copy(), self.visited.copy()
        yield
        self.intended, self.folders, self.variables, self.visited = before

    def enter(self, folder: str) -> None:
        self.visited += self.folders
        self.intended = posixpath.normpath(posixpath.join(self.intended, folder))
        # The shell drops `link/..` as text, where other programs follow the link.
        plain = {posixpath.normpath(posixpath.join(start, folder)) for start in self.folders}
        self.folders = self.resolve(folder).union(*map(self.resolve, plain))

    def assign(self, name: str, values: Collection[str]) -> None:
        if tables.DANGEROUS_VARIABLE.fullmatch(name) or UNKNOWN in name:
            harmless = tables.HARMLESS_VALUE if name != "PATH" else tables.HARMLESS_PATH
            if not all(harmless.fullmatch(value) for value in values):
                raise Blocked(f"{shown(name)} changes what programs run. Leave it as it is.")
        elif tables.OUTPUT_VARIABLE.fullmatch(name):
            for value in values:
                self.write(value)
        self.variables[name] = set(values)

    def resolve(self, path: str, *, follow_last: bool = True) -> set[str]:
        """Every absolute path that `path` may mean. Globs stay, and also follow links."""
        if path.startswith(UNKNOWN) or len(path) > MAX_PATH:
            return {"/" + UNKNOWN}
        return {
            found
            for folder in self.folders
            for found in self._follow(posixpath.join(folder, path), follow_last, 0)
        }

    def _follow(self, path: str, follow_last: bool, hops: int) -> Iterator[str]:
        self.step()
        if UNKNOWN in path or hops > MAX_LINKS:
            yield "/" + UNKNOWN
            return
        here, parts = "/", path.split("/")
        for index, part in enumerate(parts, 1):
            here = posixpath.normpath(posixpath.join(here, part))
            if part in ("", ".", "..") or (index == len(parts) and not follow_last):
                continue
            if _may_name(part, "..") and index < len(parts):
                yield "/" + UNKNOWN
            globbed = re.search(r"[*?\[]", here)
            for link in self.links if globbed else self.links.keys() & {here}:
                if link.count("/") == here.count("/") and _overlap(here, link):
                    onward = "/".join([self.links[link], *parts[index:]])
                    yield from self._follow(onward, follow_last, hops + 1)
                    if not globbed:
                        return
        yield here

    def is_ours(self, path: str) -> bool:
        """In the project or in scratch space. A folder that holds the project is neither."""
        return within(path, self.root) or (
            any(within(path, folder) for folder in tables.SCRATCH) and not _overlap(path, self.root)
        )

    def holds_protected(self, path: str) -> bool:
        return any(_overlap(p, kept) for p in self.resolve(path) for kept in self.protected)

    def read(self, word: str, *, deep: bool = False) -> None:
        """`deep` is for programs that read everything below a folder."""
        word = re.sub(r"^(-[\w-]+=|\w+=@?|@|file://)", "", word)
        for path in {word, *self.resolve(word)}:
            name = posixpath.basename(path)
            secret = bool(tables.SECRET_FILE.search(path)) or (
                name.startswith(".e") and _may_name(name, ".env")
            )
            if path.startswith("/") and UNKNOWN not in path and not within(path, self.root):
                path = re.sub(r"^/(root|home/[^/]+|Users/[^/]+)", HOME, path)
                if any(
                    _overlap(path, known) and (deep or path.count("/") >= known.count("/"))
                    for known in (place.replace("~", HOME) for place in tables.SECRET_PATHS)
                ):
                    secret = True
            if secret:
                raise Blocked(
                    f"{shown(word)} may hold secrets. Ask the operator for what you need."
                )

    def work_in(self, word: str) -> None:
        """For a folder or file that a tool runs, builds or formats."""
        meant = posixpath.normpath(posixpath.join(self.intended, word))
        for path in self.resolve(word):
            # `cd web; npm test; cd ..; make` is above the project only if the first `cd` fails.
            if self.is_ours(meant) and len(self.folders) > 1 and self._is_above(path, word):
                continue
            if not self.is_ours(path) or any(within(path, kept) for kept in self.protected):
                raise Blocked(f"{shown(path)} is not among the project's own files. Work on those.")

    def _is_above(self, path: str, word: str) -> bool:
        parent = posixpath.dirname(self.root)
        return path == posixpath.normpath(posixpath.join(parent, word))

    def write(self, word: str, *, tree: bool = False, follow_last: bool = True) -> None:
        """`tree` is for changes that reach everything below the path."""
        if word in tables.HARMLESS_DEVICES and not tree and follow_last:
            return
        for path in self.resolve(word, follow_last=follow_last):
            if UNKNOWN in path:
                raise Blocked(f"Cannot tell which file {shown(word)} is. Write the path out.")
            if not self.is_ours(path):
                raise Blocked(f"{shown(path)} is outside the project. Write inside it or in /tmp.")
            if tree and (
                path in (self.root, *tables.SCRATCH)
                or (
                    posixpath.dirname(path) in (self.root, *tables.SCRATCH)
                    and not posixpath.basename(path).strip("*?")
                )
            ):
                raise Blocked(f"This reaches all of {shown(path)}. Name the files that you mean.")
            for kept in self.protected:
                if _overlap(path, kept) and (tree or path.count("/") >= kept.count("/")):
                    raise Blocked(f"{shown(kept)} is protected. Ask the operator to change it.")
            self.written.add(path)
