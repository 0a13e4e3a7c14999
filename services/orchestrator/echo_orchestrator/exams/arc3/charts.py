"""The exam's charts."""

from collections.abc import Iterator, Sequence
from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from echo_orchestrator.exams.arc3.findings import Card, Findings
from echo_orchestrator.exams.arc3.plan import GamesPlan
from echo_orchestrator.report import bars, charts


def draw(plan: GamesPlan, findings: Findings) -> dict[str, Figure]:
    cards = findings.scorecard
    measures = {
        "Levels": [None if c.score is None else c.levels / len(plan.seeds) for c in cards],
        "Score": [card.score for card in cards],
    }
    colours = [charts.BLUE if card.arm in ("echo", "cortex") else charts.GREY for card in cards]
    with charts.style():
        figures = {
            "scorecard": bars.panels(
                _labels(plan, cards), measures, spell="{:.2f}".format, colours=colours
            ),
            "progress": _progress(plan, cards),
            "changes": _changes(plan, cards),
        }
        return figures | ({"context": _context(plan, cards)} if plan.model_arms else {})


def _labels(plan: GamesPlan, cards: Sequence[Card]) -> list[str]:
    return bars.labels([(card.model, card.arm) for card in cards], plan.model_labels)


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
    return figure, axes


def _finished(figure: Figure, axes: Axes) -> Figure:
    axes.set_ylim(bottom=0)
    sheet, (keys, names) = charts.sheet(), axes.get_legend_handles_labels()
    if axes.lines and sheet.narrow:
        figure.set_size_inches(sheet.size(2.8 + 0.2 * len(names)))
        figure.legend(
            keys, [name.replace("\n", ", ") for name in names], loc="outside lower center"
        )
    elif axes.lines:
        if sheet.printed:
            figure.set_size_inches(sheet.size(max(3.4, 0.4 + 0.22 * len(names))))
        figure.legend(loc="outside right upper")
    return figure


def _progress(plan: GamesPlan, cards: Sequence[Card]) -> Figure:
    figure, axes = _axes("Actions in a game", "Levels completed")
    longest = max((card.longest for card in cards), default=0)
    for card, label, colour, dashes in _lines(plan, cards):
        spent, levels = (0, *card.level_ends, longest), [*range(card.levels + 1), card.levels]
        axes.step(spent, levels, dashes, where="post", label=label, color=colour)
    return _finished(figure, axes)


def _changes(plan: GamesPlan, cards: Sequence[Card]) -> Figure:
    figure, axes = _axes("Actions in a game", "Pixels changed")
    for card, label, colour, dashes in _lines(plan, cards):
        points = len(card.mean_changes)
        spent = [card.longest * (n + 1) / points for n in range(points)]
        axes.plot(spent, card.mean_changes, dashes, label=label, color=colour, linewidth=1.2)
    return _finished(figure, axes)


def _context(plan: GamesPlan, cards: Sequence[Card]) -> Figure:
    figure, axes = _axes("Turn", "Tokens read")
    for card, label, colour, dashes in _lines(plan, cards):
        for n, sizes in enumerate(card.context_tokens):
            turns, name = range(1, len(sizes) + 1), None if n else label
            axes.plot(turns, sizes, dashes, marker=".", label=name, color=colour, linewidth=1.2)
    top = axes.get_ylim()[1]
    limits = {plan.quotas.max_input_tokens or card.input_limit for card in cards}
    for limit in sorted(filter(None, limits)):
        if limit <= 3 * top:
            axes.axhline(limit, color=charts.INK, linestyle=":", label=f"limit: {limit:,}")
        else:  # it would flatten the curves
            axes.plot([], [], " ", label=f"limit: {limit:,},\nabove the chart")
    return _finished(figure, axes)
