"""Finds whatever would stop a run, before anything is paid."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from echo_core.errors import EchoError, InputError
from echo_core.relay import Model, Quote, RelayClient
from echo_orchestrator.exam import AnyExam
from echo_orchestrator.freezing import NEEDS_BUDGET
from echo_orchestrator.plan import Limits
from echo_orchestrator.services import Services


@dataclass
class Preflight:
    quotes: dict[str, Quote] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    problems: list[EchoError] = field(default_factory=list)

    def raise_problems(self) -> None:
        if self.problems:
            messages = dict.fromkeys(str(problem) for problem in self.problems)
            raise type(self.problems[0])("\n".join(messages))


async def preflight(
    exam: AnyExam, items: Sequence[Any], services: Services, limits: Limits
) -> Preflight:
    found = Preflight()
    try:
        await exam.check(items, services)
    except EchoError as error:
        found.problems.append(error)
    for model in filter(None, exam.players()):
        try:
            found.quotes[model.spec] = await _quote(model, services, limits)
        except EchoError as error:
            if model in exam.plan.dev_models:
                found.notes.append(f"The optional model {model.spec} was left out: {error}")
            else:
                found.problems.append(error)
    return found


async def _quote(model: Model, services: Services, limits: Limits) -> Quote:
    quote = await services[RelayClient].quote(model)
    if not quote.price.free and limits.budget_usd is None:
        raise InputError(NEEDS_BUDGET.format(spec=model.spec))
    return quote
