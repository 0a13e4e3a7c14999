"""T: where an action led from a state, and the shortest known walks."""

from collections import deque
from collections.abc import Iterator

from echo_core.games import RESET, Action

Trail = dict[int, tuple[int, Action]]
"""For each state that a search has reached, the state before it and the action between."""


class Transitions:
    """Of the outcomes seen, the most frequent one holds, and the latest of equals."""

    def __init__(self) -> None:
        self._votes: dict[tuple[int, Action, int], int] = {}
        self._next: dict[tuple[int, Action], int] = {}
        self._exits: dict[int, dict[Action, int]] = {}

    def predict(self, state: int, action: Action) -> int | None:
        return self._next.get((state, action))

    def learn(self, state: int, action: Action, result: int) -> bool:
        """Says whether the result contradicts what was held."""
        held = self._next.get((state, action), result)
        votes = self._votes[state, action, result] = self._votes.get((state, action, result), 0) + 1
        if votes >= self._votes[state, action, held]:
            self._next[state, action] = result
            exits = self._exits.setdefault(state, {})
            if result == state:
                exits.pop(action, None)
            else:
                exits[action] = result
        return held != result

    def suppose(self, state: int, action: Action, result: int) -> None:
        """Lets walks use a step that was never taken, until taking it says otherwise."""
        if (state, action) not in self._next:
            self._exits.setdefault(state, {})[action] = result

    def close(self, state: int, action: Action) -> None:
        """Keeps walks from using the action here, until it is seen to work again."""
        self._exits.get(state, {}).pop(action, None)

    def spread(
        self, start: int, trail: Trail, *, restart: int | None = None, reach: float = float("inf")
    ) -> Iterator[tuple[int, int]]:
        """Gives states with their distances, nearest first, and fills `trail` on the way.

        RESET leads to `restart`. A walk that does not begin with it is at most `reach` long.
        """
        trail[start] = (start, Action(RESET))
        queue = deque([(start, 0, reach)])
        if restart is not None and restart != start:
            trail[restart] = (start, Action(RESET))
            queue.append((restart, 1, float("inf")))
        while queue:
            state, distance, limit = queue.popleft()
            yield state, distance
            if distance < limit and state in self._exits:
                for action, result in self._exits[state].items():
                    if result not in trail:
                        trail[result] = (state, action)
                        queue.append((result, distance + 1, limit))


def walk_to(goal: int, trail: Trail) -> list[tuple[int, Action]]:
    """Each action with the state in which to take it, the first one last."""
    steps = []
    while trail[goal][0] != goal:
        steps.append(trail[goal])
        goal = trail[goal][0]
    return steps
