"""The kinds of line in `receipts.jsonl`. Text lives in a line's body; money never does."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from echo_core.messages import Count, Message, Sha256, Usd
from echo_core.relay import Quote
from echo_orchestrator.ledger.provenance import Host
from echo_orchestrator.ledger.terms import Limits, Standing


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class Funds(Message):
    balance_usd: Usd
    declared: bool
    """True where the key could not read the balance, and it is the user's word."""


class Opened(Message):
    """A sitting begins: the run itself, or a resume."""

    kind: Literal["open"] = "open"
    at: str
    plan_sha256: Sha256
    hmac_key: str
    host: Host
    limits: Limits
    retry_unknown: bool = False
    quotes: dict[str, Quote] = Field(default_factory=dict)
    funds: Funds | None = None
    notes: tuple[str, ...] = ()
    """Declarations for the report."""
    rescore: bool = Field(default=False, exclude_if=lambda value: not value)
    """It scores the replies above under a changed plan. Only a judge may then be called."""
    standing: Standing | None = Field(default=None, exclude_if=lambda value: value is None)
    """As it was derived for this sitting. None for a rescore, and in the receipts of 0.1.0."""
    other_tries: Count = Field(default=0, exclude_if=lambda value: not value)
    """The other runs on these items that the runner's history held."""
    sitting_id: str | None = Field(default=None, exclude_if=lambda value: value is None)
    """Its name in that history."""


class Reserved(Message):
    """An attempt is about to be made. The body is its request."""

    kind: Literal["reserve"] = "reserve"
    at: str
    key: str
    attempt: int
    request_sha256: Sha256
    account: str
    worst_usd: Usd
    repeatable: bool


class Started(Message):
    """The provider named the generation, so its own record can settle the cost."""

    kind: Literal["generation"] = "generation"
    reservation: int
    generation_id: str


class Receipt(Message):
    """An attempt has ended. The body is its outcome."""

    kind: Literal["receipt"] = "receipt"
    reservation: int
    key: str
    state: Literal["done", "retry", "failed", "unknown"]
    """done: never performed again. retry: still to do. failed: an error, until a resume tries it
    again. unknown: an error that was or may have been billed, until `--retry-unknown` or until
    the provider's record shows that it was free."""
    cost_usd: Usd | None
    elapsed_s: float
    provider: str | None = None
    estimate_usd: Usd | None = None


class Settled(Message):
    """The provider's record gave the cost of an attempt that had none."""

    kind: Literal["settle"] = "settle"
    reservation: int
    cost_usd: Usd


class Closed(Message):
    """A sitting ends."""

    kind: Literal["close"] = "close"
    at: str
    stopped: str | None
    """Why it ended early."""


Entry = Opened | Reserved | Started | Receipt | Settled | Closed
ENTRY: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="kind")])
