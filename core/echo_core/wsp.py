"""WSP: ECHO's one internal message, sixteen bytes of integers."""

import struct
from dataclasses import dataclass

MAX_VALUE = 100
_LAYOUT = "4B6bB5s"


@dataclass(frozen=True, slots=True)
class Wsp:
    """Source, relation, target, time and flags are one unsigned byte each."""

    source: int = 0
    relation: int = 0
    target: int = 0
    time: int = 0
    values: tuple[int, ...] = (0,) * 6
    flags: int = 0
    extension: bytes = bytes(5)

    def __post_init__(self) -> None:
        unsigned = (self.source, self.relation, self.target, self.time, self.flags)
        if not all(isinstance(n, int) and 0 <= n <= 255 for n in unsigned):
            raise ValueError("A WSP's source, relation, target, time and flags are 0 to 255.")
        in_range = all(isinstance(n, int) and abs(n) <= MAX_VALUE for n in self.values)
        if len(self.values) != 6 or not in_range:
            raise ValueError(f"A WSP has six integer values within ±{MAX_VALUE}.")
        if len(self.extension) != 5:
            raise ValueError("A WSP has five extension bytes.")

    def __bytes__(self) -> bytes:
        head = (self.source, self.relation, self.target, self.time)
        return struct.pack(_LAYOUT, *head, *self.values, self.flags, self.extension)
