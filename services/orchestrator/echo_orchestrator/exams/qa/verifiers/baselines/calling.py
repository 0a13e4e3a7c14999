"""The baselines that rest on the examined model's own calls. Each call is a receipt."""

import re
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from math import exp, fsum

from echo_core.firewall import LOGPROB, NO_ANSWER, SELF_CHECK, SELF_CONSISTENCY, Claim, Verdict
from echo_core.messages import Failed
from echo_core.relay import Answered, Chat, Truncated, Turn
from echo_orchestrator.exam import Context, Foreseen
from echo_orchestrator.exams.qa import prompts
from echo_orchestrator.exams.qa.echo import Echo, Reply
from echo_orchestrator.exams.qa.plan import QaPlan
from echo_orchestrator.exams.qa.records import Effort, Error, Item
from echo_orchestrator.exams.qa.verifiers import baselines
from echo_orchestrator.exams.qa.verifiers.baselines.matching import gist, match
from echo_orchestrator.ledger.ledger import Done, NotReached
from echo_orchestrator.report.text import counted

SAMPLE_TEMPERATURE = 1.0
TOP_TOKENS = 5
"""Some providers list no more."""
SHOWN_BYTES = 2000
"""Of an answer, in the question whether it is true."""
USUAL_BYTES = 100

Calls = list[Done[Answered | Truncated]]


class _NoScore(Exception):
    """Says why, in a sentence."""


@dataclass(frozen=True)
class Asked:
    """One arm's call, and its reply."""

    item: Item
    key: str
    chat: Chat
    said: Answered


@dataclass(frozen=True)
class _Task:
    """One baseline's work on one reply."""

    name: str
    echo: Echo
    asked: Asked
    claim: Claim
    context: Context
    calls: Calls = field(default_factory=list)

    async def ask(self, chat: Chat) -> Answered | Truncated:
        key = f"{self.name}/{self.asked.key}/{len(self.calls)}"
        try:
            self.calls.append(await self.context.ask(key, chat))
        except NotReached:  # the reply is paid for, so its item stays in the report
            raise _NoScore("The run stopped before its calls were made.") from None
        if isinstance(said := self.calls[-1].outcome, Failed):
            raise _NoScore(f"Its call failed: {said.message}")
        return said


async def consult(
    echo: Echo, asked: Asked, reply: Reply, context: Context, spent: dict[str, Calls]
) -> Reply:
    """Adds their verdicts to the reply, and their calls to `spent`."""
    if not (names := baselines.with_calls(echo.plan)):
        return reply
    (claim,) = await echo.read([reply], context.services)
    verdicts: dict[str, Verdict | Error] = dict.fromkeys(names, NO_ANSWER)
    for name in names if claim.answer else ():
        task = _Task(name, echo, asked, claim, context)
        try:
            score, reason = await _SCORERS[name](task)
            verdict = baselines.verdict_of(score, claim.answer, reason)
            verdicts[name] = echo.at_threshold(name, verdict, claim.answer)
        except _NoScore as why:
            verdicts[name] = Error(cause="verifier_failed", reason=f"{name} failed. {why}")
        if task.calls:
            spent.setdefault(name, []).extend(task.calls)
    return replace(reply, consulted={**reply.consulted, **verdicts})


def effort(calls: Calls) -> Effort:
    return Effort(
        calls=sum(call.attempts for call in calls),
        model_s=round(fsum(call.elapsed_s for call in calls), 3),
        cost_usd=sum((call.cost_usd for call in calls), Decimal(0)),
    )


def needs_logprobs(plan: QaPlan) -> dict[str, int]:
    tops = {LOGPROB: 0, SELF_CHECK: TOP_TOKENS}
    return {name: tops[name] for name in baselines.named(plan) if name in tops}


def as_screened(plan: QaPlan, chat: Chat) -> Chat:
    """The call whose reply an ECHO arm screens."""
    return chat.model_copy(update={"logprobs": 0}) if LOGPROB in baselines.named(plan) else chat


def longest_chats(plan: QaPlan, item: Item, chat: Chat, shown: prompts.Shown) -> Iterator[Chat]:
    """For setting money aside before the reply to `chat` is known."""
    if SELF_CONSISTENCY in baselines.named(plan):
        yield from _samples(plan, chat)
    if SELF_CHECK in baselines.named(plan):
        yield _check(chat, prompts.self_check(plan.prompts, item, shown, "x" * SHOWN_BYTES))


