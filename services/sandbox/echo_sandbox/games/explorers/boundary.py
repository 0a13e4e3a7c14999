"""BOUNDARY: tells what my actions cause from what happens whatever I do.

No game lets a player wait, so other actions stand in for waiting: a bar that shrinks the same way
under different actions is a counter, and no effect of any of them.
"""

from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from echo_core.games import SIDE, Action
from echo_sandbox.games.explorers.perception import HIDDEN, Pixels

RIM = 4
"""Lines this near an edge belong to the display as a whole, once they hold a counter."""
MAX_TICK_PIXELS = 8
MAX_THICKNESS = 4
_SURE_TICKS = 6
_WATCHED_STEPS = 320
"""Of each level. An eighth of them, once a bar is seen to run in it."""


class Outcome(StrEnum):
    INFLUENCE = "influence"
    NO_EFFECT = "no_effect"
    UNKNOWN = "unknown"


@dataclass(slots=True)
class _Creep:
    """A stretch of a line that has turned from one colour to another, a bit at a time."""

    start: int
    end: int
    ticks: int = 1
    actions: set[Action] = field(default_factory=set)


class Boundary:
    """Lines 0 to 63 are the rows, and 64 to 127 the columns."""

    def __init__(self) -> None:
        self._cover = np.full((SIDE, SIDE), HIDDEN, dtype=np.uint8)
        self._cover[1:-1, 1:-1] = 0
        self._creeps: dict[tuple[int, int, int], _Creep] = {}
        self._bar: tuple[int, int] | None = None
        self._spent = self._steps = self._tick = 0
        self._binding = False

    def hide(self, frame: Pixels) -> Pixels:
        """The frame without its border and its counters."""
        return np.maximum(frame, self._cover)

    def new_level(self) -> None:
        self._creeps.clear()
        self._spent = self._steps = self._tick = 0

    def watch(self, before: Pixels, action: Action, after: Pixels) -> bool:
        """Says whether a new counter came to light, so that more is hidden from now on."""
        self._steps += 1
        if self._bar and (spent := self._fuel(before) - self._fuel(after)) > 0:
            self._spent += spent
            self._tick = max(self._tick, spent)
        if self._steps > (_WATCHED_STEPS // 8 if self._spent else _WATCHED_STEPS):
            return False
        changed = before != after
        sums = np.concatenate((changed.sum(axis=1), changed.sum(axis=0)))
        ticking = (sums > 0) & (sums <= MAX_TICK_PIXELS)
        if self._bar:
            ticking[RIM : SIDE - RIM] = ticking[SIDE + RIM : -RIM] = False
        lines = ticking.nonzero()[0].tolist()
        bars = [bar for line in lines if (bar := self._follow(line, before, action, after))]
        if not bars:
            return False
        hidden = np.count_nonzero(self._cover)
        for line, old, new in bars:
            if not self._bar or not self._spent:
                self._bar, self._steps = (line, old), 0
            self._mask(line, np.isin(_line(after, line), (old, new)).tobytes(), old, new)
        return bool(np.count_nonzero(self._cover) > hidden)

    def ran_out(self, before: Pixels, after: Pixels, *, lost: bool) -> bool:
        """Whether the step budget ended here, costing the game or a life."""
        if not self._spent or self._fuel(before) > self._tick:
            return False
        ended = lost or (self._fuel(before) == 0 and self._fuel(after) > 2 * self._tick)
        self._binding |= ended
        return ended

    def steps_left(self, frame: Pixels) -> float:
        """Unlimited, until a bar has been seen to run out."""
        if not self._binding or not self._spent:
            return float("inf")
        return self._fuel(frame) * self._steps / self._spent

    def _fuel(self, frame: Pixels) -> int:
        return _line(frame, self._bar[0]).tobytes().count(self._bar[1]) if self._bar else 0

    def _follow(
        self, line: int, before: Pixels, action: Action, after: Pixels
    ) -> tuple[int, int, int] | None:
        """Gives the line, its old colour and its new one, when it proves to hold a counter."""
        was, now = _line(before, line).tobytes(), _line(after, line).tobytes()
        bits = int.from_bytes(was, "little") ^ int.from_bytes(now, "little")
        start, end = ((bits & -bits).bit_length() - 1) // 8, (bits.bit_length() + 7) // 8
        old, new = was[start], now[start]
        if was.count(old, start, end) + now.count(new, start, end) < 2 * (end - start):
            return None
        across = SIDE + start if line < SIDE else start
        near = slice(max(line % SIDE - MAX_THICKNESS, 0), line % SIDE + MAX_THICKNESS + 1)
        if (_line(before, across)[near] != _line(after, across)[near]).sum() > MAX_THICKNESS:
            return None
        creep = self._creeps.get((line, old, new))
        if (
            creep is None
            or (start != creep.end and end != creep.start)
            or now.count(new, creep.start, creep.end) < creep.end - creep.start
        ):
            self._creeps[line, old, new] = _Creep(start, end, actions={action})
            return None
        creep.start, creep.end = min(start, creep.start), max(end, creep.end)
        creep.ticks += 1
        creep.actions.add(action)
        if line % SIDE in (0, SIDE - 1):
            proven = creep.ticks == 3
        elif _on_rim(line):
            proven = creep.ticks >= (3 if len(creep.actions) > 1 else _SURE_TICKS)
        else:
            proven = creep.ticks >= _SURE_TICKS and len(creep.actions) > 2
        return (line, old, new) if proven else None

    def _mask(self, line: int, in_bar: bytes, old: int, new: int) -> None:
        creep = self._creeps[line, old, new]
        start, end = in_bar.rfind(0, 0, creep.start) + 1, (in_bar + b"\0").find(0, creep.end)
        _line(self._cover, line)[slice(None) if _on_rim(line) else slice(start, end)] = HIDDEN


def _line(frame: Pixels, line: int) -> Pixels:
    return frame[line] if line < SIDE else frame[:, line - SIDE]


def _on_rim(line: int) -> bool:
    return not RIM <= line % SIDE < SIDE - RIM
