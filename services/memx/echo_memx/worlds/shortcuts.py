"""A quicker way to the very places that MiniGrid gives its moving obstacles.

They ask for some twenty random numbers a step, and numpy spends far longer on each call than on the
number. The tests and the benchmark compare whole episodes with stock MiniGrid's.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

WORD = 2**32
BULK = 256


def _integers_from(generator: np.random.Generator) -> Callable[[int, int], int]:
    """`Generator.integers`, by its own method (Lemire's) on its own words, drawn in bulk.

    It reads ahead, so nothing else may draw from the generator afterwards.
    """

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


def placer(env: Any) -> Callable[..., None]:
    """Stands in for `place_obj` in one episode, after the reset, with no numpy call on the way."""
    integer, cells = _integers_from(env.np_random), env.grid.grid
    width, height = env.width, env.height

    def place(thing: Any, top: tuple[int, int], size: tuple[int, int], max_tries: int) -> None:
        left, upper = max(top[0], 0), max(top[1], 0)
        right, lower = min(left + size[0], width), min(upper + size[1], height)
        agent_x, agent_y = env.agent_pos
        for _ in range(max_tries + 1):
            x, y = integer(left, right), integer(upper, lower)
            if cells[y * width + x] is None and (x != agent_x or y != agent_y):
                cells[y * width + x], thing.cur_pos = thing, (x, y)
                return
        raise RecursionError("no free cell")  # MiniGrid then leaves it where it is

    return place
