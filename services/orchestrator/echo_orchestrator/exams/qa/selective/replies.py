"""A run's replies as a test of verifiers needs them: each with its grade and its scores."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from echo_core.firewall import Verdict
from echo_core.grader import Grade
from echo_orchestrator.exams.qa.curves import screened
from echo_orchestrator.exams.qa.plan import SCREENS, Bank, QaPlan
from echo_orchestrator.exams.qa.records import Effort, Record
from echo_orchestrator.exams.qa.selective.marks import mark

if TYPE_CHECKING:
    from echo_orchestrator.report.selective import Answers


class Said(NamedTuple):
    score: float
    accepted: bool


class Reply(NamedTuple):
    question: str
    """Its mark."""
    model: str
    grade: Grade | None
    """None for an error."""
    verdicts: Mapping[str, Said]
    """Without those that failed."""
    effort: Effort | None
    """None where it was recorded."""
    verifier_effort: Mapping[str, Effort]

    def counts_for(self, *verifiers: str) -> bool:
        return self.grade is not None and all(name in self.verdicts for name in verifiers)

    @property
    def answers(self) -> bool:
        return self.grade in (Grade.CORRECT, Grade.INCORRECT)


def replies(
    plan: QaPlan, records: Iterable[Record], banks: Collection[Bank], models: Collection[str]
) -> Iterator[Reply]:
    arms = {bank.name: bank.treatment for bank in banks}
    for record in records:
        if record.model in models and (arm := arms.get(record.item.bank)):
            found = screened(plan, record, arm)
            yield Reply(
                mark(record.item),
                record.model,
                found.grade if found else None,
                {
                    name: Said(one.score, one.accepted)
                    for name, one in (found.verdicts.items() if found else ())
                    if isinstance(one, Verdict)
                },
                record.effort.get(SCREENS[arm]),
                record.verifier_effort,
            )


def numbered(questions: Iterable[str]) -> dict[str, int]:
    """In an order that no file's own decides."""
    return {question: number for number, question in enumerate(sorted(set(questions)))}


def answers(said: Sequence[Reply], verifier: str, numbers: Mapping[str, int]) -> "Answers":
    from echo_orchestrator.report.selective import Answers  # it loads NumPy

    given = [one for one in said if one.answers]
    return Answers(
        scores=[one.verdicts[verifier].score for one in given],
        right=[one.grade == Grade.CORRECT for one in given],
        questions=[numbers[one.question] for one in given],
        refused=[numbers[one.question] for one in said if not one.answers],
    )
