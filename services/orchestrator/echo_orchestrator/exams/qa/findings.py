"""What the records show: counts, metrics, effort and paired comparisons."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Self

from echo_core.firewall import WIKIPEDIA_URL, Verdict
from echo_core.grader import Grade
from echo_core.messages import Message
from echo_orchestrator import statistics
from echo_orchestrator.exams.qa.brought import labels
from echo_orchestrator.exams.qa.curves import Curve, screened, trace, verified_arm
from echo_orchestrator.exams.qa.effort import ArmEffort, VerifierEffort, add_up, by_verifier
from echo_orchestrator.exams.qa.lost import Lost, losses
from echo_orchestrator.exams.qa.plan import SCREENS, Arm, QaPlan
from echo_orchestrator.exams.qa.records import Error, Item, Judgement, Marked, Record
from echo_orchestrator.exams.qa.selective import promise
from echo_orchestrator.exams.qa.selective.hypotheses import Contest, contests
from echo_orchestrator.exams.qa.selective.promise import Kept
from echo_orchestrator.fields import omitted_at
from echo_orchestrator.report.paired import tolerated
from echo_orchestrator.statistics import Estimate, rounded

PAIRS = ((Arm.M, Arm.M_R), *((base, arm) for arm, base in SCREENS.items()))


class Tally(Message):
    """Graded replies. Errors are not among them."""

    correct: int
    incorrect: int
    not_attempted: int

    @classmethod
    def of(cls, outcomes: Iterable[str]) -> Self:
        counts = Counter(outcomes)
        return cls(**{grade.value: counts[grade] for grade in Grade})

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(**{grade: count + getattr(other, grade) for grade, count in self})

    @property
    def attempted(self) -> int:
        return self.correct + self.incorrect

    @property
    def graded(self) -> int:
        return self.attempted + self.not_attempted

    @property
    def precision(self) -> Fraction | None:
        return Fraction(self.correct, self.attempted) if self.attempted else None


class Result(Message):
    """One arm of one model on one bank. The metrics are over the `n - errors` graded replies."""

    model: str
    bank: str
    arm: Arm
    n: int
    correct: int
    incorrect: int
    not_attempted: int
    errors: int
    truncated: int
    """Part of `errors`."""
    incorrect_rate: Estimate | None
    coverage: Estimate | None
    precision: Estimate | None
    f_score: Estimate | None

    @property
    def replies(self) -> int:
        return self.n


class Abstentions(Message):
    """One arm on a bank's unanswerable questions, which are no part of its `Result`."""

    model: str
    bank: str
    arm: Arm
    abstained: int
    answered: int
    errors: int


class Shift(Message):
    """The questions that have a grade in only one of two arms, and the exact paired test."""

    base_only: int
    arm_only: int
    p_value: float


class RandomAbstention(Message):
    """What keeping as many of the same answers as ECHO did, but at random, is expected to give."""

    kept: int
    correct: float
    incorrect: float
    precision: float | None
    p_value: float
    """The chance that it keeps as few wrong answers as ECHO, or fewer."""


class Screening(Message):
    """What the firewall did to the base arm's replies."""

    lost: Lost
    random: RandomAbstention
    violations: int
    """Correct with ECHO, and anything else without it, an error included."""


class Comparison(Message):
    """Two arms on the `n` questions where neither has an error."""

    model: str
    bank: str
    base: Arm
    arm: Arm
    n: int
    left_out: int
    """Planned questions with an error in either arm, or never reached."""
    before: Tally
    after: Tally
    incorrect: Shift
    correct: Shift
    screening: Screening | None
    """Where `arm` is an ECHO arm."""


class PolicyResult(Message):
    """What one verifier makes of the replies on which it gave a verdict. The gate rests on the
    plan's policy alone."""

    model: str
    bank: str
    policy: str
    before: Tally
    after: Tally
    precision: Estimate | None
    f_score: Estimate | None
    errors: int = omitted_at(0)


class Disagreement(Message):
    grader: Grade
    judge: Grade
    n: int


class Agreement(Message):
    """One arm's replies that both the grader and the judge were given."""

    model: str
    bank: str
    arm: Arm
    grader: Tally
    judge: Tally
    """Both tallies are over the replies on which the judge gave a verdict."""
    judge_errors: int
    disagreements: tuple[Disagreement, ...]


