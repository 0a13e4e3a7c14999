"""Reads a few kinds of record from the journal, in the time that a hook has."""

import hashlib
import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from echo_core.errors import AuditError
from echo_firewall.guard.policy import ECHO_FOLDER

MAX_UNSEALED = 20
"""The records that a running server may add between the reading of the seal and of the journal."""


def records(root: Path, kinds: Collection[str]) -> Iterator[tuple[int, str, dict[str, Any]]]:
    """Each one's number, kind and body. The seal is checked, and the chain left to the server."""
    folder = root / ECHO_FOLDER
    seal, journal = (_read(folder / name) for name in ("journal.seal", "journal.jsonl"))
    lines = journal.split(b"\n")[:-1]
    digest = hashlib.sha256()
    sealed = not seal and not lines
    for number, line in enumerate([*lines, b""]):
        if len(lines) - number <= MAX_UNSEALED and digest.hexdigest().encode() == seal:
            sealed, lines = True, lines[:number]
            break
        digest.update(line + b"\n")
    if not sealed:
        raise AuditError(
            f"The journal in {folder} does not match its seal. Restore it, or move journal.jsonl "
            "and journal.seal away to begin a new one."
        )
    marks = [f'"kind":"{kind}"'.encode() for kind in kinds]
    for line in lines:
        if any(mark in line[:60] for mark in marks):
            link = json.loads(line)
            yield link["seq"], link["kind"], link["body"]


def _read(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""
