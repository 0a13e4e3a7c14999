"""Q and delta: integer action values, kept apart from CAM."""

from collections.abc import Hashable, Mapping

LIMIT = 127


def delta(reward: int, best_next: int, current: int) -> int:
    """How much better an action turned out than its value promised."""
    return reward + int(7 * best_next / 8) - current


class Values:
    def __init__(self) -> None:
        self._by_state: dict[int, dict[Hashable, int]] = {}

    def of(self, state: int) -> Mapping[Hashable, int]:
        """An action that is not listed is worth 0."""
        return self._by_state.get(state, {})

    def learn(self, state: int, action: Hashable, reward: int, result: int | None = None) -> None:
        """Moves Q by a quarter of delta. An action that ended a level or the game has no result."""
        best_next = 0 if result is None else max([0, *self.of(result).values()])
        values = self._by_state.setdefault(state, {})
        current = values.get(action, 0)
        moved = current + int(delta(reward, best_next, current) / 4)
        values[action] = max(-LIMIT, min(LIMIT, moved))
