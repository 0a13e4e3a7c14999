"""The actions on offer in a state: their traits, and their appeal before any experience."""

import random
from typing import NamedTuple

import numpy as np

from echo_core.games import SIDE
from echo_sandbox.games.explorers.body import Body, Box
from echo_sandbox.games.explorers.habits import TABLE
from echo_sandbox.games.explorers.perception import (
    HIDDEN,
    SMALL_PIXELS,
    Floats,
    Ints,
    Objects,
    Pixels,
)

UNDO = 7
MAX_CLICKS = 96
STRAY_CLICKS = 3
NEAR_PIXELS = 10
# Appeal, where a click on an object that is the only one of its kind has 1.
KEY, UNDO_KEY, STRAY = 1.5, 0.02, 0.3
# What it is multiplied by.
APPROACH, USE, NEAR_ME, UNFAMILIAR, ODD_SIZE = 2.5, 2.0, 2.0, 1.5, 0.4


class Options(NamedTuple):
    """A column for each action."""

    traits: Ints
    appeal: Floats
    spots: list[int]
    """Row * SIDE + column, for each click."""


def _slot(*parts: int) -> int:
    return hash(parts) % TABLE


def key_options(
    keys: list[int], frame: Pixels, body: Body, me: Box | None, *, where: int, nearer: list[bool]
) -> Options:
    columns, appeal = [], []
    for key, near in zip(keys, nearer, strict=True):
        ahead = body.ahead(frame, me, key) if me else -1
        # A wall stops me whichever way I go, so the keys that move me share what lies ahead.
        shared = 0 if me and key in body.steps else key
        columns.append((_slot(0, key), _slot(1, shared, ahead), _slot(2, key, where)))
        boost = APPROACH if near else USE if me and shared else 1
        appeal.append((UNDO_KEY if key == UNDO else KEY) * boost)
    return Options(np.array(columns, dtype=np.int64).T, np.array(appeal), [])


def object_options(objects: Objects, me: Box | None, familiar: Ints, *, level: int) -> Options:
    """A click on each object. `familiar` is 1 for the kinds that earlier levels opened with."""
    kinds = objects.kind % TABLE
    folded = kinds % 1021
    appeal = np.bincount(folded)[folded] ** -0.25 * (
        UNFAMILIAR - (UNFAMILIAR - 1) * familiar[kinds]
    )
    appeal[(objects.size > SMALL_PIXELS) | (objects.size < 3)] *= ODD_SIZE
    if me:
        row, column = me.centre
        appeal[abs(objects.row - row) + abs(objects.column - column) <= NEAR_PIXELS] *= NEAR_ME
    traits = np.array([objects.colour, kinds, (objects.identity + level) % TABLE])
    spots = objects.row * SIDE + objects.column
    if len(appeal) > MAX_CLICKS:
        chosen = (-appeal).argsort(kind="stable")[:MAX_CLICKS]
        traits, appeal, spots = traits[:, chosen], appeal[chosen], spots[chosen]
    return Options(traits, appeal, spots.tolist())


def stray_options(frame: Pixels, chance: random.Random) -> Options:
    """A few clicks anywhere, for games in which the very spot matters."""
    spots = [chance.getrandbits(12) for _ in range(STRAY_CLICKS)]
    under = [frame.item(spot) for spot in spots]
    traits = [
        [_slot(3, c) for c in under],
        [_slot(4, c) for c in under],
        [_slot(5, s) for s in spots],
    ]
    return Options(np.array(traits), np.array([STRAY * (c != HIDDEN) for c in under]), spots)
