"""Risk against coverage: a panel for each scored verifier's curve."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle
from math import ceil

from echo_core.firewall import RULES
from echo_orchestrator.exams.qa.curves import POOLED, Curve
from echo_orchestrator.report import plots
from echo_orchestrator.report.canvas import Canvas, Point, text_width
from echo_orchestrator.report.charts import BLUE, GREEN, INK, VERMILION, label
from echo_orchestrator.report.plots import PLOT_HEIGHT, ROW, Plot

STEM = "risk-coverage"
CAPTION = (
    "Risk, the share of accepted answers that are wrong, against coverage, as a scored verifier's "
    "threshold falls. Lower is better. The shade is each threshold's 95% interval, cut at the top "
    "of the panel. The model's own refusals are never accepted, so a curve can end below 100%. "
    "The points are on the same replies; whatever accepted nothing has none."
)
OWN = (plots.CIRCLE, INK)
RULE_MARKS = dict[str, tuple[plots.Marker, str]](
    zip(RULES.values(), cycle([(plots.SQUARE, VERMILION), (plots.TRIANGLE, GREEN)]))
)


def captions(curves: Sequence[Curve]) -> dict[str, str]:
    return {STEM: CAPTION} if any(curve.steps for curve in curves) else {}


def draw(curves: Sequence[Curve], names: Mapping[str, str]) -> dict[str, bytes]:
    """No chart where no verifier has a curve."""
    if not (drawn := [curve for curve in curves if curve.steps]):
        return {}
    marks = {"the verifier's own verdicts": OWN} | RULE_MARKS
    key_rows = len(plots.legend_rows(list(marks)))
    canvas, corners, width = plots.grid(len(drawn), PLOT_HEIGHT + 5 * ROW, key_rows)
    for point, (marker, colour) in zip(
        plots.legend(canvas, 0, list(marks)), marks.values(), strict=True
    ):
        canvas.shape(marker.around(point), colour, filled=marker is OWN[0])
    risks = [step.risk for curve in drawn for step in curve.steps]
    risks += [curve.steps[-1].high for curve in drawn]
    risks += [one.risk or 0 for curve in drawn for one in curve.decisions]
    most = min(1, ceil(10 * max(risks) + 0.2) / 10)
    letters = int((width - 40) / text_width("x", 12))
    several = len({curve.bank for curve in drawn}) > 1
    for curve, (left, top) in zip(drawn, corners, strict=True):
        plot = Plot(left + 54, top + 2.5 * ROW, width - 72, most)
        plot.frame(canvas, label(curve.verifier, letters), "Risk")
        model = names[curve.model] if curve.model else POOLED
        where = label(f"{model}, {curve.bank}" if several else model, letters + 6)
        canvas.text(plot.place(0.5, 0)[0], top + 0.9 * ROW, where, anchor="middle")
        _panel(canvas, plot, curve)
    return {STEM: canvas.svg()}


def _panel(canvas: Canvas, plot: Plot, curve: Curve) -> None:
    def stairs(risks: Sequence[float]) -> Iterator[Point]:
        """A risk holds over the coverage that its threshold gains, as in the area."""
        start = 0.0
        for step, risk in zip(curve.steps, risks, strict=True):
            yield from (plot.place(x, min(risk, 1.05 * plot.most)) for x in (start, step.coverage))
            start = step.coverage

    lows, highs = [step.low for step in curve.steps], [step.high for step in curve.steps]
    canvas.shade([*stairs(highs), *reversed(list(stairs(lows)))], BLUE)
    canvas.path(list(stairs([step.risk for step in curve.steps])), BLUE, 1.6)
    for one in curve.decisions:
        if one.risk is not None:
            marker, colour = RULE_MARKS.get(one.verifier, OWN)
            outline = marker.around(plot.place(one.coverage, one.risk))
            canvas.shape(outline, colour, filled=marker is OWN[0])
