"""The service's end of the warm parent."""

import asyncio
import os
import socket
import subprocess
import sys
from collections.abc import Sequence

from echo_core.errors import Unavailable
from echo_sandbox.games import parent
from echo_sandbox.games.parent import NUMBER

START_S = 120


class _Parent:
    """Its answers take milliseconds, so calls block, and no cancellation can split one."""

    def __init__(self) -> None:
        self.children: set[int] = set()
        self._socket, theirs = socket.socketpair()
        self._socket.settimeout(START_S)
        env = {"PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1"}
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-Xutf8", "-m", parent.__name__],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                env=env | {"PYTHONPATH": os.environ.get("PYTHONPATH", "")},
                cwd="/",
                start_new_session=True,
            )
        self._ask(None)

    def fork(self, channel: int) -> int:
        pid = self._ask(0, [channel])
        self.children.add(pid)
        return pid

    def end(self, pid: int) -> int:
        exit_code = self._ask(pid)
        self.children.remove(pid)
        return exit_code

    def close(self) -> None:
        while self.children:
            parent.kill(self.children.pop())
        self._socket.close()
        self.process.kill()
        self.process.wait()

    def _ask(self, order: int | None, descriptors: Sequence[int] = ()) -> int:
        """With no order, it waits for the greeting."""
        try:
            if order is not None:
                socket.send_fds(self._socket, [NUMBER.pack(order)], descriptors)
            answer = self._socket.recv(NUMBER.size)
        except OSError:
            answer = b""
        if not answer:
            self.close()
            raise Unavailable(
                "The process that starts games has ended. The cause is in the run's log, in the "
                "cache folder under logs/. Mend it, and resume."
            )
        return int(NUMBER.unpack(answer)[0])


class Forks:
    """Starts the warm parent when it is first needed, and again if it has died."""

    def __init__(self) -> None:
        self._parent: _Parent | None = None
        self._starting = asyncio.Lock()

    async def warm(self) -> _Parent:
        async with self._starting:
            if self._parent is None or self._parent.process.poll() is not None:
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
            return self._parent.end(pid)
        except Unavailable:
            return None

    def close(self) -> None:
        if self._parent:
            self._parent.close()
            self._parent = None
