"""Puts a PDF's lines together as headings, paragraphs and rows, each with its page."""

import json
import re
import subprocess
import sys
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby, pairwise, takewhile
from pathlib import Path

from echo_core.errors import InputError
from echo_firewall.search import pdf_lines
from echo_firewall.search.limits import DAMAGED, MAX_TEXT_BYTES, Unreadable
from echo_firewall.search.notation import PAGE, lowered, raised, unwrapped
from echo_firewall.search.passages import row

MAX_CELL_LINES = 8

_ITEM = r"[•◦▪‣●·*–-]\s|\(?\d{1,3}[.)]\s"
_END = r"""[.!?:。！？؟]["”’')]*$"""
_SHAPES = "[\u2f00-\u2fdf\ufb00-\ufdcf\ufdf0-\ufdff\ufe70-\ufefc]+"
"""Ligatures, and other shapes that a font has for ordinary letters."""


@dataclass(slots=True)
class _Line:
    cells: list[str]
    spans: list[tuple[float, float]]
    """Each cell's left and right."""
    y: float
    low: float
    """The height of its last cell's last line."""
    size: float

    @property
    def text(self) -> str:
        return " ".join(self.cells)

    @property
    def width(self) -> float:
        return self.spans[-1][1] - self.spans[0][0]


def read(path: Path, missed: Callable[[str], None]) -> tuple[str, str]:
    """Its title, if its first page has a heading, and its text."""
    pages, scans = _pages(path, missed)
    if not any(pages):
        raise Unreadable("no text, as in a scan. Run it through OCR")
    if scans:
        runs = ([n for _, n in run] for _, run in groupby(enumerate(scans), lambda n: n[1] - n[0]))
        spans = ", ".join(f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs)
        missed(f"no text on page{'s' * (len(scans) > 1)} {spans}, as in a scan")
    text = _unhyphenated("\x1e".join("".join(block) for block in _Flow(pages).blocks))
    text = unwrapped(re.sub(r"(?<=\w[/_–—])\n(?=\w)", "", text)).replace("\x1e", "\n")
    title = re.search(r"(?m)^#+ (.+)", text.partition(f"{PAGE}2{PAGE}")[0])
    return title[1] if title else "", text


def _pages(path: Path, missed: Callable[[str], None]) -> tuple[list[list[_Line]], list[int]]:
    command = [sys.executable, "-P", pdf_lines.__file__, str(path.absolute())]
    pages, scans, chars = [], [], 0
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        for number, (lines, unread) in enumerate(map(_whole, child.stdout or ()), 1):
            pages.append(_rows([pdf_lines.Line(*line) for line in lines]))
            scans += [number] * unread
            if (chars := chars + sum(len(line.text) for line in pages[-1])) > MAX_TEXT_BYTES:
                child.kill()
                raise InputError(f"{path} is over {MAX_TEXT_BYTES:,} characters. Split it.")
    if child.returncode == pdf_lines.UNREADABLE:
        raise Unreadable(DAMAGED)
    if child.returncode == pdf_lines.HAS_ATTACHMENTS:
        missed("attached files")
    elif child.returncode:
        raise InputError(
            f"{path} has over {pdf_lines.MAX_PAGES:,} pages, or one that takes over "
            f"{pdf_lines.MAX_PAGE_CPU_S} s or 1 GiB to read. Split it, or remove it."
        )
    return pages, scans


def _whole(printed: bytes) -> tuple[list[pdf_lines.Line], bool]:
    lines, unread = json.loads(printed) if printed.endswith(b"\n") else ([], False)
    return lines, unread


def _rows(parts: list[pdf_lines.Line]) -> list[_Line]:
    """Parts side by side become cells. A cell's lines are drawn before the next cell's."""
    lines: list[_Line] = []
    notes = _note_marks(parts)
    for part in parts:
        if not (text := _text(part, notes)):
            continue
        beside = list(takewhile(partial(_is_beside, part), lines[: -MAX_CELL_LINES - 1 : -1]))
        level = [abs(line.y - part.y) < 0.5 * part.size for line in beside]
        if any(level):
            below = [f"\n{lines.pop().text}" for _ in range(level.index(True))]
            lines[-1].cells[-1] += "".join(reversed(below))
            lines[-1].cells.append(text)
            lines[-1].spans.append((part.left, part.right))
        elif lines and _is_in_last_cell(part, lines[-1]):
            lines[-1].cells[-1] += f"\n{text}"
        else:
            lines.append(_Line([text], [(part.left, part.right)], part.y, part.y, part.size))
        lines[-1].low = part.y
    return lines