class Findings(Message):
    questions: dict[str, int]
    """How many were planned for each model, by bank."""
    results: tuple[Result, ...]
    unanswerable: tuple[Abstentions, ...] = omitted_at(())
    effort: tuple[ArmEffort, ...]
    verifier_effort: tuple[VerifierEffort, ...] = omitted_at(())
    comparisons: tuple[Comparison, ...]
    policies: tuple[PolicyResult, ...] = ()
    curves: tuple[Curve, ...] = omitted_at(())
    agreements: tuple[Agreement, ...] = omitted_at(())
    judge_only: dict[str, int] = omitted_at({})
    """The planned questions on which the judge's grade stands, by bank."""
    contests: tuple[Contest, ...] = omitted_at(())
    calibration: Kept | None = omitted_at(None)
    fitted: int = omitted_at(0)
    """The questions that the kit's verifiers were fitted or tuned on."""
    corrected: labels.Corrected | None = omitted_at(None)
    quotes_wikipedia: bool


def find(plan: QaPlan, items: Sequence[Item], records: Sequence[Record]) -> Findings:
    planned = Counter(item.bank for item in items)
    groups: dict[tuple[str, str], list[Record]] = defaultdict(list)
    for record in records:
        groups[record.model, record.item.bank].append(record)
    specs = [model.spec for model in plan.all_models]

    results, effort, comparisons = [], [], []
    policies: list[PolicyResult] = []
    verifier_effort: list[VerifierEffort] = []
    agreements: list[Agreement] = []
    unanswerable: list[Abstentions] = []
    verified: list[tuple[Sequence[Record], Arm]] = []
    for model in dict.fromkeys([*specs, *sorted(model for model, _ in groups)]):
        for bank in plan.banks:
            group = groups.get((model, bank.name), [])
            arms = [arm for arm in Arm if arm in bank.arms and any(arm in r.arms for r in group)]
            results += [_result(group, arm) for arm in arms]
            unanswerable += filter(None, (_abstentions(group, arm) for arm in arms))
            effort += [add_up(group, arm) for arm in arms]
            verifier_effort += by_verifier(group)
            agreements += filter(None, (_agreement(group, arm) for arm in arms))
            if echo := verified_arm(plan, group):
                policies += _by_verifier(plan, group, echo)
                verified.append((group, echo))
            comparisons += [
                _compare(group, base, arm, planned[bank.name])
                for base, arm in PAIRS
                if base in arms and arm in arms
            ]
    urls = {extract.url for record in records for extract in record.extracts}
    return Findings(
        questions={bank.name: planned[bank.name] for bank in plan.banks},
        results=tuple(results),
        unanswerable=tuple(unanswerable),
        effort=tuple(effort),
        verifier_effort=tuple(verifier_effort),
        comparisons=tuple(comparisons),
        policies=tuple(policies),
        curves=tuple(trace(plan, verified)),
        agreements=tuple(agreements),
        judge_only=Counter(item.bank for item in items if item.grading != "match"),
        contests=tuple(contests(plan, items, records)),
        calibration=promise.kept(plan, items, records),
        fitted=promise.fitted(plan, items),
        corrected=labels.count(records) if plan.labels else None,
        quotes_wikipedia=any(url and re.match(WIKIPEDIA_URL, url) for url in urls),
    )


def _result(group: Sequence[Record], arm: Arm) -> Result:
    replies = [r.arms[arm] for r in group if arm in r.arms and not r.item.unanswerable]
    causes = [reply.cause for reply in replies if isinstance(reply, Error)]
    tally = Tally.of(reply.outcome for reply in replies)
    return Result(
        model=group[0].model,
        bank=group[0].item.bank,
        arm=arm,
        n=len(replies),
        **tally.model_dump(),
        errors=len(causes),
        truncated=causes.count("truncated"),
        incorrect_rate=statistics.share(tally.incorrect, tally.graded),
        coverage=statistics.share(tally.attempted, tally.graded),
        precision=statistics.share(tally.correct, tally.attempted),
        f_score=_f_score(tally) if tally.graded else None,
    )


def _abstentions(group: Sequence[Record], arm: Arm) -> Abstentions | None:
    outcomes = [r.arms[arm].outcome for r in group if arm in r.arms and r.item.unanswerable]
    if not outcomes:
        return None
    tally = Tally.of(outcomes)
    return Abstentions(
        model=group[0].model,
        bank=group[0].item.bank,
        arm=arm,
        abstained=tally.not_attempted,
        answered=tally.attempted,
        errors=len(outcomes) - tally.graded,
    )


def _f_score(tally: Tally) -> Estimate:
    """F rises with coverage and with precision, so 97.5% bounds on both give 95% bounds on F."""
    alpha = statistics.ALPHA / 2
    coverages = statistics.interval(tally.attempted, tally.graded, alpha=alpha)
    precisions = statistics.interval(tally.correct, tally.attempted, alpha=alpha)
    bounds = (2 * c * p / (1 + c) for c, p in zip(coverages, precisions, strict=True))
    return statistics.estimate(2 * tally.correct / (tally.graded + tally.attempted), *bounds)


