"""Prints a PDF's lines of text, a page of JSON at a time.

It runs as a process of its own, since a small PDF can unpack or nest without end.
"""

import json
import math
import re
import resource
import signal
import sys
import unicodedata
from collections.abc import Iterator
from ctypes import c_double
from itertools import chain, groupby, pairwise
from statistics import median
from typing import NamedTuple

import pypdfium2
from pypdfium2 import raw

MAX_PAGES = 10_000
MAX_PAGE_CPU_S = 5
MAX_MEMORY_BYTES = 2**30
UNREADABLE, HAS_ATTACHMENTS = 3, 4
"""Exit statuses. Any other but 0 means that a limit was passed."""


class Glyph(NamedTuple):
    text: str
    left: float
    right: float
    y: float
    size: float
    space: int
    """Before it: none (0), one that pdfium sees (1), or one that the file has (2)."""


class Line(NamedTuple):
    """A line, or the part of one that stands in a cell or column of its own."""

    runs: list[tuple[int, str]]
    """Text that is raised (1), lowered (-1) or neither (0)."""
    left: float
    right: float
    y: float
    size: float


def main(path: str) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    signal.setitimer(signal.ITIMER_PROF, MAX_PAGE_CPU_S)
    try:
        document = pypdfium2.PdfDocument(path)
    except pypdfium2.PdfiumError:
        sys.exit(UNREADABLE)
    if len(document) > MAX_PAGES:
        sys.exit(1)
    for number in range(len(document)):
        signal.setitimer(signal.ITIMER_PROF, MAX_PAGE_CPU_S)
        if number % 100 == 99:  # pdfium keeps all that it has read, pictures too.
            document.close()
            document = pypdfium2.PdfDocument(path)
        try:
            print(json.dumps(_page(document[number])))
        except pypdfium2.PdfiumError:
            print(json.dumps([[], True]))
    sys.exit(HAS_ATTACHMENTS if document.count_attachments() else 0)


def _page(page: pypdfium2.PdfPage) -> tuple[list[Line], bool]:
    """Its lines, and whether it shows something that they do not hold, as a scan does."""
    glyphs = list(_glyphs(page.get_textpage()))
    if sum(not one.text.isprintable() for one in glyphs) > len(glyphs) / 4:
        return [], True  # Its fonts do not say which letters they draw.
    unread = not glyphs and raw.FPDFPage_CountObjects(page) > 3
    if len(glyphs) < 200:
        for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
            left, bottom, right, top = picture.get_bounds()
            unread |= not glyphs or (right - left) * (top - bottom) > math.prod(page.get_size()) / 2
    page.close()
    return [_line(_in_reading_order(line)) for line in _side_by_side(_with_marks(glyphs))], unread


def _with_marks(glyphs: list[Glyph]) -> list[Glyph]:
    """Each vowel or tone mark joins the letter that it stands on. pdfium gives some far from it."""
    letters: list[Glyph] = []
    marks: list[tuple[int, Glyph]] = []
    for glyph in glyphs:
        if not letters or unicodedata.category(glyph.text) != "Mn":
            letters.append(glyph)
        elif not "\u0590" <= glyph.text <= "\u06ff":  # Hebrew's and Arabic's have wrong places
            marks.append((len(letters) - 1, glyph))
    for last, mark in marks:
        x = (mark.left + mark.right) / 2 - 0.1
        near = chain(range(last, max(last - 150, -1), -1), range(last, min(last + 9, len(letters))))
        under = (
            at
            for at in near
            if letters[at].left <= x <= letters[at].right
            and abs(letters[at].y - mark.y) < mark.size
        )
        at = next(under, last)
        letters[at] = letters[at]._replace(text=letters[at].text + mark.text)
    return letters


