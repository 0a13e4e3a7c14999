"""What the code guard's tools return."""

from typing import Literal

from echo_core.messages import Message

FIX_CHECK = "fixed"
"""The one check that is declared in a SWE-bench workspace."""


class Ruling(Message):
    """From `check_action`."""

    decision: Literal["OK", "MODIFY", "ASK", "BLOCK"]
    reasons: tuple[str, ...]
    suggestion: str | None = None


class CheckRun(Message):
    """From `run_check`."""

    name: str
    passed: bool
    exit_code: int | None
    """None if its time ran out."""
    output_tail: str
    record: int


class ClaimStatus(Message):
    """From `verify_claim`."""

    status: Literal["supported", "contradicted", "unknown"]
    reason: str
    stale: bool = False
    """True where the files have changed since the check ran."""
    evidence: int | None = None
    """The number of the journal's record that it rests on."""


class Observation(Message):
    """From `observe_file`."""

    path: str
    exists: bool
    sha256: str | None
    symbols: tuple[str, ...]
    record: int


class Noted(Message):
    """From `note`."""

    record: int
    kind: Literal["testimony"] = "testimony"


class Match(Message):
    record: int
    kind: Literal["fact", "testimony"]
    source: str
    text: str


class Recalled(Message):
    """From `recall`, newest first."""

    matches: tuple[Match, ...]


class Receipt(Message):
    record: int
    kind: str
    hash: str


class Receipts(Message):
    """From `receipts`."""

    head: str
    count: int
    memory_fingerprint: str
    memory_refused: int
    """Observations that came after the memory was full. The journal has them."""
    latest: tuple[Receipt, ...]
    policy_changed: bool


class Checks(Message):
    """From `list_checks`."""

    checks: dict[str, tuple[str, ...]]
    policy_changed: bool
    """True where the policy file is no longer the one in force."""


class Refusal(Message):
    """From any tool that could not answer, as the text of a result marked as an error."""

    error: str
    unavailable: bool = False
    """True where the fault lies with the project's side, and not with the request."""
