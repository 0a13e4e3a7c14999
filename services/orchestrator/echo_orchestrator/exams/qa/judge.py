"""From replies to records: ECHO's verdicts first, which see no gold answer, then the grades."""

from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache

from echo_core.firewall import ABSTENTION, RULES, Claim, FirewallClient, Policy, Verdict
from echo_core.grader import Attempt, Case, GraderClient
from echo_orchestrator.exams.qa import model_judge
from echo_orchestrator.exams.qa.plan import SCREENS, Arm, QaPlan
from echo_orchestrator.exams.qa.play import Play
from echo_orchestrator.exams.qa.records import Effort, Error, Item, Judgement, Marked, Record
from echo_orchestrator.services import Services

Cell = tuple[int, Arm]
"""A play's place in the batch, and one of its arms."""

# Arms share calls and many calls take equally long, so records can share a fifth of their memory.
_shared_effort = lru_cache(4096)(Effort)


async def judge(plan: QaPlan, plays: Sequence[Play], services: Services) -> list[Record]:
    replies = {(i, arm): play.said(arm) for i, play in enumerate(plays) for arm in play.arms}
    said = {cell: reply for cell, reply in replies.items() if isinstance(reply, str)}
    others = await _screen(plan, plays, {c: said[c] for c in said if c[1] in SCREENS}, services)
    verdicts = {cell: by_policy.pop(plan.policy) for cell, by_policy in others.items()}
    said |= {cell: ABSTENTION for cell, verdict in verdicts.items() if not verdict.accepted}
    matched = [cell for cell in said if plays[cell[0]].item.grading == "match"]
    cases = [_case(plays[cell[0]].item, said[cell]) for cell in matched]
    grades = dict(zip(matched, await services[GraderClient].grade(plan.grader, cases), strict=True))

    def mark(cell: Cell) -> Marked | Error:
        if isinstance(error := replies[cell], Error):
            return error
        judgement = _judgement(plan, plays[cell[0]], cell[1], verdicts.get(cell))
        if cell in grades:
            outcome, reason = grades[cell].grade, grades[cell].reason
        elif isinstance(judgement, Judgement):
            outcome, reason = judgement.outcome, "Only the judge can grade this question."
        else:
            assert judgement, "without a judge, such a question is not asked"
            return judgement
        return Marked(
            outcome=outcome,
            reply=said[cell],
            reason=reason,
            verdict=verdicts.get(cell),
            other_verdicts=others.get(cell, {}),
            judgement=judgement,
        )

    return [
        Record(
            model=play.model,
            item=_bare(play.item),
            extracts=play.extracts,
            arms={arm: mark((index, arm)) for arm in play.arms},
            effort={arm: _effort(play, SCREENS.get(arm, arm)) for arm in play.arms},
        )
        for index, play in enumerate(plays)
    ]


def unanswered(items: Sequence[Item]) -> list[Case]:
    """Cases that try out each gold answer that must be an option or a number."""
    return [_case(item, ABSTENTION) for item in items if item.kind != "short"]


def _judgement(
    plan: QaPlan, play: Play, arm: Arm, verdict: Verdict | None
) -> Judgement | Error | None:
    """An ECHO arm passes a reply on unchanged or abstains, so it needs no judgement of its own."""
    if not model_judge.judges(plan, play.item):
        return None
    screened = play.judgements.get(SCREENS.get(arm, arm), model_judge.ABSTAINED)
    withheld = verdict and not verdict.accepted
    return model_judge.ABSTAINED if withheld and isinstance(screened, Judgement) else screened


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
    for policy in dict.fromkeys((*RULES.values(), plan.policy)):
        found = await services[FirewallClient].verify(policy, claims)
        for cell, verdict in zip(replies, found, strict=True):
            verdicts[cell][policy] = verdict
    return verdicts


def _bare(item: Item) -> Item:
    return item.model_copy(update={"recorded": None}) if item.recorded else item


def _attempt(item: Item, reply: str) -> Attempt:
    return Attempt(question=item.question, answer=reply, kind=item.kind, options=item.options)


def _case(item: Item, reply: str) -> Case:
    return Case(**dict(_attempt(item, reply)), gold=item.gold)


def _effort(play: Play, asked: Arm) -> Effort:
    call = play.replies.get(asked)
    search = play.search if asked is Arm.M_R else None
    return _shared_effort(
        calls=call.attempts if call else 0,
        model_s=call.elapsed_s if call else 0,
        cost_usd=call.cost_usd if call else Decimal(0),
        searches=search.attempts if search else 0,
        search_s=search.elapsed_s if search else 0,
    )
