"""What kinds of action have been worth trying, carried from state to state and level to level."""

import numpy as np

from echo_sandbox.games.explorers.perception import Floats, Ints

TABLE = 2**16
_CARRIED_TRIES = 3
_GUESS_TRIES = 0.25
"""How many tries of its own a narrow trait needs to outweigh the broader ones."""


class Habits:
    """An action has three traits, from broad to narrow, each of them a slot below TABLE.

    A click has its object's colour, its kind and the very object. A key has its number, the colours
    ahead of me and my place. What a broad trait yields is the first guess for a narrower one.
    """

    def __init__(self) -> None:
        self._tries = np.zeros(TABLE)
        self._gains = np.zeros(TABLE)

    def expect(self, traits: Ints, keys: int) -> Floats:
        """Takes a column of traits for each action, keys first, and gives gains of about 0 to 1."""
        tries, gains = self._tries[traits], self._gains[traits]
        broad = (gains[0] + 1) / (tries[0] + 1)
        middle = (gains[1] + broad**0.75) / (tries[1] + 1)
        expected: Floats = (gains[2] + _GUESS_TRIES * middle) / (tries[2] + _GUESS_TRIES)
        if keys:
            # A door that was shut may have opened since.
            expected[:keys] = (expected[:keys] + middle[:keys]) / 2
        return expected

    def learn(self, traits: Ints, gain: float, weight: int = 1) -> None:
        for slot in traits.tolist():
            self._tries[slot] += weight
            self._gains[slot] += weight * gain

    def new_level(self) -> None:
        """Keeps the means, but lets a few tries overturn them."""
        scale = _CARRIED_TRIES / np.maximum(self._tries, _CARRIED_TRIES)
        self._tries *= scale
        self._gains *= scale
