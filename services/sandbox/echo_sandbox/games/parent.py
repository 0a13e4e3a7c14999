"""The games' warm parent: it has imported the SDK, and never loads a game."""

import gc
import os
import socket
import sys

from echo_sandbox import forking
from echo_sandbox.games.confinement import Confinement


def serve() -> None:
    # The SDK can do without its viewer, which would double the start.
    sys.modules["matplotlib"] = None  # type: ignore[assignment]
    from echo_sandbox.games import child

    del sys.modules["matplotlib"]
    confinement = Confinement()
    gc.freeze()

    def become_child(channel: int) -> None:
        for standard in (0, 2):
            os.dup2(os.open(os.devnull, os.O_RDWR), standard)
        child.run(socket.socket(fileno=channel), confinement)

    service = socket.socket(fileno=0)
    forking.answer(service, lacks=confinement.lacks)
    forking.take_orders(service, become_child)


if __name__ == "__main__":
    serve()
