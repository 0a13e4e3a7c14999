"""Panels, legends, axes and markers on a canvas."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil, cos, pi, sin

from echo_orchestrator.report.canvas import Canvas, Point, full_width, text_width
from echo_orchestrator.report.charts import GREY, sheet

ROW = 16.0
PLOT_HEIGHT = 194.0
ACROSS = 3
"""Models in a row of a legend."""
PANEL_WIDTH = 240.0
"""The least, where there is more than one in a row."""


@dataclass(frozen=True)
class Marker:
    """A regular polygon."""

    corners: int
    turn: float = 0.0
    radius: float = 4.8

    def around(self, middle: Point) -> list[Point]:
        x, y = middle
        angles = (self.turn + 2 * pi * corner / self.corners for corner in range(self.corners))
        return [(x + self.radius * sin(angle), y - self.radius * cos(angle)) for angle in angles]


CIRCLE, TRIANGLE, DIAMOND, SQUARE = Marker(16, radius=3.6), Marker(3), Marker(4), Marker(4, pi / 4)


def grid(
    count: int, height: float, key_rows: int, least: float = PANEL_WIDTH
) -> tuple[Canvas, list[Point], float]:
    """A canvas with room for legends on top, each panel's upper left corner, and their width."""
    width, top = full_width(), (key_rows + 1) * ROW
    across = max(1, min(count, int(width // least)))
    corners = [(i % across * width / across, top + i // across * height) for i in range(count)]
    return Canvas(top + ceil(count / across) * height), corners, width / across


def empty() -> bytes:
    canvas = Canvas(3 * ROW)
    canvas.text(canvas.width / 2, 1.5 * ROW, "Nothing to draw.", anchor="middle")
    return canvas.svg()


def legend_rows(names: Sequence[str]) -> list[list[str]]:
    """One row, unless the chart is too narrow for it."""
    rows: list[list[str]] = [[]]
    for name in names:
        taken = sum(map(_key_width, (*rows[-1], name))) - 0.4 * ROW
        if rows[-1] and taken > full_width():
            rows.append([])
        rows[-1].append(name)
    return rows


def _key_width(name: str) -> float:
    return text_width(name) + (2.0 if sheet().narrow else 2.6) * ROW


def legend(canvas: Canvas, first_row: int, names: Sequence[str]) -> Iterator[Point]:
    """Writes centred rows of names, and yields the middle of each one's key."""
    for row, own in enumerate(legend_rows(names), first_row):
        widths = list(map(_key_width, own))
        x, y = (canvas.width - sum(widths) + 1.6 * ROW) / 2, (row + 1) * ROW
        for name, width in zip(own, widths, strict=True):
            canvas.text(x + ROW, y, name)
            yield x + ROW / 3, y
            x += width


def swatches(canvas: Canvas, row: int, colours: Sequence[tuple[str, str]]) -> None:
    keys = legend(canvas, row, [name for name, _ in colours])
    for (x, y), (_, colour) in zip(keys, colours, strict=True):
        canvas.box(x - 6, y - 4, 12, 8, colour)


@dataclass(frozen=True)
class Plot:
    """A share from 0 to `most` over coverage, with a margin so that no marker lies on the edge."""

    left: float
    top: float
    width: float
    most: float = 1.0

    def place(self, coverage: float, share: float) -> Point:
        across, down = (coverage + 0.05) / 1.1, (1.05 - share / self.most) / 1.1
        return self.left + across * self.width, self.top + down * PLOT_HEIGHT

    def frame(self, canvas: Canvas, title: str, measure: str) -> None:
        left, top = self.left, self.top
        right, bottom = left + self.width, top + PLOT_HEIGHT
        for share in (0.0, 0.5, 1.0):
            x, y = self.place(share, share * self.most)
            canvas.line((x, top), (x, bottom), GREY)
            canvas.line((left, y), (right, y), GREY)
            canvas.text(x, bottom + ROW / 2, f"{share:.0%}", anchor="middle")
            canvas.text(left - 4, y, f"{share * self.most:.0%}", anchor="end")
        x, y = self.place(0.5, self.most / 2)
        canvas.text(x, top - 0.7 * ROW, title, anchor="middle", size=11, font_weight="bold")
        canvas.text(x, bottom + 1.5 * ROW, "Coverage: share answered", anchor="middle")
        turned = f"rotate(-90 {left - 40:g} {y:g})"
        canvas.text(left - 40, y, measure, anchor="middle", transform=turned)
