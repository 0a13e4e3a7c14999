"""The pages and the script that a zip has beside its run."""

import shlex
from pathlib import Path
from typing import Any

import jinja2

from echo_core.digests import digest
from echo_orchestrator.report.render import as_markdown
from echo_orchestrator.report.text import split_spec, usd
from echo_orchestrator.runs.audit import Audit

README = "README.md"
UNCONFIRMED = (
    "**NOT CONFIRMED.** Another release made this run, and the kit that published it could not "
    "derive all of it again. What follows is the run's own claim.\n\n"
)


def write(path: Path, facts: dict[str, Any]) -> None:
    path.write_text(_render(path.name, facts), "utf-8")


def opens_truly(page: Path, audited: Audit) -> bool:
    """The opening of README.md follows from the run alone. A later release may warn above it."""
    text = page.read_bytes().removeprefix(UNCONFIRMED.encode())
    return text.startswith(_render("opening.md", {"audit": audited}).encode())


def _render(name: str, facts: dict[str, Any]) -> str:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    pages.filters |= {"md": as_markdown, "sh": shlex.quote, "usd": usd, "model": _model_name}
    pages.filters["digest"] = digest
    return pages.get_template(f"{name}.j2").render(facts, unconfirmed=UNCONFIRMED)


def _model_name(spec: str) -> str:
    """Without the folder or the address, which are the runner's own business."""
    return split_spec(spec)[0].rpartition("/")[2]
