"""`echo-v2`: try an untried action, or else walk to the nearest state that has one."""

import hashlib
from collections.abc import Hashable

import numpy as np

from echo_core.games import CLICK, RESET, Action, State
from echo_sandbox.games.explorers.perception import BACKGROUND_PIXELS, Pixels, find_objects
from echo_sandbox.games.explorers.player import Player
from echo_sandbox.games.explorers.transitions import Trail, Transitions, walk_to
from echo_sandbox.games.explorers.values import LIMIT, Values

MAX_CLICKS = 64


class Baseline(Player):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self._transitions = Transitions()
        self._values = Values()
        self._untried: dict[int, dict[Action, Hashable]] = {}
        self._effective: set[Hashable] = set()
        self._kind: Hashable = None
        self._walk: list[tuple[int, Action]] = []
        self._path: list[tuple[int, Action]] = []
        self._wins: dict[int, Action] = {}
        self._here: int | None = None
        self._levels = 0

    def _propose(self, frame: Pixels, state: State, levels: int, keys: list[int]) -> Action:
        here = int.from_bytes(hashlib.sha1(b"%d" % levels + frame[1:-1, 1:-1].tobytes()).digest())
        if self._here is not None:
            self._learn(self._here, here, lost=state == "GAME_OVER", won=levels > self._levels)
        self._levels, self._kind = levels, None
        if state == "GAME_OVER":
            self._here, self._walk, self._path = None, [], []
            return Action(RESET)
        self._here = here
        if here not in self._untried:
            self._remember(here, levels)
            self._untried[here] = self._candidates(frame, keys)
        if here in self._wins:
            return self._wins[here]
        if untried := self._untried[here]:
            action = min(untried, key=lambda a: untried[a] not in self._effective)
            self._kind = untried.pop(action)
            return action
        if not self._walk or self._walk[-1][0] != here:
            trail: Trail = {}
            reached = self._transitions.spread(here, trail)
            self._walk = walk_to(next((s for s, _ in reached if self._untried[s]), here), trail)
        if self._walk:
            return self._walk.pop()[1]
        safe = [a for a in self._candidates(frame, keys) if self._values.of(here).get(a, 0) >= 0]
        return self._random.choice(safe or [Action(RESET)])

    def _learn(self, before: int, here: int, *, lost: bool, won: bool) -> None:
        action = self._taken
        self._path.append((before, action))
        if lost:
            if self._transitions.predict(before, action) is None:
                self._values.learn(before, action, -LIMIT)
            return
        if here != before:
            self._effective.add(self._kind)
        if won:
            self._wins.update(self._path)
            self._path = []
        else:
            self._tally["conflicts"] += self._transitions.learn(before, action, here)

    def _candidates(self, frame: Pixels, keys: list[int]) -> dict[Action, Hashable]:
        """Each with its kind: the key, or the colour clicked."""
        shuffled = self._random.sample(keys, len(keys))
        found: dict[Action, Hashable] = {Action(key): key for key in shuffled if key != CLICK}
        if CLICK in keys:
            objects = find_objects(frame)
            order = np.lexsort((objects.size, np.bincount(frame.ravel())[objects.colour]))
            for n in order[objects.size[order] < BACKGROUND_PIXELS][:MAX_CLICKS]:
                click = Action(CLICK, int(objects.row[n]), int(objects.column[n]))
                found[click] = (CLICK, int(objects.colour[n]))
        return found
