"""The charts of a question-answering exam."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, cycle

from echo_orchestrator.exams.qa import risk_chart
from echo_orchestrator.exams.qa.findings import Findings, Result
from echo_orchestrator.exams.qa.plan import SCREENS, Arm, QaPlan
from echo_orchestrator.report import charts
from echo_orchestrator.report.canvas import Canvas, Point, text_width
from echo_orchestrator.report.charts import INK, WHITE, label
from echo_orchestrator.report.plots import (
    ACROSS,
    CIRCLE,
    DIAMOND,
    PLOT_HEIGHT,
    ROW,
    SQUARE,
    TRIANGLE,
    Plot,
    grid,
    legend,
    legend_rows,
    swatches,
)
from echo_orchestrator.report.text import listed, short_names

ARM_LABEL = 68.0
MARKERS = {Arm.M: CIRCLE, Arm.M_R: SQUARE, Arm.M_R_ECHO: DIAMOND, Arm.M_ECHO: TRIANGLE}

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
    names = short_names((result.model for result in findings.results), plan.model_labels)
    banks: dict[str, list[Result]] = {}
    for result in findings.results:
        banks.setdefault(result.bank, []).append(result)
    drawn = {
        "outcomes": _outcomes(banks, names).svg(),
        "precision-coverage": _precision(banks, names).svg(),
    }
    if plan.asks_models:  # that of recorded replies was not measured
        drawn["effort"] = _effort(plan, findings, names).svg()
    return drawn | risk_chart.draw(findings.curves, names, findings.fitted)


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
    canvas.text(canvas.width / 2, 1.5 * ROW, "Nothing to draw.", anchor="middle")
    return canvas


def _bar_chart(
    panels: Sequence[Panel], names: Mapping[str, str], parts: Parts, *, shares: bool
) -> Canvas:
    """Stacked bars under each model's name: as shares with their counts, or else with totals."""
    if not panels:
        return _empty()
    block = 1.6 + max(len(arms) for panel in panels for arms in panel.bars.values())
    height = (1.4 + block * len(names)) * ROW
    canvas, corners, width = grid(len(panels), height, len(legend_rows(list(parts))))
    swatches(canvas, 0, [(name, fill) for name, (fill, _) in parts.items()])
    room = width - ARM_LABEL - (11 if shares else 43)
    for panel, (left, top) in zip(panels, corners, strict=True):
        start = left + ARM_LABEL
        spills = charts.sheet().printed and 1.1 * text_width(panel.title, 11) > width - ARM_LABEL
        canvas.text(
            left + 4 if spills else start, top + ROW / 2, panel.title, size=11, font_weight="bold"
        )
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
    keys = [(label(name, 34), colours[model]) for model, name in names.items()]
    groups = [keys[start : start + ACROSS] for start in range(0, len(keys), ACROSS)]
    drawn = {r.arm for results in banks.values() for r in results if r.coverage and r.precision}
    arms = [arm for arm in MARKERS if arm in drawn]
    legends = [[arm.value for arm in arms], *([name for name, _ in group] for group in groups)]
    *rows, key_rows = accumulate(len(legend_rows(one)) for one in legends)
    canvas, corners, width = grid(len(banks), PLOT_HEIGHT + 4 * ROW, key_rows)
    for (bank, results), (left, top) in zip(banks.items(), corners, strict=True):
        plot = Plot(left + 54, top + 1.5 * ROW, width - 72)
        plot.frame(canvas, label(bank, 28), "Precision")
        points = {
            (r.model, r.arm): plot.place(r.coverage.value, r.precision.value)
            for r in results
            if r.coverage and r.precision and r.arm in MARKERS
        }
        for (model, arm), point in points.items():
            _mark(canvas, arm, colours[model], point)
            if arm in SCREENS and (start := points.get((model, SCREENS[arm]))):
                canvas.line(start, point, colours[model], 1.2)

    for point, arm in zip(legend(canvas, 0, legends[0]), arms, strict=True):
        _mark(canvas, arm, INK, point)
    for row, group in zip(rows, groups, strict=True):
        swatches(canvas, row, group)
    return canvas


def _mark(canvas: Canvas, arm: Arm, colour: str, point: Point) -> None:
    """Filled with ECHO, hollow without."""
    canvas.shape(MARKERS[arm].around(point), colour, filled=arm in SCREENS)