def _is_beside(part: pdf_lines.Line, line: _Line) -> bool:
    return all(min(right, part.right) <= max(left, part.left) for left, right in line.spans)


def _is_in_last_cell(part: pdf_lines.Line, line: _Line) -> bool:
    under = part.left > line.spans[-1][0] - part.size > line.spans[0][1]
    return under and 0 < line.low - part.y < 1.5 * part.size


def _note_marks(parts: list[pdf_lines.Line]) -> set[str]:
    """Numbers that are raised once in the text, and begin a note below it."""
    marked: dict[str, list[pdf_lines.Line]] = defaultdict(list)
    labels = set()
    for part in parts:
        label = re.match(r"\d+(?=\s*[^\W\d])", "".join(text for _, text in part.runs))
        above = marked[label[0]] if label else []
        is_below = len(above) == 1 and part.y < above[0].y
        if label and is_below and (part.runs[0][0] > 0 or part.size < above[0].size - 0.5):
            labels.add(label[0])
        for (_, before), (level, text) in pairwise(part.runs):
            marked[text] += [part] * (level > 0 and not before.endswith(" "))
    return labels


def _text(part: pdf_lines.Line, notes: set[str]) -> str:
    text = ""
    for level, run in part.runs:
        if level > 0 and run in notes:
            run = "" if text else f"{run} "
        elif level:
            run = (raised if level > 0 else lowered)(text, run)
        text += run
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = re.sub(_SHAPES, lambda shapes: unicodedata.normalize("NFKC", shapes[0]), text)
    return re.sub("[\x00-\x1f\ue000-\uf8ff]", "", text).strip()


