"""An Excel workbook's sheets, with each cell as the spreadsheet shows it."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

from echo_core.errors import EchoError, InputError
from echo_orchestrator.inputs.texts import MAX_BYTES

MAX_COLUMNS = 1000
MAX_CELLS = 20_000_000
MAX_SHEETS = 200
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")

Sheet = Iterator[tuple[int, list[str]]]
"""Each row with its number."""


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04") and b"xl/workbook.xml" in data


def sheets(path: Path | str, data: bytes) -> dict[str, Sheet]:
    """The visible ones, by name."""
    # openpyxl and not calamine, which gives no formats: 50% would be 0.5, and 2-Mar a real date.
    from openpyxl import load_workbook

    with _reading(path):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{path} is over {MAX_BYTES // 2**20} MiB unpacked. Split it.")
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=True, rich_text=True)
    if len(book.worksheets) > MAX_SHEETS:
        raise InputError(f"{path} has over {MAX_SHEETS} sheets. Copy the questions into a new one.")
    return {one.title: _rows(path, one) for one in book.worksheets if one.sheet_state == "visible"}


@contextmanager
def _reading(path: Path | str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it skips
            yield
    except EchoError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise InputError(
            f'{path} is a damaged workbook ({error!r:.80}). Save it again, or as "CSV UTF-8".'
        ) from error


def _rows(path: Path | str, sheet: Any) -> Sheet:
    sheet.reset_dimensions()  # some programs write a wrong size
    rows, cells = enumerate(sheet.iter_rows(), 1), 0
    while True:
        with _reading(path):
            number, row = next(rows, (0, ()))
            shown = [_shown(cell.value, cell.number_format or "") for cell in row[:MAX_COLUMNS]]
        if not number:
            return
        if (cells := cells + len(row) + 1) > MAX_CELLS:
            raise InputError(f"{path} has over {MAX_CELLS:,} cells. Delete the unused ones.")
        yield number, shown


def _shown(value: object, style: str) -> str:
    signs = re.sub(r'"[^"]*"|\[[^]]*]|\\.|_.', "", style.partition(";")[0]).lower()
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        unit = re.search(r'[0#]\\? ?"( ?[^\W\d][^"]*)"', style)
        money = re.search(r"[€£¥₹]|(?<!\[)\$", style)
        return _number(value, signs, money) + (f" {unit[1].strip()}" if unit else "")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}" + f":{seconds:02}" * ("s" in signs)
    if isinstance(value, datetime) and re.search("[dy]", signs):
        clock = f" {_shown(value.time(), style)}" if value.time() != time() else ""
        return _date(value, signs) + clock
    if isinstance(value, datetime | time):
        hour = f"{value.hour:0{2 if 'hh' in signs or 'am' in signs else 1}}:" * ("h" in signs)
        return f"{hour}{value.minute:02}" + f":{value.second:02}" * ("s" in signs)
    if isinstance(value, list):  # runs of text in several fonts
        return "".join(f"^{{{run}}}" if _is_raised(run) else str(run) for run in value)
    return "" if value is None else str(value).replace("_x000D_", "")


def _is_raised(run: Any) -> bool:
    """The 5 of 10⁵, and not the th of 5th."""
    raised = not isinstance(run, str) and run.font.vertAlign == "superscript"
    return raised and bool(re.search(r"\d|^[-+n]$", str(run)))


def _date(day: date, signs: str) -> str:
    """Without a year or a day it keeps its shape, which tells that it was typed as 3-2 or 1/45."""
    month = MONTHS[day.month - 1]
    if "y" not in signs:
        return f"{day.day}-{month}" if "d" in signs else month
    if "d" not in signs:
        return f"{month} {day.year}" if "yyyy" in signs else f"{month}-{day.year % 100:02}"
    return f"{day.day} {month} {day.year}" if "mmm" in signs else f"{day:%Y-%m-%d}"


def _number(value: float, signs: str, money: re.Match[str] | None) -> str:
    if "e+" in signs or abs(value) >= 10**15:  # a spreadsheet keeps 15 digits
        return f"{value:.5E}"
    exact = Decimal(f"{value:.15g}") * (100 if "%" in signs else 1)
    digits = re.search(r"(0+)(?:\.(0+))?(?![#?.])", signs)
    if digits and "?" not in signs:
        places = len(digits[2] or "")
        said = f"{abs(exact):0{len(digits[1]) + places + bool(places)}.{places}f}"
    else:
        said = f"{abs(exact).normalize():f}"
    return "-" * (exact < 0) + (money[0] if money else "") + said + "%" * ("%" in signs)
