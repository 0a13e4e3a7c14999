"""`doctor --live`: one real request to each service that is configured, for less than a cent."""

import asyncio
import os
from collections.abc import Awaitable, Sequence
from decimal import Decimal

from echo_core.errors import EchoError, InputError, Unavailable
from echo_core.firewall import FirewallClient, Search, Wikipedia
from echo_core.messages import Failed, format_usd
from echo_core.relay import (
    SETTING_REFUSED,
    Call,
    Chat,
    Model,
    Price,
    RelayClient,
    Turn,
)
from echo_orchestrator import host
from echo_orchestrator.cli.terminal import say
from echo_orchestrator.exam import exam_of
from echo_orchestrator.exams.qa.published import PUBLISHED
from echo_orchestrator.inputs.datasets import Pin, reach
from echo_orchestrator.inputs.flags import apply_flags
from echo_orchestrator.inputs.plan_files import read_plan
from echo_orchestrator.ledger.live import MAX_IN_VAIN
from echo_orchestrator.ledger.pace import asks_to_wait
from echo_orchestrator.ledger.terms import USUAL_MAX_WAIT_S
from echo_orchestrator.options import Options
from echo_orchestrator.report.text import counted, listed
from echo_orchestrator.runs.preflight import as_priced, models_of
from echo_orchestrator.runtimes.local import using
from echo_orchestrator.services import Services

CAP_USD = Decimal("0.009")
PROMPT = (Turn(role="user", content="Reply with the word OK."),)
MAX_TOKENS = 16
"""The least that all providers take."""
DEADLINE_S = 60
QUESTION = "Who discovered penicillin?"


def try_services(options: Options, *, chosen: bool) -> int:
    """Unless the plan or its models were `chosen`, what was never set up is no fault."""
    source = read_plan(options.plan)
    plan = apply_flags(source.plan, options)[0]
    models = as_priced(models_of(exam_of(plan)), options.applied_to(source.limits))
    pins = [PUBLISHED[b.name].pin for b in getattr(plan, "banks", ()) if b.name in PUBLISHED]
    say(f"\nTrying the services of {plan.name}, for at most {format_usd(CAP_USD)} USD.")
    trial = _Trial()
    if not chosen:
        try:
            host.openrouter_key()
        except InputError as error:
            models = []
            say(f"OpenRouter: not tried. {error}")
    asyncio.run(using(lambda services: trial.try_all(models, services), "relay", "firewall"))
    unreached = [pin for pin in pins if not _hub_serves(pin)]
    say(f"\nSpent: at most {format_usd(trial.spent_usd)} USD.")
    if trial.problems:
        say("This would stop a run:\n" + "\n".join(f"- {one}" for one in trial.problems))
    else:
        say(f"Nothing found that would stop a run{' with `--data DIR`' * bool(unreached)}.")
    return InputError.exit_code if trial.problems else 0


def _hub_serves(pin: Pin) -> bool:
    try:
        reach(pin)
    except EchoError as error:
        say(f"The Hub: FAILS. {error}")
        return False
    say(f"The Hub: has {pin.repo}.")
    return True


class _Trial:
    def __init__(self) -> None:
        self.spent_usd = Decimal(0)
        self.problems: dict[str, None] = {}

    async def try_all(self, models: Sequence[Model], services: Services) -> None:
        relay = services[RelayClient]
        for model in models:
            await self._try(model.spec, self._call(model, relay))
        if (url := host.openai_server()) and not any(f"@{url}" in model.spec for model in models):
            await self._try(url, _look_up(url, relay))
        if os.environ.get("ECHO_CONTACT") or os.environ.get("ECHO_WIKIPEDIA_URL"):
            await self._try("Wikipedia", _search(services[FirewallClient]))
        else:
            say("Wikipedia: not tried. A run that searches it needs ECHO_CONTACT.")

    async def _try(self, subject: str, work: Awaitable[str]) -> None:
        try:
            say(f"{subject}: {await work}")
        except EchoError as error:
            say(f"{subject}: FAILS. {error}")
            self.problems[str(error)] = None

    async def _call(self, model: Model, relay: RelayClient) -> str:
        if model.counts_tokens and "://" not in model.spec:
            return "not tried, since it runs on this machine."
        quote = await relay.quote(model)
        brief = model.model_copy(update={"deadline_s": min(model.deadline_s, DEADLINE_S)})
        chat = Chat(model=brief, messages=PROMPT, max_tokens=MAX_TOKENS)
        worst_usd = chat.worst_usd(quote.price)
        for _ in range(MAX_IN_VAIN):
            if self.spent_usd + worst_usd > CAP_USD:
                return f"has a price, but was not called: that could cost {worst_usd:.4f} USD."
            reply = await relay.chat(Call(chat=chat, price=quote.price))
            self.spent_usd += worst_usd if reply.cost_usd is None else reply.cost_usd
            if not isinstance(reply, Failed) or reply.cause != SETTING_REFUSED:
                break
        if (reply.cost_usd or 0) > worst_usd:
            raise InputError(
                f"{model.spec} billed {reply.cost_usd:.6f} USD, more than its price allows. "
                "Check that, or give it with `--price IN,OUT`."
            )
        if isinstance(reply, Failed):
            # So few tokens are themselves a reason for a reply to fall short.
            return _judged(reply, passes=reply.cause in ("empty_reply", "truncated"))
        said = [f"answers, as {reply.served_model}." if reply.served_model else "answers."]
        if reply.left_out:
            said.append(f"It refuses {listed(reply.left_out)}, which a run leaves out.")
        return " ".join([*said, quote.caveat or ""]).strip()


async def _look_up(url: str, relay: RelayClient) -> str:
    await relay.quote(Model(spec=f"openai/?@{url}", price=Price()))
    return f"is there, and does not refuse the key. `--model openai/NAME@{url}` tries a call."


async def _search(firewall: FirewallClient) -> str:
    found = await firewall.search(Search(question=QUESTION, sources=(Wikipedia(),)))
    if isinstance(found, Failed):
        return _judged(found, passes=False)
    return f"answers, with {counted(len(found.extracts), 'extract')} for “{QUESTION}”"


def _judged(failure: Failed, *, passes: bool) -> str:
    if asks_to_wait(failure) and (failure.retry_after_s or 0) <= USUAL_MAX_WAIT_S:
        return f"asks for a pause, which a run would sit out. {failure.message}"
    if passes:
        return f"takes calls, but gave no answer in {MAX_TOKENS} tokens. {failure.message}"
    raise Unavailable(failure.message)
