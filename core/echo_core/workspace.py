"""The workspace's messages and client. None of them has room for a gold or test patch."""

from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from echo_core.client import ServiceClient
from echo_core.messages import MAX_TEXT_CHARS, Failed, Message, Outcome

MAX_DIFF_CHARS = 1_000_000
MAX_TRIAL_OUTPUT_CHARS = 8_000_000
CAPABILITIES = ["CHOWN", "DAC_OVERRIDE", "FOWNER"]
"""All that root keeps in an instance's container. It needs them for other owners' files."""

EpisodeId = Annotated[str, Field(pattern=r"^[0-9a-f]{8,64}$")]
ImageName = Annotated[str, Field(pattern=r"^[a-z0-9][A-Za-z0-9_./:@-]{0,254}$")]
Diff = Annotated[str, Field(max_length=MAX_DIFF_CHARS)]


class Episode(Message):
    episode: EpisodeId


class Checkout(Episode):
    """An episode's files: an image's /testbed, and the diff so far."""

    image: ImageName
    diff: Diff = ""


class Command(Episode):
    command: str = Field(max_length=MAX_TEXT_CHARS)
    timeout_s: float = Field(default=120, gt=0, le=1800)
    max_output_chars: int = Field(default=8000, ge=100, le=MAX_TEXT_CHARS)


class Trial(Command):
    """A command for a fresh container of the episode's image, which is gone afterwards."""

    diff: Diff = ""
    max_output_chars: int = Field(default=8000, ge=100, le=MAX_TRIAL_OUTPUT_CHARS)


class Tried(Message):
    exit_code: int | None
    """None if its time ran out."""
    output: str


class Ran(Outcome):
    outcome: Literal["ran"] = "ran"
    exit_code: int | None
    """None if its time ran out."""
    output: str
    """Both streams. Past the limit, the middle is left out."""
    diff: Diff
    """All changes since the base, new files included."""


RAN: TypeAdapter[Ran | Failed] = TypeAdapter(
    Annotated[Ran | Failed, Field(discriminator="outcome")]
)


class WorkspaceClient(ServiceClient):
    name = "workspace"

    async def open(self, checkout: Checkout) -> None:
        """Makes the episode's container hold these files. If it does already, nothing happens."""
        await self.post("/v1/open", checkout, Episode)

    async def run(self, command: Command) -> Ran | Failed:
        return await self.post("/v1/run", command, RAN)

    async def checkout(self, episode: Episode) -> Checkout:
        """The episode's files after its last command."""
        return await self.post("/v1/checkout", episode, Checkout)

    async def trial(self, trial: Trial) -> Tried:
        return await self.post("/v1/trial", trial, Tried)

    async def close(self, episode: Episode) -> None:
        await self.post("/v1/close", episode, Episode)
