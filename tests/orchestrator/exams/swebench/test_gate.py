import pytest

from echo_orchestrator.exams.swebench.gate import decide
from echo_orchestrator.inputs.plan_files import read_plan
from support.outcomes import swebench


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
    assert swebench(plain, echo).red == failed


def test_a_model_that_was_not_run_and_a_failed_rebuild_are_red():
    conditions = decide(read_plan("swebench-pilot").plan, swebench("F", "").found, rebuilt=False)
    assert [c.id for c in conditions if not c.holds] == ["S1", "S2", "S3"]


def test_counts():
    row = swebench("RUFE", "").found.results[0]
    assert (row.resolved, row.unclaimed, row.false_fixed, row.errors, row.n) == (2, 1, 1, 1, 20)
