"""Small worlds for the `echo.` API, and a program's view of it."""

import asyncio

import numpy as np

from echo_core.games import CLICK, RESET, Observation
from echo_orchestrator.exams.arc3.world import Over

STEPS = {1: (-1, 0), 2: (1, 0), 3: (0, -1), 4: (0, 1)}
TILES = {"#": 4, ".": 3, "P": 3, "G": 14, "X": 8, "D": 6}
MAZE = ("#########", "#P..#..G#", "###.#.###", "#.......#", "#########")


class Board:
    """`X` ends the game, `D` is a door that key 5 unlocks, and a bar counts every action."""

    def __init__(self, rows=MAZE, pitch=5, offset=(7, 9), tints=(12, 0), bar_row=61, quota=9999):
        self.rows, self.pitch, self.offset, self.tints = rows, pitch, offset, tints
        self.bar_row, self.quota = bar_row, quota
        self.taken, self.locked, self.state = [], True, "NOT_FINISHED"
        self.start = self.place = divmod("".join(rows).index("P"), len(rows[0]))
        self._draw()

    async def act(self, action):
        if len(self.taken) == self.quota:
            raise Over("actions", "The actions are spent.")
        self.taken.append(action)
        if action.id == RESET:
            self.place, self.state = self.start, "NOT_FINISHED"
        elif action.id == 5:
            self.locked = False
        elif action.id in STEPS:
            row, column = np.add(self.place, STEPS[action.id]).tolist()
            tile = self.rows[row][column]
            if tile != "#" and not (tile == "D" and self.locked):
                self.place = row, column
                self.state = {"G": "WIN", "X": "GAME_OVER"}.get(tile, self.state)
        self._draw()
        return self.observation

    def _draw(self):
        pitch, (top, left) = self.pitch, self.offset
        cells = np.array([[TILES[tile] for tile in row] for row in self.rows])
        picture = cells.repeat(pitch, 0).repeat(pitch, 1)
        row, column = self.place[0] * pitch, self.place[1] * pitch
        picture[row : row + pitch, column : column + pitch] = self.tints[0]
        picture[row : row + pitch // 2, column : column + pitch] = self.tints[-1]
        pixels = np.full((64, 64), TILES["#"])
        pixels[top : top + picture.shape[0], left : left + picture.shape[1]] = picture
        pixels[self.bar_row, 8:56] = 11
        pixels[self.bar_row, 8 : 8 + min(len(self.taken), 48)] = 1
        self.observation = Observation(
            frame=[line.astype(np.uint8).tobytes().hex()[1::2] for line in pixels],
            state=self.state,
            levels=int(self.state == "WIN"),
            available=(1, 2, 3, 4, 5, CLICK),
        )


class Echo:
    def __init__(self, api):
        self.api = api

    def __getattr__(self, name):
        return lambda *args, **kwargs: asyncio.run(self.api.call(name, args, kwargs))
