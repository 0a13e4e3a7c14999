"""Any exam's report as Markdown, as one HTML page, and in the terminal.

The audit renders a report again and compares bytes, so nothing here reads a clock or a setting.
"""

import hashlib
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib import import_module
from importlib.resources import files
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal

from pydantic_core import to_json

from echo_orchestrator.report.front import front, tone_of
from echo_orchestrator.report.stored import Report
from echo_orchestrator.report.text import one_line
from echo_orchestrator.report.view import PALETTES, Case, Table, View

if TYPE_CHECKING:
    from jinja2 import Template
    from rich.console import Console, RenderableType

BATCH_CASES = 48
COLOURS = {"good": "green", "bad": "red", "plain": "default"}
_MARKDOWN_SYNTAX = r"[\\`*_\[\]<>|~&#$@]|:(?=//)|(?<=www)\.|^[-+=]"


def load() -> None:
    """Whatever takes long only the first time."""
    for module in ("rich.console", "rich.table"):
        import_module(module)
    for name in ("report.md.j2", "report.html.j2"):
        _template(name)


def markdown(report: Report, view: View) -> str:
    """Charts are linked as `charts/<stem>.svg`."""
    return _template("report.md.j2").render(_context(report, view))


def html(
    report: Report, view: View, cases: Iterable[Case], charts: Mapping[str, bytes]
) -> Iterator[str]:
    """The page in chunks. `charts` holds SVG files by their stems."""
    style, script = _source("report.css"), _source("report.js")
    policy = (
        "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; "
        f"style-src {_allow(style)}; script-src {_allow(script)}"
    )
    return _template("report.html.j2").generate(
        _context(report, view),
        policy=policy,
        style=style,
        script=script,
        palettes=to_json(PALETTES).decode(),
        images={stem: b64encode(svg).decode() for stem, svg in charts.items()},
        batches=_batches(cases),
    )


def print_report(console: "Console", report: Report, view: View) -> None:
    from rich.text import Text

    def say(text: str, style: str = "") -> None:
        console.print(Text(one_line(text), style))

    page = front(report)
    console.print()
    say(report.summary.title, "bold")
    for line in (page.finding, page.verdict):
        say(line, f"bold {COLOURS[page.tone]}")
    say(page.standing)
    for alert in page.alerts:
        say(alert, "yellow")
    console.print()
    say(view.headline)
    if view.tables and view.tables[0].rows:
        console.print()
        console.print(*_terminal_table(view.tables[0]))
    console.print()
    for condition in report.conditions:
        say(f"{condition.id} {condition.state}: {condition.text}", COLOURS[tone_of(condition)])
        say(condition.detail, "dim")
    console.print()
    for line in (*page.notes, page.cost):
        say(line)


def print_table(console: "Console", table: Table) -> None:
    from rich.text import Text

    console.print(Text(one_line(table.title), "bold underline"))
    console.print(*_terminal_table(table))
    console.print(Text(one_line(table.note), "dim"), end="\n\n")


def _terminal_table(table: Table) -> Iterator["RenderableType"]:
    """The first of several labels heads its rows, so that a long name takes no width from them."""
    from rich.table import Table as Grid
    from rich.text import Text

    skip = int(table.labels > 1)
    header = [one_line(name) for name in table.columns]
    rows = [[one_line(cell) for cell in cells] for _, cells in grouped(table)]
    widths = [max(Text(cell).cell_len for cell in c) for c in zip(header, *rows, strict=True)]

    def new_grid() -> Grid:
        grid = Grid(box=None, show_header=False, padding=(0, 0, 0, 1))
        for index in range(skip, len(widths)):
            side: Literal["left", "right"] = "left" if index < table.labels else "right"
            grid.add_column(justify=side, width=widths[index], overflow="fold")
        return grid

    grid = new_grid()
    grid.add_row(*map(Text, header[skip:]), style="bold")
    for row in rows:
        if skip and row[0]:
            yield from (grid, Text(row[0], "bold"))
            grid = new_grid()
        grid.add_row(*map(Text, row[skip:]))
    yield grid


def grouped(table: Table) -> Iterator[tuple[bool, tuple[str, ...]]]:
    """Each row without the labels that it repeats, and whether it starts a group."""
    previous: tuple[str, ...] = ()
    for row in table.rows:
        same = 0
        while previous and same < table.labels - 1 and row[same] == previous[same]:
            same += 1
        yield same == 0 or same < table.labels - 1, ("",) * same + row[same:]
        previous = row


def _context(report: Report, view: View) -> dict[str, Any]:
    return {
        "summary": report.summary,
        "conditions": report.conditions,
        "tone_of": tone_of,
        "view": view,
        "page": front(report),
        "links": [
            (label, url) for label, url in view.links if re.fullmatch(r"https?://[^\s<>]+", url)
        ],
        "grouped": grouped,
    }


def _batches(cases: Iterable[Case]) -> Iterator[tuple[str, str]]:
    """The cases' facets, which the page reads at once, and the rest, which it reads when asked.

    Models share their extracts, so a text that came before in its batch is replaced by its number.
    """
    left = iter(cases)
    while batch := [case.model_dump(exclude_defaults=True) for case in islice(left, BATCH_CASES)]:
        seen: dict[str, int] = {}
        for block in (b for case in batch for s in case["sections"] for b in s["blocks"]):
            if block["text"] in seen:
                block["text"] = seen[block["text"]]
            else:
                seen[block["text"]] = len(seen)
        facets = [case.pop("facets") for case in batch]
        yield _embedded(facets), _embedded(batch)


def _embedded(value: object) -> str:
    """JSON with no markup in it. Browsers read it faster as hidden text than as a script."""
    return to_json(value).decode().replace("<", "\\u003c").replace("&", "\\u0026")


def _allow(source: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _source(name: str) -> str:
    return (files("echo_orchestrator.report") / "templates" / name).read_text(encoding="utf-8")


def _as_html(value: object) -> object:
    """Jinja escapes the result. What a template marked as safe has `__html__`, and stays whole."""
    return value if hasattr(value, "__html__") else one_line(str(value))


def as_markdown(value: object) -> str:
    text = re.sub(_MARKDOWN_SYNTAX, r"\\\g<0>", one_line(str(value)))
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", text)


@cache
def _template(name: str) -> "Template":
    from jinja2 import Environment, StrictUndefined

    is_html = ".html" in name
    environment = Environment(
        undefined=StrictUndefined,
        autoescape=is_html,
        # Every value is escaped on its way out, so that a template cannot forget one.
        finalize=_as_html if is_html else as_markdown,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.from_string(_source(name))
