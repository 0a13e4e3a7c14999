"""Foretells, without trying it, that an action will only lead to a state that is already known.

A state has two signs, both sums over its small objects. Moving a thing adds the same number to
the first wherever it happens, and toggling a thing adds the same number to the second.
"""

from collections.abc import Iterator

import numpy as np

from echo_sandbox.games.explorers.habits import TABLE
from echo_sandbox.games.explorers.perception import SMALL_PIXELS, Ints, Objects

_SIGNS = 2**21
Signs = tuple[int, int]


def signs_of(objects: Objects) -> Signs:
    small = objects.size <= SMALL_PIXELS
    placed = objects.kind % _SIGNS * (1 + 131 * objects.top + 17159 * objects.left)
    return int(placed @ small) % _SIGNS, int(objects.identity @ small) % _SIGNS


class Foresight:
    """Of one level."""

    def __init__(self) -> None:
        self._states: dict[int, int] = {}
        self._key_shifts: dict[int, int] = {}
        self._last_shifts: dict[int, int] = {}
        self._toggled = np.zeros(_SIGNS, dtype=bool)
        self._click_shifts = np.zeros(TABLE, dtype=np.int64)

    def add(self, state: int, signs: Signs) -> None:
        self._states[signs[0]] = state
        self._toggled[signs[1]] = True

    def learn_key(self, key: int, before: Signs, after: Signs) -> None:
        """A shift gives way only to one seen twice running, since overlaps give odd ones."""
        shift = (after[0] - before[0]) % _SIGNS
        if shift and shift == self._last_shifts.get(key, shift):
            self._key_shifts[key] = shift
        self._last_shifts[key] = shift

    def learn_click(self, target: int, before: Signs, after: Signs) -> None:
        self._click_shifts[target] = after[1] - before[1]

    def after_key(self, key: int, signs: Signs, times: int = 1) -> int | None:
        shift = self._key_shifts.get(key)
        return self._states.get((signs[0] + times * shift) % _SIGNS) if shift else None

    def stale_clicks(self, targets: Ints, signs: Signs) -> Ints:
        """The indices of the targets that lead to known states."""
        shifts = self._click_shifts[targets]
        return np.logical_and(self._toggled[(shifts + signs[1]) % _SIGNS], shifts).nonzero()[0]

    def shortcuts(self, state: int, signs: Signs) -> Iterator[tuple[int, int, int]]:
        """The steps from and to a state that are foretold, as origin, key and result."""
        for key in self._key_shifts:
            if ahead := self.after_key(key, signs):
                yield state, key, ahead
            if behind := self.after_key(key, signs, -1):
                yield behind, key, state
