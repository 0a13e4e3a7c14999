"""Every transition of an episode, for a program to test a rule against."""

from pydantic import JsonValue

from echo_core.games import Observation
from echo_orchestrator.exams.arc3.api import arguments
from echo_orchestrator.exams.arc3.api.effects import Effect
from echo_orchestrator.exams.arc3.world import Refused

PAGE = 2500
"""Entries in one call. As frames they are 11 MB of JSON, which the sandbox has room to read."""
READINGS = 8
"""How often one program may read it all. Each answer is held until the program ends."""


class History:
    """Frames stand apart from transitions, so that each is sent once, and only if wanted."""

    def __init__(self, opening: Observation) -> None:
        self._frames: list[JsonValue] = [[*opening.frame]]
        self._transitions: list[JsonValue] = []
        self._levels = opening.levels
        self._rows: dict[str, str] = {}
        """Most rows recur from frame to frame, and are kept once."""
        self._read = 0

    def add(self, effect: Effect) -> None:
        place = {"n": len(self._transitions), "level": self._levels + 1, "row": None, "col": None}
        self._transitions.append({**place, **effect.shown()})
        self._frames.append([self._rows.setdefault(row, row) for row in effect.observation.frame])
        self._levels = effect.observation.levels

    def end_turn(self) -> None:
        self._read = 0

    def look_away(self) -> None:
        """It begins anew, at the present frame."""
        self._frames, self._transitions = self._frames[-1:], []

    def transitions(self, start: JsonValue = None, stop: JsonValue = None) -> JsonValue:
        return self._page(self._transitions, start, stop)

    def frames(self, start: JsonValue = None, stop: JsonValue = None) -> JsonValue:
        return self._page(self._frames, start, stop)

    def _page(self, entries: list[JsonValue], start: JsonValue, stop: JsonValue) -> JsonValue:
        page = entries[_index(start, "start") : _index(stop, "stop")]
        if len(page) > PAGE:
            raise Refused(
                f"There are {len(entries)}, and a call gives at most {PAGE}. "
                f"Read them in parts: (0, {PAGE}), ({PAGE}, {2 * PAGE}) and so on."
            )
        if self._read + len(page) > (most := READINGS * max(PAGE, 2 * len(self._frames))):
            raise Refused(
                f"A program may read {most} transitions and frames. Keep them in a variable, "
                "and read only what is new: echo.history(-1) gives the last."
            )
        self._read += len(page)
        return page


def _index(value: JsonValue, name: str) -> int | None:
    return None if value is None else arguments.integer(value, name, -(10**9), 10**9)
