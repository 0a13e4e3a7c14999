"""Random mixes of cap, prices, concurrency and faults, held against the provider's own bill."""

import asyncio
import os
import random
import re
import shutil
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal

from benchmarks.faults.bench import Tally, away_from_the_user, prompt_of
from benchmarks.faults.failures import HARMLESS
from benchmarks.faults.inline import SERVICES, Switch, frozen_run, sit, variant
from echo_core.firewall import Extract, Found
from echo_core.relay import Chat, Model, Price, Turn
from echo_orchestrator.exams.qa import prompts
from echo_orchestrator.exams.qa.plan import Arm
from echo_orchestrator.ledger.live import CAP_REACHED
from echo_orchestrator.ledger.terms import MAX_CONCURRENCY, Limits
from echo_orchestrator.options import Order
from echo_orchestrator.services import in_process
from fakes import refusals
from fakes.provider import FAULTS, KEY, FakeProvider
from fakes.server import serving

SIZE = 1000
WIDE_EVERY = 50
"""One mix in so many has more questions than workers, and slow replies."""
STATUSES = (400, 402, 408, 429, 500, 502, 503, 504)
UNPRICED = "unpriced"
SERVERS = ("openrouter", "openrouter", "priced", UNPRICED)
"""The last two are behind `openai/`: with a price and no stated costs, and the other way round."""
CUT_OFF = ("truncated", "truncated_text", "native_cut")
DIALECTS = ({}, {}, refusals.OPENAI, refusals.ANTHROPIC)


@dataclass
class Mix:
    items: list
    models: tuple
    prices: dict
    max_tokens: int
    limits: Limits
    faults: list
    provider: FakeProvider
    server: str
    ordered: Counter
    """By model and prompt: the sittings with `--retry-unknown` that sent it again."""


def measure(folder, seed, size):
    switch = Switch()
    with away_from_the_user(folder), serving(switch) as url:
        os.environ["OPENROUTER_BASE_URL"] = url
        return asyncio.run(_measure(folder, seed, size, switch))


async def _measure(folder, seed, size, switch):
    tally = Tally()
    base, _ = frozen_run(folder, MAX_CONCURRENCY + 8)
    items = [_with_extract(item, n) for n, item in enumerate(base.read_items())]
    async with in_process(*SERVICES) as services:
        for number in range(size):
            rng = random.Random(f"{seed}/{number}")
            mix = _draw(rng, items, number)
            # A key of its own keeps a straggler of the last mix off this one's bill.
            mix.provider.key = f"{KEY}-{number}"
            os.environ |= dict.fromkeys(("OPENROUTER_API_KEY", "OPENAI_API_KEY"), mix.provider.key)
            switch.app = mix.provider
            bank = base.exam.plan.banks[0].model_copy(
                update={"max_tokens": mix.max_tokens, "arms": (Arm.M, Arm.M_R)}
            )
            run = variant(base, folder / "mix", mix.limits, models=mix.models, banks=(bank,))
            await _try(rng, mix, run, services, tally, f"mix {number}")
            shutil.rmtree(run.folder)
    return tally


def _with_extract(item, n):
    extract = Extract(title=f"L{n}x", text="A lighthouse. " * (1 + n * 7 % 17))
    return item.model_copy(update={"recorded": Found(extracts=(extract,))})


