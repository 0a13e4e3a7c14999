"""The service's end of one game's process: its watchdog, and how little it may say."""

import asyncio
import socket
from typing import Self

from pydantic import TypeAdapter

from echo_core.errors import Unavailable
from echo_core.game_files import folder_of
from echo_core.games import Action, Explorer, Game
from echo_sandbox.games.forks import Forks
from echo_sandbox.games.wire import Acting, Failure, Finished, Opening, Said, Seen, line
from echo_sandbox.programs.process import repeatable

OPENING_STEPS = 3
"""Loading a game may take as long as this many steps."""
CHOICE_S = 120

_SAID: TypeAdapter[Said] = TypeAdapter(Said)
_GARBLED = "sent something that the service cannot accept"


class Fault(Exception):
    """The play can go no further, and its process has been ended."""


class Process:
    _pid: int
    _reader: asyncio.StreamReader
    _writer: asyncio.StreamWriter

    def __init__(self, forks: Forks, step_s: float, game: Game) -> None:
        self._forks, self._step_s, self._game = forks, step_s, game
        self._levels: int | None = None

    async def start(
        self, seed: int, explorer: Explorer | None = None, max_actions: int = 0
    ) -> Self:
        ours, theirs = socket.socketpair()
        with theirs:
            self._reader, self._writer = await asyncio.open_connection(sock=ours)
            try:
                self._pid = await self._forks.fork(self._game, theirs.fileno())
            except BaseException:
                self._writer.close()
                raise
        opening = Opening(
            folder=folder_of(self._game),
            game_id=self._game.id,
            seed=seed,
            explorer=explorer,
            max_actions=max_actions,
        )
        self._writer.write(line(opening))
        return self

    @property
    def gone(self) -> bool:
        return self._reader.at_eof() or self._writer.is_closing()

    def send(self, action: Action) -> None:
        self._writer.write(line(Acting(action=action)))

    async def see(self) -> Seen:
        """Waits for the game: for its opening, and then for its answer to each action."""
        limit_s = self._step_s * (OPENING_STEPS if self._levels is None else 1)
        seen = await self._hear("The game", limit_s)
        if not isinstance(seen, Seen):
            raise self._fault("The game", _GARBLED)
        least, most = self._levels or 0, len(self._game.baseline_actions)
        if not least <= seen.levels <= most:
            what = f"went from {least} to {seen.levels} completed levels, of {most} in its metadata"
            raise self._fault("The game", what)
        self._levels = seen.levels
        return seen

    async def choice(self) -> Acting | Finished:
        said = await self._hear("The explorer", CHOICE_S)
        if isinstance(said, Seen):
            raise self._fault("The game", _GARBLED)
        return said

    def close(self) -> int | None:
        if self._pid:
            self._writer.close()
            pid, self._pid = self._pid, 0
            return self._forks.end(pid)
        return None

    async def _hear(self, who: str, limit_s: float) -> Acting | Seen | Finished:
        try:
            async with asyncio.timeout(limit_s):
                said = _SAID.validate_json(await self._reader.readuntil())
        except TimeoutError:
            raise self._fault(who, f"did not answer within {limit_s:g} s") from None
        except (asyncio.IncompleteReadError, ConnectionError):
            raise self._fault(who, _death(self.close())) from None
        except (ValueError, asyncio.LimitOverrunError):
            raise self._fault(who, _GARBLED) from None
        if isinstance(said, Failure):
            raise self._fault(who, repeatable(said.what))
        return said

    def _fault(self, who: str, what: str) -> Fault:
        self.close()
        return Fault(f"{who} {what.removesuffix('.')}.")


def _death(exit_code: int | None) -> str:
    if exit_code is None:
        raise Unavailable("A game was ended with the process that started it. Resume the run.")
    return f"died of signal {-exit_code}" if exit_code < 0 else f"quit with code {exit_code}"
