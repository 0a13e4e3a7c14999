"""The grids that a reply shows, and which of them is its answer."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from echo_core.grids import Grid, fault_in
from echo_orchestrator.exams.arc2 import latex
from echo_orchestrator.inputs.fences import split_fences

LABEL_CHARS = 200
"""How far back the words that introduce a grid are read."""

Row = list[int | float | str]

_GAP = r"(?:[\s,&]|(?:#|//)[^\n\[\]]*+)*+"
_OPENING = re.compile(rf"(?<![\w\]])\[{_GAP}(?=\[)")
_LISTED_ROW = re.compile(rf"\[([^\[\]]*+)\]{_GAP}")
_COMPUTED = re.compile(r"[*+]|for\b")
_ROW_NAME = re.compile(r"[-*|> \t]*+(?:row|r) ?\d++[* ]*+[:|=]|\s*+\d++[.:] ", re.IGNORECASE)
_LEAD_IN = re.compile(
    r"(?:(?!size|shape|dimension).){0,200}?"
    r"\b(?:answer|output|input|result|grid)(?:[* ]*+[:=]| is\b:?)",
    re.IGNORECASE,
)
_BULLET = re.compile(r"\s*+(?:[-*] |\d++[.:] |\()")
_CAPTION = re.compile(
    r"\W*+(?:example|test|train|input|output|grid|answer|step|row)", re.IGNORECASE
)
_RELATION = re.compile(r"[:=→]|->")
_QUOTED_ROWS = re.compile(r'\[\s*+(?:"[\d ,]++"[\s,]*+)++\]|"[\d ,]++(?:\\n[\d ,]*+)++"')
_REMARK = re.compile(r"\s(?:#|//|<-|←|\([A-Za-z]{2})")
_CELL = re.compile(r"[^\s,;|&\\\[\]()*`$]+")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?", re.ASCII)
_RULE = re.compile(r"(?=.*[|+])(?=.*-)[-|+: \t]+")
_SIZE = re.compile(r"\W*\d+ ?[x×] ?\d+\W*")
_FORMULA_ENDS = re.compile(r"[ )\]}]*+\$(?P<goes_on>,? *+[a-z])?")
_INTRODUCES = re.compile(r"(?:[:=]|\b(?:is|be|becomes))\W*+$")
_ELLIPSES = ("...", "…", "⋮")

_ONLY_INPUT = re.compile(r"\W*(?:the )?(?:test )?input(?: grid)?(?: \d+)?(?: is| was)?\W*")
_INPUT = re.compile(r"\b(?:(?<!for the test )input|original)")
_ASIDE = re.compile(
    r"\b(?:for (?:reference|comparison)|compared? (?:with|to)|(?:example|train\w*) \d"
    r"|coordinates|positions|indices)"
)
_FINAL = re.compile(r"\b(?:final|answer|test output|solution|we get|gives)")
_ANSWER = re.compile(
    r"\b(?:final|answer|output|solution|result|correct|actually|should be|appl[yi]|transformed"
    r"|gives?|gets?|yields?|becomes?|produces?)"
)


@dataclass(frozen=True)
class _Shown:
    rows: list[Row]
    label: str
    set_apart: bool
    """In a fence or on lines of its own, as opposed to a mention within a sentence."""
    closed: bool = True
    in_passing: bool = False
    """A formula within a sentence that does not lead up to it."""

    @property
    def rank(self) -> int:
        """2: it may be the answer. 1: only if nothing else is. 0: never."""
        label = re.split(r"[.!?] ", self.label.lower().replace("_", " ").rstrip(". "))[-1]
        if _ONLY_INPUT.fullmatch(label):
            return 0
        if (self.in_passing or _ASIDE.search(label)) and not _FINAL.search(label):
            return 1
        return 2 if _ANSWER.search(label) or (self.set_apart and not _INPUT.search(label)) else 1


def read_grid(reply: str) -> Grid | str:
    """The final answer, or a sentence on its fault. No earlier grid stands in for a faulty one."""
    shown = list(_all_shown(split_fences(reply)))
    if not shown:
        return "The reply has no grid."
    answer = max(reversed(shown), key=lambda one: one.rank)
    if not answer.rank:
        return "The reply repeats the input, and has no output grid."
    if not answer.closed:
        return f"The grid is unfinished: its list breaks off after row {len(answer.rows) - 1}."
    if fault := fault_in(answer.rows):
        return f"The grid {fault}."
    return tuple(tuple(map(int, row)) for row in answer.rows)


def _all_shown(parts: Sequence[str]) -> Iterator[_Shown]:
    """In alternating prose and fenced blocks."""
    label = ""
    for place, part in enumerate(parts):
        fenced = place % 2 == 1
        if fenced and not part.strip() and _FINAL.search(label.lower()):
            yield _Shown([], label, set_apart=True)
        text = latex.plain(_QUOTED_ROWS.sub(_unquoted, part))
        done = 0
        for start, end, rows, closed in _lists(text):
            before = text[done:start]
            yield from _in_lines(before, label, fenced)
            set_apart = fenced or not before.rpartition("\n")[2].strip(" \t`*$&")
            label, formula = _label(before, label), _FORMULA_ENDS.match(text, end)
            led_to = set_apart or _INTRODUCES.search(label)
            in_passing = bool(formula and (formula["goes_on"] or not led_to))
            yield _Shown(rows, label, set_apart, closed, in_passing)
            done, label = end, ""
        yield from _in_lines(text[done:], label, fenced)
        label = "" if fenced else _label(text[done:], "")


def _unquoted(strings: re.Match[str]) -> str:
    """JSON's `["1 2", "3 4"]` and `"1 2\\n3 4"`, with a row on each line."""
    rows = re.findall(r"\d[\d ,]*", strings[0])
    if all(len(row) == 1 for row in rows):  # cells, which may not be strings
        return strings[0]
    return "\n".join(["", *rows, ""])


