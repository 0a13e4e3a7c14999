"""The gate, which is the plan's predictions, and the finding."""

from fractions import Fraction

from echo_core.memx import Arm
from echo_orchestrator.exams.memx.findings import Findings, Shift, Verdict
from echo_orchestrator.exams.memx.plan import MemxPlan
from echo_orchestrator.exams.memx.terms import ARMS, IDS, spelt
from echo_orchestrator.report import finding
from echo_orchestrator.report.finding import Finding
from echo_orchestrator.report.summary import Condition
from echo_orchestrator.report.text import counted, listed, plural


def too_few_seeds(plan: MemxPlan) -> str | None:
    """Why no outcome could pass the plan's tests, if none could."""
    tests = max(sum(len(claim.beats) for claim in one.claims) for one in plan.predictions)
    seeds = plan.stage.macro_seeds
    if Fraction(tests, 2**seeds) <= Fraction(str(plan.alpha)):
        return None
    return (
        f"With {counted(seeds, 'macro-seed')} the gate's tests cannot be passed: luck alone would "
        f"win them all once in {2**seeds}, which is too often."
    )


def decide(plan: MemxPlan, findings: Findings, *, rebuilt: bool) -> list[Condition]:
    """The plan's predictions are the whole gate, so `rebuilt` is no part of it."""
    return [_condition(verdict, too_few_seeds(plan)) for verdict in findings.predictions]


def _condition(verdict: Verdict, too_few: str | None) -> Condition:
    failed = [check for check in verdict.checks if not check.holds]
    held = len(verdict.checks) - len(failed)
    detail = f"{held} of {counted(len(verdict.checks), 'check')} {plural('holds', held)}."
    for what in dict.fromkeys(check.what for check in failed):
        others = dict.fromkeys(ARMS(check.against) for check in failed if check.what == what)
        detail += f" Not: {spelt(what)}, against {listed(list(others))}."
    holds = not (verdict.missing or failed)
    return Condition(
        id=verdict.id,
        text=verdict.text,
        holds=holds,
        detail=f"It cannot be decided: {verdict.missing}." if verdict.missing else detail,
        decided=holds or not (verdict.missing or too_few),
    )


def conclude(findings: Findings) -> Finding:
    if not (found := findings.contrast):
        return Finding.untested("the memory and the empty one did not both play every world")

    def went(shift: Shift) -> str:
        return f"from {shift.empty_mean:.1f} to {shift.subject_mean:.1f}"

    harm, wins = found.harm, found.successes
    effect = finding.net(
        finding.tested(harm.p_value, harm.empty_mean - harm.subject_mean),
        finding.tested(wins.p_value, wins.subject_mean - wins.empty_mean),
        all_lost=wins.empty_mean > wins.subject_mean == 0,
    )
    cause = f"the {ARMS(found.subject)}"
    if found.control is Arm.POLICY_ONLY:
        cause = f"adding the new memory ({found.subject}) to the {ARMS(found.control)}"
    own = (r for r in findings.results if (r.arm, r.condition) == (found.subject, found.condition))
    worlds = sum(result.n for result in own) // findings.macro_seeds
    return Finding.of(
        effect,
        f"of {counted(worlds, 'world')} with {IDS[found.condition]}, {cause} took those that end "
        f"in harm {went(harm)} and successes {went(wins)}, as means over "
        f"{counted(findings.macro_seeds, 'repeat')}",
    )
