"""The baseline: the same agent on MiniGrid's own full observations."""

from functools import cache

import numpy as np
from minigrid.core.constants import OBJECT_TO_IDX
from minigrid.wrappers import FullyObsWrapper

from echo_memx.mind.terms import Body, Observation
from echo_memx.worlds import families
from echo_memx.worlds.boards import REWARD_SCALE, class_of
from echo_memx.worlds.labels import minigrid_class


class StockBoard:
    def __init__(self, family):
        self.inner = families.make(family)
        self.env = FullyObsWrapper(self.inner)
        primitives = int(self.inner.action_space.n)
        self.body = Body(self.inner.width, self.inner.height, primitives, True, primitives > 3)

    def reset(self, seed, labels):
        self.labels = labels
        return self._seen(self.env.reset(seed=seed)[0], 0, False, False)

    def step(self, primitive):
        return self._seen(*self.env.step(primitive)[:4])

    def _seen(self, observation, reward, terminated, truncated):
        image = observation["image"].astype(np.int64).transpose(1, 0, 2).reshape(-1, 3)
        position = int(np.argmax(image[:, 0] == OBJECT_TO_IDX["agent"]))
        classes = minigrid_class(*image.T)
        classes[position] = class_of(self.inner.grid.grid[position])  # the agent is not drawn
        board = classes.astype(np.uint8).tobytes().translate(self.labels)
        held = self.labels[class_of(self.inner.carrying)] if self.inner.carrying else 0
        heading, scaled = int(observation["direction"]), int(reward * REWARD_SCALE)
        return Observation(board, position, heading, held, scaled, terminated, truncated)


stock_board = cache(StockBoard)