def _label(text: str, earlier: str) -> str:
    """The last line of words in `text`, unless a grid has followed it."""
    for line in reversed(text[-LABEL_CHARS:].split("\n")):
        if _row(line, fenced=False, width=0):
            return ""
        if re.search(r"[A-Za-z]{2}", words := re.sub(r"(?:np|numpy)\.array|\\\w+", "", line)):
            return words.strip()
    return earlier


def _lists(text: str) -> Iterator[tuple[int, int, list[Row], bool]]:
    """Each list of lists: where it starts and ends, its rows, and whether it is closed."""
    end = 0
    while opening := _OPENING.search(text, end):
        end = opening.end()
        written = []
        while row := _LISTED_ROW.match(text, end):
            written.append(_CELL.findall(row[1]))
            end = row.end()
        cells = [cell for row_cells in written for cell in row_cells]
        wordy = len(written) == 1 and cells and not any(map(str.isdigit, "".join(cells)))
        if written and not wordy and "for" not in cells and not _COMPUTED.match(text, end):
            closed = text.startswith("]", end)
            end = end + 1 if closed else _end_of_paragraph(text, end)
            yield opening.start(), end, [list(map(_cell, row)) for row in written], closed


def _end_of_paragraph(text: str, start: int) -> int:
    end = text.find("\n\n", start)
    return len(text) if end < 0 else end


def _cell(word: str) -> int | float | str:
    if not _NUMBER.fullmatch(word):
        return word.strip("\"'")
    return float(word) if "." in word else int(word[:30])


def _in_lines(text: str, earlier: str, fenced: bool) -> Iterator[_Shown]:
    """Grids with a row on each line."""
    label = earlier
    run: list[Row | None] = []  # None is a blank line
    indexed = bulleted = False
    lines = text.split("\n")
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if _RULE.fullmatch(line):
            continue
        if _RULE.fullmatch(following) and not any(run) and _is_heading(line):
            corner = line.strip().removeprefix("|").partition("|")[0].strip(" *").lower()
            indexed = corner in ("", "row", "#", "r/c", "row/col") and any(map(str.isalnum, line))
            continue
        if lead_in := _LEAD_IN.match(line):
            yield from _grids(run, label, fenced, bulleted)
            run, label, indexed = [], lead_in[0], False
        neighbour = run[-1] if run else None
        if not neighbour and fenced and not _SIZE.fullmatch(line):
            neighbour = _row(following, fenced, 0)
        rest = line[lead_in.end() :].rstrip(".") if lead_in else line
        if (row := _row(rest, fenced, len(neighbour or ()))) is not None:
            bulleted = bool(_BULLET.match(line))
            run.append(row[1:] if indexed and not _ROW_NAME.match(line) else row)
        elif not rest.strip():
            run.append(None)
        else:
            yield from _grids(run, label, fenced, bulleted)
            label = _label(line, "" if any(run) else label)
            run, indexed = [], False
    yield from _grids(run, label, fenced, bulleted)


def _is_heading(line: str) -> bool:
    """Markdown makes a table's first line its heading, and models often put a row there."""
    cells = [cell.strip(" *") for cell in line.strip().removeprefix("|").rstrip("|").split("|")]
    counted = len(cells) > 3 and cells == [str(n) for n in range(len(cells))]
    return "|" in line and (counted or not all(map(_NUMBER.fullmatch, cells)))


def _grids(run: list[Row | None], label: str, fenced: bool, bulleted: bool) -> Iterator[_Shown]:
    groups = [
        [row for row in rows if row is not None]
        for blank, rows in groupby(run, lambda row: row is None)
        if not blank
    ]
    if groups and all(len(rows) == 1 for rows in groups):  # double-spaced
        groups = [[rows[0] for rows in groups]]
    for place, rows in enumerate(groups):
        set_apart = fenced or (len(rows) > 1 and not bulleted)
        yield _Shown([] if rows == [[]] else rows, "" if place else label, set_apart)


def _row(line: str, fenced: bool, width: int) -> Row | None:
    """A line's cells, sound or not, if it is meant as a row. `width` is that of the row beside."""
    name = _ROW_NAME.match(line)
    bare = _REMARK.split(line[name.end() :] if name else line.lstrip("> \t"), maxsplit=1)[0].strip()
    if bare == "[]":
        return []
    words = _CELL.findall(bare.removeprefix("- "))
    if not words or _CAPTION.match(bare) or _RELATION.search(bare):
        return None
    if not width and _SIZE.fullmatch(bare):
        return None
    if len(words) == 1 and (digits := words[0].strip("\"'")).isascii() and digits.isdigit():
        return [int(digit) for digit in digits]
    numbers = sum(bool(_NUMBER.fullmatch(word)) for word in words)
    short = all(len(word) == 1 or word in _ELLIPSES or _NUMBER.fullmatch(word) for word in words)
    if short:
        lettered = fenced and len(words) > 1 and all(map(str.isalnum, words))
        is_row = numbers or lettered or (width and (words[0] in _ELLIPSES or len(words) == width))
    elif len(words) == 1 and len(words[0]) == width and any(map(str.isdigit, words[0])):
        return list(map(_cell, words[0]))
    else:
        fits = len(words) == width
        is_row = (fits or fenced) if 2 * numbers > len(words) else fits and fenced and numbers
    return list(map(_cell, words)) if is_row else None
