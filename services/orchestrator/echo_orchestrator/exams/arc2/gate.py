"""The gate and the finding. Neither may gain from a dropped task, or from the static check."""

from echo_orchestrator.exams.arc2.findings import Comparison, Findings
from echo_orchestrator.exams.arc2.plan import ArcPlan
from echo_orchestrator.report import finding, paired
from echo_orchestrator.report.finding import Effect, Finding
from echo_orchestrator.report.summary import Condition, rebuilt_condition
from echo_orchestrator.report.text import counted, percent, plural

HIGHER = "higher"


def verdict(found: Comparison) -> str:
    if found.with_echo == found.without:
        return "a tie"
    if found.with_echo < found.without:
        return "lower"
    if found.refusals and found.refusals.rest <= 0:
        return "higher, but refusals by the static check may explain it"
    worst = found.at_worst
    # A task with no record may have been stopped half-way, so it counts as lost too.
    if worst and worst.lead <= found.n + found.left_out - worst.n:
        return f"not higher with {counted(found.left_out, 'dropped task')} counted against ECHO"
    return HIGHER


def conclude(plan: ArcPlan, findings: Findings) -> Finding:
    share = plan.thresholds.min_model_share
    found = paired.conclude(plan, findings.comparisons, _effect, _balance, share)
    return found or Finding.untested("no task has a result both with and without ECHO")


def _balance(found: list[Comparison]) -> str:
    refused = sum(c.refusals.tasks for c in found if c.refusals)
    aside = (
        f" ({refused:,} of them {plural('does', refused)} not count, as refusals by the static "
        f"check may explain {'it' if refused == 1 else 'them'})"
    )
    return (
        f"with it the score rose on {sum(c.better for c in found):,} of "
        f"{counted(sum(c.n for c in found), 'task')}{aside if refused else ''}, "
        f"and fell on {sum(c.worse for c in found):,}"
    )


def _effect(found: Comparison) -> Effect:
    if found.control_cut_off or not (worst := found.at_worst):
        return Effect.UNCLEAR
    seen = finding.paired(found.better, found.worse)
    # Many small gains beside a few whole losses are no rise in the score.
    survives = finding.paired(worst.better, worst.worse) if worst.lead > 0 else Effect.UNCLEAR
    return finding.confirmed(seen, survives)


def decide(plan: ArcPlan, findings: Findings, *, rebuilt: bool) -> list[Condition]:
    gate = paired.Gate(
        plan,
        findings.comparisons,
        unit="task",
        max_error_share=plan.thresholds.max_error_share,
        min_model_share=plan.thresholds.min_model_share,
        decided=plan.compares,
    )
    models = f"at least {gate.needed} of {counted(len(plan.models), 'model')}"
    text = (
        f"Checked retries (Pxk+ECHO) score above retries (Pxk) in {models}, not counting gains "
        "from programs that the static check refused for a rule of ours, such as an import."
    )
    return [gate.condition("A1", text, _ahead), rebuilt_condition("A2", rebuilt=rebuilt)]


def _ahead(found: Comparison) -> tuple[bool, str]:
    if found.control_cut_off:
        return False, "most replies without ECHO were cut off"
    said = verdict(found)
    return said == HIGHER, f"{percent(found.without)} → {percent(found.with_echo)}, {said}"
