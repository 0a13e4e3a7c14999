import random
from decimal import Decimal

import pytest
from scipy import stats

from echo_core.digests import canonical
from echo_orchestrator.exams.qa.lost import Lost
from echo_orchestrator.exams.qa.plan import Arm
from support.records import bank, findings, plan, records

M_ALONE = plan(banks=[bank(arms=[Arm.M])])


def result(script):
    (row,) = findings(M_ALONE, records(script, arms=[Arm.M])).results
    return row


@pytest.mark.parametrize(
    ("correct", "not_attempted", "incorrect", "f_score"),
    [(427, 92, 481, 44.8), (289, 350, 361, 35.0)],
)
def test_f_reproduces_the_simpleqa_paper(correct, not_attempted, incorrect, f_score):
    row = result("c " * correct + "n " * not_attempted + "i " * incorrect)
    assert 100 * row.f_score.value == pytest.approx(f_score, abs=0.1)
    assert row.f_score.low < row.f_score.value < row.f_score.high


def test_errors_are_counted_apart_and_enter_no_metric():
    row = result("c c c i n e t t")
    assert (row.n, row.correct, row.incorrect, row.not_attempted) == (8, 3, 1, 1)
    assert (row.errors, row.truncated) == (3, 2)
    assert (row.incorrect_rate.value, row.coverage.value, row.precision.value) == (0.2, 0.8, 0.75)


def test_precision_is_undefined_and_f_zero_when_nothing_is_attempted():
    row = result("n n")
    assert (row.precision, row.f_score.value, row.coverage.value) == (None, 0, 0)


def test_errors_alone_give_no_metric():
    row = result("e t")
    assert (row.incorrect_rate, row.coverage, row.precision, row.f_score) == (None,) * 4


def test_no_records_give_no_rows():
    found = findings(plan(), [], planned=records("ccc ccc"))
    assert (found.results, found.comparisons, found.questions) == ((), (), {"facts": 2})


def test_a_comparison_leaves_out_errors_and_questions_never_reached():
    planned = records("icc iin ecc iee ccc ccc")
    information, firewall = findings(plan(), planned[:5], planned=planned).comparisons
    assert (information.arm, information.n, information.left_out) == (Arm.M_R, 3, 3)
    assert (information.before.incorrect, information.after.incorrect) == (2, 1)
    assert (firewall.arm, firewall.n, firewall.left_out) == (Arm.M_R_ECHO, 4, 2)


def test_echo_is_set_against_random_abstention_and_its_losses_are_explained():
    played = records("ccc " * 5 + "cc0 " + "ccn " * 2 + "iin " * 7 + "iii nnn")
    played[5] = played[5].model_copy(update={"extracts": ()})
    firewall = findings(plan(), played).comparisons[-1]
    assert firewall.screening.lost == Lost(
        no_evidence=1, not_found=0, unknown=0, refused=2, other=0
    )
    chance = firewall.screening.random
    assert (chance.kept, chance.correct, chance.incorrect, chance.precision) == (6, 3, 3, 0.5)
    fisher = stats.fisher_exact([[1, 5], [7, 3]], alternative="less")
    assert chance.p_value == pytest.approx(fisher.pvalue, rel=1e-5)
    assert firewall.incorrect.model_dump() == {"base_only": 7, "arm_only": 0, "p_value": 2**-6}


def test_effort_is_added_up_by_arm():
    alone, informed, _ = findings(plan(), records("ccc iee")).effort
    assert (alone.calls, alone.searches, alone.model_s) == (2, 0, 0.3)
    assert (informed.searches, informed.search_s, informed.cost_usd) == (2, 0.5, Decimal("0.002"))


def test_the_order_of_records_changes_nothing():
    exam = plan("ba", dev_models="z", banks=[bank(), bank("other", "control")])
    played = [
        record
        for model in "abz"
        for name in ("facts", "other")
        for record in records("ccc iin ccn iii nnn eee " * 5, model=model, bank=name)
    ]
    found = findings(exam, played)
    random.Random(0).shuffle(played)
    assert canonical(findings(exam, played)) == canonical(found)
    assert list(dict.fromkeys(row.model for row in found.results)) == ["b", "a", "z"]
