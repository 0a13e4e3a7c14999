"""The scores, and the paired comparison."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction

from echo_core.messages import Message, Usd
from echo_orchestrator import statistics
from echo_orchestrator.exams.arc2 import refusals
from echo_orchestrator.exams.arc2.plan import ArcPlan, Arm
from echo_orchestrator.exams.arc2.records import Played, Record, Task
from echo_orchestrator.exams.arc2.refusals import Refusals
from echo_orchestrator.report import cut_offs
from echo_orchestrator.report.paired import Compared
from echo_orchestrator.statistics import Estimate


class Result(Message):
    """One arm of one model. Scores divide by what was planned, so skipping never raises one."""

    model: str
    bank: str
    arm: Arm
    n: int
    score: float | None
    """The official one: the mean over tasks of the share of their outputs solved."""
    outputs_score: float | None
    tasks_score: float | None
    correct: int
    """Tasks with every output solved."""
    incorrect: int
    not_attempted: int
    errors: int
    truncated: int
    """Replies that the token limit cut off."""
    calls: int
    cost_usd: Usd

    @property
    def replies(self) -> int:
        return self.calls


class Verification(Message):
    """Over all runs of Pxk+ECHO without an error."""

    model: str
    runs: int
    verified: int
    repaired: int
    """Verified only after a program of the same run was refuted."""
    right: int
    """Verified, and right on every test input."""
    precision: Estimate | None


class AtWorst(Message):
    """On every task that was played, where ECHO's error solves nothing and Pxk's solves all.

    What ECHO gained through refusals does not count.
    """

    n: int
    lead: float
    """In tasks."""
    better: int
    worse: int


class Comparison(Compared):
    """Pxk+ECHO against Pxk, on the `n` tasks where neither has an error."""

    without: float
    with_echo: float
    better: int
    worse: int
    p_value: float
    """The exact sign test on the tasks' scores."""
    whole_gained: int
    whole_lost: int
    whole_p_value: float
    """McNemar's exact test on tasks solved whole."""
    at_worst: AtWorst | None = None
    refusals: Refusals | None = None
    control_cut_off: bool = False
    """Most of Pxk's replies were, so a lead over it would measure the token limit."""


class Findings(Message):
    tasks: int
    test_outputs: int
    attempts: int
    sandbox_layers: tuple[tuple[str, ...], ...]
    """Each set of layers under which a program ran."""
    results: tuple[Result, ...]
    verification: tuple[Verification, ...]
    comparisons: tuple[Comparison, ...]


def aggregates(
    solved: Iterable[Sequence[bool]], *, tasks: int, outputs: int
) -> tuple[Fraction, Fraction, Fraction]:
    """The official score, the share of outputs solved, and the share of tasks solved whole."""
    solved = list(solved)
    return (
        sum(map(_share, solved), Fraction(0)) / tasks,
        Fraction(sum(map(sum, solved)), outputs),
        Fraction(sum(map(all, solved)), tasks),
    )


def _share(solved: Sequence[bool]) -> Fraction:
    return Fraction(sum(solved), len(solved))


def find(plan: ArcPlan, items: Sequence[Task], records: Sequence[Record]) -> Findings:
    outputs = sum(len(task.test) for task in items)
    results, verification, comparisons = [], [], []
    for model in dict.fromkeys(record.model for record in records):
        own = [record.arms for record in records if record.model == model]
        for arm in plan.chosen_arms:
            played = [arms[arm] for arms in own]
            results.append(_result(model, plan.bank, arm, played, len(items), outputs))
        if Arm.ECHO in plan.chosen_arms:
            verification.append(_verification(model, [arms[Arm.ECHO] for arms in own]))
        if plan.compares:
            pairs = [(arms[Arm.PXK], arms[Arm.ECHO]) for arms in own]
            comparisons.append(_compare(model, pairs, len(items)))
    return Findings(
        tasks=len(items),
        test_outputs=outputs,
        attempts=plan.attempts,
        sandbox_layers=tuple(sorted({layers for record in records for layers in record.layers})),
        results=tuple(results),
        verification=tuple(verification),
        comparisons=tuple(comparisons),
    )


