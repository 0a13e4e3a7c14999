"""One world played by several arms, side by side, as an animated SVG."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from html import escape

from echo_core.memx import Film
from echo_orchestrator.exams.memx.findings import Filmed
from echo_orchestrator.exams.memx.terms import ARMS
from echo_orchestrator.report import charts
from echo_orchestrator.report.text import counted

WIDTH, PANEL, GAP, CAPTION = 960, 280, 40, 48
FRAME_S = 0.25
PAUSE_FRAMES = 6
COLOURS = {
    "empty": "#f3f5f8",
    "wall": "#6b7480",
    "lava": charts.VERMILION,
    "water": "#56b4e9",
    "goal": charts.GREEN,
    "key": "#f0e442",
    "door": "#8a5a2b",
    "open door": "#e3d3bf",
    "ball": charts.BLUE,
    "box": "#cc79a7",
    "floor": "#f5c9a3",
}


def animate(played: Sequence[Filmed]) -> bytes:
    length = max(len(one.film.frames) for one in played) + PAUSE_FRAMES
    first = played[0].film
    cell = PANEL / max(first.width, first.height)
    margin = (WIDTH - len(played) * (PANEL + GAP) + GAP) / 2
    parts = []
    for place, one in enumerate(played):
        film = one.film
        caption = escape(f"{film.ending} after {counted(film.steps, 'step')}")
        parts += [
            f'<g transform="translate({margin + place * (PANEL + GAP):g} {CAPTION})">',
            f'<text y="-28" font-size="15" fill="{charts.INK}">{ARMS(one.arm)}</text>',
            f'<text y="-10" font-size="15" fill="{charts.INK}">{caption}</text>',
            f'<g transform="scale({cell:g})">{"".join(_scene(film, length))}</g></g>',
        ]
    box = f"0 0 {WIDTH} {CAPTION + cell * first.height:g}"
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{box}" font-family="sans-serif">'
    return f"{head}{''.join(parts)}</svg>".encode()


def _scene(film: Film, length: int) -> Iterator[str]:
    def timing(values: dict[int, str]) -> str:
        times = ";".join(f"{frame / length:.4f}" for frame in values)
        return (
            f'calcMode="discrete" dur="{length * FRAME_S:g}s" repeatCount="indefinite" '
            f'keyTimes="{times}" values="{";".join(values.values())}"'
        )

    fills: dict[int, dict[int, str]] = defaultdict(dict)
    for number, frame in enumerate(film.frames):
        for place, name in frame.changes.items():
            fills[place][number] = COLOURS.get(name, charts.INK)
    for place, fill in sorted(fills.items()):
        y, x = divmod(place, film.width)
        change = f'<animate attributeName="fill" {timing(fill)}/>' if len(fill) > 1 else ""
        yield f'<rect x="{x}" y="{y}" width=".96" height=".96" fill="{fill[0]}">{change}</rect>'
    cells = [divmod(frame.position, film.width) for frame in film.frames]
    moves = {n: f"{x + 0.48:g} {y + 0.48:g}" for n, (y, x) in enumerate(cells)}
    turns = {n: str(90 * frame.heading) for n, frame in enumerate(film.frames)}
    moving = '<animateTransform attributeName="transform" type='
    yield (
        f'<g transform="translate({moves[0]})">{moving}"translate" {timing(moves)}/>'
        f'<path d="M.38 0L-.3 .3V-.3Z" fill="{charts.INK}">'
        f'{moving}"rotate" {timing(turns)}/></path></g>'
    )
