"""Reads a user's corpus: JSON Lines, Parquet, a document, or a folder of these."""

import gzip
import io
import re
import zlib
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError
from pydantic_core import from_json

from echo_core.digests import digest, file_sha256
from echo_core.errors import InputError
from echo_core.firewall import WIKIPEDIA_URL
from echo_core.messages import Count, describe
from echo_firewall.search.documents import SUFFIXES, read_document
from echo_firewall.search.limits import Unreadable, check_packing
from echo_firewall.search.passages import Page, without_appendices

MAX_LINE_CHARS = 5_000_000
MAX_CORPUS_CHARS = 50 * 10**9
MAX_FILES = 200_000
MAX_DEPTH = 40
NAMED_FILES = 100
"""For each cause of leaving files out."""

_READABLE = (*SUFFIXES, ".parquet", ".jsonl", ".jsonl.gz")
_FORMATS = "Give .pdf, .docx, .md, .rst, .html or .txt documents, JSON Lines or Parquet."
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
        self.skipped: dict[str, list[str]] = defaultdict(list)
        """Names by cause, for files in other formats."""
        self.unread: dict[str, list[str]] = defaultdict(list)
        """Likewise for documents and parts of them, known once the pages have been read."""
        self._entries = 0
        self._files: dict[str, Path] = {}
        if not path.is_dir():
            if path.exists() and not path.is_file():
                raise InputError(f"{path} is neither a file nor a folder. {_FORMATS}")
            if path.suffix.lower() in (".doc", ".odt", ".rtf", ".epub", ".zip", ".pptx", ".xlsx"):
                raise InputError(f"{path} is in a format that search cannot read. {_FORMATS}")
            self._files[path.name] = path
            return
        self._walk(path, ())
        if not self._files:
            names = [name for names in self.skipped.values() for name in names]
            only = f", only {listed(names)}" if names else ""
            raise InputError(f"{path} has no file that search can read{only}. {_FORMATS}")

    def sha256(self) -> str:
        """A document's name counts, as it is its link. Where the corpus lies does not."""
        if not self.path.is_dir() and not _is_document(self.path):
            return file_sha256(self.path)
        return digest([[ascii(name), file_sha256(file)] for name, file in self._files.items()])

    def pages(self) -> Iterator[Page]:
        size = 0
        for name, file in self._files.items():
            for page in self._pages(file, name):
                size += len(page.text)
                if size > MAX_CORPUS_CHARS:
                    raise InputError(
                        f"{self.path} is over {MAX_CORPUS_CHARS:,} characters. Split it."
                    )
                yield page

    def _pages(self, path: Path, name: str) -> Iterator[Page]:
        try:
            if _is_document(path):
                yield read_document(path, name, lambda part: self.unread[part].append(name))
            elif path.suffix.lower() == ".parquet":
                yield from _parquet(path)
            else:
                yield from _json_lines(path)
        except Unreadable as cause:
            self.unread[str(cause)].append(name)
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error}. Copy it again.") from error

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
                kind = ascii(entry.suffix.lower())[1:-1] or "no suffix"
                self.skipped[f"a format that search cannot read ({kind})"].append(name)
            self._entries += 1
            if self._entries > MAX_FILES:
                raise InputError(f"{self.path} has over {MAX_FILES:,} files. Give a part of it.")


def listed(names: Sequence[str], most: int = 10) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + more


def with_causes(left_out: dict[str, list[str]]) -> list[str]:
    return [f"{listed(names, NAMED_FILES)}: {cause}." for cause, names in left_out.items()]


def _is_document(path: Path) -> bool:
    """JSON Lines is often saved as .txt, and must not be searched as prose."""
    with path.open("rb") as file:
        start = file.read(5).lstrip(BOM_UTF8)
    return path.suffix.lower() in SUFFIXES and not start.startswith(b'{"')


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
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            packed, unpacked = path.stat().st_size, 0
            check_packing(path, packed, sum(group.total_byte_size for group in groups))
            for number, fields in enumerate((r for b in batches for r in b.to_pylist()), 1):
                page = _page(fields, f"{path}, row {number}", advice)
                check_packing(path, packed, unpacked := unpacked + len(page.text) + 1)
                yield page
    except (pyarrow.ArrowException, UnicodeDecodeError) as error:
        raise InputError(f"{path} is no whole Parquet file. Download it again.") from error


def _json_lines(path: Path) -> Iterator[Page]:
    number = unpacked = 0
    try:
        with (
            path.open("rb") as raw,
            gzip.open(raw, "rt", encoding="utf-8-sig")
            if raw.peek(2).startswith(b"\x1f\x8b")
            else io.TextIOWrapper(raw, "utf-8-sig") as file,
        ):
            while line := file.readline(MAX_LINE_CHARS + 1):
                number += 1
                # A line counts for more than its length, or a flood of empty ones would take long.
                check_packing(path, raw.tell(), unpacked := unpacked + len(line) + 100)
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
    text = without_appendices(row.text) if re.match(WIKIPEDIA_URL, row.url or "") else row.text
    return Page(" ".join((row.title or "").split()), text, row.url or None, row.revision)