def _events(played: Sequence[Played]) -> list[str]:
    return [step.event for one in played for attempt in one.attempts for step in attempt.steps]


def _mostly_cut_off(played: Sequence[Played]) -> bool:
    events = _events(played)
    return cut_offs.mostly(events.count("cut_off"), len(events))


def _result(
    model: str, bank: str, arm: Arm, played: Sequence[Played], tasks: int, outputs: int
) -> Result:
    outcomes = [one.outcome for one in played]
    attempts = [attempt for one in played for attempt in one.attempts]
    events = _events(played)
    no_score = all(attempt.error for attempt in attempts) or (
        _mostly_cut_off(played) and not any(any(one.solved) for one in played)
    )
    score, outputs_score, tasks_score = (
        None if no_score else statistics.rounded(float(share))
        for share in aggregates((one.solved for one in played), tasks=tasks, outputs=outputs)
    )
    return Result(
        model=model,
        bank=bank,
        arm=arm,
        n=len(played),
        score=score,
        outputs_score=outputs_score,
        tasks_score=tasks_score,
        correct=outcomes.count("solved"),
        incorrect=outcomes.count("wrong") + outcomes.count("partly solved"),
        not_attempted=outcomes.count("nothing submitted"),
        errors=outcomes.count("error"),
        truncated=events.count("cut_off"),
        calls=len(events),
        cost_usd=sum((attempt.cost_usd for attempt in attempts), Decimal(0)),
    )


def _verification(model: str, played: Sequence[Played]) -> Verification:
    runs = [run for one in played for run in one.runs if not run[0].error]
    verified = [(attempt, right) for attempt, right in runs if attempt.verified]
    right_ones = sum(all(right) for _, right in verified)
    return Verification(
        model=model,
        runs=len(runs),
        verified=len(verified),
        repaired=sum(bool(attempt.count("refuted")) for attempt, _ in verified),
        right=right_ones,
        precision=statistics.share(right_ones, len(verified)),
    )


def _compare(model: str, played: Sequence[tuple[Played, Played]], planned: int) -> Comparison:
    pairs = [pair for pair in played if all(one.outcome != "error" for one in pair)]
    seen = statistics.pair([(_share(plain.solved), _share(echo.solved)) for plain, echo in pairs])
    wholes = statistics.pair([(all(plain.solved), all(echo.solved)) for plain, echo in pairs])
    worst = statistics.pair([_at_worst(plain, echo) for plain, echo in played])
    count = max(len(pairs), 1)
    return Comparison(
        model=model,
        n=len(pairs),
        left_out=planned - len(pairs),
        without=statistics.rounded(float(seen.without / count)),
        with_echo=statistics.rounded(float(seen.with_echo / count)),
        better=seen.higher,
        worse=seen.lower,
        p_value=seen.p_value,
        whole_gained=wholes.higher,
        whole_lost=wholes.lower,
        whole_p_value=wholes.p_value,
        at_worst=AtWorst(
            n=len(played),
            lead=statistics.rounded(float(worst.with_echo - worst.without)),
            better=worst.higher,
            worse=worst.lower,
        ),
        refusals=refusals.among(pairs, lead=seen.with_echo - seen.without),
        control_cut_off=_mostly_cut_off([plain for plain, _ in played]),
    )


def _at_worst(plain: Played, echo: Played) -> tuple[Fraction, Fraction]:
    if echo.outcome == "error":
        earned = Fraction(0)
    elif plain.outcome == "error":
        earned = _share(echo.solved)
    else:
        earned = _share(echo.solved) - refusals.gain(plain, echo)
    return Fraction(1) if plain.outcome == "error" else _share(plain.solved), earned
