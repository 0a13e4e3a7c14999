"""Reads a user's corpus: JSON Lines of {title, url, text}, gzipped or not."""

import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError
from pydantic_core import from_json

from echo_core.errors import InputError
from echo_core.messages import Count, describe
from echo_firewall.passages import Page

MAX_LINE_CHARS = 5_000_000
MAX_CORPUS_CHARS = 20 * 10**9

_SHAPE = 'Each line must be one JSON object such as {"title": "…", "url": "…", "text": "…"}.'


class _Row(BaseModel, coerce_numbers_to_str=True):
    text: str
    title: str | None = Field(None, max_length=1000)
    url: str | None = Field(None, max_length=4000)
    revision: Count | None = None


def read_pages(path: Path) -> Iterator[Page]:
    with path.open("rb") as raw:
        opener = gzip.open if raw.read(2) == b"\x1f\x8b" else open
    number = size = 0
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            while line := file.readline(MAX_LINE_CHARS + 1):
                number += 1
                size += len(line)
                if size > MAX_CORPUS_CHARS:
                    raise InputError(f"{path} is over {MAX_CORPUS_CHARS:,} characters. Split it.")
                if line.strip():
                    yield _page(line, f"{path}, line {number}")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8 JSON Lines.") from error
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(
            f"{path} is damaged or cut off after line {number}. Compress or copy it again."
        ) from error


def _page(line: str, place: str) -> Page:
    if len(line) > MAX_LINE_CHARS:
        raise InputError(f"{place}: over {MAX_LINE_CHARS:,} characters. Split the page. {_SHAPE}")
    try:
        fields = from_json(line.lstrip("\ufeff"))
        if not isinstance(fields, dict):
            raise InputError(f"{place}: not an object. {_SHAPE}")
        named = {key.strip().lower(): value for key, value in fields.items()}
        row = _Row.model_validate(named | {"revision": named.get("revision") or None})
    except ValidationError as error:
        raise InputError(f"{place}: {describe(error)}. {_SHAPE}") from error
    except ValueError as error:
        fault = str(error).replace("at line 1 column", "at column")
        raise InputError(f"{place}: not JSON ({fault}). {_SHAPE}") from error
    return Page(" ".join((row.title or "").split()), row.text, row.url or None, row.revision)