class _Flow:
    """Lines as blocks of text. A paragraph goes on past notes and running lines, and over pages."""

    def __init__(self, pages: list[list[_Line]]) -> None:
        self.blocks: list[list[str]] = []
        self._paragraph: list[str] = []
        self._bare: list[str] = []
        """The last heading, until text follows it."""
        self._headers: _Line | None = None
        self._before: _Line | None = None
        self._mark = self._mark_before = ""
        sizes: Counter[float] = Counter()
        for line in chain(*pages):
            sizes[line.size] += len(line.text)
        self._body = sizes.most_common(1)[0][0]
        self._large = sorted((size for size in sizes if size > 1.15 * self._body), reverse=True)
        self._running = Counter(
            key for n, page in enumerate(pages, 1) for one in _edges(page) for key in _keys(one, n)
        )
        self._seen: set[object] = set()
        for number, page in enumerate(pages, 1):
            if page:
                self._page(number, page)
        self._end_section()

    def _page(self, number: int, page: list[_Line]) -> None:
        self._mark = f"{PAGE}{number}{PAGE}"
        wide = 0.7 * sorted(line.width for line in page)[len(page) * 4 // 5]
        for edge in _edges(page):
            keys = {key for key in _keys(edge, number) if self._running[key] > 1}
            if keys or edge.text.isdecimal():
                page = [line for line in page if line is not edge]
            if keys and not keys & self._seen:
                self.blocks.append([self._mark, edge.text])
            self._seen |= keys
        text = (
            at for at, one in enumerate(page, 1) if one.size > 0.95 * self._body or one.cells[2:]
        )
        end = max(text, default=len(page))
        page, notes = page[:end], page[end:]
        for line in page:
            self._add(line, wide)
        held = self._paragraph, self._before, self._mark_before
        self._paragraph = []
        for line in notes:
            self._add(line, wide)
        self._paragraph, self._before, self._mark_before = held

    def _add(self, line: _Line, wide: float) -> None:
        numbered = len(line.cells) == 2 and re.fullmatch(rf"{_ITEM}|[\d.]* ", f"{line.cells[0]} ")
        heading = line.size in self._large and len(line.text) <= 120 and line.text[-1] not in ".。"
        self._bare = self._bare if heading else []
        if heading:
            self._heading(line)
        elif line.cells[1:] and (not numbered or self._columns(line)):
            self._row(line)
        elif self._paragraph and self._before and _continues(self._before, line, wide):
            self._paragraph += ["\n", self._mark * (self._mark != self._mark_before), line.text]
        else:
            self._paragraph = [self._mark, line.text]
            self.blocks.append(self._paragraph)
        self._before, self._mark_before = line, self._mark

    def _heading(self, line: _Line) -> None:
        above = self._before
        goes_on = above and above.size == line.size and 0 < above.y - line.y < 1.5 * line.size
        if self._bare and goes_on:
            self._bare.append(f"\n{line.text}")
        else:
            if above and above.size <= line.size:
                self._end_section()
            self._bare = ["#" * min(self._large.index(line.size) + 1, 6) + " ", line.text]
            self.blocks.append(self._bare)
        self._paragraph = []

    def _end_section(self) -> None:
        """Large print with nothing under it, as on a cover or a slide, is text as well."""
        if self._bare:
            self.blocks.append([self._mark_before, *self._bare[1:]])

    def _columns(self, line: _Line) -> list[str]:
        """Its cells' headers, if it goes on with a table. An empty cell leaves no trace."""
        if self._paragraph or not (self._headers and self._before and self._before.cells[1:]):
            return []
        if len(line.cells) == len(self._headers.cells):
            return self._headers.cells
        found = [
            header
            for left, right in line.spans
            for header, (start, end) in zip(self._headers.cells, self._headers.spans, strict=True)
            if min(abs(left - start), abs(right - end), abs(left + right - start - end)) < 2
        ]
        return found if len(found) == len(line.cells) else []

    def _row(self, line: _Line) -> None:
        if not (headers := self._columns(line)):
            self._headers = line
        if len(headers) == 2 and re.search(r"[\d:]", "".join(headers)):
            headers = []  # Names and values, rather.
        self.blocks += [[self._mark, text] for text in row(headers, line.cells)]
        self._paragraph = []


def _edges(page: list[_Line]) -> list[_Line]:
    """The top and the bottom line, if they stand apart from the rest."""
    order = sorted(page, key=lambda line: line.y)
    pairs = [order[:2], order[:-3:-1]] if page[1:] else []
    apart = [(edge, inner) for edge, inner in pairs if abs(edge.y - inner.y) > 1.8 * edge.size]
    return [edge for edge, inner in apart if not len(edge.cells) == len(inner.cells) > 1]


def _keys(line: _Line, page: int) -> Iterator[object]:
    """What a running line shares with those of other pages, whose number may be another."""
    yield round(line.y), line.text
    text = "|".join(line.cells)
    for number in re.finditer(r"(?i)(?:^|page |[|·–—-] ?)(\d{1,5})(?= ?(?:$|[|/·–—-]|of ))", text):
        yield round(line.y), text[: number.start()], text[number.end() :], int(number[1]) - page


def _continues(before: _Line, line: _Line, wide: float) -> bool:
    if abs(before.size - line.size) > 0.15 * line.size or re.match(_ITEM, line.text):
        return False
    width, drop = before.width, (before.low - line.y) / (line.size or 1)
    full = width > max(wide, 15 * line.size) * (1 if drop > 0 else 0.5)
    if re.search(_END, before.text):
        return full and 0 < drop < 1.5
    return line.text[:1].islower() or (full and drop < 2.5)


def _unhyphenated(text: str) -> str:
    """A hyphen at a line's end goes or stays as the document writes that word, or most such."""
    words = {word[0].lower() for word in re.finditer(r"\w+(?:-\n?\w+)*", text)}
    cut = re.compile(rf"(?<![\w-])([\w-]+)-\n((?:{PAGE}\d+{PAGE})?)(?=(\w+))")

    def split(start: str, end: str) -> int:
        return ((start + end).lower() in words) - (f"{start}-{end}".lower() in words)

    usually = sum(split(start, end) for start, _, end in cut.findall(text))

    def joined(found: re.Match[str]) -> str:
        start, mark, end = found.groups()
        guess = usually > -2 and not words.issuperset((start.lower(), end))
        one_word = (start + end).isalpha() and end.islower() and 2 * split(start, end) + guess > 0
        return f"{start}{'' if one_word else '-'}{mark}"

    return cut.sub(joined, text)
