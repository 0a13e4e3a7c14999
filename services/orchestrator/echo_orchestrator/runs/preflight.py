"""Finds whatever would stop a run, before anything is paid."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from echo_core.errors import EchoError, InputError
from echo_core.messages import format_usd
from echo_core.relay import Model, Price, Quote, RelayClient
from echo_orchestrator.exam import AnyExam
from echo_orchestrator.ledger.entries import Funds
from echo_orchestrator.ledger.funds import find_funds
from echo_orchestrator.ledger.terms import Limits
from echo_orchestrator.report.text import short_name
from echo_orchestrator.runs import probing
from echo_orchestrator.services import Services

PRICED_BY_USER = ("openai/", "claude-code/")
WINDOW = ("context_tokens", "max_output_tokens")


@dataclass
class Preflight:
    quotes: dict[str, Quote] = field(default_factory=dict)
    paid: list[Model] = field(default_factory=list)
    funds: Funds | None = None
    notes: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """Notes that are also said at once."""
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
    *,
    only: Sequence[Model] | None = None,
    earlier: Mapping[str, Quote] | None = None,
) -> Preflight:
    """`only` are the models to call, where the exam's other effects are on record.

    The windows of `earlier` quotes stand, since the prompts on record were cut to fit them.
    """
    found = Preflight()
    try:
        await services.require_up()
        if only is None:
            await exam.check(items, services)
    except EchoError as error:
        found.problems.append(error)
    optional = {model.spec for model in exam.plan.dev_models} - {one.spec for one in exam.judges()}
    for model in as_priced(models_of(exam) if only is None else only, limits):
        try:
            quote = await services[RelayClient].quote(model)
            found.notes += probing.check_listing(exam, model, quote) if only is None else ()
            unused = {} if exam.caches else {"cached_usd_per_mtok": None}
            first = (earlier or {}).get(model.spec, quote)
            window = {name: getattr(first, name) for name in WINDOW}
            found.quotes[model.spec] = quote.model_copy(update=unused | window)
            found.remarks += exam.remarks(model, found.quotes[model.spec])
        except EchoError as error:
            if model.spec in optional:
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


def models_of(exam: AnyExam) -> list[Model]:
    """Those that it calls, each spec once."""
    models: dict[str, Model] = {}
    for model in filter(None, (*exam.players(), *exam.judges())):
        models.setdefault(model.spec, model)
    return list(models.values())


def as_priced(models: Sequence[Model], limits: Limits) -> list[Model]:
    """For quotes alone: a price from a flag is no part of a request."""
    prices = prices_by_spec(models, limits)
    return [one.model_copy(update={"price": prices.get(one.spec, one.price)}) for one in models]


def prices_by_spec(models: Sequence[Model], limits: Limits) -> dict[str, Price]:
    """Of two names for one model, the later counts."""
    specs = [model.spec for model in models if model.spec.startswith(PRICED_BY_USER)]
    prices = {}
    for name, price in limits.prices.items():
        meant = [
            s for s in specs if name in ("", s, short_name(s), s.split("@")[0].split("/", 1)[1])
        ]
        if len(meant) != 1:
            raise InputError(
                f"--price must name one model, as NAME=IN,OUT, among: {', '.join(specs)}."
                if specs
                else "--price is for openai/ and claude-code/ models, and there is none. Drop it."
            )
        prices[meant[0]] = price
    return prices


def _placed(spec: str, identity: Mapping[str, str]) -> str:
    """A note stays with its sitting, so the report names every build that a run has met."""
    layers = identity.get("offloaded_layers")
    return (
        f"{spec} ran on {identity['devices']}, in the {identity['program']} llama-server "
        f"(build {identity['build']}, sha256 {identity['program_sha256'][:12]})."
        + (f" Layers offloaded: {layers}." if layers else "")
        + " Another build or device may give other replies."
    )
