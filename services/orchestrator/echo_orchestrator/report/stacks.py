"""Stacked bars on a canvas, each under its name, with error bars."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from echo_orchestrator import statistics
from echo_orchestrator.report.canvas import Canvas, text_width
from echo_orchestrator.report.charts import GREY, INK, ORANGE, WHITE, label
from echo_orchestrator.report.plots import ROW, empty, grid, legend_rows, swatches

BAR = 2.35 * ROW
"""A bar's height, with its name above and its error bars below."""
PANEL_WIDTH = 175.0
SHARES = (
    "The error bars under a bar are 95% intervals for the inner edges of its first and last "
    "parts, in their colours."
)

Span = tuple[float, float]


@dataclass(frozen=True)
class Bar:
    name: str
    sizes: Sequence[float]
    spans: Sequence[Span] = ()
    """Error bars, in the unit of `sizes` and from the bar's left end."""

    @classmethod
    def of(cls, name: str, counts: Sequence[int]) -> "Bar":
        """With the intervals that SHARES describes."""
        if not (n := sum(counts)):
            return cls(name, counts)
        ends = (statistics.interval(hits, n) for hits in (counts[0], n - counts[-1]))
        spans = [(statistics.rounded(n * low), statistics.rounded(n * high)) for low, high in ends]
        return cls(name, counts, spans)


Panels = dict[str, dict[str, list[Bar]]]
"""The bars, by their panel's title and then by their model's name, which may be empty."""


def draw(panels: Panels, colours: Mapping[str, str], *, shares: bool = True) -> bytes:
    """As shares with their counts, or else on one scale with totals. `colours` names the parts."""
    if not panels:
        return empty()
    height = 2 * ROW + max(
        sum(ROW * bool(model) + BAR * len(bars) for model, bars in groups.items())
        for groups in panels.values()
    )
    canvas, corners, width = grid(len(panels), height, len(legend_rows(list(colours))), PANEL_WIDTH)
    swatches(canvas, 0, list(colours.items()))
    room = width - 16
    letters = int(room / text_width("x"))
    for (title, groups), (left, y) in zip(panels.items(), corners, strict=True):
        left += 8
        heading = label(title, int(room / text_width("x", 11.5)))
        canvas.text(left, y + ROW / 2, heading, size=10.5, font_weight="bold")
        every = [bar for bars in groups.values() for bar in bars]
        longest = max(max(sum(bar.sizes), *(high for _, high in bar.spans), 0) for bar in every)
        y += 1.1 * ROW
        for model, bars in groups.items():
            if model:
                canvas.text(left, y + ROW / 2, label(model, letters), font_style="italic")
                y += ROW
            for bar in bars:
                name = bar.name if shares else f"{bar.name}: {sum(bar.sizes):,.2f}"
                canvas.text(left, y + 0.4 * ROW, label(name, int(room / 4.6)), size=8.5)
                scale = room / ((sum(bar.sizes) if shares else longest) or 1)
                _bar(canvas, bar, list(colours.values()), (left, y + 0.8 * ROW), scale, shares)
                y += BAR
    return canvas.svg()


def _bar(
    canvas: Canvas, bar: Bar, fills: Sequence[str], corner: Span, scale: float, counted: bool
) -> None:
    left, top = corner
    x = left
    for size, fill in zip(bar.sizes, fills, strict=True):
        canvas.box(x, top, length := size * scale, 0.8 * ROW, fill)
        if counted and length > text_width(str(size), 8) + 2:
            ink = INK if fill in (GREY, ORANGE) else WHITE
            canvas.text(
                x + length / 2, top + 0.4 * ROW, str(size), anchor="middle", size=8, ink=ink
            )
        x += length
    inks = (fills[0], fills[-1]) if counted else (INK,)
    for number, ((low, high), ink) in enumerate(zip(bar.spans, inks, strict=False)):
        y = top + (1.02 + 0.28 * number) * ROW
        canvas.error_bar((left + low * scale, y), (left + high * scale, y), ink)
