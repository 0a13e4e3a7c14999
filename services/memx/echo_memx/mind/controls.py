"""Memories that hold less than the learned one, to show what its content is worth."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from echo_memx.mind.memory import BY_ID, Key, Memory, Recall
from echo_memx.mind.terms import Act, Outcome, Signature

T = TypeVar("T", int, Key)


def draws(count: int, *salt: object) -> list[int]:
    """Whole numbers below 2**32 that depend on the salt alone, on any machine and version."""
    stream = hashlib.shake_128(" ".join(map(str, salt)).encode()).digest(4 * count)
    return [int.from_bytes(stream[at : at + 4]) for at in range(0, len(stream), 4)]


def permuted(values: Sequence[T], *salt: object) -> list[T]:
    return [value for _, value in sorted(zip(draws(len(values), *salt), values, strict=True))]


class Marginal(Recall):
    """As cautious as the learned memory, about the wrong things."""

    def __init__(self, per_mille: Mapping[Outcome, int], salt: tuple[int, ...]) -> None:
        self._per_mille = per_mille
        self._salt = salt

    def answer(self, label: int, signature: Signature, act: Act, hand: int) -> Outcome | None:
        coin = draws(1, "marginal", *self._salt, label, act.value, hand)[0] % 1000
        for outcome in Outcome:
            coin -= self._per_mille.get(outcome, 0)
            if coin < 0:
                return outcome
        return None


def shuffle(memory: Memory, macro_seed: int) -> None:
    """Permutes ids, first-layer signatures and second-layer signatures, each among its own."""

    def exchange(values: Iterable[T], what: str) -> dict[T, T]:
        known = sorted(set(values))
        return dict(zip(known, permuted(known, "shuffled", what, macro_seed), strict=True))

    by_id = [key for key in memory.counts if key[0] == BY_ID]
    ids = exchange((key[1] for key in by_id), "ids")
    first = exchange((key[2:4] for key in by_id), "first")
    second = exchange((key[1:4] for key in memory.counts if key[0] != BY_ID), "second")

    def moved(key: Key) -> Key:
        if key[0] == BY_ID:
            return (BY_ID, ids[key[1]], *first[key[2:4]], key[4], ids.get(key[5], key[5]))
        return (key[0], *second[key[1:4]], *key[4:])

    memory.counts = {moved(key): counts for key, counts in memory.counts.items()}


def drop_movers(memory: Memory) -> None:
    memory.counts = {
        key: counts for key, counts in memory.counts.items() if not key[2 if key[0] == BY_ID else 1]
    }
