"""The service's end of the warm parent."""

import asyncio
import os
import sys

from echo_core.errors import Unavailable
from echo_sandbox import forking
from echo_sandbox.games import parent
from echo_sandbox.warm_parent import WarmParent

START_S = 120


class _Parent(WarmParent):
    def __init__(self) -> None:
        env = {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": os.environ.get("PYTHONPATH", "")}
        super().__init__([sys.executable, "-P", "-Xutf8", "-m", parent.__name__], env, START_S)
        self._ask("")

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

    async def warm(self) -> _Parent:
        async with self._starting:
            if self._parent is None or not self._parent.alive:
                self.close()
                self._parent = await asyncio.to_thread(_Parent)
            return self._parent

    async def fork(self, channel: int) -> int:
        return (await self.warm()).fork(channel)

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
