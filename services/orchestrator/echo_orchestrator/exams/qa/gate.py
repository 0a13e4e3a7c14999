"""Contract D, decided on whole numbers and fractions, never on rounded figures."""

from collections.abc import Callable
from fractions import Fraction

from echo_orchestrator.exams.qa.findings import Findings, Tally
from echo_orchestrator.exams.qa.plan import QaPlan
from echo_orchestrator.exams.qa.worth import conclude, deciding, pool
from echo_orchestrator.report.finding import Effect, models_needed
from echo_orchestrator.report.summary import Condition, rebuilt_condition
from echo_orchestrator.report.text import counted, percent, short_names

Rule = Callable[[Tally, Tally], tuple[bool, str]]
"""Whether a model passes, and what was found, from its replies without ECHO and with it."""

NO_ECHO = "No ECHO arm was run beside the arm that it screens, so there is nothing to compare."


def decide(plan: QaPlan, findings: Findings, *, rebuilt: bool) -> list[Condition]:
    conditions = (
        _by_model(plan, findings, "D1", "The incorrect rate is lower with ECHO", _fewer_incorrect),
        _by_model(plan, findings, "D2", "Precision is no lower with ECHO", _as_precise),
        _only_removes(plan, findings),
        rebuilt_condition("D4", rebuilt=rebuilt),
        _helps(plan, findings),
    )
    return [condition for condition in conditions if condition.id in plan.thresholds.conditions]


def _fewer_incorrect(before: Tally, after: Tally) -> tuple[bool, str]:
    found = f"{before.incorrect} → {after.incorrect} of {before.graded}"
    return after.incorrect < before.incorrect, found


def _as_precise(before: Tally, after: Tally) -> tuple[bool, str]:
    if before.precision is None or after.precision is None:
        return False, "nothing attempted, so precision is undefined"
    found = f"{percent(before.precision)} → {percent(after.precision)}"
    return after.precision >= before.precision, found


def _as_written(share: float) -> Fraction:
    """0.05 in a plan means 1/20, not the float nearest to it."""
    return Fraction(str(share))


def _by_model(plan: QaPlan, findings: Findings, name: str, claim: str, rule: Rule) -> Condition:
    names = short_names(model.spec for model in plan.models)
    needed = models_needed(plan.thresholds.min_model_share, len(names))
    text = f"{claim} than without it, in at least {needed} of {counted(len(names), 'model')}."
    banks = [bank for bank in plan.banks if bank.role == "gate"]
    if not _has_pair(plan):
        why = NO_ECHO if banks else "No bank that decides the gate was run."
        return Condition(id=name, text=text, holds=False, detail=why, decided=False)

    planned = sum(findings.questions[bank.name] for bank in banks)
    tolerated = _as_written(plan.thresholds.max_error_share)
    comparisons = deciding(plan, findings)
    passed, failed = list[str](), list[str]()
    for spec, label in names.items():
        before, after = pool([c for c in comparisons if c.model == spec])
        left_out = planned - before.graded
        if not any(result.model == spec for result in findings.results):
            holds, found = False, "not run"
        elif not before.graded:
            holds, found = False, "no question has a graded reply in both arms"
        elif left_out > tolerated * planned:
            holds = False
            found = f"{left_out} of {planned} questions left out, over {percent(tolerated)}"
        else:
            holds, found = rule(before, after)
        (passed if holds else failed).append(f"{label} ({found})")
    detail = f"Holds in {len(passed)} of {len(names)}"
    detail += f": {', '.join(passed)}." if passed else "."
    detail += f" Not in {', '.join(failed)}." if failed else ""
    return Condition(id=name, text=text, holds=len(passed) >= needed, detail=detail)


def _only_removes(plan: QaPlan, findings: Findings) -> Condition:
    specs = {model.spec for model in plan.models}
    screened = [
        (c.n, c.screening) for c in findings.comparisons if c.screening and c.model in specs
    ]
    pairs = sum(n for n, _ in screened)
    violations = sum(screening.violations for _, screening in screened)
    screens = any(bank.treatment for bank in plan.banks)
    if pairs or violations:
        detail = f"{counted(violations, 'violation')} in {counted(pairs, 'pair')} of replies."
    elif screens:
        detail = "No question has a graded reply in both arms, so there is nothing to compare."
    else:
        detail = NO_ECHO
    return Condition(
        id="D3",
        text="Every answer that is correct with ECHO is correct without it, on every bank.",
        holds=pairs > 0 and not violations,
        detail=detail,
        decided=screens,
    )


def _helps(plan: QaPlan, findings: Findings) -> Condition:
    finding = conclude(plan, findings)
    return Condition(
        id="D5",
        text="The finding is that withholding pays, and beats abstaining at random.",
        holds=finding.effect is Effect.HELPS,
        detail=f"The finding is: {finding.effect}.",
        decided=_has_pair(plan),
    )


def _has_pair(plan: QaPlan) -> bool:
    return any(bank.treatment for bank in plan.banks if bank.role == "gate")
