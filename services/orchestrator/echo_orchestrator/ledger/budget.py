"""The hard cap: money is set aside before a call, never checked after it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from decimal import Decimal


class Budget:
    def __init__(self, cap_usd: Decimal, spent_usd: Decimal) -> None:
        self.cap_usd = cap_usd
        self.spent_usd = spent_usd
        self.floor_binds = False
        self._reserved_usd = Decimal(0)
        self._promised_usd = Decimal(0)
        self._changed = asyncio.Event()
        self._call_queue = asyncio.Lock()
        self._item_queue = asyncio.Lock()

    @property
    def left_usd(self) -> Decimal:
        return self.cap_usd - self.spent_usd

    def keep_above_floor(self, spare_usd: Decimal) -> None:
        """From now on, no more than `spare_usd` is spent."""
        if spare_usd < self.left_usd:
            self.cap_usd, self.floor_binds = self.spent_usd + spare_usd, True

    async def reserve(self, worst_usd: Decimal) -> bool:
        """Waits while calls in flight may still leave room. False if the call can never fit."""
        if not worst_usd:
            return True
        async with self._call_queue:
            await self._until(lambda: self._fits(self._reserved_usd, worst_usd))
            if worst_usd > self.left_usd:
                return False
            self._reserved_usd += worst_usd
            return True

    def settle(self, reserved_usd: Decimal, cost_usd: Decimal) -> None:
        self._reserved_usd -= reserved_usd
        self.spent_usd += cost_usd
        self._changed.set()

    @contextlib.asynccontextmanager
    async def room(self, worst_usd: Decimal) -> AsyncIterator[None]:
        """Admits an item when all its calls fit beside those of the items under way, or alone.

        So the money runs out in at most one item, and the others are whole.
        """
        async with self._item_queue:
            await self._until(lambda: self._fits(self._promised_usd, worst_usd))
            self._promised_usd += worst_usd
        try:
            yield
        finally:
            self._promised_usd -= worst_usd
            self._changed.set()

    def _fits(self, held_usd: Decimal, worst_usd: Decimal) -> bool:
        return not held_usd or held_usd + worst_usd <= self.left_usd

    async def _until(self, ready: Callable[[], bool]) -> None:
        while not ready():
            self._changed.clear()
            await self._changed.wait()
