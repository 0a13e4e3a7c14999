"""A service's end of its warm parent. `forking.py` is the other."""

import json
import os
import socket
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from echo_core.errors import Unavailable


class WarmParent(ABC):
    """Its answers take milliseconds, so calls block, and no cancellation can split one."""

    def __init__(self, command: Sequence[str], env: Mapping[str, str], timeout_s: float) -> None:
        self.children: set[int] = set()
        self._socket, theirs = socket.socketpair()
        self._socket.settimeout(timeout_s)
        with theirs:
            self._process = subprocess.Popen(
                command,
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                env={"PYTHONHASHSEED": "0", **env},
                cwd="/",
                start_new_session=True,
            )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def fork(self, *descriptors: int) -> int:
        pid: int = self._ask("0", descriptors)["pid"]
        self.children.add(pid)
        return pid

    def end(self, pid: int) -> tuple[int, bool]:
        """Kills and reaps a child. Gives its exit code, and whether any of its group is left."""
        answer = self._ask(str(pid))
        self.children.discard(pid)
        return answer["exit_code"], answer["left"]

    def close(self) -> None:
        self._socket.close()
        self._process.kill()
        self._process.wait()

    @abstractmethod
    def _lost(self) -> Unavailable:
        """What to raise when the parent no longer answers."""

    def _ask(self, order: str, descriptors: Sequence[int] = ()) -> dict[str, Any]:
        """With an empty order, it only waits for the greeting."""
        try:
            if order:
                socket.send_fds(self._socket, [os.fsencode(order)], descriptors)
            answer: dict[str, Any] = json.loads(self._socket.recv(4096))
        except (OSError, ValueError) as error:
            self.close()
            raise self._lost() from error
        return answer
