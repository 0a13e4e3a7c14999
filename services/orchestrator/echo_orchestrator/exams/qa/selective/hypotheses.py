"""A plan's `beats`: that one verifier ranks the same replies better than another."""

from collections.abc import Iterator, Sequence

from echo_core.messages import Message
from echo_orchestrator.exams.qa.plan import Beats, QaPlan
from echo_orchestrator.exams.qa.records import Item, Record
from echo_orchestrator.exams.qa.selective import marks
from echo_orchestrator.exams.qa.selective.replies import answers, numbered, replies
from echo_orchestrator.report.paired import tolerated
from echo_orchestrator.report.summary import Condition
from echo_orchestrator.report.text import counted, percent, plural, with_interval
from echo_orchestrator.statistics import Resampled


class Contest(Message):
    """On the `n` replies of all planned models, on the gate's banks, that both verifiers scored."""

    verifier: str
    baseline: str
    n: int
    left_out: int
    """With an error, or never reached."""
    fitted: int
    """Planned replies that do not count, because one of the two was fitted on their question."""
    aurc: Resampled | None = None
    baseline_aurc: Resampled | None = None
    difference: Resampled | None = None
    untied_difference: Resampled | None = None
    """With ties in random order, so that no baseline loses for having few distinct scores."""


def contests(plan: QaPlan, items: Sequence[Item], records: Sequence[Record]) -> Iterator[Contest]:
    for pair in plan.thresholds.beats:
        yield _contest(plan, pair, items, records)


def _contest(
    plan: QaPlan, pair: Beats, items: Sequence[Item], records: Sequence[Record]
) -> Contest:
    from echo_orchestrator.report import selective  # it loads NumPy

    names, banks = (pair.verifier, pair.baseline), plan.gate_banks
    fitted, each = marks.fitted(names), len(plan.models) if plan.asks_models else 1
    asked = [marks.mark(item) for item in items if any(item.bank == one.name for one in banks)]
    planned = each * sum(question not in fitted for question in asked)
    both = [
        one
        for one in replies(plan, records, banks, {model.spec for model in plan.models})
        if one.counts_for(*names) and one.question not in fitted
    ]
    left_out = planned - len(both)
    found = Contest(
        **dict(pair), n=len(both), left_out=left_out, fitted=each * len(asked) - planned
    )
    if not both:
        return found
    numbers = numbered(one.question for one in both)
    sides = [answers(both, name, numbers) for name in names]
    ours, theirs = selective.side_by_side(sides, len(numbers))
    return found.model_copy(
        update={
            "aurc": ours.aurc.estimate,
            "baseline_aurc": theirs.aurc.estimate,
            "difference": (ours.aurc - theirs.aurc).estimate,
            "untied_difference": (ours.aurc_untied - theirs.aurc_untied).estimate,
        }
    )


def conditions(plan: QaPlan, found: Sequence[Contest]) -> Iterator[Condition]:
    for number, one in enumerate(found, 1):
        holds, detail = _decide(one, plan.thresholds.max_error_share)
        if one.fitted:
            detail += f" Replies to questions that one was fitted on are left out: {one.fitted:,}."
        yield Condition(
            id=f"H{number}",
            text=f"{one.verifier} has a lower AURC than {one.baseline}, by a paired test: over "
            "all thresholds, it passes fewer wrong answers.",
            holds=holds,
            detail=detail,
            decided=bool(one.n + one.left_out),
        )


def _decide(one: Contest, max_error_share: float) -> tuple[bool, str]:
    if not tolerated(one.left_out, planned := one.n + one.left_out, max_error_share):
        over = percent(max_error_share)
        share = f"{one.left_out:,} of {counted(planned, 'reply')}"
        return False, f"{share} {plural('is', one.left_out)} left out, over {over}."
    if not (one.aurc and one.baseline_aurc and one.difference and one.untied_difference):
        return False, "No answer has a grade and both scores."
    differences = one.difference, one.untied_difference
    tied, untied = (with_interval(difference, "+.3f") for difference in differences)
    return all(difference.high is not None and difference.high < 0 for difference in differences), (
        f"{one.aurc.value:.3f} against {one.baseline_aurc.value:.3f}, on "
        f"{counted(one.n, 'pair')} of verdicts. The difference is {tied}, and {untied} with ties "
        "in random order. Both 95% intervals must lie below 0."
    )
