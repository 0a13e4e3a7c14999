"""Horizontal bars, a row for each model and arm. Build them inside `charts.style()`."""

from collections.abc import Callable, Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from echo_orchestrator.report import charts
from echo_orchestrator.report.text import short_names


def labels(
    rows: Sequence[tuple[str | None, str]], given: Mapping[str, str] | None = None
) -> list[str]:
    """From each row's model and arm. `given` is a plan's `model_labels`."""
    names = short_names((model for model, _ in rows if model), given)
    most, joint = (24, "\n") if charts.sheet().narrow else (32, ", ")
    return [
        f"{charts.label(names[model], most)}{joint}{arm}" if model else arm for model, arm in rows
    ]


def stacked(
    names: Sequence[str],
    rows: Sequence[Sequence[int]],
    parts: Sequence[tuple[str, str]],
    *,
    unit: str,
    most: int,
) -> Figure:
    """`parts` holds the name and colour of each count in a row."""
    sheet = charts.sheet()
    across = (
        2 if sheet.narrow else 3 if sheet.printed and sheet.room_in < 2 * len(parts) else len(parts)
    )
    figure = _figure(len(names), more_in=0.2 * ((len(parts) - 1) // across))
    axes = figure.subplots()
    # In print, a part that is thinner than its figure goes without.
    least = len(str(most)) * 0.2 / sheet.room_in * most if sheet.printed else 0
    for index, (name, colour) in enumerate(parts):
        widths, lefts = [row[index] for row in rows], [sum(row[:index]) for row in rows]
        bars = axes.barh(range(len(rows)), widths, left=lefts, color=colour, label=name)
        ink = charts.INK if colour == charts.GREY else charts.WHITE
        axes.bar_label(
            bars, [str(w) if w > least else "" for w in widths], label_type="center", color=ink
        )
    _name_rows(axes, names)
    axes.set(xlabel=unit, xlim=(0, max(most, 1)))
    axes.xaxis.set_major_locator(MaxNLocator(5 if sheet.printed else 10, integer=True))
    figure.legend(loc="outside upper center", ncols=across)
    return figure


def panels(
    names: Sequence[str],
    measures: Mapping[str, Sequence[float | None]],
    *,
    spell: Callable[[float], str] = "{:.1f}".format,
    colours: str | Sequence[str] = charts.BLUE,
) -> Figure:
    """One panel for each measure, side by side if there is room. None gets no bar, and says so."""
    down = len(measures) if charts.sheet().narrow else 1
    figure = _figure(down * len(names))
    row = figure.subplots(down, len(measures) // down, sharey=True, squeeze=False).flatten()
    for axes, (title, values) in zip(row, measures.items(), strict=True):
        lengths = [value or 0 for value in values]
        bars = axes.barh(range(len(names)), lengths, color=colours)
        axes.bar_label(bars, ["no result" if v is None else spell(v) for v in values], padding=3)
        axes.set(title=title, xticks=[], xlim=(0, 1.15 * max(lengths, default=0) or 1))
        _name_rows(axes, names)
    return figure


def _figure(rows: int, more_in: float = 0) -> Figure:
    sheet = charts.sheet()
    height_in = 1.2 + (0.42 if sheet.narrow else 0.36) * max(rows, 1) + more_in
    return Figure(figsize=sheet.size(height_in), layout="constrained")


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(max(len(names), 1) - 0.5, -0.5)
