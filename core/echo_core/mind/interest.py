"""How much a state deserves exploring, with no knowledge of the goal."""

import numpy as np

from echo_core.mind.body import Box
from echo_core.mind.perception import COLOURS, Floats, Ints, Objects
from echo_core.mind.tune import P

_TABLE = 2**18
RARE = 16
SMALL_PIXELS = 200


class Interest:
    """Of one level."""

    def __init__(self) -> None:
        self._seen = np.zeros(_TABLE, dtype=np.int32)
        self._first: Floats | None = None
        self._least = np.full(2 * COLOURS, np.inf)
        self._nearest: dict[int, int] = {}

    def rate(self, objects: Objects) -> tuple[float, bool]:
        """Counts a new state. Gives its interest, and whether it shows something never seen."""
        pixels = np.bincount(objects.colour, objects.size, COLOURS)
        layout = np.bincount(objects.colour, objects.identity, COLOURS).astype(np.int64)
        small = objects.size <= SMALL_PIXELS
        placed = self._count(objects.identity[small])
        laid = self._count(layout)
        amounts = self._count(pixels.astype(np.int64) * COLOURS + np.arange(COLOURS))
        novelty = placed**-P.pow + P.lay * laid**-P.pow + P.amt * amounts**-P.pow
        gaps = _gaps(objects, small)
        gauges = np.concatenate((gaps, pixels))
        if self._first is None:
            self._first = gauges
            self._least = gauges.copy()
        lower = (gauges < self._least) & (gauges > 0)
        self._least[lower] = gauges[lower]
        first = self._first[:COLOURS]
        both = (first > 0) & (gaps > 0)
        closer = float(np.log((first[both] + 4) / (gaps[both] + 4)).sum())
        record = bool(lower[:COLOURS].any())
        bonus = (1 + P.rec * record) * (1 + P.less * bool(lower[COLOURS:].any()))
        return novelty * bonus * 2 ** (P.close * max(-2, min(closer, 4))), placed == 1

    def approaches(self, objects: Objects, me: Box, steps: list[tuple[int, int]]) -> list[bool]:
        """Whether each step takes me nearer than ever before to the nearest rare object."""
        rare = (np.bincount(objects.colour)[objects.colour] <= P.tr) & (
            objects.size <= SMALL_PIXELS
        )
        row, column = (me.top + me.bottom) // 2, (me.left + me.right) // 2
        best = None
        for identity, r, c in zip(
            objects.identity[rare].tolist(),
            objects.row[rare].tolist(),
            objects.column[rare].tolist(),
            strict=True,
        ):
            gap = abs(r - row) + abs(c - column)
            inside = me.top <= r < me.bottom and me.left <= c < me.right
            least = self._nearest.get(identity)
            if least is None or gap <= least:
                self._nearest[identity] = 0 if inside else gap
                if least and not inside and (best is None or gap < best[0]):
                    best = (gap, r - row, c - column)
        if best is None:
            return [False] * len(steps)
        gap, r, c = best
        return [abs(r - rows) + abs(c - columns) < gap for rows, columns in steps]

    def _count(self, features: Ints) -> int:
        """In how many states the rarest of these has been seen, this one included."""
        slots = features % _TABLE
        self._seen[slots] += 1
        return int(self._seen[slots].min(initial=_TABLE))


def _gaps(objects: Objects, small: np.ndarray) -> Floats:
    """For each rare colour, how far its objects lie from ones of that colour and another shape."""
    many = np.bincount(objects.colour)[objects.colour]
    chosen = (small & (many > 1) & (many <= RARE)).nonzero()[0]
    colour, kind = objects.colour[chosen], objects.kind[chosen]
    rows, columns = (objects.top + objects.bottom)[chosen], (objects.left + objects.right)[chosen]
    apart = abs(rows - rows[:, None]) + abs(columns - columns[:, None])
    mates = (colour == colour[:, None]) & ((kind != kind[:, None]) | (many[chosen] == 2))
    np.fill_diagonal(mates, False)
    nearest = np.where(mates, apart + 1, 1000).min(axis=1, initial=1000) % 1000
    return (
        np.bincount(colour, nearest, COLOURS)
        / np.maximum(np.bincount(colour, None, COLOURS), 1)
        / 2
    )
