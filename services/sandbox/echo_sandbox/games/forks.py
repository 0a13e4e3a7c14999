"""The service's end of the games' warm parent, and which games it may be asked to run."""

import asyncio
import os
import sys

from echo_core.errors import InputError, Unavailable
from echo_core.game_files import BUNDLED_SHA256, UNCONFINED, unconfined_allowed
from echo_core.games import Game
from echo_sandbox import forking
from echo_sandbox.games import parent
from echo_sandbox.warm_parent import WarmParent

START_S = 120
PARENT = (sys.executable, "-P", "-Xutf8", "-m", parent.__name__)


class _Parent(WarmParent):
    def __init__(self) -> None:
        env = {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": os.environ.get("PYTHONPATH", "")}
        # The SDK would read a `.env` into the memory that games inherit.
        super().__init__(PARENT, env | {"PYTHON_DOTENV_DISABLED": "1"}, START_S)
        self.lacks: list[str] = self._ask("")["lacks"]

    def close(self) -> None:
        while self.children:
            forking.kill(self.children.pop())
        super().close()

    def _lost(self) -> Unavailable:
        return Unavailable(
            "The process that starts games has ended. The cause is in the run's log, in the "
            "cache folder under logs/. Mend it, and resume."
        )


class Forks:
    """Starts the warm parent when it is first needed, and again if it has died."""

    def __init__(self) -> None:
        self._parent: _Parent | None = None
        self._starting = asyncio.Lock()
        # Only the kit's own image names its service. That container holds nothing of the user's.
        self._excused = unconfined_allowed() or os.environ.get("ECHO_SERVICE") == "games"

    async def _warm(self) -> _Parent:
        async with self._starting:
            if self._parent is None or not self._parent.alive:
                self.close()
                self._parent = await asyncio.to_thread(_Parent)
            return self._parent

    async def admit(self, game: Game) -> _Parent:
        """The parent, if this game may be played under the confinement that it has."""
        warm = await self._warm()
        if warm.lacks and not self._excused and game.sha256 not in BUNDLED_SHA256:
            raise InputError(
                f"A game is a program, and this machine cannot confine it: {'; '.join(warm.lacks)}."
                " Play the games in a container (`--runtime compose`), or on Linux with Landlock "
                "and libseccomp. If you trust their files with your own files, keys and network, "
                f"set {UNCONFINED}=1, which the report declares."
            )
        return warm

    async def fork(self, game: Game, channel: int) -> int:
        return (await self.admit(game)).fork(channel)

    def end(self, pid: int) -> int | None:
        """Kills a child and gives its exit code, or None if it went with its parent."""
        if self._parent is None or pid not in self._parent.children:
            return None
        try:
            exit_code, _ = self._parent.end(pid)
        except Unavailable:
            return None
        return exit_code

    def close(self) -> None:
        if self._parent:
            self._parent.close()
            self._parent = None
