"""The secret labelling: from a class of cell to the opaque id that an agent sees."""

from functools import lru_cache

from minigrid.core.constants import IDX_TO_COLOR, IDX_TO_OBJECT

from echo_core.memx import Condition
from echo_memx.mind.controls import permuted

STATES, COLOURS = 3, len(IDX_TO_COLOR)
FIRST_CHARACTER = 1 + len(IDX_TO_OBJECT) * COLOURS * STATES
CHARACTERS = {"#": "wall", ".": "empty", "G": "goal", "L": "lava", "W": "water"}
CHARACTER_CLASSES = bytes.maketrans(
    "".join(CHARACTERS).encode(), bytes(range(FIRST_CHARACTER, FIRST_CHARACTER + len(CHARACTERS)))
)


def minigrid_class(kind: int, colour: int, state: int) -> int:
    return 1 + (kind * COLOURS + colour) * STATES + state


def class_name(number: int) -> str:
    """For films. An agent never gets it."""
    if number >= FIRST_CHARACTER:
        return list(CHARACTERS.values())[number - FIRST_CHARACTER]
    kind, state = (number - 1) // STATES // COLOURS, (number - 1) % STATES
    name = str(IDX_TO_OBJECT[kind])
    return "open door" if name == "door" and not state else name


def labelling(condition: Condition, family: str, seed: int) -> bytes:
    """A table for `bytes.translate`. 0, the empty hand, stays 0."""
    return _table(condition) if condition == "A1" else _table(condition, family, seed)


@lru_cache(maxsize=4096)
def _table(*salt: object) -> bytes:
    return bytes([0, *permuted(range(1, 256), "secret", *salt)])
