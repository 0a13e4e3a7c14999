"""The terms on which a sitting opens: its limits and its standing."""

from enum import StrEnum

from pydantic import Field

from echo_core.messages import Count, Message, Usd

MAX_CONCURRENCY = 256


class Standing(StrEnum):
    PREREGISTERED = "preregistered"
    REPRODUCTION = "reproduction"
    EXPLORATORY = "exploratory"
    PRACTICE = "practice"


class Limits(Message):
    """How a run may spend. None of it changes the science."""

    budget_usd: Usd | None = None
    floor_usd: Usd | None = None
    balance_usd: Usd | None = None
    """The account's balance as the user declared it."""
    max_calls: int = Field(default=1000, ge=0, le=10**9)
    """For each model on a subscription, over the whole run."""
    concurrency: int = Field(default=8, ge=1, le=MAX_CONCURRENCY)
    tries: int = Field(default=5, ge=1, le=20)
    """Attempts at one call in one sitting."""
    backoff_s: float = Field(default=1, ge=0, le=30)
    """The longest pause after a first failure. It doubles with each further one."""


class Admission(Message):
    """What the runner's history says of a sitting. Its opening receipt records all of it."""

    sitting_id: str
    standing: Standing
    other_tries: Count
