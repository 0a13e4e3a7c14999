"""The exam's two charts."""

from matplotlib.figure import Figure

from echo_orchestrator.exams.swebench.findings import Findings, Result
from echo_orchestrator.exams.swebench.plan import SwePlan
from echo_orchestrator.report import bars, charts

PARTS = (
    ("resolved and claimed", charts.BLUE),
    ("resolved, not claimed", charts.GREEN),
    ("false “fixed”", charts.VERMILION),
    ("not resolved", charts.GREY),
    ("error", charts.INK),
)


def draw(plan: SwePlan, findings: Findings) -> dict[str, Figure]:
    labels = bars.labels(
        [(result.model, result.arm) for result in findings.results], plan.model_labels
    )
    counts = list(map(_parts, findings.results))
    rows = list(zip(findings.effort, findings.results, strict=True))
    efforts = {
        "Calls an issue": [effort.calls / result.n for effort, result in rows],
        "Minutes an issue": [effort.elapsed_s / 60 / result.n for effort, result in rows],
    }
    with charts.style():
        return {
            "outcomes": bars.stacked(labels, counts, PARTS, unit="Issues", most=findings.issues),
            "effort": bars.panels(labels, efforts),
        }


def _parts(result: Result) -> tuple[int, ...]:
    rest = result.n - result.resolved - result.false_fixed - result.errors
    claimed = result.resolved - result.unclaimed
    return claimed, result.unclaimed, result.false_fixed, rest, result.errors
