"""What the analysis asks about the project's files, since a command's text cannot tell."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple


class Branches(NamedTuple):
    names: Collection[str] = ()
    """Branches and tags, as `git checkout` takes them."""
    current: str | None = None
    default: str | None = None


class Files:
    """A project of which nothing is known, until a subclass looks. None means "cannot tell".

    Paths are absolute, and a pattern may hold globs.
    """

    def home(self) -> str | None:
        """The folder that `~` stands for."""
        return None

    def links(self, pattern: str) -> Mapping[str, str]:
        """Symlinks with their absolute targets: at least those that the pattern names."""
        return {}

    def exists(self, pattern: str) -> bool | None:
        return None

    def tracked(self, path: str) -> Sequence[str] | None:
        """The files that Git tracks at or below the path."""
        return None

    def edited(self) -> Collection[str] | None:
        """The tracked files that hold uncommitted edits."""
        return None

    def branches(self) -> Branches:
        return Branches()
