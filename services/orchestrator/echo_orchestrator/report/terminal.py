"""A report's opening, and tables, within the width of a terminal."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from echo_orchestrator.report.front import front, tone_of
from echo_orchestrator.report.stored import Report
from echo_orchestrator.report.text import one_line
from echo_orchestrator.report.view import Table, View

COLOURS = {"good": "green", "bad": "red", "plain": "default"}
GAP = "  "


def print_report(console: Console, report: Report, view: View) -> None:
    page = front(report, view)
    console.print()
    _say(console, report.summary.title, "bold")
    _say(console, page.finding, f"bold {COLOURS[page.tone]}")
    _say(console, page.about)
    console.print()
    _say(console, page.verdict, f"bold {COLOURS[page.tone]}")
    _say(console, page.standing)
    for alert in page.alerts:
        _say(console, alert, "yellow")
    console.print()
    _say(console, view.headline)
    console.print()
    if view.tables and view.tables[0].rows:
        print_table(console, view.tables[0])
    for name, condition in page.conditions:
        said = f"{name} {condition.state}: {condition.text}"
        _say(console, said, COLOURS[tone_of(condition)], hanging=GAP)
        if not condition.holds:
            _say(console, condition.detail, "dim", first=GAP, hanging=GAP)
    console.print()
    for line in (*page.notes, page.cost):
        _say(console, line)


def print_table(console: Console, table: Table) -> None:
    _say(console, table.title, "bold underline")
    _say(console, table.note, "dim")
    for line, style in _lines(table, console.width):
        console.print(Text(line.rstrip(), style))
    for term, meaning in table.legend:
        _say(console, f"{term}: {meaning}", "dim", first=GAP, hanging=2 * GAP)
    console.print()


def _say(console: Console, text: str, style: str = "", first: str = "", hanging: str = "") -> None:
    wrapper = textwrap.TextWrapper(console.width, first, hanging, break_on_hyphens=False)
    for line in wrapper.wrap(one_line(text)):
        console.print(Text(line, style))


def _lines(table: Table, width: int) -> Iterator[tuple[str, str]]:
    """All labels but the last head their rows, so that long names take no width from them.
    Columns that still do not fit follow in a second part."""
    last = max(table.labels - 1, 0)
    rows = [[one_line(cell) for cell in row] for row in table.rows]
    headings, widths = [], []
    for heading, *cells in zip(map(one_line, table.columns), *rows, strict=True):
        widths.append(max(map(cell_len, (*heading.split(), *cells)), default=0))
        headings.append(textwrap.wrap(heading, max(widths[-1], 1), break_on_hyphens=False))

    def line(cells: Sequence[str], columns: Sequence[int]) -> str:
        name, *figures = ((cells[at], " " * (widths[at] - cell_len(cells[at]))) for at in columns)
        return GAP.join(("".join(name), *(room + cell for cell, room in figures)))

    parts = [[last]]
    for at in range(last + 1, len(widths)):
        if parts[-1][1:] and sum(widths[n] + len(GAP) for n in (*parts[-1], at)) > width + len(GAP):
            parts.append([last])
        parts[-1].append(at)
    header = list(zip_longest(*(reversed(one) for one in headings), fillvalue=""))[::-1]
    for columns in parts:
        yield from ((top, "bold") for cells in header if (top := line(cells, columns)).strip())
        group: list[str] = []
        for row in rows:
            if row[:last] != group:
                group = row[:last]
                named = zip(map(str.lower, table.columns), group, strict=False)
                said = ", ".join(cell if kind in cell else f"{kind} {cell}" for kind, cell in named)
                yield f"{said}:", "italic"
            yield line(row, columns), ""
