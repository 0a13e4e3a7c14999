"""Gates and findings where each planned model is compared with itself, on two arms."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import TypeVar

from echo_core.messages import Message
from echo_orchestrator.plan import Plan
from echo_orchestrator.report.finding import Effect, Finding
from echo_orchestrator.report.text import short_names


class Compared(Message):
    """One model's two arms, on the `n` items where neither has an error."""

    model: str
    n: int
    left_out: int


C = TypeVar("C", bound=Compared)


def passing(
    plan: Plan,
    comparisons: Sequence[C],
    rule: Callable[[C], tuple[bool, str]],
    max_error_share: float,
    *,
    no_pair: str,
    too_few: str,
) -> tuple[int, str]:
    """How many planned models pass `rule`, and what was found of each.

    A model fails with `no_pair`, or with `too_few`, which is given the items left out and planned.
    """
    compared = {one.model: one for one in comparisons if one.n}
    passed, details = 0, []
    for spec, label in short_names(model.spec for model in plan.models).items():
        if not (found := compared.get(spec)):
            holds, said = False, no_pair
        elif Fraction(found.left_out, found.n + found.left_out) > Fraction(str(max_error_share)):
            holds, said = False, too_few.format(found.left_out, found.n + found.left_out)
        else:
            holds, said = rule(found)
        passed += holds
        details.append(f"{label}: {said}")
    return passed, "; ".join(details) + "."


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
