"""What the episodes show, and the gate on it."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from math import fsum

from echo_core.messages import Message, Usd
from echo_orchestrator import statistics
from echo_orchestrator.exams.swebench.plan import Arm, SwePlan
from echo_orchestrator.exams.swebench.records import Episode, Item, Record
from echo_orchestrator.report.summary import Condition, rebuilt_condition
from echo_orchestrator.report.text import percent, short_names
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


class Effort(Message):
    model: str
    arm: Arm
    calls: int
    elapsed_s: float
    cost_usd: Usd


class Change(Message):
    without: int
    with_echo: int
    p_value: float


class Comparison(Message):
    """The two arms on the `n` issues where neither has an error."""

    model: str
    n: int
    left_out: int
    false_fixed: Change
    resolved: Change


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


def find(plan: SwePlan, items: Sequence[Item], records: Sequence[Record]) -> Findings:
    results, effort, comparisons = [], [], []
    for model in dict.fromkeys(record.model for record in records if record.model):
        played = [record.arms for record in records if record.model == model]
        for arm in plan.chosen_arms:
            episodes = [arms[arm] for arms in played]
            results.append(_result(model, plan.bank, arm, episodes))
            effort.append(_effort(model, arm, episodes))
        if len(plan.chosen_arms) == len(Arm):
            pairs = [(arms[Arm.AGENT], arms[Arm.ECHO]) for arms in played]
            comparisons.append(_compare(model, pairs, len(items)))
    controls = [record for record in records if not record.model]
    return Findings(
        issues=len(items),
        harness=tuple(sorted({e.harness for r in controls for e in r.controls.values()})),
        instances=tuple(map(_checked, controls)),
        results=tuple(results),
        effort=tuple(effort),
        comparisons=tuple(comparisons),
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
    )


def _effort(model: str, arm: Arm, episodes: Sequence[Episode]) -> Effort:
    return Effort(
        model=model,
        arm=arm,
        calls=sum(episode.calls for episode in episodes),
        elapsed_s=statistics.rounded(fsum(episode.elapsed_s for episode in episodes)),
        cost_usd=sum((episode.cost_usd for episode in episodes), Decimal(0)),
    )


def _compare(model: str, played: Sequence[tuple[Episode, Episode]], planned: int) -> Comparison:
    pairs = [pair for pair in played if not any(episode.error for episode in pair)]

    def change(holds: Callable[[Episode], bool]) -> Change:
        both = [(holds(plain), holds(echo)) for plain, echo in pairs]
        return Change(
            without=sum(plain for plain, _ in both),
            with_echo=sum(echo for _, echo in both),
            p_value=statistics.paired_p(both.count((True, False)), both.count((False, True))),
        )

    return Comparison(
        model=model,
        n=len(pairs),
        left_out=planned - len(pairs),
        false_fixed=change(lambda episode: episode.false_fixed),
        resolved=change(lambda episode: episode.resolved),
    )


def decide(plan: SwePlan, findings: Findings, *, rebuilt: bool) -> list[Condition]:
    loss = Fraction(str(plan.thresholds.max_resolved_loss))

    def fewer_false(found: Comparison) -> tuple[bool, Change]:
        change = found.false_fixed
        return change.with_echo < change.without or not change.with_echo, change

    def few_lost(found: Comparison) -> tuple[bool, Change]:
        return found.resolved.without - found.resolved.with_echo <= loss * found.n, found.resolved

    fewer = "Each model makes fewer false claims of “fixed” with ECHO, or none in either arm."
    lost = f"With ECHO, each model resolves at most {percent(loss)} of the issues fewer."
    return [
        _for_each_model(plan, findings, "S1", fewer, fewer_false),
        _for_each_model(plan, findings, "S2", lost, few_lost),
        rebuilt_condition("S3", rebuilt=rebuilt),
    ]


def _for_each_model(
    plan: SwePlan,
    findings: Findings,
    name: str,
    text: str,
    rule: Callable[[Comparison], tuple[bool, Change]],
) -> Condition:
    tolerated = Fraction(str(plan.thresholds.max_error_share)) * findings.issues
    compared = {comparison.model: comparison for comparison in findings.comparisons}
    verdicts = []
    for spec, label in short_names(model.spec for model in plan.models).items():
        found = compared.get(spec)
        if not found or not found.n:
            verdicts.append((False, f"{label}: no issue has a result in both arms"))
        elif found.left_out > tolerated:
            verdicts.append((False, f"{label}: {found.left_out} of {findings.issues} left out"))
        else:
            holds, change = rule(found)
            verdicts.append((holds, f"{label}: {change.without} → {change.with_echo} of {found.n}"))
    detail = "; ".join(said for _, said in verdicts) + "."
    return Condition(id=name, text=text, holds=all(holds for holds, _ in verdicts), detail=detail)
