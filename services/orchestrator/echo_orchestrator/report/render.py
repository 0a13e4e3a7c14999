"""Any exam's report as Markdown, and as one HTML page.

The audit renders a report again and compares bytes, so nothing here reads a clock or a setting.
"""

import hashlib
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib import import_module
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from pydantic_core import to_json

from echo_orchestrator.report import packing
from echo_orchestrator.report.front import front, tone_of
from echo_orchestrator.report.stored import Report
from echo_orchestrator.report.text import one_line
from echo_orchestrator.report.view import PALETTES, Case, Table, View

if TYPE_CHECKING:
    from jinja2 import Template

SCRIPTS = ("cases.js", "threshold.js", "report.js")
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
    style, script = _source("report.css"), "".join(map(_source, SCRIPTS))
    policy = (
        "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; "
        f"style-src {_allow(style)}; script-src {_allow(script)}"
    )
    settings = {"palettes": PALETTES, "digits": packing.DIGITS}
    return _template("report.html.j2").generate(
        _context(report, view),
        policy=policy,
        style=style,
        script=script,
        settings=to_json(settings).decode(),
        images={stem: b64encode(svg).decode() for stem, svg in charts.items()},
        batches=packing.batches(cases),
    )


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
        "tone_of": tone_of,
        "view": view,
        "page": front(report, view),
        "links": [
            (label, url) for label, url in view.links if re.fullmatch(r"https?://[^\s<>]+", url)
        ],
        "grouped": grouped,
    }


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
