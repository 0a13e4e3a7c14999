"""`receipts.jsonl` on disk: read with every check, and appended durably by one process."""

import asyncio
import contextlib
import errno
import hmac
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, BinaryIO

from pydantic import ValidationError
from pydantic_core import from_json

from echo_core.chain import CHAIN_FIELDS, Chain, Link, sign
from echo_core.errors import AuditError, Unavailable
from echo_core.messages import describe
from echo_orchestrator.ledger.book import Book, Span
from echo_orchestrator.ledger.entries import ENTRY, Entry, Opened, Receipt, Reserved
from echo_orchestrator.ledger.keys import Key, known_receipt_keys
from echo_orchestrator.ledger.locks import lock

ROOM_A_CALL_BYTES = 32 * 1024
OPENING = re.compile(rb'"kind"\s*:\s*"open"')
DISK_FULL = (errno.ENOSPC, errno.EDQUOT)
FULL = "The disk is full. Make room on it."
MOVED = "The run's folder was moved or removed while it ran."


class Journal:
    """The checked entries of a file, and their book."""

    def __init__(self, file: BinaryIO, *, bare: bool = False) -> None:
        self.file = file
        self.chain = Chain(Path(file.name).name, bare=bare)
        self.book = Book()
        self.size = 0
        self.torn = b""
        """A last line that a crash cut short."""
        self.hmacs_checked = 0
        secrets = known_receipt_keys()
        file.seek(0)
        for line in file:
            if line.endswith(b"\n"):
                self._read(line, secrets)
            else:
                self.torn = line

    def _read(self, line: bytes, secrets: dict[str, bytes]) -> None:
        link = self.chain.follow(line)
        place = f"{self.chain.name}, line {self.chain.length}"
        try:
            entry = ENTRY.validate_python({k: v for k, v in link.items() if k not in CHAIN_FIELDS})
            _check_body(entry, link)
            self._enter(entry, line, link.get("body"))
        except ValidationError as error:
            raise AuditError(f"{place}: {describe(error)}.") from error
        except ValueError as error:
            raise AuditError(f"{place}: {error}.") from error
        if secret := secrets.get(self.book.sittings[-1].hmac_key):
            if not hmac.compare_digest(
                str(link.get("hmac")).encode(), sign(link["hash"], secret).encode()
            ):
                raise AuditError(f"{place}: its HMAC is not that of your key.")
            self.hmacs_checked += 1

    def _enter(self, entry: Entry, line: bytes, body: object) -> None:
        self.book.enter(self.chain.length, entry, (self.size, len(line)), body)
        self.size += len(line)

    def body(self, span: Span) -> Any:
        offset, length = span
        return from_json(os.pread(self.file.fileno(), length, offset))["body"]


def _check_body(entry: Entry, link: Link) -> None:
    if isinstance(entry, Reserved) and entry.request_sha256 != link["body_sha256"]:
        raise ValueError("its body is not the request that it names")
    stated = link.get("body") if isinstance(entry, Receipt) else None
    if isinstance(stated, dict) and stated.get("cost_usd") != link["cost_usd"]:
        raise ValueError("its cost is not its outcome's")


