"""From pixels to a map: the cell grid, what can be walked on, and where a body can go."""

import math
from collections.abc import Collection, Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from echo_core.games import COLOURS, SIDE
from echo_orchestrator.exams.arc3.api.agency import USUAL_MOVES, Body, direction
from echo_orchestrator.exams.arc3.api.effects import Effect
from echo_orchestrator.exams.arc3.api.memory import Memory, Topic
from echo_orchestrator.exams.arc3.api.search import Routes, swept
from echo_orchestrator.exams.arc3.api.sight import EDGE_PX, Box, Mask, Pair, Scene

WALKED, STOPPED, FATAL = "walked on", "stopped me", "ended the game"
MAX_PITCH_PX = 21
ON_GRID_PERCENT = 70
FRAME_CELLS = 3
UNTRIED_COST, WARNED_COST = 12, 1000


def cell_grid(scene: Scene, body: Body | None) -> tuple[int, Pair] | None:
    """The pitch and offset. Steps give the pitch, or else the lines on which colours change."""
    inner = scene.pixels[EDGE_PX:-EDGE_PX, EDGE_PX:-EDGE_PX]
    edges = [np.pad((p[1:] != p[:-1]).sum(axis=1), (EDGE_PX + 1, 0)) for p in (inner, inner.T)]

    def best(axis: int, pitch: int, offsets: Iterable[int]) -> tuple[int, int]:
        return max((int(edges[axis][at % pitch :: pitch].sum()), at % pitch) for at in offsets)

    if body:
        steps = [max(map(abs, shift)) for shift in body.moves.values()]
        pitch, box = math.gcd(*steps), body.box
        row, column = (
            best(axis, pitch, range(box[axis] - max(pitch - side, 0), box[axis] + 1))[1]
            for axis, side in enumerate(box.sides)
        )
        return pitch, (row, column)
    total = sum(int(lines.sum()) for lines in edges)
    for pitch in range(MAX_PITCH_PX, 1, -1):
        (across, row), (down, column) = (best(axis, pitch, range(pitch)) for axis in (0, 1))
        # Chance alone puts one edge in `pitch` on the grid.
        if total and 100 * ((across + down) * pitch - total) >= ON_GRID_PERCENT * total * (
            pitch - 1
        ):
            return pitch, (row, column)
    return None


def all_moves(body: Body, available: Collection[int]) -> dict[int, Pair]:
    """Adds the arrow keys that have not moved it yet, since a wall may have been in the way."""
    moves = dict(body.moves)
    step = min(max(map(abs, shift)) for shift in moves.values())
    usual = all(USUAL_MOVES.get(key) in (None, direction(by)) for key, by in moves.items())
    for key, (rows, columns) in USUAL_MOVES.items():
        if opposite := body.moves.get(key + 1 if key % 2 else key - 1):
            moves.setdefault(key, (-opposite[0], -opposite[1]))
        elif usual:
            moves.setdefault(key, (rows * step, columns * step))
    return {key: shift for key, shift in sorted(moves.items()) if key in available}


def colours(memory: Memory, finding: str) -> list[int]:
    return sorted(map(int, memory.subjects(Topic.COLOUR, finding)))


