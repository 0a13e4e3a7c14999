"""A guess at the goal: what moves belongs on a fixed thing like it, and patterns want copies."""

from collections import Counter
from math import log2
from typing import NamedTuple

from echo_sandbox.games.explorers.perception import SMALL_PIXELS, Objects

RARE = 24
"""Objects of one colour, beyond which they are scenery."""
_SHAPE_PIXELS = 5
"""Smaller objects have the same shape by chance."""
_MAX_PAIRS = 120

Point = tuple[float, float]


class _Kind(NamedTuple):
    colour: int
    shape: int
    size: int
    points: list[Point]


class Closeness:
    """Of one level, measured against its first state."""

    def __init__(self, opening: Objects) -> None:
        self._kinds: dict[int, _Kind] = {}
        crowd = Counter(opening.colour.tolist())
        for n, kind in enumerate(opening.kind.tolist()):
            colour, size = int(opening.colour[n]), int(opening.size[n])
            if crowd[colour] <= RARE and size <= SMALL_PIXELS:
                self._kinds.setdefault(kind, _Kind(colour, int(opening.shape[n]), size, []))
        for kind, points in self.locate(opening).items():
            self._kinds[kind].points.extend(points)
        self._single = [
            kind
            for kind, k in self._kinds.items()
            if len(k.points) == 1 and k.size >= _SHAPE_PIXELS
        ]
        self.mobile: set[int] = set()
        self._goals: list[tuple[list[Point], list[int], float]] = []

    @property
    def has_goals(self) -> bool:
        return bool(self._goals)

    def locate(self, objects: Objects) -> dict[int, list[Point]]:
        """The centres of the objects that are of one of the first state's rare kinds."""
        found: dict[int, list[Point]] = {}
        rows, columns = objects.top + objects.bottom, objects.left + objects.right
        for kind, r, c in zip(objects.kind.tolist(), rows.tolist(), columns.tolist(), strict=True):
            if kind in self._kinds:
                found.setdefault(kind, []).append((r / 2, c / 2))
        return found

    def watch(self, located: dict[int, list[Point]]) -> None:
        """A kind is mobile once as many of it as at first are seen in other places."""
        moved = {
            kind
            for kind, points in located.items()
            if kind not in self.mobile
            and len(points) == len(first := self._kinds[kind].points)
            and points != first
        }
        if moved:
            self.mobile |= moved
            self._pair()

    def measure(self, located: dict[int, list[Point]]) -> float | None:
        """Counts 1 for each halved distance and a half for each copy. None if a mover is hidden."""
        total = sum(len(located.get(kind, ())) == 2 for kind in self._single) / 2
        for targets, kinds, first in self._goals:
            movers = [point for kind in kinds for point in located.get(kind, ())]
            if not movers or len(movers) * len(targets) > 2 * _MAX_PAIRS:
                return None
            total += first - _remoteness(targets, movers)
        return total

    def _pair(self) -> None:
        groups: dict[tuple[int, ...], list[Point]] = {}
        for kind, fixed in self._kinds.items():
            if kind not in self.mobile:
                mates = tuple(m for m in sorted(self.mobile) if _alike(fixed, self._kinds[m]))
                groups.setdefault(mates, []).extend(fixed.points)
        self._goals = []
        for mates, targets in groups.items():
            movers = [point for kind in mates for point in self._kinds[kind].points]
            if 0 < len(movers) * len(targets) <= _MAX_PAIRS:
                self._goals.append((targets, list(mates), _remoteness(targets, movers)))


def _alike(a: _Kind, b: _Kind) -> bool:
    return a.colour == b.colour or (a.shape == b.shape and a.size >= _SHAPE_PIXELS)


def _remoteness(targets: list[Point], movers: list[Point]) -> float:
    gaps = (min([abs(r - row) + abs(c - column) for r, c in movers]) for row, column in targets)
    return sum(log2(gap + 4) for gap in gaps) / len(targets)
