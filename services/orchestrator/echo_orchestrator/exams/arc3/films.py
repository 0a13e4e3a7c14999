"""An episode's frames as PNG files, and as a GIF with its counters."""

import io
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from echo_core.games import SIDE, Shot
from echo_orchestrator.exams.arc3.records import Record
from echo_orchestrator.report.text import file_name
from echo_orchestrator.report.view import PALETTES

if TYPE_CHECKING:
    from PIL.Image import Image

SCALE = 4
BAR_PIXELS = 18
FRAME_MS, PAUSE_MS = 150, 900
WHITE, BLACK = 0, 5


def film_name(record: Record, arm: str) -> str:
    player = f"{arm}.{file_name(record.model)}" if record.model else arm
    return f"{record.item.game.id}/{player}.seed-{record.item.seed}"


def films(records: Sequence[Record]) -> Iterator[tuple[str, bytes]]:
    """A still is kept of the opening, of each new level, of each turn's end and of the last."""
    for record in records:
        for arm, episode in record.arms.items():
            if not episode.film:
                continue
            name, last = film_name(record, arm), episode.film[-1].actions
            stills = {0, last, *episode.level_ends, *(turn.actions for turn in episode.turns)}
            for shot in episode.film:
                if shot.actions in stills:
                    yield f"{name}/action-{shot.actions:06}.png", _saved(_picture(shot), "png")
            first, *rest = (_with_counters(shot, arm) for shot in episode.film)
            pauses = {0, last, *episode.level_ends}
            times = [PAUSE_MS if shot.actions in pauses else FRAME_MS for shot in episode.film]
            options = {"save_all": True, "append_images": rest, "duration": times, "loop": 0}
            yield f"{name}.gif", _saved(first, "gif", optimize=False, **options)


def _picture(shot: Shot) -> "Image":
    from PIL import Image

    picture = Image.frombytes("P", (SIDE, SIDE), shot.frame())
    picture.putpalette(bytes.fromhex(PALETTES["arc3"]))
    return picture.resize((SIDE * SCALE, SIDE * SCALE), Image.Resampling.NEAREST)


def _with_counters(shot: Shot, arm: str) -> "Image":
    from PIL import ImageDraw, ImageFont, ImageOps

    picture = ImageOps.expand(_picture(shot), (0, 0, 0, BAR_PIXELS), BLACK)
    caption = f"{arm}  action {shot.actions}  levels {shot.levels}"
    font = ImageFont.load_default_imagefont()
    ImageDraw.Draw(picture).text((4, SIDE * SCALE + 3), caption, WHITE, font)
    return picture


def _saved(picture: "Image", form: str, **options: object) -> bytes:
    file = io.BytesIO()
    picture.save(file, form, **options)
    return file.getvalue()
