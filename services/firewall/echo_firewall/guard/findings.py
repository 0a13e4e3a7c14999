"""A claim's status, and the wording that its reasons share."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

Status = Literal["supported", "contradicted", "unknown"]

MAX_NAMED = 5
MAX_NAME_CHARS = 150


class Finding(NamedTuple):
    status: Status
    reason: str
    stale: bool = False
    evidence: int | None = None


def named(names: Iterable[str]) -> str:
    ordered = sorted(names)
    shown = ", ".join(name[:MAX_NAME_CHARS] for name in ordered[:MAX_NAMED])
    return f"{shown} and {len(ordered) - MAX_NAMED} more" if ordered[MAX_NAMED:] else shown


def ending(exit_code: int | None) -> str:
    if exit_code is None:
        return "ran out of time"
    return "passed" if exit_code == 0 else f"failed with exit code {exit_code}"


def stale(check: str, changed: Iterable[str], evidence: int | None = None) -> Finding:
    files = named(changed) or "the files"
    reason = f"Stale: {files} changed since {check!r} began. Run the check again."
    return Finding("unknown", reason, stale=True, evidence=evidence)
