import pytest

from echo_orchestrator.exams.qa.gate import decide
from echo_orchestrator.exams.qa.plan import Arm, Thresholds
from support.records import bank, findings, plan, records

GOOD = "ccc iin iii"
IDLE = "ccc iii nnn"
BLUNT = "ccn iin iii"


def gate(exam, played, *, rebuilt=True, planned=None):
    conditions = decide(exam, findings(exam, played, planned=planned), rebuilt=rebuilt)
    return {condition.id: condition for condition in conditions}


def red(*args, **kwargs):
    return [name for name, condition in gate(*args, **kwargs).items() if not condition.holds]


def by_model(*scripts):
    return [r for m, s in zip("abcdefghij", scripts, strict=False) for r in records(s, model=m)]


@pytest.mark.parametrize(
    ("scripts", "failed"),
    [
        ((GOOD, GOOD, GOOD, GOOD), []),
        ((GOOD, GOOD, GOOD, IDLE), []),
        ((GOOD, GOOD, GOOD), []),
        ((GOOD, GOOD, IDLE, IDLE), ["D1"]),
        ((GOOD, GOOD, BLUNT, BLUNT), ["D2"]),
        ((GOOD, GOOD, GOOD, "ccc iin iic"), ["D3"]),
        ((GOOD, GOOD, GOOD, "ccc iin iec"), ["D3"]),
        ((GOOD, GOOD), ["D1", "D2"]),
        (("ccn iin iin",) * 4, ["D2"]),
        (("eee eee eee",) * 4, ["D1", "D2", "D3"]),
    ],
)
def test_each_condition_goes_red_for_its_own_cause(scripts, failed):
    assert red(plan("abcd"), by_model(*scripts)) == failed


def test_a_condition_says_what_was_found_of_each_planned_model():
    assert gate(plan("abcd"), by_model(GOOD, IDLE, "ccc iin eee"))["D1"].detail == (
        "Holds in 1 of 4: a (2 → 1 of 3). Not in b (1 → 1 of 3), "
        "c (1 of 3 questions left out, over 5.0%), d (no question has a result in both arms)."
    )


def test_d4_is_red_when_the_report_was_not_rebuilt():
    assert red(plan(), records(GOOD), rebuilt=False) == ["D4"]


def test_equal_precision_passes():
    assert red(plan(), records("ccc ccn iii iii iin iin")) == []


@pytest.mark.parametrize(
    ("share", "models", "needed"), [(0.75, 1, 1), (0.75, 5, 4), (0.1, 10, 1), (0.7, 10, 7)]
)
def test_the_models_needed_are_a_share_of_those_planned_rounded_up(share, models, needed):
    exam = plan("abcdefghij"[:models], thresholds=Thresholds(min_model_share=share))
    assert red(exam, by_model(*[GOOD] * needed)) == []
    assert "D1" in red(exam, by_model(*[GOOD] * (needed - 1)))


@pytest.mark.parametrize(
    ("errors", "unreached", "failed"),
    [(29, 0, []), (30, 0, ["D1", "D2"]), (0, 30, ["D1", "D2"]), (15, 15, ["D1", "D2"])],
)
def test_questions_left_out_are_tolerated_up_to_the_share_exactly(errors, unreached, failed):
    exam = plan(thresholds=Thresholds(max_error_share=0.29))  # as floats, 0.29 * 100 < 29
    planned = records("iin " + "cee " * errors + "ccc " * (99 - errors))
    assert red(exam, planned[: 100 - unreached], planned=planned) == failed


def test_an_error_in_place_of_a_wrong_answer_is_no_improvement():
    assert red(plan(), records("iie " + "ccc iii " * 20)) == ["D1"]


def test_optional_models_neither_help_nor_harm():
    exam = plan("a", dev_models="b")
    assert red(exam, by_model(IDLE, GOOD)) == ["D1"]
    assert red(exam, by_model(GOOD, "iic iii iii")) == []


def test_gate_banks_are_pooled_and_controls_count_only_in_d3():
    exam = plan(banks=[bank(), bank("more"), bank("control", "control")])
    played = records(IDLE) + records(GOOD, bank="more")
    assert red(exam, played + records("ccn " * 9, bank="control")) == []
    assert red(exam, played + records("iic", bank="control")) == ["D3"]


def test_a_gate_bank_that_was_never_reached_counts_as_left_out():
    exam, played = plan(banks=[bank(), bank("more")]), records(GOOD)
    assert red(exam, played, planned=played + records(GOOD, bank="more")) == ["D1", "D2"]


@pytest.mark.parametrize("arm", [Arm.M, Arm.M_R_ECHO])
def test_without_a_pair_of_arms_the_gate_says_why_it_is_red(arm):
    conditions = gate(plan(banks=[bank(arms=[arm])]), records("c i", arms=[arm]))
    for name in ("D1", "D2", "D3"):
        assert not conditions[name].holds
        assert "No ECHO arm" in conditions[name].detail


def test_a_closed_book_pair_can_decide_the_gate():
    arms = [Arm.M, Arm.M_ECHO]
    assert red(plan(banks=[bank(arms=arms)]), records("cc in", arms=arms)) == []


def test_only_the_plans_conditions_are_decided():
    exam = plan(thresholds=Thresholds(conditions=["D2", "D3", "D4"]))
    assert list(gate(exam, records(IDLE))) == ["D2", "D3", "D4"]
