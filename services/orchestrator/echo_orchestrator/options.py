"""What a user may say about a run, on the command line or to the orchestrator's routes."""

import re
from pathlib import Path
from typing import Self

from pydantic import Field, ValidationError, field_validator

from echo_core.errors import InputError
from echo_core.games import MAX_ACTIONS
from echo_core.messages import Message, Usd
from echo_core.relay import Price
from echo_orchestrator.ledger.terms import MAX_CONCURRENCY, Admission, Limits
from echo_orchestrator.plan import Split

SINGULAR = {name: name[:-1] for name in ("models", "banks", "arms", "verifiers", "prices")}
"""The flags whose names are not their options'."""
PRICE = re.compile(r"(?:(.+)=)?\s*(?:0|(\d*\.?\d+)\s*,\s*(\d*\.?\d+))\s*")


class Spending(Message):
    """Changes to a run's limits."""

    budget_usd: Usd | None = None
    floor_usd: Usd | None = None
    balance_usd: Usd | None = None
    prices: dict[str, Price] | None = None
    """By a model's name or spec. An empty name stands for the one model that takes a price."""
    max_calls: int | None = Field(default=None, ge=0, le=10**9)
    concurrency: int | None = Field(default=None, ge=1, le=MAX_CONCURRENCY)

    @field_validator("prices", mode="before")
    @classmethod
    def _as_flags_spell_them(cls, given: object) -> object:
        if not isinstance(given, str | list | tuple):
            return given
        prices = {}
        for text in [given] if isinstance(given, str) else given:
            if not (found := PRICE.fullmatch(str(text))):
                raise ValueError(
                    "write IN,OUT in USD for a million tokens, such as 0.15,0.6, or 0 for free. "
                    "With several models, put NAME= before it"
                )
            name, read, written = found.groups("0")
            fields = {"input_usd_per_mtok": read, "output_usd_per_mtok": written}
            prices[name.strip() if found[1] else ""] = fields
        return prices or None

    @classmethod
    def from_flags(cls, **flags: object) -> Self:
        try:
            return cls.model_validate({k: v for k, v in flags.items() if v is not None})
        except ValidationError as error:
            fault = error.errors()[0]
            name, given = str(fault["loc"][0]), fault["input"]
            flag = SINGULAR.get(name, name).replace("_", "-")
            shown = " ".join(map(str, given)) if isinstance(given, list | tuple) else given
            why = fault["msg"].removeprefix("Value error, ")
            raise InputError(f"--{flag} {shown}: {why}.") from error

    def applied_to(self, limits: Limits) -> Limits:
        given = {name: getattr(self, name) for name in Spending.model_fields}
        given["prices"] = limits.prices | (self.prices or {})
        given["max_calls_given"] = self.max_calls is not None or None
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
    calibration: Path | None = None
    scores: tuple[str, ...] = ()
    labels: Path | None = None
    consistency_samples: int | None = Field(default=None, ge=1, le=100)
    grader: str | None = None
    judge: str | None = None
    games: Path | None = None
    actions: int | None = Field(default=None, ge=1, le=MAX_ACTIONS)
