"""The exam's charts."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy import linspace

from echo_orchestrator.exams.arc3.findings import Card, Findings
from echo_orchestrator.exams.arc3.plan import GamesPlan
from echo_orchestrator.exams.arc3.terms import ARMS
from echo_orchestrator.report import bars, charts

SHADE = 0.12


def draw(plan: GamesPlan, findings: Findings) -> dict[str, Figure]:
    cards = findings.scorecard
    levels, score = f"Levels, of {findings.levels:,}", "Score, of 100"
    measures = {
        levels: [None if c.score is None else c.levels / len(plan.seeds) for c in cards],
        score: [card.score for card in cards],
    }
    spans = {
        levels: [_range(card, card.levels_by_seed) for card in cards],
        score: [_range(card, card.scores_by_seed) for card in cards],
    }
    colours = [charts.BLUE if card.arm in ("echo", "cortex") else charts.GREY for card in cards]
    with charts.style():
        figures = {
            "scorecard": bars.panels(
                _labels(plan, cards),
                measures,
                spell="{:.2f}".format,
                colours=colours,
                full={levels: findings.levels, score: 100},
                spans=spans,
            ),
            "progress": _progress(plan, cards),
            "changes": _changes(plan, cards),
        }
        return figures | ({"context": _context(plan, cards)} if plan.model_arms else {})


def _range(card: Card, by_seed: Sequence[float]) -> tuple[float, float] | None:
    return (min(by_seed), max(by_seed)) if by_seed[1:] and card.score is not None else None


def _labels(plan: GamesPlan, cards: Sequence[Card]) -> list[str]:
    return bars.labels([(card.model, ARMS(card.arm)) for card in cards], plan.model_labels)


def _lines(plan: GamesPlan, cards: Sequence[Card]) -> Iterator[tuple[Card, str, str, str]]:
    """Each card with its label, colour and dashes."""
    for card, label, colour in zip(
        cards, _labels(plan, cards), cycle(charts.PALETTE), strict=False
    ):
        yield card, label, colour, "--" if "-no-" in card.arm else "-"


def _axes(xlabel: str, ylabel: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=charts.sheet().size(3.4), layout="constrained")
    axes = figure.subplots()
    axes.set(xlabel=xlabel, ylabel=ylabel)
    axes.xaxis.set_major_locator(MaxNLocator(5 if charts.sheet().printed else 10, integer=True))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(axis="y")
    axes.set_axisbelow(True)
    return figure, axes


def _finished(figure: Figure, axes: Axes) -> Figure:
    # Around nothing but zeros, matplotlib would show a sliver with negative and broken numbers.
    top = max(axes.get_ylim()[1], 1)
    axes.set(xlim=(0, max(axes.get_xlim()[1], 1)), ylim=(-0.02 * top, top))
    sheet, (keys, names) = charts.sheet(), axes.get_legend_handles_labels()
    height_in = 0.18 * sum(len(name.split("\n")) + 0.3 for name in names)
    figure.set_size_inches(
        sheet.size(2.8 + height_in if sheet.narrow else max(3.4, 0.4 + height_in))
    )
    if keys:
        figure.legend(loc="outside upper center" if sheet.narrow else "outside right upper")
    return figure


def _progress(plan: GamesPlan, cards: Sequence[Card]) -> Figure:
    figure, axes = _axes("Actions in a game", "Levels completed")
    longest = max((card.longest for card in cards), default=0)
    for card, label, colour, dashes in _lines(plan, cards):
        spent = (0, *card.level_ends, longest)
        means = [bisect_right(card.level_ends, at) / len(plan.seeds) for at in spent]
        axes.step(spent, means, dashes, where="post", label=label, color=colour)
        if seeds := card.level_ends_by_seed:
            done = [[bisect_right(ends, at) for ends in seeds] for at in spent]
            lows, highs = list(map(min, done)), list(map(max, done))
            axes.fill_between(spent, lows, highs, step="post", color=colour, alpha=SHADE, lw=0)
    return _finished(figure, axes)


def _changes(plan: GamesPlan, cards: Sequence[Card]) -> Figure:
    figure, axes = _axes("Actions in a game", "Pixels changed")
    for card, label, colour, dashes in _lines(plan, cards):
        # A mean holds over its whole stretch, so it is a step and no point.
        edges = linspace(0, card.longest, len(card.mean_changes) + 1)
        axes.stairs(card.mean_changes, edges, baseline=None, ls=dashes, label=label, color=colour)
        if card.changes_range:
            lows, highs = zip(*card.changes_range, strict=True)
            axes.stairs(highs, edges, baseline=lows, fill=True, color=colour, alpha=SHADE)
    return _finished(figure, axes)


def _context(plan: GamesPlan, cards: Sequence[Card]) -> Figure:
    figure, axes = _axes("Turn", "Tokens read")
    for card, label, colour, _ in _lines(plan, cards):
        for n, sizes in enumerate(card.context_tokens):
            turns, name = range(1, len(sizes) + 1), None if n else label
            axes.plot(turns, sizes, ".", label=name, color=colour)
    top = axes.get_ylim()[1]
    limits = {plan.quotas.max_input_tokens or card.input_limit for card in cards}
    for limit in sorted(filter(None, limits)):
        if limit <= 3 * top:
            axes.axhline(limit, color=charts.INK, linestyle=":", label=f"limit: {limit:,}")
        else:  # it would flatten the rest
            axes.plot([], [], " ", label=f"limit: {limit:,},\nabove the chart")
    return _finished(figure, axes)