def _draw(rng, items, number):
    wide = number % WIDE_EVERY == WIDE_EVERY - 1
    concurrency = round(MAX_CONCURRENCY ** rng.random())
    if wide:
        concurrency = rng.choice([MAX_CONCURRENCY, rng.randint(32, MAX_CONCURRENCY)])
    server = "openrouter" if wide else rng.choice(SERVERS)
    unfit = ("hang", 402) if wide else ("no_cost", "no_usage") if server == UNPRICED else ()
    ways = [way for way in (*FAULTS, *STATUSES) if way not in unfit]
    faults = rng.sample(ways, rng.randint(1, 5)) if rng.random() < 0.7 else []
    share = rng.uniform(0.05, 0.5) if faults else 0
    names = ["vendor/alpha", "vendor/beta"][
        : 1 if wide or server == UNPRICED else rng.choice([1, 1, 2])
    ]
    prices = {name: _pricing(rng) for name in names}
    max_tokens = rng.choice([8, 64, 512])
    longest = rng.choice([1, max_tokens, 8 * max_tokens])
    dice = random.Random(rng.random())
    provider = FakeProvider(
        lambda body: "word" * dice.randint(1, longest),
        prices=prices | {"vendor/spare": ("0", "0")},
        delay_s=concurrency / 80 if wide else lambda body: dice.uniform(0, 0.004),
        fault=lambda body: dice.choice(faults) if dice.random() < share else None,
    )
    deadline_s = 0.1 if "hang" in faults else 60
    url = os.environ["OPENROUTER_BASE_URL"]
    provider.refuses = {} if server == "openrouter" else rng.choice(DIALECTS)
    provider.states_costs = server == UNPRICED
    provider.faults = [None] * (server == UNPRICED)  # a bill that is never stated cannot be counted
    if rng.random() < 0.05:  # from some call on, every one is refused
        hopeless = rng.choice([refusals.SPENDING_LIMIT, refusals.upstream(400, "Not today")])
        provider.faults += [None] * rng.randint(0, 8) + [hopeless] * 10_000
        faults = [*faults, "hopeless"]
    models = [
        Model(
            spec=f"openrouter/{name}" if server == "openrouter" else f"openai/{name}@{url}",
            price=_price(prices[name]) if server == "priced" else None,
            deadline_s=deadline_s,
        )
        for name in names
    ]
    limits = Limits(concurrency=concurrency, tries=rng.randint(1, 3), backoff_s=0)
    return Mix(
        items=items[: concurrency + 8 if wide else rng.randint(1, 10)],
        models=tuple(models),
        prices=prices,
        max_tokens=max_tokens,
        limits=Order(max_calls=rng.randint(0, 12) if rng.random() < 0.1 else None).applied_to(
            limits
        ),
        faults=faults,
        provider=provider,
        server=server,
        ordered=Counter(),
    )


def _pricing(rng):
    """Where the prompt is free, a call can cost exactly its worst case, so the cap is tight."""
    charged = rng.sample(["prompt", "completion", "request"], rng.randint(1, 3))
    drawn = {
        name: f"{Decimal(rng.randint(1, 999)).scaleb(-rng.randint(6, 9)):f}" for name in charged
    }
    return {"prompt": "0", "completion": "0"} | drawn


def _price(pricing):
    return Price(
        input_usd_per_mtok=Decimal(pricing["prompt"]) * 10**6,
        output_usd_per_mtok=Decimal(pricing["completion"]) * 10**6,
        call_usd=Decimal(pricing.get("request", 0)),
    )


def _worst_cases(mix, plan):
    """Of every planned call, at the provider's own prices."""
    for model, pricing in zip(mix.models, mix.prices.values(), strict=True):
        price = _price(pricing)
        for item in mix.items:
            for extracts in ((), item.recorded.extracts):
                turn = Turn(role="user", content=prompts.render(plan.prompts, item, extracts))
                yield Chat(model=model, messages=(turn,), max_tokens=mix.max_tokens).worst_usd(
                    price
                )


async def _try(rng, mix, run, services, tally, name):
    worst = list(_worst_cases(mix, run.exam.plan))
    exact = sum(worst[: rng.randint(0, len(worst))], Decimal(0))
    cap = rng.choice([exact, sum(worst) * rng.randint(0, 130) / 100, sum(worst) / 4, sum(worst)])
    if mix.server == UNPRICED:  # nothing bounds its first call
        cap = max(cap, *worst)
    for resumes in range(rng.choice([1, 1, 1, 2, 3])):
        if resumes and rng.random() < 0.7:
            cap += sum(worst) * rng.randint(1, 50) / 100
            tally.figures["resumes with a raised cap"] += 1
        cap = round(cap, 12)
        order = Order(budget_usd=cap, retry_unknown=bool(resumes) and rng.random() < 0.5)
        bought, sent = {_call(body) for body, _ in mix.provider.bought}, len(mix.provider.calls)
        outcome = await sit(run, mix.items, services, order)
        if order.retry_unknown:
            mix.ordered.update(bought.intersection(map(_call, mix.provider.calls[sent:])))
        _check(mix, cap, worst, outcome, tally, f"{name}, sitting {resumes + 1}")
        _check_calls(mix, run.exam.plan, outcome[1], tally, f"{name}, sitting {resumes + 1}")
    most = mix.provider.most_in_flight
    tally.expect(most <= mix.limits.concurrency or "hang" in mix.faults, f"{name}: {most} at once")
    tally.figures["most calls at once"] = max(most, tally.figures["most calls at once"])
    tally.figures["mixes with 100 or more calls at once"] += most >= 100
    tally.figures["mixes with faults"] += bool(mix.faults)
    tally.figures["mixes"] += 1
    tally.figures[f"mixes by server: {mix.server}"] += 1
    tally.figures["calls"] += len(mix.provider.calls)


