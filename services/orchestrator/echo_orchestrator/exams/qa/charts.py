"""Exam A's three charts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from math import ceil, cos, pi, sin

from echo_orchestrator.exams.qa.findings import Findings, Result
from echo_orchestrator.exams.qa.plan import SCREENS, Arm, QaPlan
from echo_orchestrator.report import charts
from echo_orchestrator.report.canvas import WIDTH, Canvas, Point, text_width
from echo_orchestrator.report.charts import INK, WHITE, label
from echo_orchestrator.report.text import listed, short_names

ROW = 16.0
ARM_LABEL = 68.0
PLOT_HEIGHT = 194.0
ACROSS = 3
"""Panels in a row, and models in a row of a legend."""
MARKERS = {Arm.M: (16, 0.0), Arm.M_R: (4, pi / 4), Arm.M_R_ECHO: (4, 0.0), Arm.M_ECHO: (3, 0.0)}
"""Regular polygons, by their corners and their turn."""
TICKS = {0.0: "0%", 0.5: "50%", 1.0: "100%"}

Parts = Mapping[str, tuple[str, str]]
"""The name of each part of a bar, with its colour and that of its figure."""
OUTCOMES: Parts = {
    "correct": (charts.BLUE, WHITE),
    "incorrect": (charts.VERMILION, WHITE),
    "not attempted": (charts.GREY, INK),
    "error": (INK, WHITE),
}
EFFORTS: Parts = {"model": (charts.BLUE, WHITE), "search": (charts.ORANGE, INK)}


@dataclass(frozen=True)
class Panel:
    title: str
    bars: dict[str, dict[Arm, tuple[float, ...]]]
    """By model and arm, the size of each part."""


def draw(plan: QaPlan, findings: Findings) -> dict[str, bytes]:
    names = short_names(result.model for result in findings.results)
    banks: dict[str, list[Result]] = {}
    for result in findings.results:
        banks.setdefault(result.bank, []).append(result)
    return {
        "outcomes": _outcomes(banks, names).svg(),
        "precision-coverage": _precision(banks, names).svg(),
        "effort": _effort(plan, findings, names).svg(),
    }


def _outcomes(banks: Mapping[str, Sequence[Result]], names: Mapping[str, str]) -> Canvas:
    panels = [Panel(label(bank, 28), {}) for bank in banks]
    for panel, results in zip(panels, banks.values(), strict=True):
        for r in results:
            counts = (r.correct, r.incorrect, r.not_attempted, r.errors)
            panel.bars.setdefault(r.model, {})[r.arm] = counts
    return _bar_chart(panels, names, OUTCOMES, shares=True)


def _effort(plan: QaPlan, findings: Findings, names: Mapping[str, str]) -> Canvas:
    # Banks differ in their arms and in the length of a reply, so one bank keeps the bars alike.
    rows = [e for e in findings.effort if e.arm != Arm.TRIVIAL]
    gates = {bank.name for bank in plan.banks if bank.role == "gate"}
    shown = [e.bank for e in sorted(rows, key=lambda e: e.bank not in gates)[:1]]
    where = label(listed(shown), 24)
    time, calls = Panel(f"Seconds a question, {where}", {}), Panel(f"Calls a question, {where}", {})
    for e in rows:
        if e.bank in shown:
            time.bars.setdefault(e.model, {})[e.arm] = (e.model_s / e.n, e.search_s / e.n)
            calls.bars.setdefault(e.model, {})[e.arm] = (e.calls / e.n, e.searches / e.n)
    return _bar_chart([time, calls] if shown else [], names, EFFORTS, shares=False)


def _empty() -> Canvas:
    canvas = Canvas(3 * ROW)
    canvas.text(WIDTH / 2, 1.5 * ROW, "Nothing to draw.", anchor="middle")
    return canvas


def _grid(count: int, height: float, legend_rows: int) -> tuple[Canvas, list[Point], float]:
    """A canvas with room for legends on top, each panel's upper left corner, and their width."""
    across, top = min(count, ACROSS), (legend_rows + 1) * ROW
    corners = [(i % across * WIDTH / across, top + i // across * height) for i in range(count)]
    return Canvas(top + ceil(count / across) * height), corners, WIDTH / across


def _legend(canvas: Canvas, row: int, names: Sequence[str]) -> Iterator[Point]:
    """Writes a centred row of names, and yields the middle of each one's key."""
    widths = [text_width(name) + 2.6 * ROW for name in names]
    x, y = (WIDTH - sum(widths) + 1.6 * ROW) / 2, (row + 1) * ROW
    for name, width in zip(names, widths, strict=True):
        canvas.text(x + ROW, y, name)
        yield x + ROW / 3, y
        x += width


def _swatches(canvas: Canvas, row: int, colours: Sequence[tuple[str, str]]) -> None:
    keys = _legend(canvas, row, [name for name, _ in colours])
    for (x, y), (_, colour) in zip(keys, colours, strict=True):
        canvas.box(x - 6, y - 4, 12, 8, colour)


def _bar_chart(
    panels: Sequence[Panel], names: Mapping[str, str], parts: Parts, *, shares: bool
) -> Canvas:
    """Stacked bars under each model's name: as shares with their counts, or else with totals."""
    if not panels:
        return _empty()
    block = 1.6 + max(len(arms) for panel in panels for arms in panel.bars.values())
    canvas, corners, width = _grid(len(panels), (1.4 + block * len(names)) * ROW, 1)
    _swatches(canvas, 0, [(name, fill) for name, (fill, _) in parts.items()])
    room = width - ARM_LABEL - (11 if shares else 43)
    for panel, (left, top) in zip(panels, corners, strict=True):
        start = left + ARM_LABEL
        canvas.text(start, top + ROW / 2, panel.title, size=11, font_weight="bold")
        longest = max(sum(sizes) for arms in panel.bars.values() for sizes in arms.values())
        for index, (model, name) in enumerate(names.items()):
            y = top + (1.9 + index * block) * ROW
            if model in panel.bars:
                canvas.text(start, y, label(name, int(room / text_width("x"))), font_style="italic")
            for arm, sizes in panel.bars.get(model, {}).items():
                x, y = start, y + ROW
                canvas.text(x - 4, y, arm.value, anchor="end", size=9)
                scale = room / ((sum(sizes) if shares else longest) or 1)
                for size, (fill, ink) in zip(sizes, parts.values(), strict=True):
                    length = size * scale
                    canvas.box(x, y - 0.42 * ROW, length, 0.84 * ROW, fill)
                    if shares and length > text_width(str(size), 8) + 2:
                        canvas.text(x + length / 2, y, str(size), anchor="middle", size=8, ink=ink)
                    x += length
                if not shares:
                    canvas.text(x + 4, y, f"{sum(sizes):,.2f}", size=8.5)
    return canvas


def _precision(banks: Mapping[str, Sequence[Result]], names: Mapping[str, str]) -> Canvas:
    if not banks:
        return _empty()
    colours = dict(zip(names, cycle(charts.PALETTE)))
    model_rows = ceil(len(names) / ACROSS)
    canvas, corners, width = _grid(len(banks), PLOT_HEIGHT + 4 * ROW, 1 + model_rows)
    drawn: set[Arm] = set()
    for (bank, results), (left, top) in zip(banks.items(), corners, strict=True):
        plot = Plot(left + 54, top + 1.5 * ROW, width - 72)
        plot.frame(canvas, label(bank, 28))
        points = {
            (r.model, r.arm): plot.place(r.coverage.value, r.precision.value)
            for r in results
            if r.coverage and r.precision and r.arm in MARKERS
        }
        for (model, arm), point in points.items():
            drawn.add(arm)
            _mark(canvas, arm, colours[model], point)
            if arm in SCREENS and (start := points.get((model, SCREENS[arm]))):
                canvas.line(start, point, colours[model], 1.2)

    arms = [arm for arm in MARKERS if arm in drawn]
    for point, arm in zip(_legend(canvas, 0, [arm.value for arm in arms]), arms, strict=True):
        _mark(canvas, arm, INK, point)
    keys = [(label(name, 34), colours[model]) for model, name in names.items()]
    for row in range(model_rows):
        _swatches(canvas, 1 + row, keys[row * ACROSS : (row + 1) * ACROSS])
    return canvas


@dataclass(frozen=True)
class Plot:
    """Precision over coverage, with a margin so that no marker lies on the edge."""

    left: float
    top: float
    width: float

    def place(self, coverage: float, precision: float) -> Point:
        across, down = (coverage + 0.05) / 1.1, (1.05 - precision) / 1.1
        return self.left + across * self.width, self.top + down * PLOT_HEIGHT

    def frame(self, canvas: Canvas, title: str) -> None:
        left, top = self.left, self.top
        right, bottom = left + self.width, top + PLOT_HEIGHT
        for share, name in TICKS.items():
            x, y = self.place(share, share)
            canvas.line((x, top), (x, bottom), charts.GREY)
            canvas.line((left, y), (right, y), charts.GREY)
            canvas.text(x, bottom + ROW / 2, name, anchor="middle")
            canvas.text(left - 4, y, name, anchor="end")
        x, y = self.place(0.5, 0.5)
        canvas.text(x, top - 0.7 * ROW, title, anchor="middle", size=11, font_weight="bold")
        canvas.text(x, bottom + 1.5 * ROW, "Coverage", anchor="middle")
        turned = f"rotate(-90 {left - 40:g} {y:g})"
        canvas.text(left - 40, y, "Precision", anchor="middle", transform=turned)


def _mark(canvas: Canvas, arm: Arm, colour: str, point: Point) -> None:
    """Filled with ECHO, hollow without."""
    (corners, turn), (x, y) = MARKERS[arm], point
    radius = 3.6 if arm is Arm.M else 4.8
    angles = (turn + 2 * pi * corner / corners for corner in range(corners))
    outline = [(x + radius * sin(angle), y - radius * cos(angle)) for angle in angles]
    canvas.shape(outline, colour, filled=arm in SCREENS)
