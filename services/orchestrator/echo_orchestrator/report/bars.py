"""Horizontal bars, a row for each model and arm. Build them inside `charts.style()`."""

import textwrap
from collections.abc import Callable, Mapping, Sequence

from matplotlib.figure import Figure

from echo_orchestrator.report import charts
from echo_orchestrator.report.stacks import Span
from echo_orchestrator.report.text import short_names


def labels(
    rows: Sequence[tuple[str | None, str]], given: Mapping[str, str] | None = None
) -> list[str]:
    """From each row's model and arm. `given` is a plan's `model_labels`."""
    names = short_names((model for model, _ in rows if model), given)
    most = 24 if charts.sheet().narrow else 32
    return [f"{charts.label(names[model], most)}\n{arm}" if model else arm for model, arm in rows]


def panels(
    names: Sequence[str],
    measures: Mapping[str, Sequence[float | None]],
    *,
    spell: Callable[[float], str] = "{:.1f}".format,
    colours: str | Sequence[str] = charts.BLUE,
    full: Mapping[str, float] | None = None,
    spans: Mapping[str, Sequence[Span | None]] | None = None,
) -> Figure:
    """One panel for each measure, side by side if there is room. None gets no bar, and says so.
    `full` holds the most that a measure can be, and `spans` its error bars."""
    sheet = charts.sheet()
    down = len(measures) if sheet.narrow else 1
    letters = int(6 * sheet.room_in)
    names = ["\n".join(textwrap.fill(part, letters) for part in n.split("\n")) for n in names]
    row_in = 0.1 + 0.17 * max((len(name.split("\n")) for name in names), default=1)
    height_in = down * (0.8 + row_in * max(len(names), 1))
    figure = Figure(figsize=sheet.size(height_in), layout="constrained")
    row = figure.subplots(down, len(measures) // down, sharey=True, squeeze=False).flatten()
    for axes, (title, values) in zip(row, measures.items(), strict=True):
        ends = [value or 0 for value in values]
        axes.barh(range(len(names)), ends, height=0.7, color=colours)
        for at, span in enumerate((spans or {}).get(title, ())):
            if span:
                axes.plot(span, (at, at), color=charts.INK, linewidth=1, marker="|")
                ends[at] = max(ends[at], span[1])
        most = (full or {}).get(title) or max(ends, default=0) or 1
        for at, (value, end) in enumerate(zip(values, ends, strict=True)):
            said = "no result" if value is None else spell(value)
            axes.annotate(
                said, (most if full else end, at), (4, 0), textcoords="offset points", va="center"
            )
        axes.set(title=title, xlim=(0, (1.5 if sheet.narrow else 1.2) * most))
        ticks = [0, most] if full else []
        axes.set_xticks(ticks, map(spell, ticks))
        axes.set_yticks(range(len(names)), names)
        axes.set_ylim(max(len(names), 1) - 0.5, -0.5)
    return figure
