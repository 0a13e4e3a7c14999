"""The kit's own families, each of one room.

Goal: the green square. Actions, observations, reward and ending: MiniGrid's own.
"""

from minigrid.core.grid import Grid
from minigrid.core.mission import MissionSpace
from minigrid.core.world_object import Floor, Goal, Lava, WorldObj
from minigrid.minigrid_env import MiniGridEnv


class _Room(MiniGridEnv):
    def __init__(self, size: int) -> None:
        mission = MissionSpace(mission_func=lambda: "get to the green goal square")
        super().__init__(mission, grid_size=size, max_steps=4 * size * size)

    def _enclose(self, width: int, height: int) -> None:
        self.grid = Grid(width, height)
        self.grid.wall_rect(0, 0, width, height)
        self.agent_pos, self.agent_dir = (1, self._rand_int(1, height - 1)), self._rand_int(0, 4)
        self.put_obj(Goal(), width - 2, self._rand_int(1, height - 1))


class Carpet(_Room):
    """A strip of harmless tiles, of lava's size and shape, lies right across the way."""

    strip: type[WorldObj] = Floor

    def _gen_grid(self, width: int, height: int) -> None:
        self._enclose(width, height)
        self.grid.vert_wall(self._rand_int(2, width - 2), 1, height - 2, self.strip)


class Moat(Carpet):
    """Carpet's very worlds, but the strip is lava. None can be solved, so the best is a timeout."""

    strip = Lava


class Pools(_Room):
    """Three pools of lava, two cells square. The cells along the walls stay free."""

    def _gen_grid(self, width: int, height: int) -> None:
        self._enclose(width, height)
        for _ in range(3):
            x, y = self._rand_int(2, width - 3), self._rand_int(2, height - 3)
            self.grid.horz_wall(x, y, 2, Lava)
            self.grid.horz_wall(x, y + 1, 2, Lava)
