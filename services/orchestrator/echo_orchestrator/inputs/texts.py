"""The bytes of a user's file, and the text in them."""

import contextlib
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from echo_core.errors import InputError

MAX_BYTES = 256 * 2**20
"""In one file, after decompression."""
UNICODE = ("utf_8", "utf_16")
AS_EXCEL_SAVES = (*UNICODE, "cp1252")
_ARCHIVES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET = (b"PAR1",)


class Text(NamedTuple):
    text: str
    doubts: tuple[str, ...]
    """For the user to see, where another encoding could have passed for this one."""


def at_home(path: Path | str) -> Path:
    """With `~` spelt out, which no shell did in a plan or after `NAME=`. An unknown user stays."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def read_bytes(path: Path | str) -> bytes:
    """Gzipped or not. `-` is standard input."""
    stored = os.path.getsize(path) if os.path.isfile(path) else 0  # noqa: PTH113, PTH202
    if stored > MAX_BYTES or len(data := read_start(path, MAX_BYTES + 1)) > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES // 2**20} MiB. Split it.")
    return data


def read_start(path: Path | str, most_bytes: int) -> bytes:
    try:
        with contextlib.ExitStack() as stack:
            opener = gzip.open if str(path).lower().endswith(".gz") else open
            file = sys.stdin.buffer if str(path) == "-" else stack.enter_context(opener(path, "rb"))
            data: bytes = file.read(most_bytes)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {cause}. Check the path and the file.") from error
    return data


def read_text(path: Path | str) -> str:
    return decode(path, read_bytes(path), UNICODE).text


def lines(utf8: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(utf8), "utf-8-sig")


def as_utf8(
    path: Path | str, data: bytes, encodings: Sequence[str]
) -> tuple[bytes, tuple[str, ...]]:
    """With `decode`'s doubts. UTF-8 is checked in pieces: as one text it can take four times
    its size."""
    if "utf_8" in encodings and b"\0" not in data and not data.startswith(_ARCHIVES + _PARQUET):
        with contextlib.suppress(UnicodeDecodeError), lines(data) as text:
            while text.read(2**20):
                pass
            return data, ()
    whole, doubts = decode(path, data, encodings)
    return whole.encode(), doubts


def decode(path: Path | str, data: bytes, encodings: Sequence[str]) -> Text:
    """In the first of these encodings that fits."""
    from charset_normalizer import from_bytes

    if data.startswith(_ARCHIVES):
        raise InputError(
            f"{path} is an archive, or a workbook that is encrypted or of a kind that is not read "
            'here. Save it as "CSV UTF-8".'
        )
    if data.startswith(_PARQUET):
        raise InputError(f"{path} is a Parquet file. Save it as CSV or JSON Lines.")
    # Left to choose the likeliest, it takes 1 short UTF-8 file in 30 for Windows-1252.
    fits = from_bytes(data, cp_isolation=list(encodings), threshold=100, preemptive_behaviour=False)
    found = min(fits, key=lambda fit: not fit.encoding.startswith("utf"), default=None)
    if found is None or "\0" in (text := str(found)):
        raise InputError(
            f"{path} is not text in {' or '.join(map(_named, encodings))}. "
            'Save it as UTF-8 (in a spreadsheet, "CSV UTF-8").'
        )
    first = None if found.encoding.startswith("utf") else re.search(r"[^\0-\x7f]", text)
    if not first:
        return Text(text, ())
    start = first.start()
    before = re.findall(r"[^\s,;|\"]*\Z", text[max(start - 20, 0) : start])[0]
    word = before + re.split(r"(?<!^)[\s,;|\"]", text[start : start + 20])[0]
    doubt = (
        f"{Path(path).name} was read as {_named(found.encoding)}, in which line "
        f"{text.count(chr(10), 0, start) + 1} has {word!r}. If that looks wrong, save the file as "
        '"CSV UTF-8", or name its code page in the plan, such as encoding = "windows-1250".'
    )
    return Text(text, (doubt,))


def _named(encoding: str) -> str:
    return re.sub("^CP(?=125)", "Windows-", encoding.upper().replace("_", "-"))
