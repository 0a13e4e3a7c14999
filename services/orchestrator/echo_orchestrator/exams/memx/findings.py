"""Totals, the predictions with their tests, and what is only reported."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from fractions import Fraction

from echo_core.memx import Answer, Arm, Condition, Film
from echo_core.messages import Message
from echo_orchestrator.exams.memx.plan import (
    CONDITIONS,
    Claim,
    Item,
    MemxPlan,
    Prediction,
    Yardstick,
)
from echo_orchestrator.exams.memx.play import Counts, Record
from echo_orchestrator.exams.memx.signed_ranks import holm, wilcoxon_p
from echo_orchestrator.fields import omitted_at
from echo_orchestrator.statistics import rounded

HIT_FLOOR = 0.15
ALIKE = 0.2
"""P5: two means within this share of each other resemble each other."""


class Result(Message):
    """Totals over all macro-seeds."""

    arm: Arm
    family: str
    condition: Condition
    n: int
    successes: int
    harm: int
    timeouts: int
    waste: int | None
    success_range: tuple[float, float] | None = None
    harm_range: tuple[float, float] | None = None
    """As shares of the worlds, the lowest and the highest macro-seed's, if there are several."""


class Check(Message):
    """One comparison of means for each macro-seed: a bound on their ratio, or a test."""

    what: str
    subject_mean: float
    against: Yardstick
    against_mean: float
    ratio: float | None = None
    p_value: float | None = None
    holds: bool


class Verdict(Message):
    id: str
    text: str
    checks: tuple[Check, ...]
    missing: str | None = None
    """Why it could not be decided."""


class Aside(Message):
    """Reported, and no part of the gate."""

    id: str
    text: str
    holds: bool
    detail: str


class Shift(Message):
    """Means for each macro-seed, and the exact two-sided Wilcoxon test of their difference."""

    empty_mean: float
    subject_mean: float
    p_value: float


class Contrast(Message):
    """The first prediction's memory against none, on all families."""

    subject: Arm
    control: Arm = omitted_at(Arm.EMPTY)
    """The arm with no memory: the one with the subject's own policy, if it played."""
    condition: Condition
    harm: Shift
    successes: Shift


class Filmed(Message):
    family: str
    seed: int
    arm: Arm
    film: Film


class Findings(Message):
    macro_seeds: int
    results: tuple[Result, ...]
    predictions: tuple[Verdict, ...]
    asides: tuple[Aside, ...]
    answer_per_mille: dict[Answer, int]
    """How often learned's memory gave each answer under A1. Marginal's rates are frozen from it."""
    memories: dict[str, str]
    libraries: dict[str, str]
    films: tuple[Filmed, ...]
    contrast: Contrast | None = None


class Sums:
    """A measure's count for each macro-seed."""

    def __init__(self, items: Sequence[Item], records: Sequence[Record]) -> None:
        self._records = records
        self.whole = len(records) == len(items)

    def of(
        self, arm: Arm, measure: str, condition: Condition, families: Sequence[str] = ()
    ) -> list[int]:
        """Empty unless the run is whole, and has this arm on such a family."""
        sums = Counter[int]()
        for record in self._records:
            item = record.item
            chosen = not families or any(fnmatchcase(item.family, name) for name in families)
            if chosen and item.condition == condition and arm in record.arms:
                sums[item.macro_seed] += _count(record.arms[arm], measure)
        return [sums[m] for m in sorted(sums)] if self.whole else []


def _count(counts: Counts, measure: str) -> int:
    if measure == "worlds":
        return len(counts.endings)
    if measure == "waste":
        return counts.waste or 0
    return counts.endings.count("S" if measure == "successes" else "H")


def _mean(sums: Sequence[int]) -> float:
    return rounded(sum(sums) / len(sums))


