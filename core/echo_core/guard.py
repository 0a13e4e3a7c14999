"""What the code guard's tools return."""

from typing import Literal

from echo_core.messages import Message

FIX_CHECK = "fixed"
"""The one check that is declared in a SWE-bench workspace."""


class Ruling(Message):
    """From `check_action`."""

    decision: Literal["OK", "MODIFY", "BLOCK"]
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
