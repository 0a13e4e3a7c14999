"""A process that serves apps on loopback. This module loads fast, so that one can start early."""

import contextlib
import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from echo_core.addresses import Address, new_token
from echo_core.launcher import listen


class Child:
    """It loads its libraries, and waits for its orders. Its socket listens from the start, so
    early requests simply wait."""

    def __init__(self, env: Mapping[str, str], *likely: str) -> None:
        self.env = env
        with listen("127.0.0.1", 0) as listener:
            self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            self._fd = listener.fileno()
            # Its own process group keeps Ctrl-C away from the calls in flight.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "echo_core.launcher"],
                env=env,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[self._fd],
                start_new_session=True,
            )
        self._tokens = {name: new_token() for name in likely}
        self._tell(self._tokens)

    def serve(self, names: Iterable[str], log: Path) -> dict[str, Address]:
        tokens = {name: self._tokens.get(name) or new_token() for name in sorted(names)}
        self._tell({"fd": self._fd, "tokens": tokens, "log": str(log)})
        return {name: Address(f"{self.url}/{name}", token) for name, token in tokens.items()}

    def _tell(self, message: object) -> None:
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):  # it has died, which the first request will say
            os.write(self._process.stdin.fileno(), json.dumps(message).encode() + b"\n")

    def close(self) -> None:
        """Nothing in its group holds state, so there is nothing to wait for."""
        if self._process.returncode is None:
            with self._process, contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)


_waiting: list[Child] = []


@contextlib.contextmanager
def head_start() -> Iterator[None]:
    """Starts a child while this process still loads its own libraries and reads the plan."""
    with contextlib.closing(Child(dict(os.environ), "relay", "grader")) as child:
        _waiting.append(child)
        try:
            yield
        finally:
            _waiting.clear()


def child_with(env: Mapping[str, str]) -> Child:
    return _waiting.pop() if _waiting and _waiting[-1].env == env else Child(env)
