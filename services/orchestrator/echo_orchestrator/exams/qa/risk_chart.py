"""Risk against coverage: for each model and bank, a panel with each scored verifier's curve."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import cycle
from math import ceil

from echo_core.firewall import RULES
from echo_orchestrator.exams.qa.curves import POOLED, Curve
from echo_orchestrator.report import plots
from echo_orchestrator.report.canvas import Canvas, Point, text_width
from echo_orchestrator.report.charts import INK, PALETTE, label, sheet
from echo_orchestrator.report.plots import PLOT_HEIGHT, ROW, Plot
from echo_orchestrator.report.text import counted
from echo_orchestrator.statistics import share

STEM = "risk-coverage"
LETTERS = 24
CAPTION = (
    "Risk, the share of accepted answers that are wrong, against coverage, the share of replies "
    "that are accepted, as a scored verifier's threshold falls. Lower is better. "
    "The shade is each threshold's 95% interval, cut at the top "
    "of the panel. The model's own refusals are never accepted, so a curve can end below 100%. "
    "A dot is a verifier's own verdicts, and the open marks are the rules', each with the 95% "
    "interval of its risk. Whatever accepted nothing has no point."
)
RULE_MARKS = dict[str, plots.Marker](zip(RULES.values(), cycle([plots.SQUARE, plots.TRIANGLE])))


def captions(curves: Sequence[Curve]) -> dict[str, str]:
    return {STEM: CAPTION} if any(curve.steps for curve in curves) else {}


def draw(curves: Sequence[Curve], names: Mapping[str, str], fitted: int = 0) -> dict[str, bytes]:
    """No chart where no verifier has a curve. A paper can also have all models together, alone."""
    drawn = [curve for curve in curves if curve.steps]
    pooled = [curve for curve in drawn if curve.model is None and sheet().printed]
    charts = {STEM: drawn, "pooled": pooled}
    return {stem: _chart(own, names, fitted) for stem, own in charts.items() if own}


def _chart(drawn: Sequence[Curve], names: Mapping[str, str], fitted: int) -> bytes:
    verifiers = sorted({curve.verifier for curve in drawn})
    colours = dict(zip(verifiers, cycle(PALETTE)))
    apart = len(verifiers) > len(PALETTE)  # then a colour no longer names a verifier
    panels: dict[tuple[str, ...], list[Curve]] = {}
    for curve in drawn:
        panels.setdefault((curve.model or "", curve.bank, *[curve.verifier] * apart), []).append(
            curve
        )
    keys = [] if apart else [label(name, LETTERS) for name in verifiers]
    above = len(plots.legend_rows(keys)) * bool(keys)
    key_rows = above + len(plots.legend_rows(list(RULE_MARKS)))
    canvas, corners, width = plots.grid(len(panels), PLOT_HEIGHT + 5 * ROW, key_rows + bool(fitted))
    if fitted:  # the chart may travel without its report
        warning = f"Includes {counted(fitted, 'question')} used in fitting."
        canvas.text(canvas.width / 2, (key_rows + 1) * ROW, warning, anchor="middle")
    for (x, y), colour in zip(plots.legend(canvas, 0, keys), PALETTE, strict=False):
        canvas.box(x - 6, y - 1.5, 12, 3, colour)
    points = plots.legend(canvas, above, list(RULE_MARKS))
    for point, marker in zip(points, RULE_MARKS.values(), strict=True):
        canvas.shape(marker.around(point), INK, filled=False)
    risks = [step.risk for curve in drawn for step in curve.steps]
    risks += [curve.steps[-1].high for curve in drawn]
    risks += [one.risk or 0 for curve in drawn for one in curve.decisions]
    most = min(1, ceil(10 * max(risks) + 0.2) / 10)
    letters = int((width - 40) / text_width("x", 12))
    several = len({curve.bank for curve in drawn}) > 1
    for ((model, bank, *alone), own), (left, top) in zip(panels.items(), corners, strict=True):
        plot = Plot(left + 54, top + 2.5 * ROW, width - 72, most)
        plot.frame(canvas, label(names[model] if model else POOLED, letters), "Risk: share wrong")
        if where := ", ".join([*[bank] * several, *alone]):
            middle = plot.place(0.5, 0)[0]
            canvas.text(middle, top + 0.9 * ROW, label(where, letters + 6), anchor="middle")
        _panel(canvas, plot, own, colours)
    return canvas.svg()


def _panel(canvas: Canvas, plot: Plot, curves: Sequence[Curve], colours: Mapping[str, str]) -> None:
    def stairs(curve: Curve, risks: Iterable[float]) -> Iterator[Point]:
        """A risk holds over the coverage that its threshold gains, as in the area."""
        start = 0.0
        for step, risk in zip(curve.steps, risks, strict=True):
            yield from (plot.place(x, min(risk, 1.05 * plot.most)) for x in (start, step.coverage))
            start = step.coverage

    for curve in curves:
        lows = list(stairs(curve, (step.low for step in curve.steps)))
        highs = stairs(curve, (step.high for step in curve.steps))
        canvas.shade([*highs, *reversed(lows)], colours[curve.verifier], 0.16 / len(curves) ** 0.5)
    fullest = max(curves, key=lambda curve: curve.n)
    for curve in curves:
        colour = colours[curve.verifier]
        canvas.path(list(stairs(curve, (step.risk for step in curve.steps))), colour, 1.6)
        for one in curve.decisions:
            own, accepted = one.verifier == curve.verifier, round(one.coverage * curve.n)
            risk = share(round((one.risk or 0) * accepted), accepted)
            if risk and (own or curve is fullest):
                marker, ink = (plots.CIRCLE, colour) if own else (RULE_MARKS[one.verifier], INK)
                low, point, high = (
                    plot.place(one.coverage, min(y, 1.05 * plot.most))
                    for y in (risk.low, risk.value, risk.high)
                )
                canvas.error_bar(low, high, ink)
                canvas.shape(marker.around(point), ink, filled=own)
