"""Mazes. Reach the goal before the bar on the bottom edge runs out."""

from arcengine import ARCBaseGame, Camera, Level, RenderableUserDisplay, Sprite

FLOOR, WALL, BORDER, PLAYER, BAR, GOAL = 0, 3, 5, 9, 11, 14
STEPS = {1: (0, -1), 2: (0, 1), 3: (-1, 0), 4: (1, 0)}
MAX_STEPS = 64
MAZES = (
    """
    ##########
    #........#
    #.P..#...#
    #....#...#
    #....#.G.#
    #....#...#
    #........#
    #..###...#
    #........#
    ##########
    """,
    """
    ##########
    #...#...G#
    #.#.#.####
    #.#.#....#
    #.#.####.#
    #.#......#
    #.####.#.#
    #....#.#.#
    #P.#...#.#
    ##########
    """,
    """
    ##########
    #....#..P#
    #.##.#.#.#
    #.#..#.#.#
    #.#.##.###
    #.#......#
    #.######.#
    #...#G.#.#
    ###....#.#
    ##########
    """,
)


def maze(drawing):
    rows = drawing.split()
    sprites = [Sprite([[WALL if cell == "#" else -1 for cell in row] for row in rows], name="wall")]
    for mark, name, colour in (("G", "goal", GOAL), ("P", "player", PLAYER)):
        y, x = divmod("".join(rows).index(mark), len(rows[0]))
        sprites.append(Sprite([[colour]], name=name, x=x, y=y))
    return Level(sprites, grid_size=(len(rows[0]), len(rows)))


class Bar(RenderableUserDisplay):
    left = MAX_STEPS

    def render_interface(self, frame):
        frame[-1, : self.left] = BAR
        return frame


class Mz01(ARCBaseGame):
    def __init__(self):
        self.bar = Bar()
        camera = Camera(background=FLOOR, letter_box=BORDER, interfaces=[self.bar])
        super().__init__("mz01", list(map(maze, MAZES)), camera, available_actions=list(STEPS))

    def on_set_level(self, level):
        self.bar.left = MAX_STEPS

    def step(self):
        if step := STEPS.get(self.action.id.value):
            self.bar.left -= 1
            if any(hit.name == "goal" for hit in self.try_move("player", *step)):
                self.current_level.get_sprites_by_name("player")[0].move(*step)
                self.next_level()
            elif not self.bar.left:
                self.lose()
        self.complete_action()
