"""The states of one level, each with the actions that are still to be tried there."""

import random
from collections import Counter
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from echo_core.games import CLICK, SIDE, Action
from echo_sandbox.games.explorers.body import Body, Box
from echo_sandbox.games.explorers.closeness import Closeness, Point
from echo_sandbox.games.explorers.foresight import Foresight, Signs, signs_of
from echo_sandbox.games.explorers.interest import Interest
from echo_sandbox.games.explorers.options import Options, key_options, object_options, stray_options
from echo_sandbox.games.explorers.perception import Floats, Ints, Objects, Pixels

PULL = 6.0
"""What one unit of closeness multiplies a state's interest by."""
SHALLOWNESS = 1.0
_OUT_OF_SIGHT = 0.1
_JITTERS = 1024


class Mood(IntEnum):
    """What makes a state interesting: closeness to a goal, novelty, or lying near the start."""

    GUIDED = 0
    CURIOUS = 1
    THOROUGH = 2


@dataclass(slots=True)
class Place:
    """A state. Its arrays have a column for each action: first the keys, then the clicks."""

    objects: Objects
    me: Box | None
    keys: list[int]
    spots: list[int]
    traits: Ints
    appeal: Floats
    """0 once the action has been tried."""
    signs: Signs
    located: dict[int, list[Point]]
    novelty: float
    novel: bool
    closeness: float
    depth: int
    """Steps from the start, by the way it was found."""
    mobile: int = -1
    """How many kinds were known to move when closeness was measured."""
    interest: tuple[float, ...] = ()
    """In each mood."""
    vigour: float = 1.0
    """Falls with each try here, and with each walk that fails to get here."""
    worth: float = float("inf")
    """Of its best action, when last reckoned."""

    def action(self, n: int) -> Action:
        if n < len(self.keys):
            return Action(self.keys[n])
        return Action(CLICK, *divmod(self.spots[n - len(self.keys)], SIDE))


class Level:
    def __init__(
        self,
        number: int,
        opening: Objects,
        body: Body,
        familiar: Ints | None,
        chance: random.Random,
    ) -> None:
        """With no `familiar` kinds to go by, clicks are not aimed at objects at all."""
        self.places: dict[int, Place] = {}
        self.foresight = Foresight()
        self._number, self._body, self._familiar, self._random = number, body, familiar, chance
        self._interest = Interest()
        self._closeness = Closeness(opening)
        self._equally_close: Counter[float] = Counter()
        self._jitter = np.array([1 + chance.random() / 10 for _ in range(_JITTERS)])

    def add(
        self,
        frame: Pixels,
        objects: Objects,
        me: Box | None,
        available: list[int],
        *,
        state: int,
        source: Place | None,
    ) -> Place:
        keys = [key for key in available if key != CLICK]
        signs = signs_of(objects)
        parts = [self._keys(keys, frame, objects, me, signs)] if keys else []
        if CLICK in available and self._familiar is not None:
            parts.append(object_options(objects, me, self._familiar, level=self._number))
        if CLICK in available or not keys:
            parts.append(stray_options(frame, self._random))
        appeal = np.concatenate([part.appeal for part in parts])
        start = self._random.getrandbits(9)
        located = self._closeness.locate(objects)
        self._closeness.watch(located)
        self.foresight.add(state, signs)
        novelty, novel = self._interest.novelty(objects)
        place = self.places[state] = Place(
            objects=objects,
            me=me,
            keys=keys,
            spots=[spot for part in parts for spot in part.spots],
            traits=np.concatenate([part.traits for part in parts], axis=1),
            appeal=appeal * self._jitter[start : start + len(appeal)],
            signs=signs,
            located=located,
            novelty=novelty,
            novel=novel,
            depth=source.depth + 1 if source else 0,
            closeness=source.closeness - _OUT_OF_SIGHT if source else 0,
        )
        self.refresh(place)
        return place

    def refresh(self, place: Place) -> None:
        """Rates a state again if more is known of what moves."""
        if place.mobile == len(self._closeness.mobile):
            return
        place.mobile = len(self._closeness.mobile)
        if (closeness := self._closeness.measure(place.located)) is not None:
            place.closeness = closeness
        guided = place.novelty**0.5 * PULL**place.closeness
        if self._closeness.has_goals:
            # States that differ only in what has no goal are worth little more than one of them.
            self._equally_close[place.closeness] += 1
            guided /= self._equally_close[place.closeness]
        place.interest = (guided, place.novelty, (1 + place.depth) ** -SHALLOWNESS)

    def _keys(
        self, keys: list[int], frame: Pixels, objects: Objects, me: Box | None, signs: Signs
    ) -> Options:
        where, nearer = signs[1], [False] * len(keys)
        if me:
            where = hash((self._number, me.top, me.left))
            steps = [self._body.steps.get(key, (0, 0)) for key in keys]
            nearer = self._interest.approaches(objects, me, steps)
        return key_options(keys, frame, self._body, me, where=where, nearer=nearer)
