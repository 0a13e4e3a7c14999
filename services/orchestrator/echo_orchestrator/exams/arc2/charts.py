"""The exam's two charts."""

from matplotlib.figure import Figure

from echo_orchestrator.exams.arc2.findings import Findings
from echo_orchestrator.exams.arc2.plan import ArcPlan, Arm
from echo_orchestrator.report import bars, charts
from echo_orchestrator.report.text import percent

PARTS = (
    ("solved whole", charts.BLUE),
    ("wrong, or partly", charts.VERMILION),
    ("nothing submitted", charts.GREY),
    ("error", charts.INK),
)


def draw(plan: ArcPlan, findings: Findings) -> dict[str, Figure]:
    results = findings.results
    labels = bars.labels([(result.model, result.arm) for result in results], plan.model_labels)
    counts = [(r.correct, r.incorrect, r.not_attempted, r.errors) for r in results]
    scores = {f"Score, pass@{findings.attempts}": [result.score for result in results]}
    with charts.style():
        return {
            "scores": bars.panels(
                labels,
                scores,
                spell=percent,
                colours=[charts.BLUE if r.arm == Arm.ECHO else charts.GREY for r in results],
            ),
            "outcomes": bars.stacked(labels, counts, PARTS, unit="Tasks", most=findings.tasks),
        }
