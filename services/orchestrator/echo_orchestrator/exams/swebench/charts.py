"""The exam's two charts."""

from echo_orchestrator.exams.swebench.findings import Findings
from echo_orchestrator.exams.swebench.plan import SwePlan
from echo_orchestrator.exams.swebench.view import ARMS
from echo_orchestrator.report import charts, stacks
from echo_orchestrator.report.stacks import Bar, Panels
from echo_orchestrator.report.text import short_names

PARTS = {
    "resolved and claimed": charts.BLUE,
    "resolved, not claimed": charts.GREEN,
    "not resolved": charts.GREY,
    "not reached": charts.ORANGE,
    "error": charts.INK,
    "false “fixed”": charts.VERMILION,
}


def draw(plan: SwePlan, findings: Findings) -> dict[str, bytes]:
    names = short_names((result.model for result in findings.results), plan.model_labels)
    outcomes, efforts = Panels(), Panels()
    for r, effort in zip(findings.results, findings.effort, strict=True):
        rest = r.n - r.resolved - r.false_fixed - r.errors
        unreached = findings.issues - r.n
        counts = r.resolved - r.unclaimed, r.unclaimed, rest, unreached, r.errors, r.false_fixed
        outcomes.setdefault(names[r.model], {"": []})[""].append(Bar.of(ARMS(r.arm), counts))
        for title, total, mean in (
            ("Calls an issue", effort.calls, effort.mean_calls),
            ("Seconds an issue", effort.elapsed_s, effort.mean_s),
        ):
            bar = Bar(ARMS(r.arm), [total / r.n], [(mean.low, mean.high)] if mean else [])
            efforts.setdefault(title, {}).setdefault(names[r.model], []).append(bar)
    return {
        "outcomes": stacks.draw(outcomes, PARTS),
        "effort": stacks.draw(efforts, {"mean": charts.BLUE}, shares=False),
    }
