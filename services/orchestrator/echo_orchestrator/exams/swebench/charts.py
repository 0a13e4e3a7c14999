"""The exam's two charts."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from echo_orchestrator.exams.swebench.findings import Findings, Result
from echo_orchestrator.report import charts
from echo_orchestrator.report.text import short_names

PARTS = (
    ("resolved and claimed", charts.BLUE, charts.WHITE),
    ("resolved, not claimed", charts.GREEN, charts.WHITE),
    ("false “fixed”", charts.VERMILION, charts.WHITE),
    ("not resolved", charts.GREY, charts.INK),
    ("error", charts.INK, charts.WHITE),
)


def draw(findings: Findings) -> dict[str, Figure]:
    names = short_names(result.model for result in findings.results)
    labels = [f"{charts.label(names[r.model], 32)}, {r.arm}" for r in findings.results]
    with charts.style():
        return {"outcomes": _outcomes(findings, labels), "effort": _effort(findings, labels)}


def _figure(rows: int) -> Figure:
    return Figure(figsize=(charts.WIDTH_IN, 1.2 + 0.36 * max(rows, 1)), layout="constrained")


def _name_rows(axes: Axes, labels: list[str]) -> None:
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(max(len(labels), 1) - 0.5, -0.5)


def _parts(result: Result) -> tuple[int, ...]:
    rest = result.n - result.resolved - result.false_fixed - result.errors
    claimed = result.resolved - result.unclaimed
    return claimed, result.unclaimed, result.false_fixed, rest, result.errors


def _outcomes(findings: Findings, labels: list[str]) -> Figure:
    figure = _figure(len(labels))
    axes = figure.subplots()
    rows = [_parts(result) for result in findings.results]
    for index, (name, colour, ink) in enumerate(PARTS):
        widths, lefts = [row[index] for row in rows], [sum(row[:index]) for row in rows]
        bars = axes.barh(range(len(rows)), widths, left=lefts, color=colour, label=name)
        axes.bar_label(bars, [str(w or "") for w in widths], label_type="center", color=ink)
    _name_rows(axes, labels)
    axes.set(xlabel="Issues", xlim=(0, max(findings.issues, 1)))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside upper center", ncols=len(PARTS))
    return figure


def _effort(findings: Findings, labels: list[str]) -> Figure:
    figure = _figure(len(labels))
    rows = list(zip(findings.effort, findings.results, strict=True))
    panels = {
        "Calls an issue": [effort.calls / result.n for effort, result in rows],
        "Minutes an issue": [effort.elapsed_s / 60 / result.n for effort, result in rows],
    }
    for axes, (title, values) in zip(
        figure.subplots(1, 2, sharey=True), panels.items(), strict=True
    ):
        bars = axes.barh(range(len(rows)), values, color=charts.BLUE)
        axes.bar_label(bars, fmt="%.1f", padding=3)
        axes.set(title=title, xticks=[], xmargin=0.15)
        _name_rows(axes, labels)
    return figure
