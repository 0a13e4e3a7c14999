"""What is known part-way through a command, and which paths it may read or change."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import cached_property
from types import MappingProxyType

from echo_firewall.guard.shell import _tables as tables
from echo_firewall.guard.shell._disk import Files
from echo_firewall.guard.shell._paths import (
    HOME,
    UNKNOWN,
    inside,
    is_glob,
    may_name,
    overlap,
    shown,
    within,
)

MAX_STEPS = 20_000
MAX_VALUES = 256
MAX_PATH = 4096
MAX_LINKS = 40
FOUND = "(found)"
INHERITED = {"HOME": {HOME}, "TMPDIR": {"/tmp"}, "RANDOM": {"1"}, "$": {"1"}}
"""The variables that a new shell starts with."""


class Blocked(Exception):
    """Carries the reason, which says what to do instead."""


class Unclear(Blocked):
    """The text may not mean to the shell what it means to the parser."""

    def __init__(self) -> None:
        super().__init__("The command cannot be parsed with certainty. Write it in plainer shell.")


class Scope:
    """Folders and variables hold every value that they may have at this point."""

    def __init__(
        self,
        root: str,
        protected: Sequence[str],
        cwd: str | None,
        files: Files | None,
        links: Mapping[str, str] = MappingProxyType({}),
        allow_programs: Collection[str] = (),
    ) -> None:
        self.files = files or Files()
        self.allow_programs = allow_programs
        self.questions: list[str] = []
        """Why a person should decide."""
        self.links: dict[str, str] = {}
        self.copies: dict[str, str] = {}
        """Where each copied or moved folder came from, with the links in it."""
        self._steps = 0
        self.folders: set[str] = set()
        self.root = self._real(root)
        self.links = {self._in_root(path): target for path, target in links.items()}
        self._home = self.files.home()
        if self._home and self._home != self.root and within(self.root, self._home):
            self.links[HOME + self.root.removeprefix(self._home)] = self.root
        self._protected = [*protected, *tables.SETTINGS, ".git"]
        self.intended = self._real(posixpath.join(self.root, cwd or "."))
        """The folder if every `cd` works."""
        self.folders = {self.intended}
        self.visited: list[str] = []
        self.variables = INHERITED.copy()
        self.run: Callable[[str], None] = lambda script: None
        """Judges shell text that the current command runs. The walk provides it."""
        self.typed: str | None = None
        """The here-document or here-string that the current command reads."""
        self.written: set[str] = set()
        self.contents: dict[str, str] = {}
        """The text that was written to a file, where it is known."""
        self.downloaded: set[str] = set()
        self.fetched = False
        """Whether anything has been downloaded or decoded."""
        self.searched: dict[str, set[str]] = {}
        """For a path that stands for a search's results, the names sought at any depth."""
        self.branch: str | None = None
        """The branch that the command has switched to."""
        self.ran_git = ""
        """The subcommand, if the current command is Git."""

    def _in_root(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self.root, path))

    def _real(self, path: str) -> str:
        return [*self._follow(path[:MAX_PATH], True, 0)][-1]

    @cached_property
    def protected(self) -> list[str]:
        """Each path as it is named, and where its links lead."""
        named = [self._in_root(path) for path in self._protected]
        return list(dict.fromkeys([*named, *map(self._real, named)]))

    def ask(self, reason: str) -> None:
        """The analysis goes on, since a later part may be worse."""
        self.questions.append(reason)

    def step(self) -> None:
        self._steps += 1
        if self._steps > MAX_STEPS or len(self.folders) > MAX_VALUES:
            raise Blocked("The command has too many parts to check. Split it up.")

    @contextmanager
    def subshell(self) -> Iterator[None]:
        before = self.intended, self.folders, self.variables.copy(), self.visited.copy()
        try:
            yield
        finally:
            self.intended, self.folders, self.variables, self.visited = before

    def enter(self, folder: str) -> None:
        self.visited += self.folders
        self.intended = posixpath.normpath(posixpath.join(self.intended, folder))
        # The shell drops `link/..` as text, where other programs follow the link.
        plain = {posixpath.normpath(posixpath.join(start, folder)) for start in self.folders}
        self.folders = self.resolve(folder).union(*map(self.resolve, plain))

    def can_enter(self, folder: str) -> bool:
        """Whether `cd` is sure to work."""
        return all(
            path == self.root
            or (self.files.exists(path + "/.") and not any(overlap(w, path) for w in self.written))
            for path in self.resolve(folder)
        )

    def content(self, word: str) -> str:
        """What this command may have written to a file."""
        texts = {self.contents.get(path, UNKNOWN) for path in self.resolve(word)}
        return texts.pop() if len(texts) == 1 else UNKNOWN

    def some_file(self, folder: str, pattern: str = "*", *, hidden: bool = True) -> str:
        """Stands for a file that a search below the folder finds."""
        path, name = f"{folder}/{FOUND}", posixpath.basename(pattern) or "*"
        for found in self.resolve(path, follow_last=False):
            self.searched.setdefault(found, set()).add(name)
            for kept in tables.SETTING_FILES if hidden else ():
                kept = self._in_root(kept)
                met = within(kept, posixpath.dirname(found)) and fnmatchcase(kept, "*/" + name)
                if met and self.files.exists(kept):
                    return UNKNOWN
        return path

    def assign(self, name: str, values: Collection[str]) -> None:
        if re.fullmatch(tables.DANGEROUS_VARIABLE, name) or UNKNOWN in name:
            harmless = tables.HARMLESS_VALUE if name != "PATH" else tables.HARMLESS_PATH
            if not all(re.fullmatch(harmless, value) for value in values):
                reason = f"{shown(name)} changes what programs run. Leave it as it is."
                if name not in tables.DOUBTFUL_VARIABLES:
                    raise Blocked(reason)
                self.ask(reason)
        elif re.fullmatch(tables.OUTPUT_VARIABLE, name):
            for value in values:
                self.write(value)
        elif name == "PYTEST_ADDOPTS":
            for folder in re.findall(r"--basetemp[= ](\S+)", " ".join(values)):
                self.write(folder, tree=True)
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
            if may_name(part, "..") and index < len(parts):
                yield "/" + UNKNOWN
            for target in self._targets(here):
                yield from self._follow("/".join([target, *parts[index:]]), follow_last, hops + 1)
                if not is_glob(here):
                    return
        yield here

    def _targets(self, pattern: str) -> Iterator[str]:
        """Where the links that the pattern names lead."""
        names = [pattern]
        for copy, origin in reversed(self.copies.items()):
            if within(names[-1], copy):
                names.append(origin + names[-1].removeprefix(copy))
        for name in names:
            for links in (self.links, self.files.links(name)):
                for link in links if is_glob(name) else links.keys() & {name}:
                    if link.count("/") == name.count("/") and overlap(name, link):
                        yield links[link]

    def is_ours(self, path: str) -> bool:
        """In the project or in scratch space. A folder that holds the project is neither."""
        return within(path, self.root) or (
            any(within(path, folder) for folder in tables.SCRATCH) and not overlap(path, self.root)
        )

    def holds_protected(self, path: str) -> bool:
        return any(overlap(p, kept) for p in self.resolve(path) for kept in self.protected)

    def _from_home(self, path: str) -> str:
        if self._home and self._home != "/" and within(path, self._home):
            return HOME + path.removeprefix(self._home)
        return re.sub(r"^/(root|home/[^/]+|Users/[^/]+)", HOME, path)

    def read(self, word: str, *, deep: bool = False) -> None:
        """`deep` is for programs that read everything below a folder."""
        word = re.sub(r"^(-[\w-]+=|\w+=@?|@|file://)", "", word)
        for path in {word, *self.resolve(word)}:
            name = posixpath.basename(path)
            secret = bool(re.search(tables.SECRET_FILE, path)) or (
                name.startswith(".e") and may_name(name, ".env")
            )
            if path.startswith("/") and UNKNOWN not in path and not within(path, self.root):
                path = self._from_home(path)
                places = (place.replace("~", HOME) for place in tables.SECRET_PATHS)
                secret |= any((overlap if deep else inside)(path, place) for place in places)
            if secret:
                raise Blocked(
                    f"{shown(word)} may hold secrets. Ask the operator for what you need."
                )

    def work_in(self, word: str, *, changes: bool = False) -> None:
        """For a folder or file that a tool runs or builds, or surely `changes`."""
        meant = posixpath.normpath(posixpath.join(self.intended, word))
        for path in sorted(self.resolve(word)):
            # `cd web; npm test; cd ..; make` is above the project only if the first `cd` fails.
            if self.is_ours(meant) and len(self.folders) > 1 and self._is_above(path, word):
                continue
            if not self.is_ours(path) or any(inside(path, kept) for kept in self.protected):
                reason = f"{shown(path)} is not among the project's own files. Work on those."
                if changes and UNKNOWN not in path:
                    raise Blocked(reason)
                self.ask(reason)

    def _is_above(self, path: str, word: str) -> bool:
        parent = posixpath.dirname(self.root)
        return path == posixpath.normpath(posixpath.join(parent, word))

    def write(self, word: str, *, tree: bool = False, follow_last: bool = True) -> None:
        """`tree` is for changes that reach everything below the path."""
        if word in tables.HARMLESS_DEVICES and not tree and follow_last:
            return
        for path in sorted(self.resolve(word, follow_last=follow_last)):
            if UNKNOWN in path:
                self._write_unknown(word, tree)
                continue
            if not self.is_ours(path):
                raise Blocked(f"{shown(path)} is outside the project. Write inside it or in /tmp.")
            tops = (self.root, *tables.SCRATCH)
            folder, name = posixpath.split(path)
            if tree and (path in tops or (folder in tops and not name.strip("*?"))):
                raise Blocked(f"This reaches all of {shown(path)}. Name the files that you mean.")
            self.keep(path, tree=tree)
            self.written.add(path)

    def _write_unknown(self, word: str, tree: bool) -> None:
        reason = f"Cannot tell which file {shown(word)} is. Write the path out."
        if tree:
            raise Blocked(reason)
        self.ask(reason)
        if UNKNOWN in word and (folder := posixpath.dirname(word.partition(UNKNOWN)[0])):
            self.write(folder)

    def keep(self, path: str, *, tree: bool = False) -> None:
        """Refuses a change to a resolved path that is protected."""
        for kept in self.protected:
            if (overlap if tree else inside)(path, kept):
                raise Blocked(f"{shown(kept)} is protected. Ask the operator to change it.")

    def fill(self, folder: str) -> None:
        """For a folder that gets files of unknown names, such as an archive's."""
        self.write(folder)
        for path in self.resolve(folder) - {self.root}:
            self.keep(path, tree=True)

    def edit(self, word: str) -> None:
        """For an agent's own editing tool. The user's settings can switch hooks off too."""
        self._steps = 0
        word = re.sub(r"^~(?=/)", HOME, word)
        for path in self.resolve(word) | self.resolve(word, follow_last=False):
            if UNKNOWN in path:
                raise Blocked(f"Cannot tell which file {shown(word)} is. Write the path out.")
            self.keep(path, tree=True)
            if any(inside(self._from_home(path), f"{HOME}/{name}") for name in tables.SETTINGS):
                raise Blocked(f"{shown(path)} is protected. Ask the operator to change it.")
