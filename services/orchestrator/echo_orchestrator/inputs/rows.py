"""Users' workbooks, CSV, TSV and JSON files, as rows that know their line numbers."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, product
from pathlib import Path
from typing import Any

from echo_core.errors import InputError
from echo_core.suggestions import nearest
from echo_orchestrator.inputs import texts, workbooks

NAMED_COLUMNS = 8
MAX_ROWS = 1_000_000
HEADER_LINES = 20
"""How far down a table its header may stand."""

Row = tuple[int, dict[str, Any]]
Wanted = Sequence[str] | Mapping[str, Sequence[str]]
"""A header's columns, perhaps each with the other names that will do."""

_FILLED = re.compile(r"\S")
_RULE = re.compile(r":?-{3,}:?|")
"""A cell of an empty row, or of the line under a Markdown table's header."""


class NoHeader(InputError):
    """No row near the top has every column."""


@dataclass(frozen=True)
class Table:
    rows: Iterator[Row]
    """Keyed by `column_name`."""
    separator: str | None = None
    """None for JSON, whose values need not be text."""
    header: tuple[int, Sequence[str]] = (0, ())
    """Its line and its names, which may repeat."""
    doubts: tuple[str, ...] = ()


def json_lines(path: Path | str) -> Iterator[Row]:
    """Each object with its line number. Keys are stripped and in lower case."""
    values = _lines(path, io.StringIO(texts.read_text(path), newline=None), json.JSONDecoder())
    return _limited(path, _objects(path, values, lambda key: key.strip().lower()))


def read_table(path: Path | str, columns: Wanted, encoding: str | None = None) -> Table:
    """A workbook, CSV or TSV with these columns and maybe others, JSON Lines, or a JSON array."""
    data = texts.read_bytes(path)
    if workbooks.is_workbook(data):
        return _sheet(path, workbooks.sheets(path, data), columns)
    data, doubts = texts.as_utf8(path, data, [encoding] if encoding else texts.AS_EXCEL_SAVES)
    return replace(_from_text(path, data, columns), doubts=doubts)


def _from_text(path: Path | str, data: bytes, columns: Wanted) -> Table:
    start = "".join(islice(filter(str.strip, texts.lines(data)), 2)).lstrip()
    lines = texts.lines(data)
    # 1.50 keeps its last figure, and the NaN that pandas writes for a gap is no value.
    decoder = json.JSONDecoder(
        parse_float=str, parse_constant=lambda _: None, object_pairs_hook=_without_repeats
    )
    if re.match(r"\[\s*[{\]]", start):
        values = _array(path, lines.read(), decoder)
    elif ".json" in Path(path).name.lower() or re.match(r'\{\s*["\'“]', start):
        values = _lines(path, lines, decoder)
    elif start:
        return _delimited(path, lines, columns)
    else:
        raise InputError(f"{path} is empty. Start it with the header: {','.join(columns)}")
    return Table(_limited(path, _objects(path, values, column_name)))


def column_name(cell: str) -> str:
    """`Option A`, `option-a` and `OPTION_A:` are one name."""
    return re.sub(r"[\s_.\-\ufeff\u200b]+", "_", cell.lower()).strip("_:*")


def no_column(column: str, names: Iterable[str]) -> str:
    names = [name for name in names if name]
    near = "gold" if column == "answer" and "gold" in names else nearest(column, names)
    advice = f"If {near[:40]!r} is meant, rename it." if near else "Add one, or rename one."
    others = ", ".join(repr(name[:40]) for name in sorted(names)[:NAMED_COLUMNS])
    among = f" There is also {others}." if names and not near else ""
    return f"no column is named {column!r}.{among} {advice}"


def _limited(path: Path | str, rows: Iterator[Row]) -> Iterator[Row]:
    for count, row in enumerate(rows):
        if count == MAX_ROWS:
            raise InputError(f"{path} has over {MAX_ROWS:,} rows. Split it.")
        yield row


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(value := dict(pairs)) < len(pairs):
        raise json.JSONDecodeError("two keys have the same name", "", 0)
    return value


def _decode(
    path: Path | str, line: int, decoder: json.JSONDecoder, text: str, start: int
) -> tuple[Any, int]:
    """The value that starts on this line, and where the next thing after it starts."""
    try:
        value, end = decoder.raw_decode(text, start)
        if "\\ud" in text[start:end].lower():  # half a surrogate pair is no text
            json.dumps(value, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "too deep, too long or not Unicode")
        line += text.rstrip().count("\n", start, getattr(error, "pos", start))
        raise _broken(path, line, cause) from error
    return value, _skip(text, end)


def _skip(text: str, start: int) -> int:
    found = _FILLED.search(text, start)
    return found.start() if found else len(text)


def _broken(path: Path | str, line: int, cause: str) -> InputError:
    return InputError(
        f"{path}, line {line}: broken JSON ({cause}). Write one JSON object on each line."
    )


def _lines(
    path: Path | str, lines: Iterable[str], decoder: json.JSONDecoder
) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines, 1):
        if content := line.strip().removeprefix("\ufeff"):
            value, end = _decode(path, number, decoder, content, 0)
            if end < len(content):
                raise _broken(path, number, "more follows the value")
            yield number, value


