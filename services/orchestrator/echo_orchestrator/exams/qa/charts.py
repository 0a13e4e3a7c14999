"""Exam A's three charts. They are laid out by arithmetic, which costs less than measuring text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from math import ceil

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from echo_orchestrator.exams.qa.findings import Findings, Result
from echo_orchestrator.exams.qa.plan import SCREENS, Arm, QaPlan
from echo_orchestrator.report import charts
from echo_orchestrator.report.charts import INK, WHITE, WIDTH_IN, label
from echo_orchestrator.report.text import listed, short_names

ROW_IN = 0.22
ARM_LABEL_IN = 0.95
DIGIT_IN = 0.085
PANELS_ACROSS = 3
MARKERS = {Arm.M: "o", Arm.M_R: "s", Arm.M_R_ECHO: "D", Arm.M_ECHO: "^"}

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


def draw(plan: QaPlan, findings: Findings) -> dict[str, Figure]:
    names = short_names(result.model for result in findings.results)
    banks: dict[str, list[Result]] = {}
    for result in findings.results:
        banks.setdefault(result.bank, []).append(result)
    with charts.style():
        return {
            "outcomes": _outcomes(banks, names),
            "precision-coverage": _precision(banks, names),
            "effort": _effort(plan, findings, names),
        }


def _outcomes(banks: Mapping[str, Sequence[Result]], names: Mapping[str, str]) -> Figure:
    panels = [Panel(label(bank, 28), {}) for bank in banks]
    for panel, results in zip(panels, banks.values(), strict=True):
        for r in results:
            counts = (r.correct, r.incorrect, r.not_attempted, r.errors)
            panel.bars.setdefault(r.model, {})[r.arm] = counts
    return _bar_chart(panels, names, OUTCOMES, shares=True)


def _effort(plan: QaPlan, findings: Findings, names: Mapping[str, str]) -> Figure:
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


def _empty() -> Figure:
    figure = Figure(figsize=(WIDTH_IN, 0.8))
    figure.text(0.5, 0.5, "Nothing to draw.", ha="center", va="center")
    return figure


def _grid(
    count: int, panel_in: float, legend_in: float
) -> tuple[Figure, list[tuple[float, float]]]:
    """A figure with room for its legend on top, and each panel's lower left corner in inches."""
    across = min(count, PANELS_ACROSS)
    down = ceil(count / across)
    corners = [
        (i % across * WIDTH_IN / across, (down - 1 - i // across) * panel_in) for i in range(count)
    ]
    return Figure(figsize=(WIDTH_IN, down * panel_in + legend_in)), corners


def _axes(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    """Axes placed in inches."""
    across, down = figure.get_size_inches()
    return figure.add_axes((left / across, bottom / down, width / across, height / down))


def _bar_chart(
    panels: Sequence[Panel], names: Mapping[str, str], parts: Parts, *, shares: bool
) -> Figure:
    """Stacked bars under each model's name: as shares with their counts, or else with totals."""
    if not panels:
        return _empty()
    block = 1.6 + max(len(arms) for panel in panels for arms in panel.bars.values())
    rows = 1.4 + block * len(names)
    figure, corners = _grid(len(panels), rows * ROW_IN, 0.45)
    panel_in = WIDTH_IN / min(len(panels), PANELS_ACROSS)
    bar_in = panel_in - ARM_LABEL_IN - (0.15 if shares else 0.6)
    # One set of axes, measured in inches, holds every panel.
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH_IN), ylim=(0, figure.get_figheight()))
    axes.set_axis_off()
    boxes, fills = [], []

    for panel, (left, bottom) in zip(panels, corners, strict=True):
        top, start = bottom + (rows - 0.5) * ROW_IN, left + ARM_LABEL_IN
        axes.text(start, top, panel.title, va="center", size=11, weight="bold")
        longest = max(sum(sizes) for arms in panel.bars.values() for sizes in arms.values())
        for index, (model, name) in enumerate(names.items()):
            y = top - (1.4 + index * block) * ROW_IN
            if model in panel.bars:
                axes.text(start, y, label(name, int(bar_in / 0.075)), va="center", style="italic")
            for arm, sizes in panel.bars.get(model, {}).items():
                x, y = start, y - ROW_IN
                axes.text(x - 0.06, y, arm.value, ha="right", va="center", size=9)
                scale = bar_in / ((sum(sizes) if shares else longest) or 1)
                for size, (fill, ink) in zip(sizes, parts.values(), strict=True):
                    end, half = x + size * scale, 0.42 * ROW_IN
                    boxes.append([(x, y - half), (end, y - half), (end, y + half), (x, y + half)])
                    fills.append(fill)
                    if shares and end - x > DIGIT_IN * len(count := str(size)) + 0.02:
                        axes.text((x + end) / 2, y, count, ha="center", va="center", size=8, c=ink)
                    x = end
                if not shares:
                    axes.text(x + 0.05, y, f"{sum(sizes):,.2f}", va="center", size=8.5)

    axes.add_collection(PolyCollection(boxes, facecolors=fills, linewidths=0), autolim=False)
    keys = [Patch(color=fill, label=name) for name, (fill, _) in parts.items()]
    figure.legend(handles=keys, loc="upper center", ncols=len(keys))
    return figure


def _precision(banks: Mapping[str, Sequence[Result]], names: Mapping[str, str]) -> Figure:
    if not banks:
        return _empty()
    colours = dict(zip(names, cycle(charts.PALETTE)))
    panel_in = WIDTH_IN / min(len(banks), PANELS_ACROSS)
    legend_in = 0.55 + ROW_IN * ceil(len(names) / 3)
    figure, corners = _grid(len(banks), 3.6, legend_in)
    drawn: set[Arm] = set()
    for (bank, results), (left, bottom) in zip(banks.items(), corners, strict=True):
        axes = _axes(figure, left + 0.75, bottom + 0.55, panel_in - 1, 2.7)
        _frame(axes, label(bank, 28))
        points = {
            (r.model, r.arm): (r.coverage.value, r.precision.value)
            for r in results
            if r.coverage and r.precision and r.arm in MARKERS
        }
        for (model, arm), point in points.items():
            drawn.add(arm)
            axes.add_line(_point(arm, colours[model], *point))
            if arm in SCREENS and (start := points.get((model, SCREENS[arm]))):
                xs, ys = zip(start, point, strict=True)
                axes.add_line(Line2D(xs, ys, color=colours[model], linewidth=1.2, zorder=1.9))

    arms: list[Artist] = [_point(arm, INK) for arm in MARKERS if arm in drawn]
    if arms:
        figure.legend(handles=arms, loc="upper center", ncols=len(arms))
    figure.legend(
        [Patch(color=colour) for colour in colours.values()],
        [label(name, 34) for name in names.values()],
        loc="upper center",
        bbox_to_anchor=(0.5, 1 - 0.28 / figure.get_figheight()),
        ncols=3,
    )
    return figure


def _frame(axes: Axes, title: str) -> None:
    axes.set(xlim=(-0.05, 1.05), ylim=(-0.05, 1.05), xlabel="Coverage", ylabel="Precision")
    axes.set_title(title, size=11, weight="bold")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks((0, 0.5, 1), ("0%", "50%", "100%"))
    axes.xaxis.set_label_coords(0.5, -0.11)
    axes.yaxis.set_label_coords(-0.5 / (axes.get_position().width * WIDTH_IN), 0.5)
    axes.grid(visible=True)


def _point(arm: Arm, colour: str, *point: float) -> Line2D:
    """Filled with ECHO, hollow without. With no point, it is the arm's key in the legend."""
    return Line2D(
        point[:1],
        point[1:],
        label=arm.value,
        linestyle="none",
        marker=MARKERS[arm],
        markersize=7,
        markeredgewidth=1.5,
        color=colour,
        markerfacecolor=colour if arm in SCREENS else "none",
    )