def learn_ground(memory: Memory, effect: Effect, was: Body | None, now: Body | None) -> None:
    """Notes the colours that the body crossed, and what stopped it or ended the game."""
    if effect.new_scene:
        return
    key, level = effect.action.id, effect.observation.levels
    steps = [one for one in effect.moved if now and one.new in now.parts]
    if now and steps and not effect.fatal:
        old = np.logical_or.reduce([one.old.mask for one in steps])
        crossed = [effect.after.commonest(old & ~now.mask)]
        if len(steps) == len(effect.moved) and direction(steps[0].shift) == direction(
            now.moves.get(key, (0, 0))
        ):
            crossed.append(effect.before.commonest(now.mask & ~old))
        for colour in crossed:
            if colour is not None:
                memory.observe(Topic.COLOUR, str(colour), WALKED)
        if was:
            memory.revise(Topic.BUMP, _bump(level, was.box[:2], key), WALKED)
    elif was and (shift := all_moves(was, USUAL_MOVES).get(key)):
        if not effect.fatal and not (now and now.box == was.box):
            return
        finding = FATAL if effect.fatal else STOPPED
        floor = np.isin(effect.before.pixels, colours(memory, WALKED))
        ahead = np.zeros_like(floor)
        if min(was.box.shifted(shift)[2:]) > 0:
            ahead[was.box.shifted(shift).area] = True
        if (colour := effect.before.commonest(ahead & ~floor & ~was.mask)) is not None:
            memory.observe(Topic.COLOUR, str(colour), finding)
        memory.observe(Topic.BUMP, _bump(level, was.box[:2], key), finding)


def _bump(level: int, place: Pair, action: int) -> str:
    return f"level {level + 1}, action {action} at {place}"


class Ground:
    """Terrain that I never walked on is shut. Memory only makes a way dearer."""

    def __init__(
        self,
        scene: Scene,
        body: Body,
        moves: dict[int, Pair],
        memory: Memory,
        level: int,
        goals: Collection[Pair],
        through: Collection[int] = (),
    ) -> None:
        self._body, self._moves, self._memory, self._level = body, moves, memory, level
        self.cell = _cell(scene, body)
        floor = {*colours(memory, WALKED), *through}
        known = np.isin(scene.pixels, list(floor))
        # An outline in the walls' colour belongs to me, though it is no part of its own.
        known[self.cell.area] = True
        frames = np.zeros_like(known)
        for part in scene.parts:
            small = max(part.box.sides) <= FRAME_CELLS * max(self.cell.sides)
            if small and any(part.box.holds(goal) for goal in goals):
                frames |= part.mask
        warned = [c for c in range(COLOURS) if memory.finding(Topic.COLOUR, str(c))]
        self._shut = self._meets(np.isin(scene.pixels, list(scene.terrain)) & ~known & ~frames)
        self._warned = self._meets(np.isin(scene.pixels, warned) & ~known)
        self._untried = self._meets(~known)
        self._routes = Routes(body.box[:2], moves, self._cost)

    def route(self, goal: Pair) -> list[int] | None:
        """The actions after which my cell covers the goal."""
        top, left = self._body.box[:2]
        for place in self._routes.places:
            if self.cell.holds((goal[0] - place[0] + top, goal[1] - place[1] + left)):
                return self._routes.actions(place)
        return None

    def _meets(self, mask: Mask) -> list[list[bool]]:
        """For each place of the body's corner, whether the body would lie on the mask."""
        box = self._body.box
        windows = sliding_window_view(mask, box.sides)
        meets: list[list[bool]] = (windows & self._body.mask[box.area]).any(axis=(2, 3)).tolist()
        return meets

    def _cost(self, place: Pair, action: int) -> int | None:
        passed = swept(place, self._moves[action])
        (row, column), (height, width) = passed[-1], self._body.box.sides
        inside = 0 <= row <= SIDE - height and 0 <= column <= SIDE - width
        if not inside or any(self._shut[r][c] for r, c in passed):
            return None
        bump = self._memory.finding(Topic.BUMP, _bump(self._level, place, action))
        warned = self._warned[row][column] + (bump in (STOPPED, FATAL))
        return 1 + UNTRIED_COST * self._untried[row][column] + WARNED_COST * warned


def _cell(scene: Scene, body: Body) -> Box:
    """The body's box, widened to the grid's lines."""
    pitch, (row, column) = cell_grid(scene, body) or (1, (0, 0))
    top, left, bottom, right = body.box
    return Box(
        top - (top - row) % pitch,
        left - (left - column) % pitch,
        bottom + (row - bottom) % pitch,
        right + (column - right) % pitch,
    )
