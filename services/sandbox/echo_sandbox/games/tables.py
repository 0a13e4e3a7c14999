"""Games kept open between moves. Any of them can be dropped, since a move carries its history."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from echo_core.errors import InputError
from echo_core.games import Action, Game, Move, Moved
from echo_core.gate import why_blocked
from echo_sandbox.games.process import Fault, Process
from echo_sandbox.games.wire import Seen

MAX_TABLES = 32
IDLE_S = 1800


@dataclass
class _Play:
    game: Game
    seed: int
    process: Process
    actions: list[Action] = field(default_factory=list)
    seen: Seen | None = None
    fault: str | None = None

    def leads_to(self, move: Move) -> bool:
        alike = (self.game, self.seed) == (move.game, move.seed)
        begun = list(move.actions[: len(self.actions)]) == self.actions
        return alike and begun and bool(self.fault or not self.process.gone)

    async def reach(self, actions: tuple[Action, ...]) -> Moved:
        try:
            if not self.fault:
                return Moved(observation=(await self._take(actions)).observation())
        except Fault as error:
            self.fault = str(error)
        except asyncio.CancelledError:
            self.process.close()
            raise
        return Moved(observation=None, fault=self.fault)

    async def _take(self, actions: tuple[Action, ...]) -> Seen:
        self.seen = self.seen or await self.process.see()
        for action in actions[len(self.actions) :]:
            if why := why_blocked(action, state=self.seen.state, available=self.seen.available):
                raise InputError(f"Move {len(self.actions) + 1} was not made. {why}")
            self.actions.append(action)
            self.process.send(action)
            self.seen = await self.process.see()
        return self.seen


@dataclass
class _Table:
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    users: int = 0
    used_at_s: float = 0
    play: _Play | None = None

    def clear(self) -> None:
        if self.play:
            self.play.process.close()
            self.play = None


class Tables:
    def __init__(self, process_for: Callable[[Game], Process], idle_s: float) -> None:
        self._process_for, self._idle_s = process_for, idle_s
        self._tables: dict[str, _Table] = {}
        self._room = asyncio.Semaphore(MAX_TABLES)

    def __len__(self) -> int:
        return len(self._tables)

    async def move(self, move: Move) -> Moved:
        async with self._room:
            table = self._seat(move.table)
            table.users += 1
            try:
                async with table.turn:
                    if not (table.play and table.play.leads_to(move)):
                        table.clear()
                        process = await self._process_for(move.game).start(move.seed)
                        table.play = _Play(move.game, move.seed, process)
                    return await table.play.reach(move.actions)
            finally:
                table.users -= 1
                table.used_at_s = time.monotonic()

    def drop(self, name: str) -> None:
        """A table in the middle of a move is left to the sweep."""
        if name in self._tables and not self._tables[name].users:
            self._tables.pop(name).clear()

    async def sweep(self) -> None:
        """Runs until it is cancelled, and then ends every game."""
        try:
            while True:
                await asyncio.sleep(self._idle_s / 4)
                for name, table in list(self._tables.items()):
                    if time.monotonic() - table.used_at_s > self._idle_s:
                        self.drop(name)
        finally:
            for table in self._tables.values():
                table.clear()

    def _seat(self, name: str) -> _Table:
        if name not in self._tables and len(self._tables) >= MAX_TABLES:
            free = [other for other, table in self._tables.items() if not table.users]
            self.drop(min(free, key=lambda other: self._tables[other].used_at_s))
        return self._tables.setdefault(name, _Table())
