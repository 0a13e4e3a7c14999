"""What every explorer shares: the gate before each action, and CAM for the states it has seen."""

import random
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from echo_core.cam import Cam
from echo_core.games import CLICK, RESET, SIDE, Action, State
from echo_core.gate import Verdict, review
from echo_core.wsp import Wsp
from echo_sandbox.games.explorers.perception import Pixels


class Player(ABC):
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._cam = Cam()
        self._taken = Action(RESET)
        self._tally: Counter[str] = Counter(conflicts=0, **{f"gate_{v}": 0 for v in Verdict})

    def choose(
        self, frame: NDArray[Any], state: State, levels: int, available: Sequence[int]
    ) -> Action:
        """Takes the opening, and then the result of each action that it gave."""
        keys = [n for n in available if n != RESET]
        action = self._propose(frame.astype(np.uint8), state, levels, keys)
        verdict = review(action, state=state, available=available)
        self._tally[f"gate_{verdict}"] += 1
        if verdict != Verdict.OK:
            action = self._any(keys) if verdict == Verdict.BLOCK else Action(RESET)
        self._taken = action
        return action

    def counts(self) -> dict[str, int]:
        cam = self._cam
        held = {"slots": len(cam), "refused": cam.refused, "destroyed": cam.destroyed}
        return held | {str(name): count for name, count in self._tally.items()}

    @abstractmethod
    def _propose(self, frame: Pixels, state: State, levels: int, keys: list[int]) -> Action: ...

    def _any(self, keys: Sequence[int]) -> Action:
        key = self._random.choice(keys or [RESET])
        if key == CLICK:
            return Action(key, self._random.randrange(SIDE), self._random.randrange(SIDE))
        return Action(key)

    def _remember(self, state: int, levels: int) -> None:
        key = Wsp(target=levels % 256, extension=(state % 2**40).to_bytes(5))
        self._cam.observe(key, "frame", f"state {state:x} of level {levels + 1}")


class RandomPlayer(Player):
    def _propose(self, frame: Pixels, state: State, levels: int, keys: list[int]) -> Action:
        return self._any(keys)
