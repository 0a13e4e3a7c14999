"""The charts of a question-answering exam."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, cycle

from echo_orchestrator.exams.qa import risk_chart, terms
from echo_orchestrator.exams.qa.findings import Findings, Result
from echo_orchestrator.exams.qa.plan import SCREENS, Arm, QaPlan
from echo_orchestrator.report import charts, plots, stacks
from echo_orchestrator.report.canvas import Canvas, Point
from echo_orchestrator.report.charts import INK, label
from echo_orchestrator.report.plots import ACROSS, PLOT_HEIGHT, ROW, Plot
from echo_orchestrator.report.stacks import Bar, Panels
from echo_orchestrator.report.text import short_names
from echo_orchestrator.report.view import Arms

CAPTIONS = {
    "outcomes": "What became of the answerable questions that a model reached in a bank, by arm. "
    f"{stacks.SHARES}",
    "precision-coverage": "How often an arm answers, against how many of its answers are right. Up "
    "and to the right is better. The error bars are 95% intervals. An arm that gave no answer has "
    "no point.",
    "effort": "Mean time and calls for a question. The error bars are 95% intervals of the whole "
    "bar, where there are two questions or more. A verifier's own time is not shown.",
}
MARKERS = {
    Arm.M: plots.CIRCLE,
    Arm.M_R: plots.SQUARE,
    Arm.M_R_ECHO: plots.DIAMOND,
    Arm.M_ECHO: plots.TRIANGLE,
}
OUTCOMES = {
    "correct": charts.BLUE,
    "not attempted": charts.GREY,
    "error": INK,
    "incorrect": charts.VERMILION,
}
EFFORTS = {"model": charts.BLUE, "search": charts.ORANGE}


def draw(plan: QaPlan, findings: Findings) -> dict[str, bytes]:
    names = short_names((result.model for result in findings.results), plan.model_labels)
    arms, outcomes = terms.arms(plan), Panels()
    banks: dict[str, list[Result]] = {}
    for r in findings.results:
        banks.setdefault(r.bank, []).append(r)
        bar = Bar.of(arms(r.arm), (r.correct, r.not_attempted, r.errors, r.incorrect))
        outcomes.setdefault(r.bank, {}).setdefault(names[r.model], []).append(bar)
    drawn = {
        "outcomes": stacks.draw(outcomes, OUTCOMES),
        "precision-coverage": _precision(banks, names, arms) if banks else plots.empty(),
    }
    if plan.asks_models:  # that of recorded replies was not measured
        drawn["effort"] = _effort(plan, findings, names, arms)
    return drawn | risk_chart.draw(findings.curves, names, findings.fitted)


def _effort(plan: QaPlan, findings: Findings, names: Mapping[str, str], arms: Arms) -> bytes:
    # Banks differ in their arms and in the length of a reply, so one bank keeps the bars alike.
    gates = {bank.name for bank in plan.banks if bank.role == "gate"}
    rows = [e for e in findings.effort if e.arm != Arm.TRIVIAL]
    shown, panels = min(rows, key=lambda e: e.bank not in gates, default=None), Panels()
    for e in (e for e in rows if shown and e.bank == shown.bank):
        for unit, totals, mean in (
            ("Seconds", (e.model_s, e.search_s), e.mean_s),
            ("Calls", (e.calls, e.searches), e.mean_calls),
        ):
            spans = [(mean.low, mean.high)] if mean else []
            bar = Bar(arms(e.arm), [total / e.n for total in totals], spans)
            panel = panels.setdefault(f"{unit} a question ({e.bank})", {})
            panel.setdefault(names[e.model], []).append(bar)
    return stacks.draw(panels, EFFORTS, shares=False)


def _precision(
    banks: Mapping[str, Sequence[Result]], names: Mapping[str, str], arms: Arms
) -> bytes:
    colours = dict(zip(names, cycle(charts.PALETTE)))
    keys = [(label(name, 34), colours[model]) for model, name in names.items()]
    groups = [keys[start : start + ACROSS] for start in range(0, len(keys), ACROSS)]
    drawn = {r.arm for results in banks.values() for r in results if r.coverage and r.precision}
    marked = [arm for arm in MARKERS if arm in drawn]
    legends = [list(map(arms, marked)), *([name for name, _ in group] for group in groups)]
    *rows, key_rows = accumulate(len(plots.legend_rows(one)) for one in legends)
    canvas, corners, width = plots.grid(len(banks), PLOT_HEIGHT + 4 * ROW, key_rows)
    for (bank, results), (left, top) in zip(banks.items(), corners, strict=True):
        plot = Plot(left + 54, top + 1.5 * ROW, width - 72)
        plot.frame(canvas, label(bank, 28), "Precision: share of answers right")
        for r in results:
            if (x := r.coverage) and (y := r.precision) and r.arm in MARKERS:
                colour = colours[r.model]
                canvas.error_bar(plot.place(x.low, y.value), plot.place(x.high, y.value), colour)
                canvas.error_bar(plot.place(x.value, y.low), plot.place(x.value, y.high), colour)
                _mark(canvas, r.arm, colour, plot.place(x.value, y.value))
    for point, arm in zip(plots.legend(canvas, 0, legends[0]), marked, strict=True):
        _mark(canvas, arm, INK, point)
    for row, group in zip(rows, groups, strict=True):
        plots.swatches(canvas, row, group)
    return canvas.svg()


def _mark(canvas: Canvas, arm: Arm, colour: str, point: Point) -> None:
    """Filled with ECHO, hollow without."""
    canvas.shape(MARKERS[arm].around(point), colour, filled=arm in SCREENS)
