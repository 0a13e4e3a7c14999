"""`agreement`: the share of the other systems that give the same answer.

It needs every system's reply, so a record is drafted as if it had passed, and settled at the end.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from math import fsum
from typing import NamedTuple

from echo_core.firewall import ABSTENTION, AGREEMENT, NO_ANSWER, Claim, Verdict
from echo_core.grader import Grade
from echo_orchestrator.exams.qa import model_judge
from echo_orchestrator.exams.qa.echo import Echo
from echo_orchestrator.exams.qa.plan import Arm
from echo_orchestrator.exams.qa.records import Error, Judgement, Marked, Record
from echo_orchestrator.exams.qa.verifiers.baselines import verdict_of
from echo_orchestrator.exams.qa.verifiers.baselines.matching import Gist, gist, match
from echo_orchestrator.report.text import counted

UNSETTLED = Verdict(accepted=True)
WITHHELD = "ECHO withheld the reply."
ALONE = Error(
    cause="verifier_failed", reason=f"{AGREEMENT} failed. No other system replied to this question."
)


class Vote(NamedTuple):
    arm: Arm
    answer: str
    gist: Gist

    @classmethod
    def of(cls, arm: Arm, claim: Claim) -> "Vote":
        return cls(arm, claim.answer, gist(claim))


class Draft(Record):
    votes: tuple[Vote, ...]
    """For each ECHO arm that has a reply. One that failed is neither for nor against."""


def settle(echo: Echo, records: list[Record]) -> None:
    """Replaces the drafts, a question at a time."""
    places: dict[str, list[int]] = defaultdict(list)
    for place, record in enumerate(records):
        places[record.item.question_id].append(place)
    for group in places.values():
        drafts = {place: one for place in group if isinstance(one := records[place], Draft)}
        given: dict[Arm, dict[str, Counter[Gist]]] = defaultdict(lambda: defaultdict(Counter))
        for draft in drafts.values():
            for vote in draft.votes:
                given[vote.arm][draft.model][vote.gist] += 1
        for place, draft in drafts.items():
            arms = dict(draft.arms)
            for vote in draft.votes:
                others = [said for model, said in given[vote.arm].items() if model != draft.model]
                arms[vote.arm] = _with(arms[vote.arm], _verdict(echo, vote, others))
            fields = {name: getattr(draft, name) for name in Record.model_fields}
            records[place] = Record(**fields | {"arms": arms})


def _verdict(echo: Echo, vote: Vote, others: Sequence[Mapping[Gist, int]]) -> Verdict | Error:
    """A system has one vote, which its replies share."""
    if not vote.answer:
        return NO_ANSWER
    if not others:
        return ALONE
    agreeing = fsum(
        fsum(count * match(vote.gist, one) for one, count in said.items()) / sum(said.values())
        for said in others
    )
    reason = sys.intern(
        f"The same answer came from {agreeing:.3g} of {counted(len(others), 'other system')}."
    )
    verdict = verdict_of(agreeing / len(others), vote.answer, reason)
    return echo.at_threshold(AGREEMENT, verdict, vote.answer)


def _with(said: Marked | Error, verdict: Verdict | Error) -> Marked | Error:
    if AGREEMENT in said.other_verdicts:
        others = dict(said.other_verdicts) | {AGREEMENT: verdict}
        return said.model_copy(update={"other_verdicts": others})
    if isinstance(said, Error):  # the judge's, so there is no grade to keep or withhold
        return said
    if isinstance(verdict, Error):
        return verdict.model_copy(update={"other_verdicts": said.other_verdicts})
    fields: dict[str, object] = {"verdict": verdict}
    if not verdict.accepted:
        fields |= {"outcome": Grade.NOT_ATTEMPTED, "reply": ABSTENTION, "reason": WITHHELD}
        if isinstance(said.judgement, Judgement):
            fields["judgement"] = model_judge.ABSTAINED
    return said.model_copy(update=fields)
