import numpy as np
import pytest
from pydantic import ValidationError

from echo_core.firewall import Verdict
from echo_orchestrator.exams.qa.gate import decide
from echo_orchestrator.exams.qa.plan import Arm
from echo_orchestrator.exams.qa.records import Error
from support.records import bank, findings, plan, records

ARMS = (Arm.M, Arm.M_ECHO)
BEATS = {"beats": [{"verifier": "ours", "baseline": "theirs"}]}
RANDOM = np.random.default_rng(0)
RIGHT = RANDOM.random(200) < 0.6
SHARP, BLUNT = 0.4 * RIGHT + 0.6 * RANDOM.random(200), RANDOM.random(200)
COARSE = 0.5 * (SHARP > 0.5)


def condition(name, played, planned=None, **thresholds):
    exam = plan(banks=[bank(arms=ARMS)], thresholds=thresholds)
    found = decide(exam, findings(exam, played, planned=planned), rebuilt=True)
    return next(one for one in found if one.id == name)


def scored(ours, theirs):
    played = records(" ".join("cc" if right else "ii" for right in RIGHT), arms=ARMS)
    failed = Error(cause="verifier_failed", reason="It raised.")
    for record, *scores in zip(played, ours, theirs, strict=True):
        said = [failed if np.isnan(one) else Verdict(accepted=True, score=one) for one in scores]
        others = {"other_verdicts": dict(zip(("ours", "theirs"), said, strict=True))}
        record.arms[Arm.M_ECHO] = record.arms[Arm.M_ECHO].model_copy(update=others)
    return played


@pytest.mark.parametrize(
    ("ours", "theirs", "holds"),
    [
        (SHARP, BLUNT, True),
        (BLUNT, SHARP, False),
        (SHARP, SHARP, False),
        (COARSE + BLUNT / 2.1, COARSE, False),  # its AURC is lower only for its lack of ties
        (np.where(np.arange(200) < 11, np.nan, SHARP), BLUNT, False),
    ],
)
def test_a_verifier_beats_another_only_by_ranking_the_same_replies_better(ours, theirs, holds):
    found = condition("H1", scored(ours, theirs), **BEATS)
    assert (found.holds, found.decided) == (holds, True)


def test_a_run_that_stopped_early_beats_nothing():
    played = scored(SHARP, BLUNT)
    assert "50 of 200 replies are left out" in condition("H1", played[:150], played, **BEATS).detail


def test_both_verifiers_are_scored_and_must_differ():
    assert {"ours", "theirs"} <= set(plan(thresholds=BEATS).all_verifiers)
    with pytest.raises(ValidationError, match="cannot beat itself"):
        plan(thresholds={"beats": [{"verifier": "reads", "baseline": "READS-1"}]})


@pytest.mark.parametrize(
    ("script", "holds"),
    [("cc " * 7 + "cn " * 3 + "in", True), ("cc " * 6 + "cn " * 3, False), ("in in", False)],
)
def test_the_floor_on_right_answers_kept_is_exact(script, holds):
    assert condition("D6", records(script, arms=ARMS), min_correct_kept=0.7).holds == holds
