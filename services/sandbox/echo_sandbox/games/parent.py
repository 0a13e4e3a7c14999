"""The warm parent: it has imported the SDK, forks and reaps, and never loads a game.

Its standard input is a socket to the service. An order is the process id to end, or 0 with a
descriptor for a new child. When the socket closes, it ends its children and itself.
"""

import contextlib
import gc
import os
import signal
import socket
import struct
import sys
from typing import NoReturn

NUMBER = struct.Struct("i")


def serve() -> None:
    # The SDK can do without its viewer, which would double the start.
    sys.modules["matplotlib"] = None  # type: ignore[assignment]
    from echo_sandbox.games import child

    del sys.modules["matplotlib"]
    gc.freeze()
    service = socket.socket(fileno=0)
    children: set[int] = set()

    def become_child(channel: int) -> NoReturn:
        try:
            for standard in (0, 2):
                os.dup2(os.open(os.devnull, os.O_RDWR), standard)
            child.run(socket.socket(fileno=channel))
        finally:
            os._exit(1)

    try:
        service.sendall(NUMBER.pack(0))
        while (order := socket.recv_fds(service, NUMBER.size, 1))[0]:
            if pid := NUMBER.unpack(order[0])[0]:
                children.remove(pid)
                service.sendall(NUMBER.pack(_end(pid)))
                continue
            (channel,) = order[1]
            if not (pid := os.fork()):
                become_child(channel)
            children.add(pid)
            os.setpgid(pid, pid)
            os.close(channel)
            service.sendall(NUMBER.pack(pid))
    finally:
        for pid in children:
            _end(pid)


def kill(pid: int) -> None:
    """A child, and whatever it started."""
    for send in (os.killpg, os.kill):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            send(pid, signal.SIGKILL)


def _end(pid: int) -> int:
    kill(pid)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


if __name__ == "__main__":
    serve()
