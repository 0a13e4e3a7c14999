"""The gate and the finding. Neither may gain from a task that was dropped."""

from fractions import Fraction

from echo_orchestrator.exams.arc2.findings import Comparison, Findings
from echo_orchestrator.exams.arc2.plan import ArcPlan, Arm
from echo_orchestrator.report import finding
from echo_orchestrator.report.finding import Effect, Finding
from echo_orchestrator.report.summary import Condition, rebuilt_condition
from echo_orchestrator.report.text import counted, percent, short_names

HIGHER = "higher"


def verdict(found: Comparison) -> str:
    if found.with_echo == found.without:
        return "a tie"
    if found.with_echo < found.without:
        return "lower"
    worst = found.at_worst
    # A task with no record may have been stopped half-way, so it counts as lost too.
    if worst and worst.lead <= found.n + found.left_out - worst.n:
        return f"not higher with {counted(found.left_out, 'dropped task')} counted against ECHO"
    return HIGHER


def conclude(plan: ArcPlan, findings: Findings) -> Finding:
    compared = {c.model: c for c in findings.comparisons if c.n}
    effects = {model.spec: _effect(compared.get(model.spec)) for model in plan.models}
    if not (found := [compared[spec] for spec in effects if spec in compared]):
        return Finding.untested("no task has a result in both Pxk and Pxk+ECHO")
    balance = (
        f"with it the score rose on {sum(c.better for c in found):,} of "
        f"{counted(sum(c.n for c in found), 'task')}, and fell on {sum(c.worse for c in found):,}"
    )
    if left_out := sum(c.left_out for c in found):
        balance += f", with {left_out:,} more left out"
    return Finding.overall(effects, plan.thresholds.min_model_share, balance)


def _effect(found: Comparison | None) -> Effect:
    if not found or found.control_cut_off or not (worst := found.at_worst):
        return Effect.UNCLEAR
    seen = finding.paired(found.better, found.worse)
    # Many small gains beside a few whole losses are no rise in the score.
    survives = finding.paired(worst.better, worst.worse) if worst.lead > 0 else Effect.UNCLEAR
    return finding.confirmed(seen, survives)


def decide(plan: ArcPlan, findings: Findings, *, rebuilt: bool) -> list[Condition]:
    tolerated = Fraction(str(plan.thresholds.max_error_share)) * findings.tasks
    needed = finding.models_needed(plan.thresholds.min_model_share, len(plan.models))
    compared = {comparison.model: comparison for comparison in findings.comparisons}
    ahead, said = 0, []
    for spec, label in short_names(model.spec for model in plan.models).items():
        found = compared.get(spec)
        if not found or not found.n:
            said.append(f"{label}: no task has a result in both arms")
        elif found.left_out > tolerated:
            said.append(f"{label}: {found.left_out} of {findings.tasks} tasks left out")
        elif found.control_cut_off:
            said.append(f"{label}: most of Pxk's replies were cut off")
        else:
            ahead += verdict(found) == HIGHER
            change = f"{percent(found.without)} → {percent(found.with_echo)}"
            said.append(f"{label}: {change}, {verdict(found)}")
    return [
        Condition(
            id="A1",
            text=f"Pxk+ECHO scores above Pxk in at least {needed} of {len(plan.models)} models.",
            holds=ahead >= needed,
            detail="; ".join(said) + ".",
            decided={Arm.PXK, Arm.ECHO} <= set(plan.chosen_arms),
        ),
        rebuilt_condition("A2", rebuilt=rebuilt),
    ]
