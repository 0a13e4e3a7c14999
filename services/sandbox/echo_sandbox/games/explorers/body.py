"""What the keys move, how far, and what lies in the way."""

from collections import Counter
from typing import NamedTuple

from echo_sandbox.games.explorers.perception import Objects, Pixels

MAX_PARTS = 24
MAX_STEP = 16
MAX_EXTENT = 20


class Box(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int

    @property
    def centre(self) -> tuple[int, int]:
        return (self.top + self.bottom) // 2, (self.left + self.right) // 2


class Body:
    def __init__(self) -> None:
        self._votes: dict[int, Counter[tuple[int, int]]] = {}
        self.steps: dict[int, tuple[int, int]] = {}
        """The rows and columns by which each key most often moves me."""

    def follow(self, before: Objects, key: int, after: Objects) -> Box | None:
        """Where the things are that the key has moved, if it moved any."""
        was, now = before.identity.tolist(), after.identity.tolist()
        changed = set(was) ^ set(now)
        if len(changed) > 2 * MAX_PARTS:
            return None
        gone: dict[int, list[Box]] = {}
        for n, identity in enumerate(was):
            if identity in changed:
                gone.setdefault(int(before.kind[n]), []).append(_box(before, n))
        moves = []
        for n, identity in enumerate(now):
            if identity in changed and (origins := gone.get(int(after.kind[n]))):
                box = _box(after, n)
                shifts = [(box.top - old.top, box.left - old.left) for old in origins]
                shift = min(shifts, key=lambda s: abs(s[0]) + abs(s[1]))
                if abs(shift[0]) + abs(shift[1]) <= MAX_STEP:
                    moves.append((int(after.size[n]), shift, box))
        if not moves:
            return _turned(before, after, changed)
        usual = self.steps.get(key)
        _, step, me = max(moves, key=lambda move: (move[1] == usual, move[0]))
        votes = self._votes.setdefault(key, Counter())
        votes[step] += 1
        self.steps[key] = votes.most_common(1)[0][0]
        for _, shift, box in moves:
            if shift == step and _touch(me, box):
                me = _around([me, box])
        return me

    def ahead(self, frame: Pixels, me: Box, key: int) -> int:
        """The colours that the key would take me through, or else those around me, a bit each."""
        top, left, bottom, right = me
        rows, columns = self.steps.get(key, (0, 0))
        if rows:
            top, bottom = (bottom, bottom + rows) if rows > 0 else (top + rows, top)
        elif columns:
            left, right = (right, right + columns) if columns > 0 else (left + columns, left)
        else:
            top, left, bottom, right = top - 1, left - 1, bottom + 1, right + 1
        return sum(1 << c for c in set(frame[max(top, 0) : bottom, max(left, 0) : right].tobytes()))


def _box(objects: Objects, n: int) -> Box:
    o = objects
    return Box(int(o.top[n]), int(o.left[n]), int(o.bottom[n]), int(o.right[n]))


def _around(boxes: list[Box]) -> Box:
    tops, lefts, bottoms, rights = zip(*boxes, strict=True)
    return Box(min(tops), min(lefts), max(bottoms), max(rights))


def _turned(before: Objects, after: Objects, changed: set[int]) -> Box | None:
    """Where I am, if I changed my shape as I moved."""
    boxes = []
    for objects in (before, after):
        parts = [_box(objects, n) for n, i in enumerate(objects.identity.tolist()) if i in changed]
        parts = [b for b in parts if max(b.bottom - b.top, b.right - b.left) <= MAX_EXTENT]
        if not parts:
            return None
        boxes.append(_around(parts))
    return boxes[1] if boxes[0].centre != boxes[1].centre else None


def _touch(a: Box, b: Box) -> bool:
    return a.top <= b.bottom and b.top <= a.bottom and a.left <= b.right and b.left <= a.right