class Writer(Journal):
    """Entries that arrive together share one write and one fsync."""

    def __init__(self, file: BinaryIO, key: Key) -> None:
        super().__init__(file)
        self.key = key
        self._pending: list[bytes] = []
        self._durable = self.size
        self._flushing: asyncio.Task[None] | None = None
        self._failure: str | None = None
        self._ballast: IO[bytes] | None = None
        self._held_bytes = 2 * ROOM_A_CALL_BYTES
        self.on_trouble: Callable[[str], None] = lambda _: None
        """Is told why no further call should be made."""

    @property
    def moved(self) -> bool:
        return not Path(self.file.name).exists()

    @contextlib.contextmanager
    def keeping_room(self) -> Iterator[None]:
        """Meanwhile a spare file holds what `room_for` asks, and gives it up if the disk fills."""
        with tempfile.TemporaryFile(dir=Path(self.file.name).parent, buffering=0) as ballast:
            self._ballast = ballast
            try:
                yield
            finally:
                self._ballast = None

    @contextlib.contextmanager
    def room_for(self, text_bytes: int) -> Iterator[None]:
        """Holds disk space for the entries of one call, or reports trouble before it is made."""
        self._held_bytes += text_bytes + ROOM_A_CALL_BYTES
        try:
            while self._ballast and (lacking := self._held_bytes - self._ballast.tell()) > 0:
                # Random bytes, because some file systems store zeros in no space.
                self._ballast.write(os.urandom(lacking))
        except OSError as error:
            self._free_room(f"The disk has no room for more replies: {error.strerror}. Make room.")
        try:
            yield
        finally:
            self._held_bytes -= text_bytes + ROOM_A_CALL_BYTES

    def _free_room(self, why: str) -> None:
        self.on_trouble(why)
        if self._ballast:
            self._ballast.truncate(0)
        self._ballast = None

    def rescue(self, folder: Path) -> Path | None:
        """Copies the entries out of a file that has lost its name, as in a move to another disk."""
        if os.fstat(self.file.fileno()).st_nlink:
            return None
        folder.mkdir(parents=True, exist_ok=True)
        self.file.seek(0)
        with (folder / self.chain.name).open("wb") as copy:
            shutil.copyfileobj(self.file, copy)
        return folder / self.chain.name

    def set_torn_line_aside(self, aside: Path) -> None:
        aside.write_bytes(self.torn)
        self.file.truncate(self.size)

    async def append(self, entry: Entry, body: Any = None) -> int:
        """Returns the entry's line number once it is on disk."""
        line = self.chain.extend(entry.model_dump(mode="json"), body, self.key.secret)
        self._enter(entry, line, body)
        self._pending.append(line)
        number, end = self.chain.length, self.size
        while self._durable < end:
            if self._failure:
                raise Unavailable(
                    f"Cannot write {self.chain.name}: {self._failure}. Make room on that disk."
                )
            if not self._flushing or self._flushing.done():
                self._flushing = asyncio.create_task(self._flush())
            await asyncio.shield(self._flushing)
        return number

    async def _flush(self) -> None:
        data, self._pending = b"".join(self._pending), []
        try:
            had_room = self._ballast is not None
            try:
                await asyncio.to_thread(self._write, data)
            except OSError as error:
                if error.errno not in DISK_FULL or not had_room:
                    raise
                self._free_room(FULL)
                self.file.truncate(self._durable)
                await asyncio.to_thread(self._write, data)
        except Exception as error:  # these lines are lost, so no later one may be written
            self._failure = getattr(error, "strerror", None) or repr(error)
        else:
            self._durable += len(data)
        if self.moved:
            self.on_trouble(MOVED)

    def _write(self, data: bytes) -> None:
        while data:
            data = data[os.write(self.file.fileno(), data) :]
        os.fsync(self.file.fileno())


def openings(path: Path) -> Iterator[Opened]:
    """The sittings of a file that may not be there yet: quick, and unchecked."""
    for line in filter(OPENING.search, _lines(path)):
        with contextlib.suppress(ValidationError):
            yield Opened.model_validate_json(line, extra="ignore")


def whole_lines(path: Path) -> int:
    return sum(line.endswith(b"\n") for line in _lines(path))


def _lines(path: Path) -> Iterator[bytes]:
    with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
        yield from file


@contextlib.contextmanager
def reading(path: Path, *, bare: bool = False) -> Iterator[Journal]:
    with path.open("rb") as file:
        yield Journal(file, bare=bare)


@contextlib.contextmanager
def writing(path: Path, key: Key) -> Iterator[Writer]:
    with path.open("a+b") as file:
        lock(file)
        yield Writer(file, key)
