"""Lamps. A click turns one on or off. Light them all, and never click a mine."""

from arcengine import ARCBaseGame, Camera, Level, Sprite

BACKGROUND, DARK, MINE, LIT = 5, 2, 8, 11
CLICK = 6
BOARDS = (
    ".... .oo. .x.. ....",
    "o..x .... .xo. o...",
    "xo.o ..x. o..x .o.o",
)


def board(drawing):
    sprites = []
    for row, cells in enumerate(drawing.split()):
        for column, cell in enumerate(cells):
            if cell != ".":
                name, colour = ("lamp", DARK) if cell == "o" else ("mine", MINE)
                pixels = [[colour] * 2] * 2
                sprites.append(Sprite(pixels, name=name, x=1 + 4 * column, y=1 + 4 * row))
    return Level(sprites, grid_size=(16, 16))


class Ck01(ARCBaseGame):
    def __init__(self):
        camera = Camera(background=BACKGROUND, letter_box=BACKGROUND)
        super().__init__("ck01", list(map(board, BOARDS)), camera, available_actions=[CLICK])

    def step(self):
        if self.action.id.value == CLICK:
            place = self.camera.display_to_grid(self.action.data["x"], self.action.data["y"])
            if touched := self.current_level.get_sprite_at(*place):
                self.touch(touched)
        self.complete_action()

    def touch(self, sprite):
        if sprite.name == "mine":
            self.lose()
            return
        sprite.color_remap(None, LIT if sprite.pixels[0, 0] == DARK else DARK)
        if all(lamp.pixels[0, 0] == LIT for lamp in self.current_level.get_sprites_by_name("lamp")):
            self.next_level()