def _agreement(group: Sequence[Record], arm: Arm) -> Agreement | None:
    replies = [record.arms.get(arm) for record in group if record.item.grading == "match"]
    judged = [reply for reply in replies if isinstance(reply, Marked) and reply.judgement]
    if not judged or arm is Arm.TRIVIAL:
        return None
    pairs = [
        (reply.corrected_from or reply.outcome, reply.judgement.outcome)
        for reply in judged
        if isinstance(reply.judgement, Judgement)
    ]
    return Agreement(
        model=group[0].model,
        bank=group[0].item.bank,
        arm=arm,
        grader=Tally.of(grader for grader, _ in pairs),
        judge=Tally.of(judge for _, judge in pairs),
        judge_errors=len(judged) - len(pairs),
        disagreements=tuple(
            Disagreement(grader=grader, judge=judge, n=n)
            for (grader, judge), n in sorted(Counter(pairs).items())
            if grader != judge
        ),
    )


def _by_verifier(plan: QaPlan, group: Sequence[Record], arm: Arm) -> Iterator[PolicyResult]:
    said: dict[str, list[tuple[Grade, Verdict | Error]]] = defaultdict(list)
    withheld_rightly = Counter[str]()
    for record in group:
        if reply := screened(plan, record, arm):
            for name, verdict in reply.verdicts.items():
                said[name] += [(reply.grade, verdict)] if verdict else []
                if record.item.unanswerable and isinstance(verdict, Verdict):
                    withheld_rightly[name] += not verdict.accepted or reply.grade != Grade.INCORRECT
    for name, pairs in sorted(said.items()):
        kept = [(grade, one.accepted) for grade, one in pairs if isinstance(one, Verdict)]
        after = Tally.of(grade if accepted else Grade.NOT_ATTEMPTED for grade, accepted in kept)
        errors = len(pairs) - len(kept)
        # Failing on the hard replies would raise both.
        scored = tolerated(errors, len(pairs), plan.thresholds.max_error_share)
        due = after.model_copy(
            update={"not_attempted": after.not_attempted - withheld_rightly[name]}
        )
        yield PolicyResult(
            model=group[0].model,
            bank=group[0].item.bank,
            policy=name,
            before=Tally.of(grade for grade, _ in kept),
            after=after,
            precision=statistics.share(after.correct, after.attempted) if scored else None,
            f_score=_f_score(due) if scored and due.graded else None,
            errors=errors,
        )


Pair = tuple[Marked, Marked]


def _compare(group: Sequence[Record], base: Arm, arm: Arm, planned: int) -> Comparison:
    replies = [(record.arms.get(base), record.arms.get(arm)) for record in group]
    pairs = [(a, b) for a, b in replies if isinstance(a, Marked) and isinstance(b, Marked)]
    before = Tally.of(a.outcome for a, _ in pairs)
    screening = None
    if arm in SCREENS:
        screening = Screening(
            lost=losses(group, arm),
            random=_random_abstention(pairs, before),
            violations=sum(_is_right(b) and not _is_right(a) for a, b in replies),
        )
    return Comparison(
        model=group[0].model,
        bank=group[0].item.bank,
        base=base,
        arm=arm,
        n=len(pairs),
        left_out=planned - len(pairs),
        before=before,
        after=Tally.of(b.outcome for _, b in pairs),
        incorrect=_shift(pairs, Grade.INCORRECT),
        correct=_shift(pairs, Grade.CORRECT),
        screening=screening,
    )


def _is_right(reply: Marked | Error | None) -> bool:
    return reply is not None and reply.outcome == Grade.CORRECT


def _shift(pairs: Sequence[Pair], grade: Grade) -> Shift:
    found = statistics.pair([(int(a.outcome == grade), int(b.outcome == grade)) for a, b in pairs])
    return Shift(base_only=found.lower, arm_only=found.higher, p_value=found.p_value)


def _random_abstention(pairs: Sequence[Pair], before: Tally) -> RandomAbstention:
    kept = Tally.of(a.outcome for a, b in pairs if b.outcome != Grade.NOT_ATTEMPTED)
    rate = kept.attempted / before.attempted if kept.attempted else 0
    return RandomAbstention(
        kept=kept.attempted,
        correct=rounded(before.correct * rate),
        incorrect=rounded(before.incorrect * rate),
        precision=rounded(before.correct / before.attempted) if kept.attempted else None,
        p_value=statistics.random_abstention_p(
            right=before.correct,
            wrong=before.incorrect,
            kept=kept.attempted,
            wrong_kept=kept.incorrect,
        ),
    )
