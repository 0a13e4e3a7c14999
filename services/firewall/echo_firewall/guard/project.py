"""What the guard needs of a project, wherever its files are."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from echo_core.errors import InputError
from echo_core.workspace import Tried

ECHO_FOLDER = ".echo"
MAX_FILE_BYTES = 8 * 2**20
TAIL_CHARS = 8000


class OutOfBounds(InputError):
    def __init__(self, path: str) -> None:
        super().__init__(
            f"{path!r} leads out of the project or into {ECHO_FOLDER}. Name a file of the project."
        )


@dataclass(frozen=True)
class File:
    sha256: str
    content: bytes | None
    """None if it is too large to look into."""


class Project(Protocol):
    """Each method raises Unavailable where it cannot tell."""

    root: str

    async def read(self, path: str) -> File | None:
        """None if no regular file is there. Raises OutOfBounds."""

    async def hash(self) -> str:
        """Changes whenever a path or its content does."""

    async def symlinks(self) -> Mapping[str, str]:
        """From each link's relative path to its resolved, absolute target."""

    async def run(self, arguments: tuple[str, ...]) -> Tried:
        """Runs a declared check."""
