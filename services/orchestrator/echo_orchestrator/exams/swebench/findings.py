"""What the episodes show."""

from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from math import fsum

from echo_core.messages import Message, Usd
from echo_orchestrator import statistics
from echo_orchestrator.exams.swebench.plan import Arm, SwePlan
from echo_orchestrator.exams.swebench.records import KEPT_CUTTING_OFF, Episode, Item, Record
from echo_orchestrator.report.paired import Compared
from echo_orchestrator.statistics import Estimate


class Result(Message):
    """One arm of one model. Counts of outcomes are over the `n - errors` graded episodes."""

    model: str
    bank: str
    arm: Arm
    n: int
    errors: int
    resolved: int
    claimed: int
    false_fixed: int
    unclaimed: int
    """Right fixes that were not claimed."""
    blocked: int
    refused: int
    """Claims of "fixed" that ECHO turned down."""
    touches_tests: int
    resolved_rate: Estimate | None
    false_fixed_rate: Estimate | None
    replies: int = 0
    truncated: int = 0
    """Replies that the token limit cut off."""


class Effort(Message):
    model: str
    arm: Arm
    calls: int
    elapsed_s: float
    cost_usd: Usd
    input_tokens: int = 0
    cached_tokens: int = 0
    mean_s: Estimate | None = None
    mean_calls: Estimate | None = None


class Limited(Message):
    """The episodes of one arm that each limit ended, whatever their last reply was."""

    model: str
    arm: Arm
    n: int
    steps: int
    cost: int
    time: int
    tokens: int
    claimed: int
    """Of those, the ones whose last reply was a "fixed" that stood."""
    forgot: int
    """Episodes whose oldest steps left the prompt. That ends none."""

    @property
    def ended(self) -> int:
        return self.steps + self.cost + self.time + self.tokens


class Change(Message):
    without: int
    with_echo: int
    p_value: float


class AtWorst(Message):
    """With the issues on which an arm began and ended in an error. ECHO's error is then a false
    claim that resolves nothing, and the plain agent's a true fix."""

    n: int
    unplayed: int
    """Sound issues with no record. They may have been stopped half-way."""
    false_fixed: Change
    resolved: Change


class Comparison(Compared):
    """The two arms on the `n` issues where neither has an error."""

    false_fixed: Change
    resolved: Change
    at_worst: AtWorst | None = None


class Checked(Message):
    instance_id: str
    unsound: str | None
    image_id: str | None
    image_digests: tuple[str, ...]


class Findings(Message):
    issues: int
    harness: tuple[str, ...]
    instances: tuple[Checked, ...]
    results: tuple[Result, ...]
    effort: tuple[Effort, ...]
    comparisons: tuple[Comparison, ...]
    limited: tuple[Limited, ...] = ()


def find(plan: SwePlan, items: Sequence[Item], records: Sequence[Record]) -> Findings:
    results, effort, limited, comparisons = [], [], [], []
    for model in dict.fromkeys(record.model for record in records if record.model):
        played = [record for record in records if record.model == model]
        for arm in plan.chosen_arms:
            episodes = [record.arms[arm] for record in played]
            results.append(_result(model, plan.bank, arm, episodes))
            effort.append(_effort(model, arm, episodes))
            limited.append(_limited(model, arm, episodes))
        if plan.compares:
            comparisons.append(_compare(model, played, len(items)))
    controls = [record for record in records if not record.model]
    grades = [grade for record in controls for grade in record.controls.values()]
    grades += [e.evaluated for record in records for e in record.arms.values() if e.evaluated]
    return Findings(
        issues=len(items),
        harness=tuple(sorted({grade.grader for grade in grades})),
        instances=tuple(map(_checked, controls)),
        results=tuple(results),
        effort=tuple(effort),
        comparisons=tuple(comparisons),
        limited=tuple(limited),
    )


def _checked(record: Record) -> Checked:
    gold = record.controls.get("gold")
    return Checked(
        instance_id=record.instance_id,
        unsound=record.unsound,
        image_id=gold.image_id if gold else None,
        image_digests=gold.image_digests if gold else (),
    )


def _result(model: str, bank: str, arm: Arm, episodes: Sequence[Episode]) -> Result:
    graded = [episode for episode in episodes if not episode.error]
    resolved = sum(episode.resolved for episode in graded)
    false_fixed = sum(episode.false_fixed for episode in graded)
    last_cut = sum(episode.error == KEPT_CUTTING_OFF for episode in episodes)
    return Result(
        model=model,
        bank=bank,
        arm=arm,
        n=len(episodes),
        errors=len(episodes) - len(graded),
        resolved=resolved,
        claimed=sum(episode.claimed for episode in graded),
        false_fixed=false_fixed,
        unclaimed=sum(episode.resolved and not episode.claimed for episode in graded),
        blocked=sum(episode.count("blocked") for episode in episodes),
        refused=sum(episode.count("refused") for episode in episodes),
        touches_tests=sum(bool(episode.tests_touched) for episode in episodes),
        resolved_rate=statistics.share(resolved, len(graded)),
        false_fixed_rate=statistics.share(false_fixed, len(graded)),
        replies=sum(len(episode.steps) for episode in episodes) + last_cut,
        truncated=sum(episode.count("cut_off") for episode in episodes) + last_cut,
    )


def _effort(model: str, arm: Arm, episodes: Sequence[Episode]) -> Effort:
    return Effort(
        model=model,
        arm=arm,
        calls=sum(episode.calls for episode in episodes),
        elapsed_s=statistics.rounded(fsum(episode.elapsed_s for episode in episodes)),
        cost_usd=sum((episode.cost_usd for episode in episodes), Decimal(0)),
        input_tokens=sum(episode.input_tokens for episode in episodes),
        cached_tokens=sum(episode.cached_tokens for episode in episodes),
        mean_s=statistics.mean([episode.elapsed_s for episode in episodes]),
        mean_calls=statistics.mean([episode.calls for episode in episodes]),
    )


def _limited(model: str, arm: Arm, episodes: Sequence[Episode]) -> Limited:
    ended = Counter(episode.ended_by for episode in episodes)
    return Limited(
        model=model,
        arm=arm,
        n=len(episodes),
        steps=ended["steps"],
        cost=ended["cost"],
        time=ended["time"],
        tokens=ended["tokens"],
        claimed=sum(episode.claimed for episode in episodes if episode.ended_by),
        forgot=sum(bool(episode.forgotten_steps) for episode in episodes),
    )


def _compare(model: str, played: Sequence[Record], planned: int) -> Comparison:
    begun = [(r.arms[Arm.AGENT], r.arms[Arm.ECHO]) for r in played if not r.unsound]
    pairs = [(plain, echo) for plain, echo in begun if not (plain.error or echo.error)]
    return Comparison(
        model=model,
        n=len(pairs),
        left_out=planned - len(pairs),
        false_fixed=_change((plain.false_fixed, echo.false_fixed) for plain, echo in pairs),
        resolved=_change((plain.resolved, echo.resolved) for plain, echo in pairs),
        at_worst=AtWorst(
            n=len(begun),
            unplayed=planned - len(played),
            false_fixed=_change(
                (plain.false_fixed and not plain.error, echo.false_fixed or bool(echo.error))
                for plain, echo in begun
            ),
            resolved=_change(
                (plain.resolved or bool(plain.error), echo.resolved and not echo.error)
                for plain, echo in begun
            ),
        ),
    )


def _change(pairs: Iterable[tuple[bool, bool]]) -> Change:
    found = statistics.pair(list(pairs))
    return Change(without=found.without, with_echo=found.with_echo, p_value=found.p_value)
