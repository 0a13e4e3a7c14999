"""The cheapest routes on a map."""

import heapq
from collections.abc import Callable, Mapping

from echo_orchestrator.exams.arc3.api.sight import Pair


class Routes:
    """From one start. `cost` prices an action from a place, and gives None where it is shut."""

    def __init__(
        self, start: Pair, moves: Mapping[int, Pair], cost: Callable[[Pair, int], int | None]
    ) -> None:
        self.places: dict[Pair, tuple[Pair, int]] = {}
        """Nearest first, each with the place and the action that lead to it."""
        self._start = start
        queue = [(0, start, start, 0)]
        while queue:
            spent, place, source, taken = heapq.heappop(queue)
            if place in self.places:
                continue
            self.places[place] = source, taken
            for action, (rows, columns) in moves.items():
                ahead = place[0] + rows, place[1] + columns
                if ahead not in self.places and (price := cost(place, action)) is not None:
                    heapq.heappush(queue, (spent + price, ahead, place, action))

    def actions(self, goal: Pair) -> list[int]:
        actions = []
        while goal != self._start:
            goal, action = self.places[goal]
            actions.append(action)
        return actions[::-1]


def on_map(free: list[list[bool]], start: Pair, moves: Mapping[int, Pair]) -> Routes:
    def cost(place: Pair, action: int) -> int | None:
        cells = swept(place, moves[action])
        inside = all(0 <= row < len(free) and 0 <= col < len(free[0]) for row, col in cells)
        return 1 if inside and all(free[row][col] for row, col in cells) else None

    return Routes(start, moves, cost)


def swept(place: Pair, shift: Pair) -> list[Pair]:
    """The places that a move passes, its end included."""
    steps = max(map(abs, shift))
    return [
        (place[0] + shift[0] * step // steps, place[1] + shift[1] * step // steps)
        for step in range(1, steps + 1)
    ]
