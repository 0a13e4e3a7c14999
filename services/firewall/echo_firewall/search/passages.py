"""Cuts a page into passages: sentences and rows that fit a slot of ECHO's memory."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from echo_core.cam import EXTRACT_CHARS

OVERLAP_CHARS = 60
"""The pieces of a long sentence overlap, so that a cut hides no name or date."""

_FOOTNOTE = r"\[(?:\d{1,3}|[a-z]|(?:note|nb) \d+|edit|update|[a-z ]{1,30} needed)\]"
_HEADING = r"(={2,6}|#{1,6} )(.{1,200})"
_ABBREVIATION = (
    r"(?:\b[^\W\d]|\b(?:Mr|Mrs|Ms|Dr|Prof|St|Mt|Ft|Jr|Sr|Gen|Col|Lt|Capt|Sgt|Maj|Rev|Hon|Gov|Sen"
    r"|Rep|No|Nos|Vol|Op|Co|Inc|Ltd|Corp|Bros|Rs|vs|ca|no|pp|al|approx|est|Jan|Feb|Mar|Apr|Jun"
    r"|Jul|Aug|Sept?|Oct|Nov|Dec))\.$"
)
_APPENDICES = ("references", "external links", "further reading", "see also", "citations")


@dataclass(frozen=True)
class Page:
    """Plain text: one paragraph or row a line, under `== Wiki ==` or `## Markdown` headings."""

    title: str
    text: str
    url: str | None = None
    revision: int | None = None


class Passage(NamedTuple):
    section: str
    line: int
    text: str
    whole: bool
    """False for a piece of a long sentence."""


def passages(text: str) -> list[Passage]:
    found = []
    for number, (section, line) in enumerate(_lines(text)):
        for sentence in [line] if len(line) <= EXTRACT_CHARS else _sentences(line):
            whole = len(sentence) <= EXTRACT_CHARS
            found += [Passage(section, number, piece, whole) for piece in _pieces(sentence)]
    return found


def row(headers: list[str], cells: list[str]) -> list[str]:
    """A table's row as lines that can be read alone. Each line of a long row has its first cell."""
    padded = headers + [""] * len(cells)
    pairs = zip(padded, cells, strict=False)
    named = dict.fromkeys(f"{h}: {c}" if h and h != c else c for h, c in pairs if c)
    lines: list[str] = []
    for cell in named:
        if not lines:
            lines.append(cell)
        elif len(lines[-1]) + len(cell) + 2 <= EXTRACT_CHARS:
            lines[-1] += f"; {cell}"
        else:
            first = next(iter(named))
            lines.append(f"{first}; {cell}" if len(first) <= 100 else cell)
    return lines


def _lines(text: str) -> Iterator[tuple[str, str]]:
    path: dict[int, str] = {}
    bare = ""
    headers: list[str] | None = None
    lines = [" ".join(raw.split()) for raw in re.sub(_FOOTNOTE, "", text).splitlines()]
    marked = any(re.fullmatch(_HEADING, line) for line in lines)
    for at, line in enumerate(lines):
        in_table = line.startswith("|") and line.endswith("|")
        headers = headers if in_table else None
        if heading := re.fullmatch(_HEADING, line):
            level = len(heading[1].strip())
            path = {depth: name for depth, name in path.items() if depth < level}
            path[level] = heading[2].strip("= ")
        elif line[:2] not in ("", "^ ") and not any(
            name.lower() in _APPENDICES for name in path.values()
        ):
            if not marked and _is_bare_heading(lines, at):
                bare = line.rstrip(".")
            section = " / ".join(path.values()) or bare
            cells = [cell.strip() for cell in line[1:-1].split("|")] if in_table else []
            if not in_table:
                yield section, line
            elif headers is None:
                headers = cells
                yield section, "; ".join(cells)
            elif line.strip("|-: "):
                yield from ((section, part) for part in row(headers, cells))


def _is_bare_heading(lines: list[str], at: int) -> bool:
    """Dumps leave a heading as a short line above a paragraph. A guess, so the line stays text."""
    if not at or not re.fullmatch(r"\w[^.:;!?|]{1,50}\.?", lines[at]) or lines[at][0].islower():
        return False
    below = next(filter(None, lines[at + 1 : at + 3]), "")
    return lines[at].count(" ") < 6 and (len(below) > 100 or (not lines[at - 1] and bool(below)))


def _sentences(line: str) -> Iterator[str]:
    start = 0
    for stop in re.finditer(r"""[.!?]["”’')]* (?=["“‘'(]?(\w))|[。！？؟।॥။។።۔]+[”’」』）]*""", line):
        ending = line[max(stop.start() - 8, 0) : stop.start() + 1]
        if not (stop[1] or "").islower() and not re.search(_ABBREVIATION, ending):
            yield line[start : stop.end()].strip()
            start = stop.end()
    if rest := line[start:].strip():
        yield rest


def _pieces(sentence: str) -> Iterator[str]:
    start = 0
    while len(sentence) - start > EXTRACT_CHARS:
        low, high = start + EXTRACT_CHARS * 2 // 3, start + EXTRACT_CHARS
        clause = max(sentence.rfind(mark, low, high) for mark in ("; ", ", "))
        space = sentence.rfind(" ", low, high + 1)
        end = clause + 1 if clause > 0 else space if space > 0 else high
        yield sentence[start:end].strip()
        start = sentence.find(" ", end - OVERLAP_CHARS, end) + 1 or end - OVERLAP_CHARS
    yield sentence[start:].strip()
