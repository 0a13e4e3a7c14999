"""MEMORIA-X worlds drawn as text, under MiniGrid's own rules."""

from minigrid.core.grid import Grid
from minigrid.core.mission import MissionSpace
from minigrid.core.world_object import Ball, Box, Door, Floor, Goal, Key, Lava, Wall, WorldObj
from minigrid.minigrid_env import MiniGridEnv

from echo_memx.worlds.boards import MiniGridBoard

THINGS = {
    "#": Wall,
    "G": Goal,
    "L": Lava,
    "~": Floor,
    "=": lambda: Floor("red"),
    "o": lambda: Ball("green"),
    "p": lambda: Ball("purple"),
    "k": lambda: Key("yellow"),
    "K": lambda: Door("yellow", is_locked=True),
    "r": lambda: Key("red"),
    "R": lambda: Door("red", is_locked=True),
    "D": lambda: Door("blue"),
    "/": lambda: Door("blue", is_open=True),
    "x": lambda: Box("grey", Key("yellow")),
    "y": lambda: Box("grey", Key("red")),
}
PACES = 30
BLOCKED = {
    "a corridor that is full": "AooooG",
    "a doorway": "A.#.. ..o.G ..#..",
    "a corridor of three": "...####. A..opo.G ...####.",
    "a corridor, with no room but a dead end": "..A.oo.G",
    "both sides of a door": "A..#... k.oKo.G ...#...",
    "found with the key in hand": "Ak..#...#.. ....K..oK.G ....#...#..",
    "the key": "...#k#.. A..#o#.. .....K.G",
    "two doors, their keys in boxes": "A.x.#.y..#. ...oK...oRG ....#....#.",
    "a shut door that needs no key": "A..#. ..oDG ...#.",
}
FEARED = {
    "two kinds in a row, and a pool": "A.~..=. ..~..=G LL~..=.",
    "a strip twice": "A~.~G #~#~#",
    "the key lies beyond": "k~A.#. .~..KG",
    "a blocker before it": "...##. A.o~~G ...##.",
    "the goal itself looks like a hazard": "A..G ...G",
    "open doors look like one": "A/./././G",
    "the long way round is safe": "AL.G .L.. .L.. ....",
    "a door is safe": "AL.G .L.. kL.. .K..",
    "clearing is safe": "A.L.G ..L.. ..L.. ..o..",
    "waiting is safe": "A.L..G ..L... ..12.. ..L.34",
    "waiting does not help": "A12~. .34~G",
}


class Sketch(MiniGridEnv):
    """`A` is the agent, and the seed its heading. Something deadly paces between `1` and `2`, and
    after `PACES` steps it moves on, to pace between `3` and `4`."""

    def __init__(self, rows, max_steps):
        self.text = "".join(rows)
        mission = MissionSpace(mission_func=lambda: "")
        super().__init__(mission, width=len(rows[0]), height=len(rows), max_steps=max_steps)

    def _place(self, letter):
        return divmod(self.text.index(letter), self.width)[::-1]

    def _gen_grid(self, width, height):
        self.grid = Grid(width, height)
        self.grid.grid = [THINGS[letter]() if letter in THINGS else None for letter in self.text]
        self.agent_pos, self.agent_dir = self._place("A"), self.np_random_seed % 4
        self.obstacles = [WorldObj("ball", "blue")] if "1" in self.text else []
        for mover in self.obstacles:
            self.put_obj(mover, *self._place("1"))

    def step(self, action):
        ahead = self.grid.get(*self.front_pos)
        for mover in self.obstacles:
            place = self._place("2143"[self.step_count % 2 + 2 * (self.step_count >= PACES)])
            if place != tuple(self.agent_pos) and not self.grid.get(*place):
                self.grid.set(*mover.cur_pos, None)
                self.put_obj(mover, *place)
        seen, reward, terminated, *rest = super().step(action)
        struck = action == self.actions.forward and ahead in self.obstacles
        return seen, reward, terminated or struck, *rest


def sketched(text, max_steps=400):
    """The rows are parted by white space, and a wall is put round them."""
    rows = [f"#{row}#" for row in text.split()]
    wall = "#" * len(rows[0])
    return MiniGridBoard(Sketch([wall, *rows, wall], max_steps))
