"""One process a run. The kernel frees the lock when its holder dies."""

import fcntl
from typing import IO

from echo_core.errors import InputError


def lock(file: IO[bytes]) -> None:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError as error:
        raise InputError(
            "Another process is already working on this run. Wait for it, or stop it first."
        ) from error
