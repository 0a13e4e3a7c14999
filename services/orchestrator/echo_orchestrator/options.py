"""What a user may say about a run, on the command line or to the orchestrator's routes."""

from pathlib import Path
from typing import Self

from pydantic import Field, ValidationError

from echo_core.errors import InputError
from echo_core.games import MAX_ACTIONS
from echo_core.messages import Message, Usd
from echo_orchestrator.ledger.terms import MAX_CONCURRENCY, Admission, Limits
from echo_orchestrator.plan import Split

SINGULAR = {"models": "model", "banks": "bank", "arms": "arm", "verifiers": "verifier"}
"""The flags whose names are not their options'."""


class Spending(Message):
    """Changes to a run's limits."""

    budget_usd: Usd | None = None
    floor_usd: Usd | None = None
    balance_usd: Usd | None = None
    max_calls: int | None = Field(default=None, ge=0, le=10**9)
    concurrency: int | None = Field(default=None, ge=1, le=MAX_CONCURRENCY)

    @classmethod
    def from_flags(cls, **flags: object) -> Self:
        try:
            return cls.model_validate({k: v for k, v in flags.items() if v is not None})
        except ValidationError as error:
            fault = error.errors()[0]
            flag = str(fault["loc"][0]).replace("_", "-")
            raise InputError(f"--{flag} {fault['input']}: {fault['msg']}.") from error

    def applied_to(self, limits: Limits) -> Limits:
        given = {name: getattr(self, name) for name in Spending.model_fields}
        return limits.model_copy(update={k: v for k, v in given.items() if v is not None})


class Order(Spending):
    """What a resume may say."""

    retry_unknown: bool = False
    admission: Admission | None = None
    """The host adds it, since a container sees no history."""


class Options(Spending):
    plan: str = Field(min_length=1, max_length=1000)
    models: tuple[str, ...] = ()
    split: Split | None = None
    banks: tuple[str, ...] = ()
    arms: tuple[str, ...] = ()
    limit: int | None = Field(default=None, ge=1, le=10**9)
    data: Path | None = None
    sample: Path | None = None
    questions: Path | None = None
    replies: Path | None = None
    columns: str | None = Field(default=None, max_length=2000)
    evidence: tuple[str, ...] = ()
    policy: str | None = None
    verifiers: tuple[str, ...] = ()
    threshold: float | None = Field(default=None, gt=0, le=1)
    grader: str | None = None
    judge: str | None = None
    games: Path | None = None
    actions: int | None = Field(default=None, ge=1, le=MAX_ACTIONS)
