"""What the guard needs of a project, wherever its files are."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Protocol

from echo_core.errors import InputError
from echo_firewall.guard.findings import Finding
from echo_firewall.guard.policy import ECHO_FOLDER, Check, Policy
from echo_firewall.guard.results import Results
from echo_firewall.guard.shell import Files

MAX_FILE_BYTES = 8 * 2**20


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
    """Each method raises Unavailable where it cannot tell. One with no history has the defaults."""

    root: str

    async def read(self, path: str) -> File | None:
        """None if no regular file is there. Raises OutOfBounds."""

    async def hash(self, *, keep: bool = False) -> str:
        """Changes whenever a path or its content does. `keep` is for a later `changed_since`."""

    async def survey(self) -> Files:
        """What a ruling on a command may ask about."""

    async def run(self, check: Check) -> Results: ...

    async def verify_fix(
        self, policy: Policy, check: str, base: str
    ) -> tuple[Finding, Results | None]:
        """With the run on the current files, where its tests are those that `run` has."""

    def changed_since(self, earlier_hash: str) -> Collection[str]:
        """The paths that differed when the hash was last taken, if it can name them."""
        return ()

    def has(self, path: str) -> bool:
        return False

    def place(self) -> str:
        """Where in its history it is."""
        return ""

    def follows(self, place: str) -> bool:
        return True
