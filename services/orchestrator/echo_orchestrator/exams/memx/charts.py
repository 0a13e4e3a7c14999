"""How the episodes ended, by family and arm, and the films."""

from itertools import groupby

from echo_orchestrator.exams.memx.films import animate
from echo_orchestrator.exams.memx.findings import Findings
from echo_orchestrator.exams.memx.plan import CONDITIONS
from echo_orchestrator.exams.memx.terms import ARMS
from echo_orchestrator.exams.memx.view import film_name
from echo_orchestrator.report import charts, stacks

PARTS = {"successes": charts.BLUE, "out of time": charts.GREY, "harm": charts.VERMILION}


def draw(findings: Findings) -> dict[str, bytes]:
    bars = {f"outcomes-{c.lower()}": _outcomes(findings, c) for c in CONDITIONS}
    by_family = groupby(findings.films, lambda one: one.family)
    return bars | {film_name(family): animate(list(own)) for family, own in by_family}


def _outcomes(findings: Findings, condition: str) -> bytes:
    """Macro-seeds may share their worlds, so an interval over worlds would be too narrow."""
    panels: stacks.Panels = {}
    for r in (result for result in findings.results if result.condition == condition):
        spans = []
        if (wins := r.success_range) and (harm := r.harm_range):
            spans = [(r.n * wins[0], r.n * wins[1]), (r.n * (1 - harm[1]), r.n * (1 - harm[0]))]
        bar = stacks.Bar(ARMS(r.arm), (r.successes, r.timeouts, r.harm), spans)
        panels.setdefault(r.family, {"": []})[""].append(bar)
    return stacks.draw(panels, PARTS)
