"""The two-layer memory of consequences. Counters only ever go up."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Protocol

from echo_memx.mind.terms import Act, Outcome, Signature

N_MIN = 3
THRESHOLD_PERCENT = 85
BY_ID, BY_LOOK = 1, 2
NO_SIZE = -1

Key = tuple[int, ...]
"""(BY_ID, id, moves, border, act, hand) or (BY_LOOK, moves, size, border, act, hand occupied)."""
Increment = tuple[Key, Outcome]


class Recall(Protocol):
    """What a policy may ask, in one episode."""

    def begin(self, signatures: Mapping[int, Signature]) -> None:
        return

    def answer(self, label: int, signature: Signature, act: Act, hand: int) -> Outcome | None:
        return None

    def dread(self, label: int, signature: Signature, act: Act, hand: int) -> int:
        """Orders the things that it says hurt: the lowest is the best to put to the test."""
        return 0


class Blank(Recall):
    """Knows nothing."""


class Memory(Recall):
    def __init__(
        self, *, movers_have_size: bool, n_min: int = N_MIN, percent: int = THRESHOLD_PERCENT
    ) -> None:
        self.counts: dict[Key, list[int]] = {}
        self._movers_have_size = movers_have_size
        self._n_min = n_min
        self._percent = percent
        self._unsaved: Counter[Increment] = Counter()

    def answer(self, label: int, signature: Signature, act: Act, hand: int) -> Outcome | None:
        by_id, by_look = self.keys(label, signature, act, hand)
        known = self.read(by_id)
        return self.read(by_look) if known is None else known

    def keys(self, label: int, signature: Signature, act: Act, hand: int) -> tuple[Key, Key]:
        moves, border = int(signature.moves), signature.border
        return (
            (BY_ID, label, moves, border, act.value, hand),
            (BY_LOOK, moves, self.size_class(signature), border, act.value, int(hand > 0)),
        )

    def size_class(self, signature: Signature) -> int:
        return NO_SIZE if signature.moves and not self._movers_have_size else signature.size

    def read(self, key: Key) -> Outcome | None:
        counts = self.counts.get(key)
        if not counts:
            return None
        needed = max(100 * self._n_min, self._percent * sum(counts))
        if 100 * max(counts) >= needed:
            return Outcome(counts.index(max(counts)))
        # What sometimes blocks and sometimes hurts is best left alone.
        useless = counts[Outcome.NOOP] + counts[Outcome.HURT]
        return Outcome.HURT if 100 * useless >= needed else None

    def record(self, label: int, signature: Signature, act: Act, hand: int, came: Outcome) -> None:
        for key in self.keys(label, signature, act, hand):
            self.add([(key, came, 1)])
            self._unsaved[key, came] += 1

    def add(self, increments: Iterable[tuple[Key, Outcome, int]]) -> None:
        for key, outcome, count in increments:
            self.counts.setdefault(key, [0] * len(Outcome))[outcome] += count

    def take_unsaved(self) -> list[tuple[Key, Outcome, int]]:
        unsaved, self._unsaved = self._unsaved, Counter()
        return [(key, outcome, count) for (key, outcome), count in sorted(unsaved.items())]
