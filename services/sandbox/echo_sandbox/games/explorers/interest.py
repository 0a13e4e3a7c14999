"""How much a state deserves exploring, with no knowledge of the goal."""

import numpy as np

from echo_core.games import COLOURS
from echo_sandbox.games.explorers.body import Box
from echo_sandbox.games.explorers.perception import SMALL_PIXELS, Objects

TARGETS_PER_COLOUR = 4
_TABLE = 2**18
_FAR = 1000
_EACH_COLOUR = np.arange(COLOURS)


class Interest:
    """Of one level."""

    def __init__(self) -> None:
        self._seen = np.zeros(_TABLE, dtype=np.int32)
        self._states = 0
        self._nearest: dict[tuple[int, int], int] = {}

    def novelty(self, objects: Objects) -> tuple[float, bool]:
        """Counts a new state. Gives its novelty, and whether an object is somewhere new.

        Novelty comes from the rarest object in its place, layout of a colour and amount of one.
        """
        self._states += 1
        amounts = np.bincount(objects.colour, objects.size, COLOURS).astype(np.int64)
        layouts = np.bincount(objects.colour, objects.identity, COLOURS).astype(np.int64)
        parts = (layouts, amounts * COLOURS + _EACH_COLOUR, objects.identity)
        slots = np.concatenate(parts) % _TABLE
        counts = self._seen[slots] = self._seen[slots] + 1
        placed = counts[2 * COLOURS :][objects.size <= SMALL_PIXELS].tolist()
        seen = counts[: 2 * COLOURS].tolist()
        unseen = placed.count(1) if self._states > 1 else 1
        novelty = max(unseen, 1) ** 0.3 / min(placed, default=_TABLE)
        novelty += 0.5 / min(seen[:COLOURS]) + 1 / min(seen[COLOURS:])
        return novelty, unseen > 0

    def approaches(self, objects: Objects, me: Box, steps: list[tuple[int, int]]) -> list[bool]:
        """Whether each step nears a rare object that I have not been so near to in this scene."""
        few = np.bincount(objects.colour)[objects.colour] <= TARGETS_PER_COLOUR
        rare = few & (objects.size <= SMALL_PIXELS)
        columns = (objects.kind, objects.row, objects.column)
        others = [
            (kind, r, c)
            for kind, r, c in zip(*(values[rare].tolist() for values in columns), strict=True)
            if not (me.top <= r < me.bottom and me.left <= c < me.right)
        ]
        scene = sum(kind for kind, _, _ in others)
        row, column = me.centre
        targets = []
        for kind, r, c in others:
            gap = abs(r - row) + abs(c - column)
            if gap <= self._nearest.get((scene, kind), _FAR):
                self._nearest[scene, kind] = gap
                targets.append((gap, r - row, c - column))
        gap, r, c = min(targets, default=(0, 0, 0))
        return [abs(r - down) + abs(c - right) < gap for down, right in steps]
