"""The Wikipedia pages that a run quotes, whichever exam quoted them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pydantic_core import from_json

from echo_orchestrator import folder as files

WIKIPEDIA = re.compile(
    r"https?://(([\w-]+\.)*wikipedia\.org/|[^?]+/index\.php\?oldid=)", re.IGNORECASE
)
"""Its own addresses, and the links to revisions that a search of a mirror gives."""


def quoted_pages(run_folder: Path) -> list[tuple[str, str]]:
    """Titles and links. Extracts lie in receipts, or in the items where they were recorded."""
    pages: set[tuple[str, str]] = set()
    for name in (files.ITEMS, files.RECEIPTS):
        with (run_folder / name).open("rb") as file:
            for line in file:
                if b'"extracts"' in line:
                    pages.update(_pages(from_json(line)))
    return sorted(pages)


def _pages(value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        if "text" in value and WIKIPEDIA.match(str(value.get("url"))):
            yield str(value.get("title") or "Untitled"), quote(value["url"], safe="%/:?=&#+,")
        value = list(value.values())
    if isinstance(value, list):
        for part in value:
            yield from _pages(part)
