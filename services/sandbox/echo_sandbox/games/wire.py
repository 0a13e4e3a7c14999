"""What the service and a game's process say to each other, a line of JSON at a time."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from echo_core.games import SIDE, Action, Explorer, Observation, State
from echo_core.messages import Count, Message

MAX_FAULT_CHARS = 500

_COLOURS, _DIGITS = bytes(range(16)), b"0123456789abcdef"
_TO_DIGITS, _TO_COLOURS = bytes.maketrans(_COLOURS, _DIGITS), bytes.maketrans(_DIGITS, _COLOURS)


class Opening(Message):
    """The service's first line. With no explorer, each later one is an `Acting`."""

    folder: Path
    game_id: str
    seed: int
    explorer: Explorer | None = None
    max_actions: int = 0


class Acting(Message):
    kind: Literal["acting"] = "acting"
    action: Action


class Seen(Message):
    kind: Literal["seen"] = "seen"
    digits: str = Field(pattern=r"^[0-9a-f]*$", min_length=SIDE**2, max_length=SIDE**2)
    state: State
    levels: Count
    available: tuple[Annotated[int, Field(ge=0, le=7)], ...]

    def frame(self) -> bytes:
        return self.digits.encode().translate(_TO_COLOURS)

    def observation(self) -> Observation:
        rows = tuple(self.digits[start : start + SIDE] for start in range(0, SIDE**2, SIDE))
        return Observation(
            frame=rows, state=self.state, levels=self.levels, available=self.available
        )


class Finished(Message):
    kind: Literal["finished"] = "finished"
    sdk_score: float = Field(allow_inf_nan=False)
    memory: dict[str, Count]


class Failure(Message):
    kind: Literal["failure"] = "failure"
    what: str = Field(max_length=MAX_FAULT_CHARS)
    """Completes a sentence that begins with whoever was at work."""


Said = Annotated[Acting | Seen | Finished | Failure, Field(discriminator="kind")]


def as_digits(frame: bytes) -> str:
    return frame.translate(_TO_DIGITS).decode()


def line(message: Message) -> bytes:
    return message.model_dump_json().encode() + b"\n"
