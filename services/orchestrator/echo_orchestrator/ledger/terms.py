"""The terms on which a sitting opens: its limits and its standing."""

from enum import StrEnum

from pydantic import Field

from echo_core.messages import Count, Message, Usd
from echo_core.relay import Price

MAX_CONCURRENCY = 256
USUAL_MAX_CALLS = 1000
USUAL_MAX_WAIT_S = 900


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
    prices: dict[str, Price] = Field(default_factory=dict, exclude_if=lambda prices: not prices)
    """The user's word, by a model's name. They beat the plan's."""
    max_calls: int = Field(default=USUAL_MAX_CALLS, ge=0, le=10**9)
    """For each model, over the whole run. Unless the user gave it, only on a subscription."""
    max_calls_given: bool = Field(default=False, exclude_if=lambda given: not given)
    concurrency: int = Field(default=8, ge=1, le=MAX_CONCURRENCY)
    tries: int = Field(default=5, ge=1, le=20)
    """Attempts at one call in one sitting."""
    backoff_s: float = Field(default=1, ge=0, le=30)
    """The longest pause after a first failure. It doubles with each further one."""
    max_wait_s: float = Field(
        default=USUAL_MAX_WAIT_S, ge=0, le=86_400, exclude_if=lambda s: s == USUAL_MAX_WAIT_S
    )
    """If a provider asks for a longer pause, the run stops."""

    @property
    def caps_all_calls(self) -> bool:
        return self.max_calls_given or self.max_calls != USUAL_MAX_CALLS


class Admission(Message):
    """What the runner's history says of a sitting. Its opening receipt records all of it."""

    sitting_id: str
    standing: Standing
    other_tries: Count
