"""The numbers that `Generator.integers` gives one at a time, drawn in bulk.

Moving obstacles ask for some twenty numbers a step, and numpy spends far longer on each call than
on the number. This is its method (Lemire's) on its own stream of 32-bit words; the tests compare
whole episodes with stock MiniGrid's.
"""

from collections.abc import Callable, Iterator

import numpy as np

WORD = 2**32
BULK = 256


def integers_from(generator: np.random.Generator) -> Callable[[int, int], int]:
    """It reads ahead, so nothing else may draw from the generator afterwards."""

    def words() -> Iterator[int]:
        while True:
            yield from generator.integers(0, WORD, BULK, np.uint32).tolist()

    next_word = words().__next__

    def integer(low: int, high: int) -> int:
        span = high - low
        if span == 1:
            return low
        while True:
            product = next_word() * span
            if product % WORD >= WORD % span:
                return low + (product >> 32)

    return integer
