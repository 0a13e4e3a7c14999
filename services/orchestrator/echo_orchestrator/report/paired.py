"""Gates and findings where each planned model is compared with itself, on two arms."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from fractions import Fraction
from typing import Generic, TypeVar

from echo_core.messages import Message
from echo_orchestrator.plan import Plan
from echo_orchestrator.report.finding import Effect, Finding, models_needed
from echo_orchestrator.report.summary import Condition
from echo_orchestrator.report.text import percent, plural, short_names


class Compared(Message):
    """One model's two arms, on the `n` items where neither has an error."""

    model: str
    n: int
    left_out: int


C = TypeVar("C", bound=Compared)
Rule = Callable[[C], tuple[bool, str]]
"""Whether a model passes, and what was found."""


@dataclass(frozen=True)
class Gate(Generic[C]):
    plan: Plan
    comparisons: Sequence[C]
    _: KW_ONLY
    unit: str
    """What an item is called."""
    max_error_share: float
    min_model_share: float = 1
    decided: bool = True

    @property
    def needed(self) -> int:
        return models_needed(self.min_model_share, len(self.plan.models))

    def condition(self, name: str, text: str, rule: Rule[C]) -> Condition:
        """It holds if enough of the planned models pass `rule`."""
        names = short_names((model.spec for model in self.plan.models), self.plan.model_labels)
        passed, failed = list[str](), list[str]()
        for spec, label in names.items():
            holds, found = self._of_model(spec, rule)
            (passed if holds else failed).append(f"{label} ({found})")
        detail = f"Holds in {len(passed)} of {len(names)}"
        detail += f": {', '.join(passed)}." if passed else "."
        detail += f" Not in {', '.join(failed)}." if failed else ""
        holds = len(passed) >= self.needed
        return Condition(id=name, text=text, holds=holds, detail=detail, decided=self.decided)

    def _of_model(self, spec: str, rule: Rule[C]) -> tuple[bool, str]:
        found = next((one for one in self.comparisons if one.model == spec), None)
        if not (found and found.n):
            return False, f"no {self.unit} has a result in both arms"
        planned = found.n + found.left_out
        if not tolerated(found.left_out, planned, self.max_error_share):
            over = percent(self.max_error_share)
            units = plural(self.unit, planned)
            return False, f"{found.left_out} of {planned} {units} left out, over {over}"
        return rule(found)


def tolerated(errors: int, total: int, max_error_share: float) -> bool:
    """0.05 in a plan means 1/20, not the float nearest to it."""
    return errors <= Fraction(str(max_error_share)) * total


def conclude(
    plan: Plan,
    comparisons: Sequence[C],
    effect: Callable[[C], Effect],
    balance: Callable[[list[C]], str],
    min_model_share: float = 1,
) -> Finding | None:
    """None if no planned model was compared. `balance` says what was gained and what it cost."""
    effects = {model.spec: Effect.UNCLEAR for model in plan.models}
    if not (found := [one for one in comparisons if one.n and one.model in effects]):
        return None
    effects |= {one.model: effect(one) for one in found}
    said = balance(found)
    if left_out := sum(one.left_out for one in found):
        said += f", with {left_out:,} more left out"
    return Finding.overall(effects, min_model_share, said)
