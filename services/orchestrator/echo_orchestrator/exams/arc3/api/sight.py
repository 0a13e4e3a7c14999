"""One frame as parts, and what moved between two frames."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue
from scipy import ndimage

from echo_core.games import COLOURS, SIDE, pixels_of

Mask = NDArray[np.bool_]

Pair = tuple[int, int]

EDGE_PX = 4
MAX_BAR_PX = 3
MAX_THING_PX = 24
MAX_LOOKALIKES = 8


class Box(NamedTuple):
    """The ends are exclusive."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def around(cls, boxes: Iterable["Box"]) -> "Box":
        tops, lefts, bottoms, rights = zip(*boxes, strict=True)
        return cls(min(tops), min(lefts), max(bottoms), max(rights))

    @classmethod
    def of(cls, rows: slice, columns: slice) -> "Box":
        return cls(rows.start, columns.start, rows.stop, columns.stop)

    @property
    def area(self) -> tuple[slice, slice]:
        return slice(max(self.top, 0), self.bottom), slice(max(self.left, 0), self.right)

    @property
    def sides(self) -> Pair:
        return self.bottom - self.top, self.right - self.left

    @property
    def centre(self) -> Pair:
        return (self.top + self.bottom - 1) // 2, (self.left + self.right - 1) // 2

    @property
    def is_bar(self) -> bool:
        return min(self.sides) <= MAX_BAR_PX and max(self.sides) >= 8 * min(self.sides)

    def hugs_edge(self, depth_px: int = EDGE_PX) -> bool:
        return min(self.bottom, self.right, SIDE - self.top, SIDE - self.left) <= depth_px

    def holds(self, point: Pair) -> bool:
        return self.top <= point[0] < self.bottom and self.left <= point[1] < self.right

    def gap(self, other: "Box") -> int:
        """0 where they touch, and less where they overlap."""
        rows = max(self.top - other.bottom, other.top - self.bottom)
        return max(rows, self.left - other.right, other.left - self.right)

    def shifted(self, by: Pair) -> "Box":
        return Box(self.top + by[0], self.left + by[1], self.bottom + by[0], self.right + by[1])

    def shift_to(self, other: "Box") -> Pair:
        return other.top - self.top, other.left - self.left

    def distance(self, other: "Box") -> int:
        return sum(map(abs, self.shift_to(other)))


class Part(NamedTuple):
    """Pixels of one colour that join side to side."""

    colour: int
    size: int
    box: Box
    shape: bytes

    @property
    def kind(self) -> Pair:
        return self.colour, self.size

    @property
    def mask(self) -> Mask:
        mask = np.zeros((SIDE, SIDE), bool)
        mask[self.box.area] = np.frombuffer(self.shape, bool).reshape(self.box.sides)
        return mask

    @property
    def point(self) -> Pair:
        """Its own pixel that is nearest to its centre, since a ring's centre would miss it."""
        pixels = np.argwhere(self.mask)
        row, column = pixels[np.abs(pixels - self.box.centre).sum(axis=1).argmin()].tolist()
        return row, column

    def shown(self) -> dict[str, JsonValue]:
        row, column = self.point
        place: dict[str, JsonValue] = {"row": row, "col": column, "box": list(self.box)}
        return {"color": self.colour, "size": self.size, **place}


class Scene:
    def __init__(self, frame: Sequence[str]) -> None:
        self.pixels = np.frombuffer(pixels_of(frame), np.uint8).reshape(SIDE, SIDE)
        self.areas: list[int] = np.bincount(self.pixels.ravel(), minlength=COLOURS).tolist()

    @cached_property
    def parts(self) -> list[Part]:
        parts = []
        for colour in np.flatnonzero(self.areas).tolist():
            labels, _ = ndimage.label(self.pixels == colour)
            for label, area in enumerate(ndimage.find_objects(labels), 1):
                shape = (labels[area] == label).tobytes()
                parts.append(Part(colour, shape.count(1), Box.of(*area), shape))
        return parts

    @cached_property
    def terrain(self) -> set[int]:
        """The colours of floors, walls and backdrops."""
        wide = {
            part.colour
            for part in self.parts
            if max(part.box.sides) > MAX_THING_PX and not (part.box.is_bar and part.box.hugs_edge())
        }
        return wide | {colour for colour, area in enumerate(self.areas) if area * 6 > SIDE**2}

    def part_at(self, point: Pair) -> Part:
        colour = int(self.pixels[point])
        near = (part for part in self.parts if part.colour == colour and part.box.holds(point))
        return next(part for part in near if part.mask[point])

    def commonest(self, mask: Mask) -> int | None:
        return int(np.bincount(self.pixels[mask]).argmax()) if mask.any() else None


@dataclass(frozen=True, slots=True)
class Motion:
    old: Part
    new: Part

    @property
    def shift(self) -> Pair:
        return self.old.box.shift_to(self.new.box)


def motions(before: Scene, after: Scene) -> list[Motion]:
    """Matches parts by colour and size. Look-alikes must be each other's one nearest match."""
    gone, come = _only_in(before, after), _only_in(after, before)
    sure, doubtful = [], []
    for kind, olds in gone.items():
        news = come.get(kind, [])
        if len(olds) == len(news) == 1:
            sure.append(Motion(olds[0], news[0]))
        elif len(olds) == len(news) <= MAX_LOOKALIKES:
            doubtful += [
                Motion(old, new)
                for old in olds
                if (new := _nearest(old, news)) and _nearest(new, olds) == old
            ]
    # A pattern on a moving part lands on its own copies, so its nearest match says nothing.
    sure = [one for one in sure if _travelled(one, before, after)]
    found = sure + [
        one
        for one in doubtful
        if _travelled(one, before, after) and all(one.old.box.gap(s.old.box) >= 0 for s in sure)
    ]
    return [one for one in found if not _is_hole(one, found, before)]


def _only_in(scene: Scene, other: Scene) -> dict[Pair, list[Part]]:
    kinds, kept = defaultdict(list), set(other.parts)
    for part in scene.parts:
        if part not in kept and max(part.box.sides) < SIDE - 2 and part.size * 8 <= SIDE**2:
            kinds[part.kind].append(part)
    return kinds


def _nearest(part: Part, others: list[Part]) -> Part | None:
    distances = [part.box.distance(other.box) for other in others]
    least = min(distances)
    return others[distances.index(least)] if distances.count(least) == 1 else None


def _travelled(motion: Motion, before: Scene, after: Scene) -> bool:
    """A floor that a mover cuts in two has pieces that only grow and shrink."""
    old, new = motion.old, motion.new
    if motion.shift == (0, 0) or sorted(old.box.sides) != sorted(new.box.sides):
        return False
    stayed = old.mask & (after.pixels == old.colour) | new.mask & (before.pixels == old.colour)
    return not (stayed & ~(old.mask & new.mask)).any()


def _is_hole(motion: Motion, found: list[Motion], scene: Scene) -> bool:
    """A patch of floor that swaps places with a mover seems to move the other way."""
    back = -motion.shift[0], -motion.shift[1]
    return any(
        other.shift == back
        and other.new.box.gap(motion.old.box) < 0
        and other.old.box.gap(motion.new.box) < 0
        and scene.areas[motion.old.colour] > scene.areas[other.old.colour]
        for other in found
    )
