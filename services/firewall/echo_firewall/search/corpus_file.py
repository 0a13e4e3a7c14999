"""Reads a user's corpus: JSON Lines, Parquet, a document, or a folder of these."""

import gzip
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError
from pydantic_core import from_json

from echo_core.digests import digest, file_sha256
from echo_core.errors import InputError
from echo_core.messages import Count, describe
from echo_firewall.search.documents import SUFFIXES, read_document
from echo_firewall.search.passages import Page

MAX_LINE_CHARS = 5_000_000
MAX_CORPUS_CHARS = 50 * 10**9
MAX_FILES = 200_000
MAX_DEPTH = 40

_READABLE = (*SUFFIXES, ".parquet", ".jsonl", ".jsonl.gz")
_FORMATS = "Give .txt, .md or .html documents, JSON Lines or Parquet."
_SHAPE = 'Each line must be one JSON object such as {"title": "…", "url": "…", "text": "…"}.'


class _Row(BaseModel, coerce_numbers_to_str=True):
    text: str
    title: str | None = Field(None, max_length=1000)
    url: str | None = Field(None, max_length=4000)
    revision: Count | None = None


class CorpusFiles:
    """The files at a path that can be read, by their names within it, and those that cannot."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.skipped: list[str] = []
        self._files: dict[str, Path] = {}
        if not path.is_dir():
            if path.exists() and not path.is_file():
                raise InputError(f"{path} is neither a file nor a folder. {_FORMATS}")
            if path.suffix.lower() in (".pdf", ".doc", ".docx", ".odt", ".rtf", ".epub", ".zip"):
                raise InputError(f"{path} is in a format that search cannot read. {_FORMATS}")
            self._files[path.name] = path
            return
        self._walk(path, ())
        if not self._files:
            only = f", only {listed(self.skipped)}" if self.skipped else ""
            raise InputError(f"{path} has no file that search can read{only}. {_FORMATS}")

    def sha256(self) -> str:
        """A document's name counts, as it is its link. Where the corpus lies does not."""
        if not self.path.is_dir() and not _is_document(self.path):
            return file_sha256(self.path)
        return digest([[ascii(name), file_sha256(file)] for name, file in self._files.items()])

    def pages(self) -> Iterator[Page]:
        size = 0
        for name, file in self._files.items():
            for page in _pages(file, name):
                size += len(page.text)
                if size > MAX_CORPUS_CHARS:
                    raise InputError(
                        f"{self.path} is over {MAX_CORPUS_CHARS:,} characters. Split it."
                    )
                yield page

    def _walk(self, folder: Path, above: tuple[Path, ...]) -> None:
        if len(above) > MAX_DEPTH:
            raise InputError(f"{self.path} has over {MAX_DEPTH} levels of folders. Flatten it.")
        above = (*above, folder.resolve())
        for entry in sorted(folder.iterdir()):
            name = entry.relative_to(self.path).as_posix()
            if entry.name.startswith((".", "~$", "__MACOSX")):
                continue
            if entry.is_dir() and entry.resolve() not in above:
                self._walk(entry, above)
            elif entry.is_file() and name.lower().endswith(_READABLE):
                self._files[name] = entry
            else:
                self.skipped.append(name)
            if len(self._files) + len(self.skipped) > MAX_FILES:
                raise InputError(f"{self.path} has over {MAX_FILES:,} files. Give a part of it.")


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - 10:,} more" if len(names) > 10 else ""
    return ", ".join(map(repr, names[:10])) + more


def _is_document(path: Path) -> bool:
    """JSON Lines is often saved as .txt, and must not be searched as prose."""
    with path.open("rb") as file:
        return path.suffix.lower() in SUFFIXES and not file.read(5).lstrip(BOM_UTF8).startswith(
            b'{"'
        )


def _pages(path: Path, name: str) -> Iterator[Page]:
    try:
        if _is_document(path):
            yield read_document(path, name)
        elif path.suffix.lower() == ".parquet":
            yield from _parquet(path)
        else:
            yield from _json_lines(path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error}. Copy it again.") from error


def _parquet(path: Path) -> Iterator[Page]:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
            columns = [c for c in file.schema_arrow.names if c.strip().lower() in _Row.model_fields]
            batches = file.iter_batches(batch_size=256, columns=columns)
            advice = "It needs a column `text`, and may have `title`, `url` and `revision`."
            if "text" not in (column.strip().lower() for column in columns):
                raise InputError(f"{path} has only {listed(file.schema_arrow.names)}. {advice}")
            for number, fields in enumerate((r for b in batches for r in b.to_pylist()), 1):
                yield _page(fields, f"{path}, row {number}", advice)
    except (pyarrow.ArrowException, UnicodeDecodeError) as error:
        raise InputError(f"{path} is no whole Parquet file. Download it again.") from error


def _json_lines(path: Path) -> Iterator[Page]:
    with path.open("rb") as raw:
        opener = gzip.open if raw.read(2) == b"\x1f\x8b" else open
    number = 0
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            while line := file.readline(MAX_LINE_CHARS + 1):
                number += 1
                if line.strip():
                    place = f"{path}, line {number}"
                    yield _page(_fields(line, place), place, _SHAPE)
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8 JSON Lines.") from error
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(
            f"{path} is damaged or cut off after line {number}. Compress or copy it again."
        ) from error


def _fields(line: str, place: str) -> dict[str, Any]:
    if len(line) > MAX_LINE_CHARS:
        raise InputError(f"{place}: over {MAX_LINE_CHARS:,} characters. Split the page. {_SHAPE}")
    try:
        fields = from_json(line.lstrip("\ufeff"))
    except ValueError as error:
        fault = str(error).replace("at line 1 column", "at column")
        raise InputError(f"{place}: not JSON ({fault}). {_SHAPE}") from error
    if not isinstance(fields, dict):
        raise InputError(f"{place}: not an object. {_SHAPE}")
    return fields


def _page(fields: dict[str, Any], place: str, advice: str) -> Page:
    named = {key.strip().lower(): value for key, value in fields.items()}
    try:
        row = _Row.model_validate(named | {"revision": named.get("revision") or None})
    except ValidationError as error:
        raise InputError(f"{place}: {describe(error)}. {advice}") from error
    return Page(" ".join((row.title or "").split()), row.text, row.url or None, row.revision)
