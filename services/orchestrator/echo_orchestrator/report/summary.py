"""The part of `report.json` that every exam shares."""

from typing import Literal

from echo_core.messages import Message, Sha256, Usd
from echo_orchestrator.fields import omitted_at
from echo_orchestrator.ledger.terms import Standing
from echo_orchestrator.plan import Split


class Condition(Message):
    """One condition of a gate."""

    id: str
    text: str
    """What must hold, in plain words."""
    holds: bool
    detail: str
    """What was found."""
    decided: bool = omitted_at(True)
    """False where no outcome of this run could have made it hold."""

    @property
    def state(self) -> str:
        return "holds" if self.holds else "does not hold" if self.decided else "is undecided"


def rebuilt_condition(name: str, *, rebuilt: bool) -> Condition:
    return Condition(
        id=name,
        text="The report comes out the same when built again from the run's receipts.",
        holds=rebuilt,
        detail=f"The rebuilt report {'is identical' if rebuilt else 'differs'}.",
    )


class Account(Message):
    model: str
    calls: int
    cost_usd: Usd
    estimate_usd: Usd | None
    """The list price of calls that a subscription covered."""
    providers: tuple[str, ...]
    caveat: str | None
    label: str | None = omitted_at(None)

    @property
    def name(self) -> str:
        return self.label or self.model


class ModelAccount(Account):
    state: Literal["complete", "cut_short", "not_run"]
    planned: int
    played: int


class Summary(Message):
    format: Literal[1] = 1
    plan: str
    exam: str
    title: str
    split: Split
    status: Literal["complete", "partial"]
    stopped: str | None
    """Why a partial run stopped."""
    standing: Standing
    changes: tuple[str, ...]
    declarations: tuple[str, ...]
    cost_usd: Usd
    """All attempts, those of unknown cost at their worst case."""
    unknown_calls: int
    unknown_usd: Usd
    """The part of `cost_usd` that is a worst case, not a bill."""
    unrepeated_calls: int = 0
    """Calls of unknown outcome that stand as errors until `resume --retry-unknown`."""
    budget_usd: Usd | None
    models: tuple[ModelAccount, ...]
    judges: tuple[Account, ...] = omitted_at(())
    """Their calls are in `cost_usd`, and in no model's account."""
    plan_sha256: Sha256
    items_sha256: Sha256
    records_sha256: Sha256
