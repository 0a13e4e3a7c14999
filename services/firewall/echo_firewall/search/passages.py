"""Cuts a page into passages: sentences and rows that fit a slot of ECHO's memory."""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import regex

from echo_core.cam import EXTRACT_CHARS
from echo_firewall.search.notation import LITERAL, PAGE, with_literal_code

OVERLAP_CHARS = 60
"""The pieces of a long sentence overlap, so that a cut hides no name or date."""

_FOOTNOTE = regex.compile(
    r"\[(?:(?:note|nb) \d+|edit|update|[a-z ]{1,30} needed)\]"
    r"|(?=\[)(?<=[.,;:!?\"”’%。，]|[.!?] |(?<![\w.])(?:\p{Lu}\p{Ll}+|\d+)|\p{Lo})"
    r"(?:\[(?:[1-9]\d{0,2}|[a-z])\])+"
)
"""A number in brackets after any other word may be code, as in `plugins[1]`, and stays."""
_HEADING = r"(={2,6}|#{1,6} )(.{1,200})"
_ABBREVIATION = (
    r"(?:\b[^\W\d]|\b(?:Mr|Mrs|Ms|Dr|Prof|St|Mt|Ft|Jr|Sr|Gen|Col|Lt|Capt|Sgt|Maj|Rev|Hon|Gov|Sen"
    r"|Rep|No|Nos|Vol|Op|Co|Inc|Ltd|Corp|Bros|Rs|vs|ca|no|pp|al|approx|est|Jan|Feb|Mar|Apr|Jun"
    r"|Jul|Aug|Sept?|Oct|Nov|Dec))\.$"
)
_STOP = r"""[.!?]["”’')]* (?=["“‘'(]?(\w))|[。！？؟।॥။។።۔]+[”’」』）]*"""
_INSIDE = regex.compile(r"\pM|(?<=(?P<run>[!-~\d〇一二三四五六七八九十百千万萬亿億]))(?&run)")
"""A place within a figure, a name or a letter, in text that has no spaces."""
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
    pages: str = ""
    """Of a PDF: "page 3", or "pages 3–4"."""

    @property
    def place(self) -> str:
        return ", ".join(filter(None, (self.section, self.pages)))


def passages(text: str) -> list[Passage]:
    found = []
    for number, (section, marked) in enumerate(_lines(text)):
        line, *turns = re.split(rf"{PAGE}(\d+){PAGE}", _shown(marked))
        starts, at = [], 0
        for stretch in turns[1::2]:
            starts.append(len(line))
            line += stretch
        for sentence in [line] if 0 < len(line) <= EXTRACT_CHARS else _sentences(line):
            for piece in _pieces(sentence):
                pages = ""
                if starts:
                    at = line.find(piece, at) + 1
                    first, last = (
                        turns[2 * bisect(starts, at - 1 + n) - 2] for n in (0, len(piece) - 1)
                    )
                    pages = f"page {first}" if first == last else f"pages {first}–{last}"
                found.append(Passage(section, number, piece, len(sentence) <= EXTRACT_CHARS, pages))
    return found


def without_appendices(text: str) -> str:
    """For Wikipedia's pages, whose References and the like say nothing of their subject."""
    kept, appendix = [], 0
    for line in text.splitlines():
        heading = re.fullmatch(_HEADING, line.strip())
        if heading and (not appendix or len(heading[1].strip()) <= appendix):
            appendix = len(heading[1].strip()) * (heading[2].strip("= ").lower() in _APPENDICES)
        if not appendix and not line.startswith("^ "):
            kept.append(line)
    return "\n".join(kept)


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
    text = _FOOTNOTE.sub("", with_literal_code(text))
    lines = [" ".join(raw.split()) for raw in text.splitlines()]
    marked = any(re.fullmatch(_HEADING, line) for line in lines)
    for at, line in enumerate(lines):
        in_table = line.startswith("|") and line.endswith("|")
        headers = headers if in_table else None
        if heading := re.fullmatch(_HEADING, line):
            level = len(heading[1].strip())
            path = {depth: name for depth, name in path.items() if depth < level}
            path[level] = _shown(heading[2]).strip("= ")
        elif line:
            if not marked and _is_bare_heading(lines, at):
                bare = line.rstrip(".")
            section = " / ".join(path.values()) or bare
            parts = re.split(r"(?<!\\)\|", line[1:-1]) if in_table else []
            cells = [part.strip().replace("\\|", "|") for part in parts]
            if not in_table:
                yield section, line
            elif headers is None:
                headers = cells
                yield section, "; ".join(cells)
            elif line.strip("|-: "):
                yield from ((section, part) for part in row(headers, cells))


def _shown(line: str) -> str:
    return " ".join(line.replace(LITERAL, "").split()) if LITERAL in line else line


def _is_bare_heading(lines: list[str], at: int) -> bool:
    """Dumps leave a heading as a short line above a paragraph. A guess, so the line stays text."""
    if not at or not re.fullmatch(r"\w[^.:;!?|]{1,50}\.?", lines[at]) or lines[at][0].islower():
        return False
    below = next(filter(None, lines[at + 1 : at + 3]), "")
    return lines[at].count(" ") < 6 and (len(below) > 100 or (not lines[at - 1] and bool(below)))


def _sentences(line: str) -> Iterator[str]:
    start = 0
    for stop in re.finditer(_STOP, line):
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
        clause = max(sentence.rfind(mark, low, high) for mark in ("; ", ", ", *"，、；،"))
        space = sentence.rfind(" ", low, high + 1)
        end = clause + 1 if clause > 0 else space if space > 0 else _between(sentence, high)
        yield sentence[start:end].strip()
        start = sentence.find(" ", end - OVERLAP_CHARS, end) + 1
        start = start or _between(sentence, end - OVERLAP_CHARS)
    yield sentence[start:].strip()


def _between(text: str, at: int) -> int:
    return next((n for n in range(at, at - 30, -1) if not _INSIDE.match(text, n)), at)
