"""What the analysis asks about the project's files, since a command's text cannot tell."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Protocol


class Branches(NamedTuple):
    names: Collection[str] = ()
    """Branches and tags, as `git checkout` takes them."""
    current: str | None = None
    default: str | None = None


class Files(Protocol):
    """Paths are absolute, and a pattern may hold globs. None means "cannot tell"."""

    def home(self) -> str | None:
        """The folder that `~` stands for."""

    def links(self, pattern: str) -> Mapping[str, str]:
        """Symlinks with their absolute targets: at least those that the pattern names."""

    def exists(self, pattern: str) -> bool | None: ...

    def tracked(self, path: str) -> Sequence[str] | None:
        """The files that Git tracks at or below the path."""

    def edited(self) -> Collection[str] | None:
        """The tracked files that hold uncommitted edits."""

    def branches(self) -> Branches: ...


class Unseen:
    """A project of which nothing is known."""

    def home(self) -> str | None:
        return None

    def links(self, pattern: str) -> Mapping[str, str]:
        return {}

    def exists(self, pattern: str) -> bool | None:
        return None

    def tracked(self, path: str) -> Sequence[str] | None:
        return None

    def edited(self) -> Collection[str] | None:
        return None

    def branches(self) -> Branches:
        return Branches()
