"""BOUNDARY: what an action did, apart from the counters that tick whatever is done."""

from dataclasses import dataclass

import numpy as np
from pydantic import JsonValue
from scipy import ndimage

from echo_core.games import CLICK, RESET, SIDE, Action, Observation
from echo_orchestrator.exams.arc3.api.sight import Box, Mask, Motion, Scene, motions

MAX_MOVED_SHOWN = 8
TICKS_TO_BELIEVE = 3
PIP_GAP_PX = 2
MAX_PATCHES = 64


@dataclass(frozen=True, slots=True)
class Effect:
    action: Action
    before: Scene
    after: Scene
    observation: Observation
    completed: bool
    changed: Mask
    """Counters are left out."""
    ticked: int
    moved: list[Motion]

    @property
    def new_scene(self) -> bool:
        return self.completed or self.action.id == RESET

    @property
    def fatal(self) -> bool:
        return self.observation.state == "GAME_OVER"

    @property
    def idle(self) -> bool:
        return not (self.changed.any() or self.completed or self.fatal)

    def shown(self) -> dict[str, JsonValue]:
        action = self.action
        place = {"row": action.row, "col": action.column} if action.id == CLICK else {}
        return {
            "action": action.id,
            **place,
            "changed": int(self.changed.sum()),
            "counter": self.ticked,
            "moved": [
                {"color": one.old.colour, "by": list(one.shift)}
                for one in self.moved[:MAX_MOVED_SHOWN]
            ],
            "level_up": self.completed,
            "levels": self.observation.levels,
            "state": self.observation.state,
            "terminal": self.observation.state != "NOT_FINISHED",
        }


class Counters:
    """Finds the bars and rows of pips that count actions, at the edge or away from it."""

    def __init__(self) -> None:
        self.mask: Mask = np.zeros((SIDE, SIDE), bool)
        self._runs: dict[tuple[int, int], list[tuple[Box, Action]]] = {}

    def effect(
        self, action: Action, before: Scene, observation: Observation, *, completed: bool
    ) -> Effect:
        after = Scene(observation.frame)
        changed = before.pixels != after.pixels
        moved: list[Motion] = []
        ticks = np.zeros_like(changed)
        if completed:
            self.mask, self._runs = np.zeros_like(changed), {}
        elif action.id == RESET:
            ticks = changed & self.mask
        elif changed.any():
            moved = [m for m in motions(before, after) if not self.mask[m.old.box.area].all()]
            labels, _ = ndimage.label(changed)
            boxes = [Box.of(*area) for area in ndimage.find_objects(labels)]
            boxes.sort(key=lambda box: not box.hugs_edge())
            for box in boxes[:MAX_PATCHES]:
                self._learn(box, action, before, after, moved)
            ticks = changed & self.mask
            for motion in moved:
                ticks &= ~(motion.old.mask | motion.new.mask)
        ticked = int(ticks.sum())
        return Effect(
            action, before, after, observation, completed, changed & ~ticks, ticked, moved
        )

    def _learn(
        self, box: Box, action: Action, before: Scene, after: Scene, moved: list[Motion]
    ) -> None:
        old, new = before.pixels[box.area], after.pixels[box.area]
        if self.mask[box.area].all() or np.ptp(old) or np.ptp(new):
            return
        if any(box.gap(part.box) <= 0 for one in moved for part in (one.old, one.new)):
            return
        bars = [scene.part_at(box.centre).box for scene in (before, after)]
        bars = [bar for bar in bars if bar.is_bar and bar != box]
        clicked = action.id == CLICK and box.holds((action.row, action.column))
        if any(bar.hugs_edge() for bar in bars) or (box.hugs_edge(1) and not clicked):
            self.mask[Box.around([box, *bars]).area] = True
        elif not clicked:
            self._follow(box, action, (int(old[0, 0]), int(new[0, 0])))

    def _follow(self, box: Box, action: Action, colours: tuple[int, int]) -> None:
        """A change that creeps along one line, whichever action is taken, is a counter."""
        run = self._runs.get(colours, [])
        line = Box.around([box, *(tick for tick, _ in run)])
        straight = any(a == b for a, b in zip(line.sides, box.sides, strict=True))
        if not (run and straight and 0 <= run[-1][0].gap(box) <= PIP_GAP_PX):
            run, line = [], box
        run = self._runs[colours] = [*run, (box, action)]
        if len(run) >= TICKS_TO_BELIEVE and len({cause for _, cause in run}) > 1:
            self.mask[line.area] = True
