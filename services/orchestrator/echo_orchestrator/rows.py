"""Users' CSV, TSV and JSON Lines files, as rows that know their line numbers."""

import contextlib
import csv
import gzip
import io
import json
import sys
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from echo_core.errors import InputError

MAX_BYTES = 256 * 2**20
"""In one file, after decompression."""
MAX_ROWS = 1_000_000
HEADER_LINES = 20
"""How far down a table its header may stand."""

Row = tuple[int, dict[str, Any]]


def read_text(path: Path | str) -> str:
    """A UTF-8 file's text, gzipped or not. `-` is standard input."""
    try:
        with contextlib.ExitStack() as stack:
            opener = gzip.open if str(path).lower().endswith(".gz") else open
            file = sys.stdin.buffer if str(path) == "-" else stack.enter_context(opener(path, "rb"))
            data = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {cause}. Check the path and the file.") from error
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES // 2**20} MiB. Split it.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f'{path} is a workbook or an archive. Save it as "CSV UTF-8".')
    advice = 'Save it as UTF-8 (in a spreadsheet, "CSV UTF-8").'
    if b"\0" in data:
        raise InputError(f"{path} is not UTF-8 text. {advice}")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text. {advice}") from error


def json_lines(path: Path | str) -> Iterator[Row]:
    """Each object with its line number. Keys are stripped and in lower case."""
    return _limited(path, _objects(path, read_text(path)))


def table_rows(path: Path | str, columns: Sequence[str]) -> Iterator[Row]:
    """The rows of a CSV, TSV or JSON Lines file that has these columns, and maybe others."""
    text = read_text(path)
    if ".jsonl" in Path(path).name.lower() or text.lstrip().startswith(("{", "[{", "[\n")):
        return _limited(path, _objects(path, text, decimal=str))  # 1.50 keeps its last figure
    return _limited(path, _records(path, text, columns))


def _limited(path: Path | str, rows: Iterator[Row]) -> Iterator[Row]:
    for count, row in enumerate(rows):
        if count == MAX_ROWS:
            raise InputError(f"{path} has over {MAX_ROWS:,} rows. Split it.")
        yield row


def _objects(path: Path | str, text: str, decimal: type | None = None) -> Iterator[Row]:
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if not line.strip():
            continue
        advice = "Write one JSON object on each line."
        try:
            value = json.loads(line, parse_float=decimal)
            if "\\ud" in line or "\\uD" in line:  # half a surrogate pair is no text
                json.dumps(value, ensure_ascii=False).encode()
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too deep, too long or not Unicode")
            raise InputError(f"{path}, line {number}: broken JSON ({cause}). {advice}") from error
        if not isinstance(value, dict):
            raise InputError(f"{path}, line {number}: not an object. {advice}")
        row = {key.strip().lower(): field for key, field in value.items()}
        if len(row) < len(value):
            raise InputError(f"{path}, line {number}: two keys have the same name. Remove one.")
        yield number, row


def _header(
    path: Path | str, lines: list[str], columns: Sequence[str]
) -> tuple[int, str, list[str]]:
    """The header's line number, separator and names: the first line that has every column."""
    nearest: tuple[int, list[str]] = (1, list(columns))
    for number, line in enumerate(lines[:HEADER_LINES], 1):
        for separator in ",;\t|":
            cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))
            names = [cell.strip().lower() for cell in cells]
            missing = [column for column in columns if column not in names]
            if not missing:
                return number, separator, names
            if len(missing) < len(nearest[1]):
                nearest = number, missing
    raise InputError(
        f"{path}, line {nearest[0]}: no column is named {' or '.join(map(repr, nearest[1]))}. "
        f"Start the table with a header such as: {','.join(columns)}"
    )


def _records(path: Path | str, text: str, columns: Sequence[str]) -> Iterator[Row]:
    lines = io.StringIO(text, newline=None).readlines()
    top, separator, names = _header(path, lines, columns)
    if twice := [column for column in columns if names.count(column) > 1]:
        raise InputError(f"{path}, line {top}: two columns are named {twice[0]!r}. Rename one.")
    width = max(n for n, name in enumerate(names, 1) if name)
    reader = csv.reader(lines[top:], delimiter=separator, skipinitialspace=True, strict=True)
    number = top + 1
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            if any(cells[width:]):
                raise InputError(
                    f"{path}, line {number}: more cells than the header has names. "
                    f"Put double quotes around any text that holds {separator!r}."
                )
            if any(cells) and [cell.lower() for cell in cells] != names:
                yield number, dict(zip(names, cells, strict=False))
            number = top + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {number}: broken row ({error}). "
            "Close each quoted cell, and double the quotes inside it."
        ) from error