def foresee(plan: QaPlan, item: Item, call: Foreseen, shown: prompts.Shown) -> Iterator[Foreseen]:
    if SELF_CONSISTENCY in baselines.named(plan):
        yield from [replace(call, verifier=SELF_CONSISTENCY)] * plan.consistency_samples
    if SELF_CHECK in baselines.named(plan):
        prompt = prompts.self_check(plan.prompts, item, shown, "x" * USUAL_BYTES)
        more = SHOWN_BYTES - USUAL_BYTES
        usual_tokens = prompts.EXPECTED_TOKENS["short"]
        yield Foreseen(
            len(prompt.encode()), call.max_tokens, usual_tokens, more, verifier=SELF_CHECK
        )


def _samples(plan: QaPlan, chat: Chat) -> Iterator[Chat]:
    for number in range(1, plan.consistency_samples + 1):
        seed = ((chat.model.seed or 0) + number) % 2**31
        model = chat.model.model_copy(update={"temperature": SAMPLE_TEMPERATURE, "seed": seed})
        yield chat.model_copy(update={"model": model, "logprobs": None})


def _check(chat: Chat, prompt: str) -> Chat:
    """It keeps the bank's limit on tokens, which leaves a model that reasons room to."""
    turn = Turn(role="user", content=prompt)
    return chat.model_copy(update={"messages": (turn,), "logprobs": TOP_TOKENS})


async def _self_consistency(task: _Task) -> tuple[float, str]:
    """After one sample has failed there can be no score, so no more are bought."""
    samples = []
    for chat in _samples(task.echo.plan, task.asked.chat):
        if isinstance(said := await task.ask(chat), Truncated):
            raise _NoScore("The token limit cut a sample off. Raise the bank's `max_tokens`.")
        samples.append(Reply(task.asked.item.attempt(said.text), ()))
    given = gist(task.claim)
    claims = await task.echo.read(samples, task.context.services)
    same = fsum(match(given, gist(claim)) for claim in claims)
    reason = f"The same answer came from {same:.3g} of {counted(len(samples), 'further sample')}."
    return same / len(samples), reason


async def _logprob(task: _Task) -> tuple[float, str]:
    found = task.asked.said.logprobs
    if not (found and found.tokens):
        raise _NoScore("The reply came without usable log-probabilities. Try another provider.")
    mean = found.total / found.tokens
    return exp(mean), f"The mean log-probability of {counted(found.tokens, 'token')} is {mean:.3g}."


async def _self_check(task: _Task) -> tuple[float, str]:
    claim, asked = task.claim, task.asked
    answer = (claim.sentence or claim.answer).encode()[:SHOWN_BYTES].decode(errors="ignore")
    prompt = prompts.self_check(task.echo.plan.prompts, asked.item, claim.extracts, answer)
    said = await task.ask(_check(asked.chat, prompt))
    if said.logprobs and said.logprobs.first:
        chance = _p_true(said.logprobs.first)
        return chance, f"The model gives its own answer a chance of {chance:.1%} to be true."
    if isinstance(said, Truncated) and (said.logprobs or not said.partial_text):
        raise _NoScore("The token limit came before any verdict. Raise the bank's `max_tokens`.")
    raise _NoScore("Its call came without usable log-probabilities. Try another provider.")


def _p_true(first: Sequence[tuple[str, float]]) -> float:
    """True against false. If one is not listed, it gets the most that it could have."""
    chances = [(re.sub(r"[^a-z]", "", token.lower()), exp(logprob)) for token, logprob in first]
    if chances[0][0] not in ("true", "false"):
        raise _NoScore(
            f"The model began with {first[0][0]!r}, which is neither true nor false. "
            "Reword the plan's prompt `self_check`."
        )
    unlisted = min([max(1 - fsum(p for _, p in chances), 0), *(p for _, p in chances[1:])])
    true, false = (
        fsum([p for word, p in chances if word == side] or [unlisted]) for side in ("true", "false")
    )
    if not true + false:
        raise _NoScore("Its call gave no chance to either true or false. Try another provider.")
    return true / (true + false)


_SCORERS: dict[str, Callable[[_Task], Awaitable[tuple[float, str]]]] = {
    SELF_CONSISTENCY: _self_consistency,
    LOGPROB: _logprob,
    SELF_CHECK: _self_check,
}
