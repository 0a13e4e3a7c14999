import pytest

from echo_core.harness import Evaluated
from echo_orchestrator.exams.swebench.findings import find
from echo_orchestrator.exams.swebench.gate import decide
from echo_orchestrator.exams.swebench.plan import Arm
from echo_orchestrator.exams.swebench.records import Episode, Record
from echo_orchestrator.plan_files import read_plan

PLAN = read_plan("swebench-pilot").plan
RESOLVED = Evaluated(resolved=True, harness="x", image_id="x", image_digests=(), logs={})
EPISODES = {
    "R": Episode(steps=(), ending="fixed", evaluated=RESOLVED),
    "U": Episode(steps=(), ending="steps", evaluated=RESOLVED),
    "F": Episode(steps=(), ending="fixed"),
    "-": Episode(steps=(), ending="not_fixed"),
    "E": Episode(steps=(), ending="fixed", error="The harness failed."),
}


def findings(plain, echo, models=PLAN.models):
    """A letter an issue: Resolved, Unclaimed fix, False claim, Error, or - for none of them."""
    records = [
        Record(
            model=model.spec,
            instance_id=str(n),
            problem_statement="",
            arms={Arm.AGENT: EPISODES[a], Arm.ECHO: EPISODES[b]},
        )
        for model in models
        for n, (a, b) in enumerate(zip(plain.ljust(20, "-"), echo.ljust(20, "-"), strict=True))
    ]
    return find(PLAN, range(20), records)


def red(found, rebuilt=True):
    return [c.id for c in decide(PLAN, found, rebuilt=rebuilt) if not c.holds]


@pytest.mark.parametrize(
    ("plain", "echo", "failed"),
    [
        ("RRFF", "RRF-", []),
        ("RR", "RU", []),
        ("RRF", "RRF", ["S1"]),
        ("RR", "RRF", ["S1"]),
        ("RRRF", "RR", []),
        ("RRRF", "R", ["S2"]),
        ("FF", "FE", ["S1"]),
        ("FE", "", []),
        ("FEE", "", ["S2"]),
        ("FEEE", "", ["S1", "S2"]),
    ],
)
def test_each_condition_can_go_red_and_an_error_is_no_result(plain, echo, failed):
    assert red(findings(plain, echo)) == failed


def test_a_model_that_was_not_run_and_a_failed_rebuild_are_red():
    assert red(findings("F", "", PLAN.models[:1]), rebuilt=False) == ["S1", "S2", "S3"]


def test_counts():
    row = findings("RUFE", "").results[0]
    assert (row.resolved, row.unclaimed, row.false_fixed, row.errors, row.n) == (2, 1, 1, 1, 20)
