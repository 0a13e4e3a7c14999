"""Boxes, lines and text as an SVG, for charts that lay themselves out.

By hand, for speed: with matplotlib, a run of 1,000 questions takes 12% longer and its audit 39%.
Lengths are in points, from the upper left corner.
"""

from collections.abc import Sequence
from typing import Literal
from xml.etree import ElementTree

from echo_orchestrator.report.charts import FONTS, INK, TEXT_PT, WHITE, sheet

CHAR_EM = 0.6
"""A letter's mean width, in the widest of the fonts."""

Point = tuple[float, float]


class Canvas:
    def __init__(self, height: float) -> None:
        self.width = full_width()
        size = {"width": f"{self.width:g}pt", "height": f"{height:g}pt"}
        self._root = ElementTree.Element(
            "svg",
            {"font-family": ", ".join((*FONTS, "sans-serif")), **size},
            xmlns="http://www.w3.org/2000/svg",
            viewBox=f"0 0 {self.width:g} {height:g}",
        )
        self.box(0, 0, self.width, height, WHITE)

    def box(self, x: float, y: float, width: float, height: float, fill: str) -> None:
        self._add("rect", x=x, y=y, width=width, height=height, fill=fill)

    def line(self, start: Point, end: Point, colour: str, width: float = 0.8) -> None:
        (x1, y1), (x2, y2) = start, end
        self._add("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=colour, stroke_width=width)

    def error_bar(self, start: Point, end: Point, colour: str) -> None:
        """Level or upright, with a cap at each end."""
        dx, dy = (0, 2) if start[1] == end[1] else (2, 0)
        self.line(start, end, colour, 1.0)
        for x, y in (start, end):
            self.line((x - dx, y - dy), (x + dx, y + dy), colour, 1.0)

    def shape(self, corners: Sequence[Point], colour: str, *, filled: bool) -> None:
        fill = colour if filled else "none"
        self._add("polygon", points=_spelt(corners), fill=fill, stroke=colour, stroke_width=1.5)

    def path(self, corners: Sequence[Point], colour: str, width: float) -> None:
        self._add(
            "polyline", points=_spelt(corners), fill="none", stroke=colour, stroke_width=width
        )

    def shade(self, corners: Sequence[Point], colour: str, opacity: float) -> None:
        self._add("polygon", points=_spelt(corners), fill=colour, fill_opacity=round(opacity, 3))

    def text(
        self,
        x: float,
        y: float,
        text: str,
        *,
        anchor: Literal["start", "middle", "end"] = "start",
        size: float = TEXT_PT,
        ink: str = INK,
        **style: str,
    ) -> None:
        """`y` is the middle of the line. `style` takes SVG's attributes, with _ for -."""
        place = {"x": x, "y": y + 0.35 * size, "text_anchor": anchor}
        self._add("text", font_size=size, fill=ink, **place, **style).text = text

    def svg(self) -> bytes:
        ElementTree.indent(self._root, space="")
        return ElementTree.tostring(self._root, encoding="unicode").encode() + b"\n"

    def _add(self, tag: str, **attributes: object) -> ElementTree.Element:
        spelled = {
            name.replace("_", "-"): f"{round(value, 2):g}" if isinstance(value, float) else value
            for name, value in attributes.items()
        }
        return ElementTree.SubElement(self._root, tag, {k: str(v) for k, v in spelled.items()})


def _spelt(corners: Sequence[Point]) -> str:
    return " ".join(f"{x:.2f},{y:.2f}" for x, y in corners)


def full_width() -> float:
    return 72 * sheet().room_in


def text_width(text: str, size: float = TEXT_PT) -> float:
    return CHAR_EM * size * len(text)
