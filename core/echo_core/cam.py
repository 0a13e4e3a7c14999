"""CAM: ECHO's content-addressed, append-only memory."""

from collections.abc import Iterator
from dataclasses import dataclass

from echo_core.wsp import Wsp

SLOTS = 4096
EXTRACT_CHARS = 256


@dataclass(frozen=True, slots=True)
class Slot:
    key: Wsp
    source: str
    fact: bool
    extract: str


class Cam:
    """Nothing is changed or evicted: a full memory refuses. Equal content shares one slot."""

    def __init__(self, slots: int = SLOTS) -> None:
        self._capacity = slots
        self._numbers: dict[Slot, int] = {}
        self._by_key: dict[Wsp, list[Slot]] = {}
        self._written = 0
        self.refused = 0

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[Slot]:
        return iter(self._numbers)

    @property
    def destroyed(self) -> int:
        """Slots that were written and are no longer held."""
        return self._written - len(self)

    def observe(self, key: Wsp, source: str, extract: str) -> int | None:
        """Keeps what ECHO saw itself as a fact. Gives the slot's number, or None when full."""
        if not extract:
            raise ValueError("A fact needs an extract.")
        return self._append(Slot(key, source, True, extract))

    def suppose(self, key: Wsp, source: str, extract: str) -> int | None:
        """Keeps what a model said as a hypothesis, which never becomes a fact."""
        return self._append(Slot(key, source, False, extract))

    def facts(self, key: Wsp) -> list[Slot]:
        """Those under a key, oldest first. None at all means unknown."""
        return [slot for slot in self._by_key.get(key, []) if slot.fact]

    def _append(self, slot: Slot) -> int | None:
        if len(slot.extract) > EXTRACT_CHARS:
            raise ValueError(f"A slot holds {EXTRACT_CHARS} characters. Use several.")
        if slot not in self._numbers:
            if len(self) >= self._capacity:
                self.refused += 1
                return None
            self._numbers[slot] = self._written
            self._by_key.setdefault(slot.key, []).append(slot)
            self._written += 1
        return self._numbers[slot]
