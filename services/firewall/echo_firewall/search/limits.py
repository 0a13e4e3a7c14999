"""Where reading a user's file stops."""

from pathlib import Path

from echo_core.errors import InputError

MAX_TEXT_BYTES = 20_000_000
MAX_LEVELS = 256
MAX_PACKING = 250
"""Prose packs to a third, and no format here to less than a thousandth."""
DAMAGED = "damaged, or locked by a password. Save a new copy"


class Unreadable(Exception):
    """A document that is left out, and why. One past a limit stops the indexing instead."""


class TooDeep(InputError):
    def __init__(self, path: Path, levels: int = MAX_LEVELS) -> None:
        super().__init__(f"{path} is nested over {levels} levels deep. Flatten it, or remove it.")


def check_packing(path: Path, packed: int, unpacked: int) -> None:
    if unpacked > max(MAX_TEXT_BYTES, MAX_PACKING * packed):
        raise InputError(
            f"{path} unpacks to over {MAX_PACKING} times its size. "
            "Remove it, or give it unpacked if it is sound."
        )
