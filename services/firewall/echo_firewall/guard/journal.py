"""The hash-chained journal, and its file, which several servers may share."""

import contextlib
import copy
import hashlib
from collections import deque
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from echo_core.chain import Chain
from echo_core.errors import AuditError, InputError, Unavailable
from echo_core.guard import Receipt
from echo_firewall.guard.memory import Memory

MAX_RECEIPTS = 1000
LOCK_TIMEOUT_S = 60


class Journal:
    """Keeps no file. The memory is built from records alone, so a replay gives the same one."""

    def __init__(self, name: str = "The journal") -> None:
        self.chain = Chain(name)
        self.memory = Memory()
        self.latest: deque[Receipt] = deque(maxlen=MAX_RECEIPTS)

    def append(self, kind: str, body: dict[str, Any]) -> int:
        """Gives the record's number."""
        self._take(self._next_line(kind, body))
        return self.chain.length

    def catch_up(self) -> None:
        """Takes in what other servers have written."""

    def _next_line(self, kind: str, body: dict[str, Any]) -> bytes:
        # On a copy, so that a failed write leaves the chain as it was.
        end = copy.copy(self.chain)
        return end.extend({"kind": kind, "time": datetime.now(UTC).isoformat()}, body)

    def _take(self, line: bytes) -> None:
        link = self.chain.follow(line)
        try:
            self.memory.take(link["seq"], link["kind"], link["body"])
            self.latest.append(Receipt(record=link["seq"], kind=link["kind"], hash=link["hash"]))
        except (KeyError, TypeError, ValueError) as error:
            raise AuditError(f"{self.chain.name}, line {link['seq']}: not the guard's.") from error


class JournalFile(Journal):
    """A chain cannot show that its end was cut off, so a seal beside it holds the file's hash."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "journal.jsonl"
        super().__init__(str(self._path))
        self._seal = folder / "journal.seal"
        self._draft = folder / "journal.seal.new"
        self._lock = FileLock(folder / "journal.lock", timeout=LOCK_TIMEOUT_S)
        self._size = 0
        self._digest = hashlib.sha256()
        self._before = self._digest.hexdigest()
        self._refusal: AuditError | None = None
        ignore = folder / ".gitignore"
        for path in (folder, self._path, self._seal, self._draft, ignore):
            if path.is_symlink():
                raise InputError(f"{path} is a symbolic link. Remove it: the guard writes there.")
        with self._locked():
            if not ignore.exists():
                ignore.write_text("/journal.*\n/STOP\n")
            self._replay()

    def append(self, kind: str, body: dict[str, Any]) -> int:
        with self._locked():
            self._replay()
            line = self._next_line(kind, body)
            with self._path.open("ab", buffering=0) as file:
                if file.write(line) != len(line):
                    file.truncate(self._size)
                    raise OSError("the disk is full")
            self._take(line)
            self._write_seal()
        return self.chain.length

    def catch_up(self) -> None:
        with self._locked():
            self._replay()

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        if self._refusal:
            raise self._refusal
        try:
            with self._lock:
                yield
        except OSError as error:
            raise Unavailable(f"Cannot keep the journal {self._path}: {error}.") from error
        except AuditError as error:
            self._refusal = AuditError(
                f"{error} Restore it, or move {self._path.name} and {self._seal.name} away "
                "and restart the guard to begin a new journal."
            )
            raise self._refusal from error

    def _replay(self) -> None:
        size = self._path.stat().st_size if self._path.exists() else 0
        if size < self._size:
            raise AuditError(f"{self._path} was cut off.")
        if size > self._size:
            with self._path.open("rb") as file:
                file.seek(self._size)
                for line in file:
                    self._take(line)
        sealed = self._seal.read_text("latin-1") if self._seal.exists() else None
        if sealed == self._digest.hexdigest():
            return
        # A server may have been killed between its last record and that record's seal.
        if sealed != self._before and (sealed is not None or size):
            raise AuditError(f"{self._path} does not match its seal: it was cut off or changed.")
        self._write_seal()

    def _take(self, line: bytes) -> None:
        if not line.endswith(b"\n"):
            raise self.chain.broken("it is not a whole entry")
        super()._take(line)
        self._before = self._digest.hexdigest()
        self._digest.update(line)
        self._size += len(line)

    def _write_seal(self) -> None:
        self._draft.write_text(self._digest.hexdigest())
        self._draft.replace(self._seal)
