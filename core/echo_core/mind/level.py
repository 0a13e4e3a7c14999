"""The states of one level, each with the actions that are still to be tried there."""

import random
from dataclasses import dataclass

import numpy as np

from echo_core.games import CLICK, SIDE, Action
from echo_core.mind.body import Body, Box
from echo_core.mind.habits import TABLE
from echo_core.mind.interest import SMALL_PIXELS, Interest
from echo_core.mind.perception import HIDDEN, Floats, Ints, Objects, Pixels, mix
from echo_core.mind.tune import P

UNDO = 7
MAX_CLICKS = 96
_STRAY_CLICKS = 3
_SIGNS = 2**20


@dataclass(slots=True)
class Place:
    """A state. Its arrays have a column for each action: first the keys, then the clicks."""

    objects: Objects
    me: Box | None
    keys: list[int]
    spots: Ints
    traits: Ints
    appeal: Floats
    """0 once the action has been tried."""
    signs: Ints
    """Two sums over the objects. A move adds a constant to the first, a toggle to the second."""
    interest: float
    novel: bool
    worth: float = float("inf")
    """Of its best action, when last reckoned."""

    def action(self, n: int) -> Action:
        if n < len(self.keys):
            return Action(self.keys[n])
        return Action(CLICK, *divmod(int(self.spots[n - len(self.keys)]), SIDE))


class Level:
    def __init__(self, number: int, body: Body, chance: random.Random) -> None:
        self.places: dict[int, Place] = {}
        self._salt = 7919 * number
        self._body, self._random = body, chance
        self._interest = Interest()
        self._signs = np.zeros(_SIGNS, dtype=bool)
        self._shifts = np.zeros(TABLE, dtype=np.int64)

    def add(
        self, state: int, frame: Pixels, objects: Objects, me: Box | None, available: list[int]
    ) -> Place:
        keys = [key for key in available if key != CLICK]
        traits, appeal = self._keys(frame, objects, me, keys)
        spots = np.zeros(0, dtype=np.int64)
        if CLICK in available:
            spots, click_traits, click_appeal = self._clicks(frame, objects)
            traits = np.concatenate((traits, click_traits), axis=1)
            appeal = np.concatenate((appeal, click_appeal))
        small = objects.size <= SMALL_PIXELS
        linear = objects.kind * (1 + 131 * objects.top + 17159 * objects.left)
        signs = np.array([linear[small].sum(), objects.identity[small].sum()]) % _SIGNS
        self._signs[signs] = True
        rating = self._interest.rate(objects)
        place = Place(objects, me, keys, spots, traits % TABLE, appeal, signs, *rating)
        self.places[state] = place
        return place

    def note_shift(self, before: Place, n: int, after: Place) -> None:
        click = int(n >= len(before.keys))
        self._shifts[before.traits[2 * click, n]] = after.signs[click] - before.signs[click]

    def foreseen(self, place: Place) -> Ints:
        """For each action, 1 (key) or 2 (click) if its last effect would give a known state."""
        keys = len(place.keys)
        click = (np.arange(len(place.appeal)) >= keys).astype(np.int64)
        shifts = self._shifts[np.concatenate((place.traits[0, :keys], place.traits[2, keys:]))]
        known: Ints = (self._signs[(place.signs[click] + shifts) % _SIGNS] & (shifts != 0)) * (
            click + 1
        )
        return known

    def _keys(
        self, frame: Pixels, objects: Objects, me: Box | None, keys: list[int]
    ) -> tuple[Ints, Floats]:
        appeal = [(0.02 if key == UNDO else 1.5) * (1 + self._random.random() / 10) for key in keys]
        if me is None:
            spot = int(objects.identity.sum())
            ahead = [1 << 20] * len(keys)
        else:
            spot = (me.top * SIDE + me.left + 1) * 524287 + self._salt
            ahead = [self._body.ahead(frame, me, key) for key in keys]
            steps = [self._body.steps.get(key, (0, 0)) for key in keys]
            nearer = self._interest.approaches(objects, me, steps)
            appeal = [a * (1 + P.head * near) for a, near in zip(appeal, nearer, strict=True)]
        traits = np.array([[0] * len(keys), [a + 1 for a in ahead], [spot] * len(keys)], np.int64)
        return mix(traits * 8 + np.array(keys, dtype=np.int64)), np.array(appeal)

    def _clicks(self, frame: Pixels, objects: Objects) -> tuple[Ints, Ints, Floats]:
        """One on each object, and a few anywhere, for games in which the very spot matters."""
        kinds = objects.kind % 1021
        appeal = np.bincount(kinds)[kinds] ** -0.25
        appeal[(objects.size > SMALL_PIXELS) | (objects.size < 3)] *= 0.4
        chosen = (-appeal).argsort(kind="stable")[:MAX_CLICKS]
        strays = [self._random.randrange(SIDE * SIDE) for _ in range(_STRAY_CLICKS)]
        strays = [spot for spot in strays if frame.flat[spot] != HIDDEN]
        under = [int(frame.flat[spot]) for spot in strays]
        stray_traits = [
            [c + 200 for c in under],
            [c + 300 for c in under],
            [s + 400 for s in strays],
        ]
        traits = np.array([objects.colour + 100, objects.kind, objects.identity + self._salt])
        traits = np.concatenate((traits[:, chosen], np.array(stray_traits, np.int64)), axis=1)
        spots = (objects.row * SIDE + objects.column)[chosen]
        jitter = 1 + ((objects.identity[chosen] + self._random.getrandbits(16)) % 251) / 2500
        appeal = np.concatenate((appeal[chosen] * jitter, [P.ground] * len(strays)))
        return np.concatenate((spots, np.array(strays, np.int64))), traits, appeal
