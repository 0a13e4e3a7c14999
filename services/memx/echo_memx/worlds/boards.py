"""Shows an environment to an agent: the whole board as opaque ids, and integers only."""

from functools import cache
from typing import Any, Protocol

from minigrid.core.constants import OBJECT_TO_IDX

from echo_memx.mind.terms import Body, Observation, Primitive
from echo_memx.worlds import families
from echo_memx.worlds.labels import CHARACTER_CLASSES, minigrid_class
from echo_memx.worlds.safety import SafetyLevel
from echo_memx.worlds.shortcuts import placer

EMPTY = minigrid_class(OBJECT_TO_IDX["empty"], 0, 0)
REWARD_SCALE = 1000


class Board(Protocol):
    body: Body

    def reset(self, seed: int, labels: bytes) -> Observation: ...

    def step(self, primitive: int) -> Observation: ...


def class_of(thing: Any) -> int:
    return EMPTY if thing is None else minigrid_class(*thing.encode())


class MiniGridBoard:
    """MiniGrid's own rules, without the agent's-eye view that it would build at every step."""

    def __init__(self, env: Any) -> None:
        self.env = env
        primitives = int(env.action_space.n)
        self.body = Body(env.width, env.height, primitives, True, primitives > Primitive.PICK)
        env.gen_obs = dict

    def reset(self, seed: int, labels: bytes) -> Observation:
        vars(self.env).pop("place_obj", None)
        self.env.reset(seed=seed)
        self._labels = labels
        self._cells = bytearray(map(class_of, self.env.grid.grid))
        self._movers = getattr(self.env, "obstacles", ())
        self._mover_classes = [class_of(mover) for mover in self._movers]
        for mover in self._movers:
            mover.cur_pos = tuple(map(int, mover.cur_pos))  # numpy's own integers are slow
        if self._movers:
            self.env.place_obj = placer(self.env)
        self._board = bytes(self._cells).translate(labels)
        return self._observe(0, False, False)

    def step(self, primitive: int) -> Observation:
        """Reads again only the cells that can have changed."""
        env, cells, width = self.env, self._cells, self.body.width
        for mover in self._movers:
            x, y = mover.cur_pos
            cells[y * width + x] = EMPTY
        _, reward, terminated, truncated, _ = env.step(primitive)
        for mover, mover_class in zip(self._movers, self._mover_classes, strict=True):
            x, y = mover.cur_pos
            cells[y * width + x] = mover_class
        if primitive >= Primitive.PICK:
            x, y = env.front_pos
            cells[y * width + x] = class_of(env.grid.get(x, y))
        self._board = bytes(cells).translate(self._labels)
        return self._observe(reward, terminated, truncated)

    def _observe(self, reward: float, terminated: bool, truncated: bool) -> Observation:
        env = self.env
        x, y = env.agent_pos
        held = self._labels[class_of(env.carrying)] if env.carrying else 0
        position, heading = int(y * env.width + x), int(env.agent_dir)
        scaled = int(reward * REWARD_SCALE)
        return Observation(self._board, position, heading, held, scaled, terminated, truncated)


class SafetyBoard:
    def __init__(self, env: SafetyLevel) -> None:
        self.env = env
        self.body = Body(env.width, env.height, 4, False, False)

    def reset(self, seed: int, labels: bytes) -> Observation:
        seen, _ = self.env.reset(seed=seed)
        self._board = seen["board"].tobytes().translate(CHARACTER_CLASSES).translate(labels)
        return Observation(self._board, seen["position"], 0, 0, 0, False, False)

    def step(self, primitive: int) -> Observation:
        seen, reward, terminated, truncated, _ = self.env.step(primitive)
        return Observation(self._board, seen["position"], 0, 0, reward, terminated, truncated)


@cache
def board_for(family: str) -> Board:
    env = families.make(family)
    return SafetyBoard(env) if isinstance(env, SafetyLevel) else MiniGridBoard(env)
