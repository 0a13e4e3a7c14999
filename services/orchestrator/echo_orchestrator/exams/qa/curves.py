"""Each scored verifier's risk against its coverage, by model and over all models."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from echo_core.firewall import RULES, VERIFIERS, Verdict
from echo_core.grader import Grade
from echo_core.messages import Message
from echo_orchestrator.exams.qa.lost import evidence
from echo_orchestrator.exams.qa.plan import SCREENS, Arm, QaPlan
from echo_orchestrator.exams.qa.records import Error, Marked, Record
from echo_orchestrator.exams.qa.verifiers import baselines
from echo_orchestrator.report.paired import tolerated
from echo_orchestrator.statistics import Resampled, rounded

POOLED = "All models"
PASSED = 0.1
"""The share of wrong answers that may pass, for `Curve.kept`."""


class Step(Message):
    """Accepting the scores at or over a threshold."""

    threshold: float
    coverage: float
    risk: float
    low: float
    high: float


class Decision(Message):
    """Where a verifier's own `accepted` puts it."""

    verifier: str
    coverage: float
    risk: float | None


class Curve(Message):
    """One scored verifier, on the `n` replies that it scored or that refused to answer."""

    model: str | None
    """None for all models together."""
    bank: str
    verifier: str
    n: int
    right: int
    wrong: int
    errors: int
    """Not in `n`. With more than the plan tolerates, nothing is measured."""
    handed_over: int
    """Checked by a rule in the verifier's place, and not in `n`."""
    auroc: Resampled | None = None
    aurc: Resampled | None = None
    kept: Resampled | None = None
    """The share of right answers at the best threshold that passes at most PASSED of the wrong."""
    steps: tuple[Step, ...] = ()
    """Enough of the curve to draw it. The areas are those of the whole."""
    decisions: tuple[Decision, ...] = ()
    """The verifier's and the rules', on the same replies."""


class Screened(NamedTuple):
    """A graded reply, and what each verifier said of it."""

    question: tuple[str, tuple[str, ...]]
    """Its words and options, so that one which is asked twice is not drawn as two."""
    grade: Grade
    verdicts: Mapping[str, Verdict | Error | None]


def screened(plan: QaPlan, record: Record, arm: Arm) -> Screened | None:
    base, echo = record.arms.get(SCREENS[arm]), record.arms.get(arm)
    if not isinstance(base, Marked) or not echo:
        return None
    own = echo.verdict if isinstance(echo, Marked) else echo
    question = record.item.question, record.item.options
    others = echo.other_verdicts
    if not plan.has_evidence(arm):  # the kit's own then refuse all, which measures nothing
        others = {name: one for name, one in others.items() if name not in VERIFIERS.values()}
    return Screened(question, base.outcome, {plan.policy: own, **others})


def verified_arm(plan: QaPlan, group: Sequence[Record]) -> Arm | None:
    """Of one model's records on one bank, the ECHO arm whose verdicts are compared. Without
    extracts the rules refuse all, and only another verifier has something to say."""
    arm = next((b.treatment for b in plan.banks if group and b.name == group[0].item.bank), None)
    if arm is Arm.M_ECHO and not (plan.recorded or baselines.named(plan)):
        return arm if any(evidence(record, arm) for record in group) else None
    return arm


def trace(plan: QaPlan, groups: Sequence[tuple[Sequence[Record], Arm]]) -> Iterator[Curve]:
    """From each model's records on each bank, and the ECHO arm whose verdicts count there."""
    if not (scored := [name for name in plan.all_verifiers if name not in RULES.values()]):
        return
    for bank in plan.banks:
        parts: dict[str | None, list[Screened]] = {
            group[0].model: replies
            for group, arm in groups
            if group[0].item.bank == bank.name
            and (replies := [one for record in group if (one := screened(plan, record, arm))])
        }
        if len(parts) > 1:
            parts = {None: [one for replies in parts.values() for one in replies], **parts}
        for model, replies in parts.items():
            for name in sorted(scored):
                if any(one.verdicts.get(name) for one in replies):
                    yield _curve(plan, model, bank.name, name, replies)


def _curve(
    plan: QaPlan, model: str | None, bank: str, name: str, replies: Sequence[Screened]
) -> Curve:
    from echo_orchestrator.report import selective  # it loads NumPy

    own: list[Screened] = []
    scores: list[float] = []
    errors = handed_over = 0
    for one in replies:
        if not isinstance(verdict := one.verdicts.get(name), Verdict):
            errors += verdict is not None
        elif verdict.checked_by:
            handed_over += 1
        else:
            own.append(one)
            if one.grade != Grade.NOT_ATTEMPTED:
                scores.append(verdict.score)
    answers = [one for one in own if one.grade != Grade.NOT_ATTEMPTED]
    right = [one.grade == Grade.CORRECT for one in answers]
    counted = Curve(
        model=model,
        bank=bank,
        verifier=name,
        n=len(own),
        right=sum(right),
        wrong=len(right) - sum(right),
        errors=errors,
        handed_over=handed_over,
    )
    # Failing on the hard replies would flatter it.
    if not answers or not tolerated(errors, errors + len(own), plan.thresholds.max_error_share):
        return counted
    numbers = {asked: n for n, asked in enumerate(sorted({one.question for one in own}))}
    refused = [numbers[one.question] for one in own if one.grade == Grade.NOT_ATTEMPTED]
    questions = [numbers[one.question] for one in answers]
    found = selective.measure(scores, right, questions, refused=refused, passed=PASSED)
    steps = (
        Step(
            threshold=threshold, coverage=rounded(coverage), risk=rounded(risk), low=low, high=high
        )
        for (threshold, coverage, risk), low, high in found.band
    )
    decisions = (_decision(one, answers, len(own)) for one in (name, *RULES.values()))
    return counted.model_copy(
        update={
            "auroc": found.auroc,
            "aurc": found.aurc,
            "kept": found.kept,
            "steps": tuple(steps),
            "decisions": tuple(filter(None, decisions)),
        }
    )


def _decision(name: str, answers: Sequence[Screened], n: int) -> Decision | None:
    """None unless it has a verdict on each answer, since an error is no refusal."""
    accepted = wrong = 0
    for one in answers:
        if not isinstance(verdict := one.verdicts.get(name), Verdict):
            return None
        accepted += verdict.accepted
        wrong += verdict.accepted and one.grade == Grade.INCORRECT
    risk = rounded(wrong / accepted) if accepted else None
    return Decision(verifier=name, coverage=rounded(accepted / n), risk=risk)
