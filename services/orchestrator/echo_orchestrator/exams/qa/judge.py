"""From replies to records: ECHO's verdicts first, which see no gold answer, then the grades."""

from collections.abc import Sequence
from decimal import Decimal

from echo_core.firewall import ABSTENTION, LATEST_POLICY, Claim, FirewallClient, Policy, Verdict
from echo_core.grader import Attempt, Case, GraderClient
from echo_core.messages import MAX_TEXT_CHARS, Failed
from echo_core.relay import Truncated
from echo_orchestrator.exams.qa.plan import SCREENS, Arm, QaPlan
from echo_orchestrator.exams.qa.play import Play
from echo_orchestrator.exams.qa.records import Effort, Error, Item, Marked, Record
from echo_orchestrator.services import Services

Cell = tuple[int, Arm]
"""A play's place in the batch, and one of its arms."""


async def judge(plan: QaPlan, plays: Sequence[Play], services: Services) -> list[Record]:
    replies = {(i, arm): _reply(play, arm) for i, play in enumerate(plays) for arm in play.arms}
    said = {cell: reply for cell, reply in replies.items() if isinstance(reply, str)}
    others = await _screen(plan, plays, {c: said[c] for c in said if c[1] in SCREENS}, services)
    verdicts = {cell: by_policy.pop(plan.policy) for cell, by_policy in others.items()}
    said |= {cell: ABSTENTION for cell, verdict in verdicts.items() if not verdict.accepted}
    cases = [_case(plays[index].item, reply) for (index, _), reply in said.items()]
    grades = dict(zip(said, await services[GraderClient].grade(plan.grader, cases), strict=True))

    def mark(cell: Cell) -> Marked | Error:
        if isinstance(error := replies[cell], Error):
            return error
        graded = grades[cell]
        return Marked(
            outcome=graded.grade,
            reply=said[cell],
            reason=graded.reason,
            verdict=verdicts.get(cell),
            other_verdicts=others.get(cell, {}),
        )

    return [
        Record(
            model=play.model,
            item=play.item.model_copy(update={"recorded": None}),
            extracts=play.extracts,
            arms={arm: mark((index, arm)) for arm in play.arms},
            effort={arm: _effort(play, SCREENS.get(arm, arm)) for arm in play.arms},
        )
        for index, play in enumerate(plays)
    ]


def unanswered(items: Sequence[Item]) -> list[Case]:
    """Cases that try out each gold answer that must be an option or a number."""
    return [_case(item, ABSTENTION) for item in items if item.kind != "short"]


def _reply(play: Play, arm: Arm) -> str | Error:
    """What the model said in this arm, before any firewall."""
    asked = SCREENS.get(arm, arm)
    if asked is Arm.TRIVIAL:
        return ABSTENTION
    if asked is Arm.M_R and play.search and isinstance(play.search.outcome, Failed):
        return Error(cause="search_failed", reason=play.search.outcome.message)
    reply = play.replies[asked].outcome
    if isinstance(reply, Failed):
        return Error(cause=reply.cause, reason=reply.message)
    if isinstance(reply, Truncated):
        return Error(cause="truncated", reason="The token limit cut the reply off.")
    if len(reply.text) > MAX_TEXT_CHARS:
        return Error(cause="too_long", reason=f"The reply is over {MAX_TEXT_CHARS:,} characters.")
    return reply.text


async def _screen(
    plan: QaPlan, plays: Sequence[Play], replies: dict[Cell, str], services: Services
) -> dict[Cell, dict[Policy, Verdict]]:
    """The firewall checks the answer that a reply commits to: for a choice, the option's text."""
    if not replies:
        return {}
    attempts = [_attempt(plays[index].item, reply) for (index, _), reply in replies.items()]
    readings = await services[GraderClient].read(plan.grader, attempts)
    claims = [
        Claim(
            question=plays[index].item.question,
            answer=reading.answer or "",
            extracts=plays[index].extracts if arm is Arm.M_R_ECHO else (),
        )
        for (index, arm), reading in zip(replies, readings, strict=True)
    ]
    verdicts: dict[Cell, dict[Policy, Verdict]] = {cell: {} for cell in replies}
    for policy in dict.fromkeys((*LATEST_POLICY.values(), plan.policy)):
        found = await services[FirewallClient].verify(policy, claims)
        for cell, verdict in zip(replies, found, strict=True):
            verdicts[cell][policy] = verdict
    return verdicts


def _attempt(item: Item, reply: str) -> Attempt:
    return Attempt(question=item.question, answer=reply, kind=item.kind, options=item.options)


def _case(item: Item, reply: str) -> Case:
    return Case(**dict(_attempt(item, reply)), gold=item.gold)


def _effort(play: Play, asked: Arm) -> Effort:
    call = play.replies.get(asked)
    search = play.search if asked is Arm.M_R else None
    return Effort(
        calls=call.attempts if call else 0,
        model_s=call.elapsed_s if call else 0,
        cost_usd=call.cost_usd if call else Decimal(0),
        searches=search.attempts if search else 0,
        search_s=search.elapsed_s if search else 0,
    )
