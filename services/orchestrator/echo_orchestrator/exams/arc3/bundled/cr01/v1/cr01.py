"""Corridors. Walk right to the goal: 3, 5 and 9 moves."""

from arcengine import ARCBaseGame, Camera, Level, Sprite

FLOOR, WALL, PLAYER, GOAL = 0, 4, 9, 14
STEPS = {1: (0, -1), 2: (0, 1), 3: (-1, 0), 4: (1, 0)}
LEFT, ROW = 3, 7


def corridor(moves):
    floor = Sprite([[FLOOR] * (moves + 1)], name="floor", x=LEFT, y=ROW)
    goal = Sprite([[GOAL]], name="goal", x=LEFT + moves, y=ROW, layer=1)
    player = Sprite([[PLAYER]], name="player", x=LEFT, y=ROW, layer=2)
    return Level([floor, goal, player], grid_size=(16, 16), data={"moves": moves})


class Cr01(ARCBaseGame):
    def __init__(self):
        levels = [corridor(moves) for moves in (3, 5, 9)]
        camera = Camera(background=WALL, letter_box=WALL)
        super().__init__("cr01", levels, camera, available_actions=list(STEPS))

    def step(self):
        (player,) = self.current_level.get_sprites_by_name("player")
        end = LEFT + self.current_level.get_data("moves")
        across, down = STEPS.get(self.action.id.value, (0, 0))
        if not down and player.x + across >= LEFT:
            player.move(across, 0)
        if player.x == end:
            self.next_level()
        self.complete_action()
