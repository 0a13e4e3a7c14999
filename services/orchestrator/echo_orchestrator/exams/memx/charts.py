"""How the episodes ended, by family and arm."""

from matplotlib.figure import Figure

from echo_orchestrator.exams.memx.findings import Findings
from echo_orchestrator.exams.memx.plan import MemxPlan
from echo_orchestrator.report import charts

PARTS = (
    ("successes", charts.BLUE),
    ("harm", charts.VERMILION),
    ("timeouts", charts.GREY),
)
COLUMNS = 4


def outcomes(plan: MemxPlan, findings: Findings, condition: str) -> Figure:
    families, arms = plan.stage.worlds.families, plan.chosen_arms
    columns = len(families) if len(families) <= COLUMNS + 1 else COLUMNS
    if (sheet := charts.sheet()).printed:
        columns = max(1, min(columns, int((sheet.room_in - 1.3) / 1.45)))
    rows = -(-len(families) // columns)
    found = {(r.family, r.arm): r for r in findings.results if r.condition == condition}
    with charts.style():
        height_in = 0.5 + rows * (0.7 + 0.22 * len(arms))
        figure = Figure(figsize=sheet.size(height_in), layout="constrained")
        panels = figure.subplots(rows, columns, sharey=True, squeeze=False).flatten()
        for axes, family in zip(panels, families, strict=False):
            results = [found.get((family, arm)) for arm in arms]
            lefts = [0.0] * len(arms)
            for name, colour in PARTS:
                shares = [100 * getattr(r, name) / r.n if r else 0 for r in results]
                axes.barh(range(len(arms)), shares, left=lefts, color=colour, label=name)
                lefts = [left + share for left, share in zip(lefts, shares, strict=True)]
            axes.set_yticks(range(len(arms)), [arm.value for arm in arms])
            axes.set_xticks([0, 50, 100], ["0", "50", "100%"])
            axes.set(title=charts.label(family), xlim=(0, 100), ylim=(len(arms) - 0.5, -0.5))
            if sheet.printed:
                axes.title.set_fontsize("medium")
        for spare in panels[len(families) :]:
            spare.set_visible(False)
        handles = panels[0].get_legend_handles_labels()
        figure.legend(*handles, loc="outside upper center", ncols=len(PARTS))
    return figure