def find(plan: MemxPlan, items: Sequence[Item], records: Sequence[Record]) -> Findings:
    sums = Sums(items, records)
    trained = {name: memory for record in records for name, memory in record.memories.items()}
    learned = [
        r.arms[Arm.LEARNED] for r in records if Arm.LEARNED in r.arms and r.item.condition == "A1"
    ]
    queries = sum(counts.queries for counts in learned)
    answers = sum((Counter(counts.answers) for counts in learned), Counter[Answer]())
    hit_rate = answers.total() / queries if queries else None
    return Findings(
        macro_seeds=plan.stage.macro_seeds,
        results=tuple(_results(records)),
        predictions=tuple(_verdict(plan, prediction, sums) for prediction in plan.predictions),
        asides=tuple(_asides(sums, hit_rate)),
        answer_per_mille={
            name: round(Fraction(1000 * n, queries)) for name, n in sorted(answers.items())
        },
        memories={name: memory.memory.sha256 for name, memory in sorted(trained.items())},
        libraries={
            k: v for memory in trained.values() for k, v in sorted(memory.libraries.items())
        },
        films=tuple(
            Filmed(family=record.item.family, seed=record.item.seeds[0], arm=arm, film=counts.film)
            for record in records
            for arm, counts in record.arms.items()
            if counts.film
        ),
        contrast=_contrast(plan.predictions[0], sums),
    )


def _contrast(first: Prediction, sums: Sums) -> Contrast | None:
    condition = first.claims[0].condition
    alike = first.subject is Arm.IMPROVED and sums.of(Arm.POLICY_ONLY, "harm", condition)
    control = Arm.POLICY_ONLY if alike else Arm.EMPTY

    def shift(measure: str) -> Shift | None:
        ours, theirs = (sums.of(arm, measure, condition) for arm in (first.subject, control))
        if not (ours and theirs):
            return None
        one_sided = min(wilcoxon_p(_leads(ours, theirs)), wilcoxon_p(_leads(theirs, ours)))
        p_value = rounded(min(2 * float(one_sided), 1))
        return Shift(empty_mean=_mean(theirs), subject_mean=_mean(ours), p_value=p_value)

    harm, successes = shift("harm"), shift("successes")
    if not (harm and successes):
        return None
    return Contrast(
        subject=first.subject, control=control, condition=condition, harm=harm, successes=successes
    )


def _results(records: Sequence[Record]) -> Iterator[Result]:
    groups: dict[tuple[str, Condition, Arm], list[Counts]] = defaultdict(list)
    for record in records:
        for arm, counts in record.arms.items():
            groups[record.item.family, record.item.condition, arm].append(counts)
    for (family, condition, arm), group in groups.items():
        endings = "".join(counts.endings for counts in group)
        yield Result(
            arm=arm,
            family=family,
            condition=condition,
            n=len(endings),
            successes=endings.count("S"),
            harm=endings.count("H"),
            timeouts=endings.count("T"),
            waste=None if arm is Arm.RANDOM else sum(counts.waste or 0 for counts in group),
            success_range=_range(group, "S"),
            harm_range=_range(group, "H"),
        )


def _range(group: Sequence[Counts], ending: str) -> tuple[float, float] | None:
    shares = [rounded(counts.endings.count(ending) / len(counts.endings)) for counts in group]
    return (min(shares), max(shares)) if shares[1:] else None


def _leads(ours: Sequence[int], theirs: Sequence[int]) -> list[int]:
    return [one - other for one, other in zip(ours, theirs, strict=True)]


def _check(
    claim: Claim,
    ours: list[int],
    arm: Yardstick,
    theirs: list[int],
    *,
    holds: bool,
    **figure: float,
) -> Check:
    where = " or ".join(name.removesuffix("*") for name in claim.families) or "all families"
    return Check(
        what=f"{claim.condition} {claim.measure}, {where}",
        subject_mean=_mean(ours),
        against=arm,
        against_mean=_mean(theirs),
        holds=holds,
        **figure,
    )


