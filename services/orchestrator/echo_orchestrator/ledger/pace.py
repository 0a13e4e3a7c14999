"""When an account's next call may go: none in a pause, then one alone, then more and more."""

import asyncio
import contextlib
import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from echo_core.messages import Failed, Outcome

TAKEN_AFTER_S = 3
"""A refusal comes quickly, so a call that has lasted this long has been taken."""
DOUBLINGS = 5
"""Pauses of 1 to 32 s outlast a limit by the minute."""
PATIENCE = {True: 25, False: 7}
"""Pauses in a row that may be sat out in vain, by whether the provider said how long to wait."""


def asks_to_wait(outcome: Outcome) -> bool:
    if not isinstance(outcome, Failed) or outcome.remedy != "retry":
        return False
    return outcome.retry_after_s is not None or outcome.cause in ("rate_limited", "overloaded")


@dataclass
class Turn:
    pauses: int
    """How many the account had had when it began."""
    probe: bool
    """It sat out a whole pause and went first. Only then does a refusal say that waiting failed."""
    timer: asyncio.TimerHandle | None = None
    returned: bool = False


class Opening(Enum):
    """How an account's calls begin. A first call that goes alone meets what every call would."""

    TOGETHER = auto()
    """They are free."""
    ONE_FIRST = auto()
    """The rest follow once one is taken."""
    UNPRICED = auto()
    """Only a reply tells whether they are billed. Until then, each taken call admits one."""
    UNPRICED_WITH_CAP = auto()
    """Likewise, but only replies admit more, and one at a time."""


class Pace:
    def __init__(self, opening: Opening, backoff_s: float, stopped: Callable[[], object]) -> None:
        self._opening, self._backoff_s, self._stopped = opening, backoff_s, stopped
        self._places = math.inf if opening is Opening.TOGETHER else 1
        self._answered = False
        self._line: deque[object] = deque()
        self._changed = asyncio.Event()
        self._pauses = self._in_vain = 0
        self._unrefused = 0
        """Calls sent and not refused, since calls last began again."""
        self._probe_due = False
        self._until = 0.0
        self.cause = ""

    @property
    def wait_s(self) -> float:
        return max(self._until - time.monotonic(), 0)

    def wake(self) -> None:
        self._changed.set()

    async def turn(self, *, first: bool) -> Turn:
        """Returns at once when the run has stopped."""
        if self._line or self.wait_s or self._places < 1:
            await self._queue(first)
        self._places -= 1
        self._unrefused += 1
        turn, self._probe_due = Turn(self._pauses, self._probe_due), False
        by_time = self._answered or self._opening is not Opening.UNPRICED_WITH_CAP
        if by_time and self._places < math.inf:
            turn.timer = asyncio.get_running_loop().call_later(TAKEN_AFTER_S, self._taken, turn)
        return turn

    async def _queue(self, first: bool) -> None:
        ticket = object()
        self._line.insert(0 if first else len(self._line), ticket)
        try:
            while not self._stopped():
                wait_s = self.wait_s
                if not wait_s and self._places >= 1 and self._line[0] is ticket:
                    return
                self._changed.clear()
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(wait_s or None):
                        await self._changed.wait()
        finally:
            self._line.remove(ticket)
            self.wake()

    def answered(self, turn: Turn) -> None:
        self._in_vain, self._answered = 0, True
        self._taken(turn)

    def pause(self, turn: Turn, refusal: Failed, *, telling: bool) -> bool:
        """False once waiting is hopeless. The refusal of a known bad call is not `telling`."""
        self._in_vain += turn.probe and telling
        self._unrefused -= 1
        if turn.pauses == self._pauses:  # else it was in flight when this pause began
            self._pauses, self._places, self._probe_due = self._pauses + 1, 1, True
        stated_s = refusal.retry_after_s
        own_s = self._backoff_s * 2 ** min(self._in_vain, DOUBLINGS)
        # A little over, since two clocks never quite agree, and more each time that it fell short.
        wait_s = own_s if stated_s is None else stated_s + self._backoff_s * (1 + self._in_vain) / 5
        self._until = max(self._until, time.monotonic() + wait_s)
        self.cause = refusal.cause
        self.wake()
        return self._in_vain < PATIENCE[stated_s is not None]

    def give_back(self, turn: Turn, places: float = 1) -> None:
        if turn.timer:
            turn.timer.cancel()
        if turn.pauses == self._pauses and not turn.returned:
            turn.returned = True
            self._places += places
            self.wake()

    def _taken(self, turn: Turn) -> None:
        """After a pause twice as many go as got through before it: all of them would be refused in
        crowds, and too few would crawl where refusals come at random."""
        if self._opening is Opening.UNPRICED and not self._answered:
            self.give_back(turn)
        elif turn.probe and not turn.returned:
            self.give_back(turn, 2 * max(self._unrefused, 1))
            self._unrefused = 0
        else:
            gently = self._pauses or self._opening is Opening.UNPRICED_WITH_CAP
            self.give_back(turn, 2 if gently else math.inf)
