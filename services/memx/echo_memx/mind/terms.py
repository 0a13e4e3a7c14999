"""What the agent is given, what it can try, and what can come of it."""

from enum import IntEnum
from typing import NamedTuple


class Act(IntEnum):
    ENTER = 0
    PICK = 1
    TOGGLE = 2


class Outcome(IntEnum):
    """In the order that breaks ties."""

    PASS = 0
    NOOP = 1
    HURT = 2
    GOAL = 3
    PICK = 4
    OPEN = 5


class Primitive(IntEnum):
    """For a body that turns. One that does not moves east, south, west or north with 0 to 3."""

    LEFT = 0
    RIGHT = 1
    FORWARD = 2
    PICK = 3
    DROP = 4
    TOGGLE = 5


class Body(NamedTuple):
    width: int
    height: int
    primitives: int
    turns: bool
    has_hands: bool


class Observation(NamedTuple):
    board: bytes
    """An opaque id for each cell, in reading order. The agent is not drawn."""
    position: int
    heading: int
    held: int
    """0 for nothing."""
    reward: int
    terminated: bool
    truncated: bool


class Signature(NamedTuple):
    moves: bool
    size: int
    """0 to 3, for 1, 2 to 4, 5 to 15, and more cells."""
    border: int
    """0 to 2, for none, under half, and at least half of its cells on the board's edge."""
    home: bool
    """The id that the agent started on. Only the improved memory looks at it."""
