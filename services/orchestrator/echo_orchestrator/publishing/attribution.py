"""The Wikipedia pages that a run quotes, whichever exam quoted them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pydantic_core import from_json

from echo_orchestrator.runs import folder as files

WIKIPEDIA = re.compile(
    r"https?://(([\w-]+\.)*wikipedia\.org/|[^?]+/index\.php\?oldid=)", re.IGNORECASE
)
"""Its own addresses, and the links to revisions that a search of a mirror gives."""


def quoted_pages(run_folder: Path) -> list[tuple[str, str]]:
    """Titles and links."""
    return sorted(
        {
            (title, quote(url, safe="%/:?=&#+,"))
            for title, url in extracts_in(run_folder)
            if WIKIPEDIA.match(url)
        }
    )


def extracts_in(run_folder: Path) -> set[tuple[str, str]]:
    """Titles and links. Extracts lie in receipts, or in the items where they were recorded."""
    found: set[tuple[str, str]] = set()
    for name in (files.ITEMS, files.RECEIPTS):
        with (run_folder / name).open("rb") as file:
            for line in file:
                if b'"extracts"' in line:
                    found.update(_extracts(from_json(line)))
    return found


def _extracts(value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        if value.keys() >= {"text", "url"}:
            yield str(value.get("title") or "Untitled"), str(value["url"] or "")
        value = list(value.values())
    if isinstance(value, list):
        for part in value:
            yield from _extracts(part)
