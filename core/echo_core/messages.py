"""What all messages share: the frozen base, exact money, and how an effect fails."""

from decimal import Decimal
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, ValidationError


def format_usd(amount: Decimal) -> str:
    """One spelling for each amount: no exponent and no trailing zeros."""
    return format(amount.normalize(), "f")


Usd = Annotated[
    Decimal,
    Field(ge=0, le=10**9, allow_inf_nan=False),
    PlainSerializer(format_usd, return_type=str, when_used="json"),
]
Sha256 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
Count = Annotated[int, Field(ge=0, le=2**53 - 1)]
Remedy = Literal["retry", "skip", "stop", "ask"]

MAX_BATCH = 1000
"""Rows in one request to a pure route."""
MAX_TEXT_CHARS = 200_000
"""Characters in one question, reply or extract."""


class Message(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Outcome(Message):
    """The result of an effect: something that touched the world and gets a receipt."""

    cost_usd: Usd | None = Decimal(0)
    """None means unknown, and is never read as zero."""


class Failed(Outcome):
    """An effect that gave no result. It is an error in the report, never a grade."""

    outcome: Literal["failed"] = "failed"
    """Always `failed`."""
    cause: str
    """A short stable name such as `rate_limited` or `context_overflow`."""
    message: str
    """What happened, in words."""
    remedy: Remedy
    """retry: try again after a pause. skip: this request cannot succeed, but others can.
    stop: no request can succeed until the user acts. ask: the work may have been done and billed,
    so only the user may order it again."""
    retry_after_s: float | None = None
    """The pause that the other side asked for."""


def describe(error: ValidationError) -> str:
    """The first few faults of a validation, each with its field, without the input."""
    faults = [
        f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".removeprefix(": ")
        for fault in error.errors()[:3]
    ]
    return "; ".join(faults).replace("Value error, ", "")
