"""The exam's two charts."""

from matplotlib.figure import Figure

from echo_orchestrator import statistics
from echo_orchestrator.exams.arc2.findings import Findings
from echo_orchestrator.exams.arc2.plan import ArcPlan, Arm
from echo_orchestrator.exams.arc2.view import ARMS
from echo_orchestrator.report import bars, charts, stacks
from echo_orchestrator.report.text import percent, short_names

PARTS = {
    "solved whole": charts.BLUE,
    "nothing submitted": charts.GREY,
    "not reached": charts.ORANGE,
    "error": charts.INK,
    "wrong, or partly": charts.VERMILION,
}


def draw(plan: ArcPlan, findings: Findings) -> dict[str, Figure | bytes]:
    results, tasks = findings.results, findings.tasks
    names = short_names((result.model for result in results), plan.model_labels)
    outcomes: stacks.Panels = {}
    for r in results:
        counts = r.correct, r.not_attempted, tasks - r.n, r.errors, r.incorrect
        bar = stacks.Bar.of(ARMS(r.arm), counts)
        outcomes.setdefault(names[r.model], {"": []})[""].append(bar)
    spans = [None if r.score is None else statistics.share(r.score * tasks, tasks) for r in results]
    with charts.style():
        scores = bars.panels(
            bars.labels([(r.model, ARMS(r.arm)) for r in results], plan.model_labels),
            {"Score": [result.score for result in results]},
            spell=percent,
            colours=[charts.BLUE if r.arm == Arm.ECHO else charts.GREY for r in results],
            full={"Score": 1},
            spans={"Score": [(one.low, one.high) if one else None for one in spans]},
        )
    return {"scores": scores, "outcomes": stacks.draw(outcomes, PARTS)}
