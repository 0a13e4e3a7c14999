"""The finding says `helps` when ECHO helps, and seldom otherwise."""

import random

import pytest
from scipy.stats import binomtest

from echo_orchestrator.exams.qa.plan import Thresholds
from echo_orchestrator.statistics import at_least_p
from support.outcomes import arc2, arc3, arc3_records_of, episode, memx, qa, swebench

HELPS, UNCLEAR, HURTS = "helps", "no clear effect", "hurts"


def script(kept_right=0, lost_right=0, kept_wrong=0, lost_wrong=0):
    return "cc " * kept_right + "cn " * lost_right + "ii " * kept_wrong + "in " * lost_wrong


GOOD, IDLE, BAD = script(20, 0, 0, 8), script(20, 0, 8, 0), script(2, 18, 8, 0)


@pytest.mark.parametrize(("hits", "n"), [(0, 0), (0, 5), (3, 5), (5, 5), (60, 200)])
def test_the_binomial_test_is_exact(hits, n):
    exact = binomtest(hits, n, 0.25, alternative="greater").pvalue if n else 1
    assert at_least_p(hits, n, 0.25) == pytest.approx(exact, rel=1e-5)


@pytest.mark.parametrize(
    ("counts", "fields", "effect"),
    [
        ((50, 0, 0, 3), {}, HELPS),  # 1 in 64
        ((50, 0, 0, 2), {}, UNCLEAR),  # 1 in 16
        ((50, 11, 5, 0), {}, HURTS),  # 0.75 ** 11 is 0.042
        ((50, 10, 5, 0), {}, UNCLEAR),
        ((22, 2, 10, 3), {}, UNCLEAR),
        ((10, 10, 40, 40), {}, UNCLEAR),  # it pays, and so would a coin
        ((100, 30, 0, 20), {}, HELPS),
        ((100, 30, 0, 20), {"wrong_cost": 1}, UNCLEAR),
        ((100, 30, 0, 20), {"wrong_cost": 0.5}, HURTS),
    ],
)
def test_withholding_must_pay_and_beat_chance(counts, fields, effect):
    assert qa(script(*counts), **fields).finding.effect == effect


@pytest.mark.parametrize(
    ("scripts", "share", "effect"),
    [
        ((GOOD, GOOD, GOOD, BAD), 0.75, HELPS),
        ((GOOD, GOOD, IDLE, IDLE), 0.75, UNCLEAR),
        ((BAD, BAD, BAD, GOOD), 0.75, HURTS),
        ((GOOD, GOOD, GOOD, ""), 1, UNCLEAR),
        ((GOOD, BAD), 0.5, UNCLEAR),
    ],
)
def test_the_whole_follows_the_gates_share_of_the_planned_models(scripts, share, effect):
    finding = qa(*scripts, thresholds=Thresholds(min_model_share=share)).finding
    assert finding.effect == effect
    each = {GOOD: HELPS, BAD: HURTS}
    assert list(finding.by_model.values()) == [each.get(one, UNCLEAR) for one in scripts]


def test_the_sentence_has_the_gain_and_the_cost():
    assert qa(script(22, 2, 10, 3)).finding.text == (
        "ECHO shows no clear effect: it withheld 3 of 13 wrong answers, "
        "at the cost of 2 of 24 right ones, which does not settle it either way."
    )
    assert qa(GOOD, GOOD, GOOD, BAD).finding.text.endswith("(it helps 3 and hurts 1 of 4 models).")


def games(*pairs):
    return arc3(arc3_records_of(*pairs))


@pytest.mark.parametrize(
    ("outcome", "effect"),
    [
        (lambda: arc2("", "S" * 6), HELPS),
        (lambda: arc2("", "S" * 5), UNCLEAR),
        (lambda: arc2("S" * 6, ""), HURTS),
        (lambda: arc2("SS", "EE" + "S" * 6), UNCLEAR),
        (lambda: arc2("c" * 40, "S" * 6), UNCLEAR),
        (lambda: swebench("F" * 6, ""), HELPS),
        (lambda: swebench("F" * 6 + "R" * 5, ""), UNCLEAR),
        (lambda: swebench("", "F" * 6), HURTS),
        (lambda: swebench("F" * 6, "-" * 6 + "CC"), UNCLEAR),
        (lambda: swebench("F" * 6 + "R" * 6, ""), UNCLEAR),
        (lambda: swebench("R" * 6, ""), HURTS),
        (lambda: games(*[(episode(stop=60), episode(50))] * 6), HELPS),
        (lambda: games(*[(episode(stop=60), episode(70))] * 6), UNCLEAR),
        (lambda: games(*[(episode(50, stop=60), episode(70))] * 6), HURTS),
        (lambda: memx(["HH"] * 10, ["SH"] * 10), HELPS),
        (lambda: memx(["SS"] * 10, ["SH"] * 10), HURTS),
        (lambda: memx(["SH"] * 10, ["TT"] * 10), UNCLEAR),
    ],
)
def test_the_other_exams_follow_their_paired_test(outcome, effect):
    assert outcome().finding.effect == effect


def letters(draw, choices, count):
    return "".join(draw.choices(choices, k=count))


def withholding(wrong_share, lose_right, lose_wrong):
    def outcome(draw):
        right, wrong = 1 - wrong_share, wrong_share
        chances = (
            *(right * (1 - lose_right), right * lose_right),
            *(wrong * (1 - lose_wrong), wrong * lose_wrong),
        )
        return qa(" ".join(draw.choices(["cc", "cn", "ii", "in"], chances, k=100)))

    return outcome


def arc2_failing_where_it_would_lose(draw):
    echo = letters(draw, "S-", 40)
    return arc2(
        letters(draw, "S-", 40), "".join(c if c == "S" else draw.choice("E-") for c in echo)
    )


def arc3_with_more_actions(draw):
    def ends():
        return sorted(draw.sample(range(10, 200, 10), 3))

    llm = (episode(*(end for end in ends() if end <= 60), stop=60) for _ in range(12))
    return games(*((one, episode(*ends())) for one in llm))


NO_BETTER = {
    "qa, at random": withholding(0.6, 0.5, 0.5),
    "qa, better than chance and just breaking even": withholding(0.1, 0.3, 0.9),
    "arc2": lambda draw: arc2(letters(draw, "S-", 40), letters(draw, "S-", 40)),
    "arc2, with errors": arc2_failing_where_it_would_lose,
    "arc3": arc3_with_more_actions,
    "swebench": lambda draw: swebench(letters(draw, "RF-", 30), letters(draw, "RF-", 30), 30),
    "memx": lambda draw: memx(*([letters(draw, "SHT", 20) for _ in range(10)] for _ in "ab")),
}


@pytest.mark.parametrize("name", NO_BETTER)
def test_an_echo_that_is_no_better_seldom_helps(name):
    draw = random.Random(name)
    effects = [NO_BETTER[name](draw).finding.effect for _ in range(1000)]
    assert effects.count(HELPS) <= 70
