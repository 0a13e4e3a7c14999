"""The frames of an episode that are worth watching."""

from collections import deque
from collections.abc import Sequence

from echo_core.games import MAX_FILM_FRAMES, Shot

FIRST_FRAMES = 25
APPROACH_FRAMES = 12


class Film:
    """Keeps the opening, the first actions, the approach to each level's end, and the end."""

    def __init__(self) -> None:
        self._kept: list[Shot] = []
        self._recent: deque[tuple[bytes, int, int]] = deque(maxlen=APPROACH_FRAMES)
        self._levels = 0

    def add(self, frame: bytes, actions: int, levels: int) -> None:
        self._recent.append((frame, actions, levels))
        if actions < FIRST_FRAMES or levels > self._levels:
            self._kept += [Shot.of(*seen) for seen in self._recent]
            self._recent.clear()
        self._levels = levels

    def shots(self) -> tuple[Shot, ...]:
        return thinned([*self._kept, *(Shot.of(*seen) for seen in self._recent)])


def thinned(shots: Sequence[Shot]) -> tuple[Shot, ...]:
    """As many as a film may hold, evenly spaced from the first to the last."""
    if len(shots) <= MAX_FILM_FRAMES:
        return tuple(shots)
    last = len(shots) - 1
    return tuple(shots[n * last // (MAX_FILM_FRAMES - 1)] for n in range(MAX_FILM_FRAMES))
