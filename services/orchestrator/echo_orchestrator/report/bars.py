"""Horizontal bars, a row for each model and arm. Build them inside `charts.style()`."""

from collections.abc import Callable, Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from echo_orchestrator.report import charts
from echo_orchestrator.report.text import short_names


def labels(rows: Sequence[tuple[str | None, str]]) -> list[str]:
    """From each row's model and arm."""
    names = short_names(model for model, _ in rows if model)
    return [f"{charts.label(names[model], 32)}, {arm}" if model else arm for model, arm in rows]


def stacked(
    names: Sequence[str],
    rows: Sequence[Sequence[int]],
    parts: Sequence[tuple[str, str]],
    *,
    unit: str,
    most: int,
) -> Figure:
    """`parts` holds the name and colour of each count in a row."""
    figure = _figure(len(names))
    axes = figure.subplots()
    for index, (name, colour) in enumerate(parts):
        widths, lefts = [row[index] for row in rows], [sum(row[:index]) for row in rows]
        bars = axes.barh(range(len(rows)), widths, left=lefts, color=colour, label=name)
        ink = charts.INK if colour == charts.GREY else charts.WHITE
        axes.bar_label(bars, [str(w or "") for w in widths], label_type="center", color=ink)
    _name_rows(axes, names)
    axes.set(xlabel=unit, xlim=(0, max(most, 1)))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside upper center", ncols=len(parts))
    return figure


def panels(
    names: Sequence[str],
    measures: Mapping[str, Sequence[float | None]],
    *,
    spell: Callable[[float], str] = "{:.1f}".format,
    colours: str | Sequence[str] = charts.BLUE,
) -> Figure:
    """One panel for each measure, side by side. None gets no bar, and says so."""
    figure = _figure(len(names))
    row = figure.subplots(1, len(measures), sharey=True, squeeze=False)[0]
    for axes, (title, values) in zip(row, measures.items(), strict=True):
        lengths = [value or 0 for value in values]
        bars = axes.barh(range(len(names)), lengths, color=colours)
        axes.bar_label(bars, ["no result" if v is None else spell(v) for v in values], padding=3)
        axes.set(title=title, xticks=[], xlim=(0, 1.15 * max(lengths, default=0) or 1))
        _name_rows(axes, names)
    return figure


def _figure(rows: int) -> Figure:
    return Figure(figsize=(charts.WIDTH_IN, 1.2 + 0.36 * max(rows, 1)), layout="constrained")


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(max(len(names), 1) - 0.5, -0.5)
