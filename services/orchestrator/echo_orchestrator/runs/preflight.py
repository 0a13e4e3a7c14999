"""Finds whatever would stop a run, before anything is paid."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from echo_core.errors import EchoError
from echo_core.messages import format_usd
from echo_core.relay import Model, Quote, RelayClient
from echo_orchestrator.exam import AnyExam
from echo_orchestrator.ledger.entries import Funds
from echo_orchestrator.ledger.funds import find_funds
from echo_orchestrator.ledger.terms import Limits
from echo_orchestrator.services import Services


@dataclass
class Preflight:
    quotes: dict[str, Quote] = field(default_factory=dict)
    paid: list[Model] = field(default_factory=list)
    funds: Funds | None = None
    notes: list[str] = field(default_factory=list)
    problems: list[EchoError] = field(default_factory=list)

    def raise_problems(self) -> None:
        if self.problems:
            messages = dict.fromkeys(str(problem) for problem in self.problems)
            raise type(self.problems[0])("\n".join(messages))

    def spare_usd(self, limits: Limits) -> Decimal | None:
        """What the balance has above the floor."""
        return self.funds.balance_usd - (limits.floor_usd or 0) if self.funds else None

    def cap_usd(self, limits: Limits) -> Decimal | None:
        caps = (limits.budget_usd, self.spare_usd(limits))
        return min((cap for cap in caps if cap is not None), default=None)


async def preflight(
    exam: AnyExam,
    items: Sequence[Any],
    services: Services,
    limits: Limits,
    declared_usd: Decimal | None,
) -> Preflight:
    found = Preflight()
    try:
        await services.require_up()
        await exam.check(items, services)
    except EchoError as error:
        found.problems.append(error)
    judges = [judge.spec for judge in exam.judges()]
    for model in filter(None, (*exam.players(), *exam.judges())):
        if model.spec in found.quotes:
            continue
        try:
            found.quotes[model.spec] = await services[RelayClient].quote(model)
        except EchoError as error:
            if model in exam.plan.dev_models and model.spec not in judges:
                found.notes.append(f"The optional model {model.spec} was left out: {error}")
            else:
                found.problems.append(error)
        else:
            found.paid += [] if found.quotes[model.spec].price.free else [model]
    found.notes += [
        _placed(s, q.identity) for s, q in found.quotes.items() if "devices" in q.identity
    ]
    if found.paid and limits.floor_usd is not None:
        try:
            relay = services[RelayClient]
            found.funds = await find_funds(found.paid, relay, limits.floor_usd, declared_usd)
        except EchoError as error:
            found.problems.append(error)
    if found.funds and found.funds.declared:
        balance = format_usd(found.funds.balance_usd)
        found.notes.append(f"The balance of {balance} USD was declared by the user, not read.")
    return found


def _placed(spec: str, identity: Mapping[str, str]) -> str:
    """A note stays with its sitting, so the report names every build that a run has met."""
    layers = identity.get("offloaded_layers")
    return (
        f"{spec} ran on {identity['devices']}, in the {identity['program']} llama-server "
        f"(build {identity['build']}, sha256 {identity['program_sha256'][:12]})."
        + (f" Layers offloaded: {layers}." if layers else "")
        + " Another build or device may give other replies."
    )