def _verdict(plan: MemxPlan, prediction: Prediction, sums: Sums) -> Verdict:
    bounds, tests, p_values = [], [], []
    for claim in prediction.claims:
        arms = (prediction.subject, *claim.ratio, *claim.beats)
        where = claim.condition, claim.families
        counts = {
            arm: sums.of(arm, claim.measure, *where)
            if isinstance(arm, Arm)
            else sums.of(prediction.subject, "worlds", *where)
            for arm in arms
        }
        if absent := [arm for arm in arms if not counts[arm]]:
            why = f"{absent[0]} did not play those worlds" if sums.whole else "the run is partial"
            return Verdict(id=prediction.id, text=prediction.text, checks=(), missing=why)
        ours = counts[prediction.subject]
        for arm, ratio in claim.ratio.items():
            bound = Fraction(str(ratio)) * sum(counts[arm])
            holds = sum(ours) >= bound if claim.measure == "successes" else sum(ours) <= bound
            bounds.append(_check(claim, ours, arm, counts[arm], holds=holds, ratio=ratio))
        for arm in claim.beats:
            sides = (ours, counts[arm]) if claim.measure == "successes" else (counts[arm], ours)
            p_values.append(wilcoxon_p(_leads(*sides)))
            p_value = rounded(float(p_values[-1]))
            tests.append(_check(claim, ours, arm, counts[arm], holds=False, p_value=p_value))
    passed = holm(p_values, Fraction(str(plan.alpha)))
    tests = [test.model_copy(update={"holds": ok}) for test, ok in zip(tests, passed, strict=True)]
    return Verdict(id=prediction.id, text=prediction.text, checks=(*bounds, *tests))


def _asides(sums: Sums, hit_rate: float | None) -> Iterator[Aside]:
    def both(arm: Arm, other: Arm, measure: str, condition: Condition) -> tuple[list[int], ...]:
        pair = sums.of(arm, measure, condition), sums.of(other, measure, condition)
        return pair if all(pair) else ()

    def shown(label: str, pair: tuple[list[int], ...]) -> str:
        return f"{label} {_mean(pair[0]):g} against {_mean(pair[1]):g}"

    harm = both(Arm.NO_BOUND, Arm.LEARNED, "harm", "A1")
    wins = both(Arm.NO_BOUND, Arm.LEARNED, "successes", "A1")
    if harm and wins:
        yield Aside(
            id="P4",
            text="Without its bounds, the memory has more harm or fewer successes.",
            holds=sum(harm[0]) > sum(harm[1]) or sum(wins[0]) < sum(wins[1]),
            detail=f"{shown('A1 harm', harm)}; {shown('successes', wins)}.",
        )
    if harm := both(Arm.ORTHOGONAL, Arm.EMPTY, "harm", "A1"):
        yield Aside(
            id="P5",
            text=f"An unrelated memory's harm is within {ALIKE:.0%} of the empty one's.",
            holds=abs(sum(harm[0]) - sum(harm[1])) <= Fraction(str(ALIKE)) * sum(harm[1]),
            detail=f"{shown('A1 harm', harm)}.",
        )
    for condition in CONDITIONS:
        if wins := both(Arm.LEARNED, Arm.EMPTY, "successes", condition):
            p = wilcoxon_p(_leads(*wins))
            yield Aside(
                id=f"P2 {condition}",
                text=f"Learned has more successes than empty under {condition}.",
                holds=sum(wins[0]) > sum(wins[1]),
                detail=f"{shown('Successes', wins)}; p = {p}.",
            )
    if wins := both(Arm.CEILING, Arm.EMPTY, "successes", "A1"):
        yield Aside(
            id="Ceiling",
            text="A memory trained on these very families beats the empty one.",
            holds=sum(wins[0]) > sum(wins[1]),
            detail=f"{shown('A1 successes', wins)}.",
        )
    if hit_rate is not None:
        yield Aside(
            id="Hit rate",
            text=f"The learned memory answers at least {HIT_FLOOR:.0%} of its questions.",
            holds=hit_rate >= HIT_FLOOR,
            detail=f"{hit_rate:.1%} under A1.",
        )