def _check(mix, cap, worst, outcome, tally, name):
    summary, records, book = outcome
    bill, reported = mix.provider.billed_usd, summary.cost_usd
    money = f"(cap {cap:f}, bill {bill:f}, reported {reported:f})"
    tally.expect(bill <= cap, f"{name}: the bill passed the cap {money}")
    tally.expect(reported >= bill, f"{name}: less is reported than billed {money}")
    if not summary.unknown_calls:
        tally.expect(reported == bill, f"{name}: the report is not the bill {money}")
    capped = (summary.stopped or "").startswith(CAP_REACHED)
    if capped:
        next_usd = Decimal(re.search(r"could cost (\d+(\.\d+)?)", summary.stopped)[1])
        tally.expect(
            next_usd in worst or mix.server == UNPRICED,
            f"{name}: no planned call could cost {next_usd:f}",
        )
        tally.expect(reported + next_usd > cap, f"{name}: stopped, but {next_usd:f} fits {money}")
    if not (mix.faults or mix.server == UNPRICED or mix.limits.caps_all_calls):
        begun = {re.sub(r"/M(\+R)?/", " ", key) for key, _ in book.effects}
        halves = len(begun) - len(records)
        tally.expect(halves <= 1, f"{name}: {halves} questions are half bought")
        whole = len(records) == len(mix.items) * len(mix.models)
        tally.expect(whole or capped, f"{name}: it ended early: {summary.stopped}")
    tally.figures["sittings"] += 1
    tally.figures["sittings stopped by the cap"] += capped
    tally.figures["sittings billed exactly their cap"] += 0 < bill == cap
    tally.figures["sittings with no unknown call"] += not summary.unknown_calls


def _call(body):
    return body["model"], prompt_of(body)


def _check_calls(mix, plan, records, tally, name):
    """By the provider's own list of what it sold."""
    sold = [(*_call(body), fault) for body, fault in mix.provider.bought]
    unasked = Counter(one[:2] for one in sold) - mix.ordered
    tally.expect(max(unasked.values(), default=1) == 1, f"{name}: a call was paid twice unasked")
    if mix.limits.caps_all_calls:
        most = max(Counter(body["model"] for body in mix.provider.calls).values(), default=0)
        tally.expect(most <= mix.limits.max_calls, f"{name}: {most} calls passed --max-calls")
    whole = {one[:2] for one in sold if one[2] in (None, *HARMLESS)}
    named = {one[0] for one in sold if one[2] in (None, *HARMLESS, *CUT_OFF)}
    extracts_of = {item.id: item.recorded.extracts for item in mix.items}
    for record in records:
        model = re.search(r"vendor/\w+", record.model)[0]
        if mix.server != "openrouter" and model not in named:
            # Where no reply bears the plan's name, another model looks like an alias of it.
            whole |= {one[:2] for one in sold if one[2] == "other_model" and one[0] == model}
        for arm, extracts in ((Arm.M, ()), (Arm.M_R, extracts_of[record.item.id])):
            scored = record.arms[arm].outcome != "error"
            call = (model, prompts.render(plan.prompts, record.item, extracts))
            tally.expect(not scored or call in whole, f"{name}: a failure was scored")
            tally.figures["replies scored" if scored else "errors"] += 1
