"""The messages and client of the `games` app, which runs ARC-AGI-3's games."""

import base64
import zlib
from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field

from echo_core.client import ServiceClient
from echo_core.errors import InputError
from echo_core.messages import MAX_BATCH, Count, Message, Outcome, Sha256

SIDE = 64
COLOURS = 16
RESET, CLICK = 0, 6
MAX_ACTIONS = 50_000
"""An explorer's map grows with the states that it sees, and this many fit its process."""
MAX_FILM_FRAMES = 160

Frame = Annotated[
    tuple[Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")], ...],
    Field(min_length=SIDE, max_length=SIDE),
]
"""A character a pixel."""
State = Literal["NOT_FINISHED", "WIN", "GAME_OVER"]
Seed = Annotated[int, Field(ge=0, lt=2**31)]
GameId = Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w.-]*$", max_length=64)]


def pixels_of(frame: Iterable[str]) -> bytes:
    """A byte a pixel."""
    return bytes.fromhex("0" + "0".join("".join(frame)))


class Action(NamedTuple):
    """0 restarts the level, 1 to 7 are the game's own, and only a click has a place."""

    id: int
    row: int = 0
    column: int = 0


class Explorer(StrEnum):
    """The arms that need no model."""

    RANDOM = "random"
    V2 = "echo-v2"
    ECHO = "echo"
    NO_PLANNER = "echo-no-planner"
    NO_MEMORY = "echo-no-memory"
    NO_BOUNDARY = "echo-no-boundary"


class Game(Message):
    id: GameId
    baseline_actions: tuple[Count, ...] = Field(min_length=1, max_length=MAX_BATCH)
    """What people needed, for each level."""
    sha256: Sha256
    """Of its files, which lie under this name in the cache's `games` folder."""


class Games(Message):
    games: tuple[Game, ...] = Field(max_length=MAX_BATCH)


class Observation(Message):
    frame: Frame
    state: State
    levels: Count
    """Completed so far."""
    available: tuple[int, ...]


class Move(Message):
    """Asks for the world after all of `actions`. With none, it is the opening."""

    table: str = Field(max_length=200)
    """Names one play. The app keeps its game open, and replays it if it does not have it."""
    game: Game
    seed: Seed
    actions: tuple[Action, ...] = Field(max_length=MAX_ACTIONS)


class Moved(Outcome):
    """A game that raised, hung or died leaves no observation: its world is uncertain."""

    outcome: Literal["moved"] = "moved"
    observation: Observation | None
    fault: str | None = None


class Table(Message):
    table: str = Field(max_length=200)


class Solo(Message):
    """A whole episode of an explorer, played beside the game."""

    game: Game
    seed: Seed
    explorer: Explorer
    max_actions: int = Field(ge=1, le=MAX_ACTIONS)
    film: bool = False


class Shot(Message):
    actions: Count
    levels: Count
    pixels: str
    """The frame's 4,096 bytes, deflated, in base64."""

    @classmethod
    def of(cls, frame: bytes, actions: int, levels: int) -> Self:
        pixels = base64.b64encode(zlib.compress(frame)).decode()
        return cls(actions=actions, levels=levels, pixels=pixels)

    def frame(self) -> bytes:
        """A byte a pixel, 0 to 15, row by row."""
        inflater = zlib.decompressobj()
        try:
            frame = inflater.decompress(base64.b64decode(self.pixels, validate=True), SIDE**2 + 1)
        except (ValueError, zlib.error):
            frame = b""
        if len(frame) != SIDE**2 or not inflater.eof or max(frame) > 15:
            raise InputError(f"The frame after action {self.actions} is damaged. Audit the run.")
        return frame


class Explored(Outcome):
    outcome: Literal["explored"] = "explored"
    actions: tuple[Action, ...]
    """Every one that was sent to the game, the last one of a broken game included."""
    level_ends: tuple[Count, ...]
    """How many actions had been taken when each level was completed."""
    changes: tuple[Count, ...]
    """For each action that was answered, the pixels that changed."""
    won: bool
    fault: str | None = None
    """Why it broke off. It begins with who failed: `The game` or `The explorer`."""
    trace_sha256: Sha256
    sdk_score: float | None
    """By the SDK's own scorecard, 0 to 100. None where the game broke off."""
    memory: dict[str, int]
    """The explorer's own counts, `destroyed` among them."""
    film: tuple[Shot, ...] = Field(default=(), max_length=MAX_FILM_FRAMES)
    libraries: dict[str, str]


class GamesClient(ServiceClient):
    name = "games"

    async def check(self, games: Games) -> None:
        """Raises unless the SDK and each game's files are here, and each may be played."""
        await self.post("/v1/check", games, Games)

    async def explore(self, solo: Solo) -> Explored:
        return await self.post("/v1/explore", solo, Explored)

    async def move(self, move: Move) -> Moved:
        return await self.post("/v1/move", move, Moved)

    async def close(self, table: Table) -> None:
        await self.post("/v1/close", table, Table)