def _side_by_side(glyphs: list[Glyph]) -> Iterator[list[Glyph]]:
    """Splits them where the line changes, or has a gap that no space explains. Code has none."""
    lines: list[list[Glyph]] = []
    for glyph in glyphs:
        last = lines[-1][-1] if lines else None
        if not last or abs(glyph.y - last.y) > 0.8 * max(last.size, glyph.size):
            lines.append([])
        lines[-1].append(glyph)
    for line in lines:
        # pdfium turns single words around, but not a line that runs from the right.
        turned = any(map(_runs_left, line))
        line.sort(key=lambda glyph: glyph.left if turned else 0)
        typed = all(one.text.isascii() for one in line) and len({one.text for one in line}) > 10
        code = typed and len({round(one.right - one.left) for one in line}) == 1
        start = 0
        for at, (last, glyph) in enumerate(pairwise([] if code else line), 1):
            if _gap(last, glyph) > max(last.size, glyph.size) * (2 if glyph.space > 1 else 0.9):
                yield line[start:at]
                start = at
        yield line[start:]


def _runs_left(glyph: Glyph) -> bool:
    return unicodedata.bidirectional(glyph.text[0]) in ("R", "AL")


def _in_reading_order(glyphs: list[Glyph]) -> list[Glyph]:
    """From the right, if that is how the line runs. Figures and Latin words keep their order."""
    if not any(map(_runs_left, glyphs)):
        return glyphs
    kinds = "".join(
        "R" if _runs_left(one) else "L" if one.text.isalnum() else "." for one in glyphs
    )
    step = -1 if 2 * kinds.count("R") > kinds.count("L") else 1
    order = [glyph._replace(space=0) for glyph in glyphs[::step]]
    for run in re.finditer(r"L(?:[L.]*L)?" if step < 0 else r"R(?:[R.]*R)?", kinds[::step]):
        order[run.start() : run.end()] = order[run.start() : run.end()][::-1]
    return order


def _glyphs(page: pypdfium2.PdfTextPage) -> Iterator[Glyph]:
    """Measured along the way that the text runs, so that a page may be turned."""
    text, x, y, box, matrix = page.raw, c_double(), c_double(), raw.FS_RECTF(), raw.FS_MATRIX()
    space = 0
    for at in range(page.count_chars()):
        letter = chr(min(raw.FPDFText_GetUnicode(text, at), sys.maxunicode))
        if letter.isspace():
            space = max(space, int(letter == " ") if raw.FPDFText_IsGenerated(text, at) else 2)
            continue
        raw.FPDFText_GetCharOrigin(text, at, x, y)
        raw.FPDFText_GetLooseCharBox(text, at, box)
        raw.FPDFText_GetMatrix(text, at, matrix)
        angle = math.atan2(matrix.b, matrix.a)
        cos, sin = math.cos(angle), math.sin(angle)
        left, right = sorted((box.left * cos + box.bottom * sin, box.right * cos + box.top * sin))
        size = abs(raw.FPDFText_GetFontSize(text, at) * (matrix.d * cos - matrix.c * sin))
        height = y.value * cos - x.value * sin
        # A font's own raised digits stand on the line, and only their ink shows that they are.
        if letter.isdecimal() and not angle and page.get_charbox(at)[1] > height + 0.2 * size:
            height, size = height + 0.4 * size, 0.7 * size
        yield Glyph("-" if letter in "\x02\ufffe\xad" else letter, left, right, height, size, space)
        space = 0


def _gap(before: Glyph, glyph: Glyph) -> float:
    return max(glyph.left - before.right, before.left - glyph.right)


def _line(glyphs: list[Glyph]) -> Line:
    base = max(glyphs, key=lambda glyph: glyph.size)
    letters: list[tuple[int, str]] = []
    for before, glyph in pairwise([glyphs[0], *glyphs]):
        rise = (glyph.y - base.y) / (base.size or 1)
        small = glyph.size < 0.9 * base.size or not glyph.text[0].isalpha()
        level = small * ((rise > 0.2) - (rise < -0.08 and glyph.size < 0.9 * base.size))
        # Beside the marks of other scripts, pdfium finds spaces that have no width.
        gap = _gap(before, glyph) / (base.size or 1)
        if gap > 0.15 or (glyph.space and (gap > 0.05 or glyph.text.isascii())):
            letters.append((level if letters and letters[-1][0] == level else 0, " "))
        letters.append((level, glyph.text))
    runs = [
        (level, "".join(text for _, text in run))
        for level, run in groupby(letters, lambda one: one[0])
    ]
    left, right = min(one.left for one in glyphs), max(one.right for one in glyphs)
    return Line(runs, left, right, base.y, round(median(one.size for one in glyphs), 1))


if __name__ == "__main__":
    main(sys.argv[1])
