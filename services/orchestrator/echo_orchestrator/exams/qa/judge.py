"""From replies to records: ECHO's verdicts first, which see no gold answer, then the grades."""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache

from echo_core.firewall import ABSTENTION, AGREEMENT, Verdict
from echo_core.grader import Case, Grade, Graded, GraderClient
from echo_orchestrator.exams.qa import model_judge
from echo_orchestrator.exams.qa.brought import scores
from echo_orchestrator.exams.qa.compact import lean
from echo_orchestrator.exams.qa.echo import Echo
from echo_orchestrator.exams.qa.plan import LABELS, SCREENS, Arm, QaPlan
from echo_orchestrator.exams.qa.play import Play
from echo_orchestrator.exams.qa.records import Effort, Error, Item, Judgement, Marked, Record
from echo_orchestrator.exams.qa.verifiers import baselines
from echo_orchestrator.exams.qa.verifiers.baselines import agreement
from echo_orchestrator.services import Services

Cell = tuple[int, Arm]
"""A play's place in the batch, and one of its arms."""

# Arms share calls and many calls take equally long, so records can share a fifth of their memory.
_shared_effort = lru_cache(4096)(Effort)
_LABELLED = {grade: Graded(grade=grade, reason="The file's label.") for grade in Grade}
_WITHHELD = Graded(grade=Grade.NOT_ATTEMPTED, reason=agreement.WITHHELD)


async def judge(echo: Echo, plays: Sequence[Play], services: Services) -> list[Record]:
    plan = echo.plan
    replies = {(i, arm): play.said(arm) for i, play in enumerate(plays) for arm in play.arms}
    screened = {(i, arm): one for i, play in enumerate(plays) for arm, one in play.screened.items()}
    consulted = list(screened.values())
    claims = await echo.read(consulted, services)
    found = await echo.verify(consulted, claims, services, all_of_them=True)
    others = dict(zip(screened, found, strict=True))
    for (index, arm), claim, by_verifier in zip(screened, claims, found, strict=True):
        by_verifier.update(scores.verdicts(plan, plays[index].model, plays[index].item, arm, claim))
    votes: dict[int, list[agreement.Vote]] = defaultdict(list)
    if AGREEMENT in baselines.named(plan):
        for (index, arm), claim in zip(screened, claims, strict=True):
            others[index, arm][AGREEMENT] = agreement.UNSETTLED
            votes[index].append(agreement.Vote.of(arm, claim))
    verdicts: dict[Cell, Verdict] = {}
    for cell, by_verifier in others.items():
        by_verifier.update({name: lean(one) for name, one in by_verifier.items()})
        if isinstance(verdict := by_verifier.pop(plan.policy), Error):
            replies[cell] = verdict.model_copy(update={"other_verdicts": by_verifier})
        else:
            verdicts[cell] = verdict
    said = {cell: reply for cell, reply in replies.items() if isinstance(reply, str)}
    withheld = {cell for cell, verdict in verdicts.items() if not verdict.accepted}
    said |= dict.fromkeys(withheld, ABSTENTION)
    matched = [cell for cell in said if plays[cell[0]].item.grading == "match"]
    if plan.grader == LABELS:
        graded = [_WITHHELD if cell in withheld else _label(plays[cell[0]]) for cell in matched]
    else:
        cases = [_case(plays[cell[0]].item, said[cell]) for cell in matched]
        graded = await services[GraderClient].grade(plan.rules, cases)
    grades = dict(zip(matched, graded, strict=True))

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

    def record(index: int, play: Play) -> Record:
        whole = Record(
            model=play.model,
            item=play.item,
            extracts=play.extracts,
            arms={arm: mark((index, arm)) for arm in play.arms},
            effort={arm: _effort(play, SCREENS.get(arm, arm)) for arm in play.arms}
            if plan.asks_models
            else {},
            verifier_effort=play.verifier_effort,
        )
        return (
            agreement.Draft(**dict(whole), votes=tuple(votes[index])) if index in votes else whole
        )

    return [record(index, play) for index, play in enumerate(plays)]


def unanswered(items: Sequence[Item]) -> list[Case]:
    """Cases that try out each gold answer that must be an option or a number."""
    return [_case(item, ABSTENTION) for item in items if item.kind != "short" and item.gold]


def _judgement(
    plan: QaPlan, play: Play, arm: Arm, verdict: Verdict | None
) -> Judgement | Error | None:
    """An ECHO arm passes a reply on unchanged or abstains, so it needs no judgement of its own."""
    if not model_judge.judges(plan, play.item):
        return None
    screened = play.judgements.get(SCREENS.get(arm, arm), model_judge.ABSTAINED)
    withheld = verdict and not verdict.accepted
    return model_judge.ABSTAINED if withheld and isinstance(screened, Judgement) else screened


def _label(play: Play) -> Graded:
    reply = play.item.reply
    assert reply, "only a recorded reply has a label"
    assert reply.label, "a file that lacks one is refused"
    return _LABELLED[reply.label]


def _case(item: Item, reply: str) -> Case:
    return Case(**dict(item.attempt(reply)), gold=item.gold, unanswerable=item.unanswerable)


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