def _array(path: Path | str, text: str, decoder: json.JSONDecoder) -> Iterator[tuple[int, Any]]:
    """Element by element, so that each has its line and a long array is refused early."""
    at = _skip(text, text.index("[") + 1)
    line = text.count("\n", 0, at) + 1
    while not text.startswith("]", at):
        value, end = _decode(path, line, decoder, text, at)
        yield line, value
        if text.startswith(",", end):
            end = _skip(text, end + 1)
        elif not text.startswith("]", end):
            raise _broken(path, line, "no comma or ] follows this object")
        line, at = line + text.count("\n", at, end), end
    if text[at + 1 :].strip():
        raise _broken(path, line, "more follows the array")


def _objects(
    path: Path | str, values: Iterator[tuple[int, Any]], name: Callable[[str], str]
) -> Iterator[Row]:
    for number, value in values:
        if not isinstance(value, dict):
            raise InputError(
                f"{path}, line {number}: not an object. Write one JSON object on each line."
            )
        row = {name(key): field for key, field in value.items()}
        if len(row) < len(value):
            raise InputError(f"{path}, line {number}: two keys have the same name. Remove one.")
        yield number, row


def _lacking(columns: Wanted, names: Sequence[str]) -> list[str]:
    others = columns if isinstance(columns, Mapping) else {}
    return [one for one in columns if {one, *others.get(one, ())}.isdisjoint(names)]


def _delimited(path: Path | str, lines: Iterator[str], columns: Wanted) -> Table:
    """The header is the first row that has every column, under any separator."""
    csv.field_size_limit(texts.MAX_BYTES)
    top = list(islice(lines, 2 * HEADER_LINES))
    clipped = [line[:20_000] for line in top]
    candidates: list[tuple[int, list[str]]] = []
    for start, separator in product(range(min(len(top), HEADER_LINES)), ",;\t|"):
        reader = csv.reader(clipped[start:], delimiter=separator, skipinitialspace=True)
        names = [column_name(cell) for cell in next(reader)]
        if not _lacking(columns, names):
            end = start + reader.line_num
            rows = _records(path, chain(top[end:], lines), end, separator, names)
            return Table(_limited(path, rows), separator, (start + 1, names))
        candidates.append((start + 1, names[:100]))
    raise _no_header(path, candidates, columns)


def _sheet(path: Path | str, sheets: dict[str, workbooks.Sheet], columns: Wanted) -> Table:
    """The one that has the header."""
    candidates: list[tuple[int, list[str]]] = [(1, [])]
    headers: dict[str, tuple[int, list[str]]] = {}
    for title, sheet in sheets.items():
        for line, cells in islice(sheet, HEADER_LINES):
            candidates.append((line, list(map(column_name, cells))))
            if not _lacking(columns, candidates[-1][1]):
                headers[title] = candidates[-1]
                break
    if not headers:
        raise _no_header(path, candidates, columns)
    title, *others = headers
    if others:
        raise InputError(
            f"{path} has a table of {next(iter(columns))}s on the sheet {title!r}, and one on "
            f"{others[0]!r}. Hide the sheets that are not meant, or join them."
        )
    names = headers[title][1]
    rows = ((line, _row(names, [*cells, *[""] * len(names)])) for line, cells in sheets[title])
    return Table(_limited(path, ((n, row) for n, row in rows if row)), "\t", headers[title])


def _no_header(
    path: Path | str, candidates: list[tuple[int, list[str]]], columns: Wanted
) -> NoHeader:
    def likeness(candidate: tuple[int, list[str]]) -> int:
        names = candidate[1]
        return sum(bool(nearest(one, names)) for one in columns) - len(_lacking(columns, names))

    line, names = max(candidates, key=likeness)
    missing = _lacking(columns, names)[0]
    return NoHeader(
        f"{path}, line {line}: {no_column(missing, set(names) - set(columns))} A header such as "
        f"`{','.join(columns)}` must stand in the first {HEADER_LINES} lines."
    )


def _row(names: list[str], cells: list[str]) -> dict[str, str]:
    """Nothing for an empty row, or for the header again."""
    pairs = [(name, cell.strip()) for name, cell in zip(names, cells, strict=False)]
    told = any(cell and name for name, cell in pairs)
    return dict(pairs) if told and any(column_name(cell) != name for name, cell in pairs) else {}


def _records(
    path: Path | str, lines: Iterable[str], top: int, separator: str, names: list[str]
) -> Iterator[Row]:
    width = max(n for n, name in enumerate(names, 1) if name)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number = top + 1
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            line, number = number, top + reader.line_num + 1
            if all(map(_RULE.fullmatch, cells)):
                continue
            if any(cells[width:]):
                raise InputError(
                    f"{path}, line {line}: more cells than the header has names. Put double "
                    f"quotes around any text that holds {separator!r}, or name the column."
                )
            if len(cells) < width:  # a lost cell would shift the others into wrong columns
                raise InputError(
                    f"{path}, line {line}: a short row, with {len(cells)} of the header's {width} "
                    f"cells. Add what is missing (a {separator!r} for an empty cell), or remove it."
                )
            if row := _row(names, cells):
                yield line, row
    except csv.Error as error:
        raise InputError(
            f"{path}, line {number}: broken row ({error}). "
            "Close each quoted cell, and double the quotes inside it."
        ) from error
