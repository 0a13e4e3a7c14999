import itertools
import random
from fractions import Fraction

import numpy as np
import pytest

from echo_orchestrator.report import selective

SCORES, RIGHT = [0.9, 0.8, 0.6, 0.6, 0.2], [True, True, False, True, False]


def measured(scores, right, refusals=0, passed=0.1):
    """The curve, and its AUROC, AURC and share kept."""
    places = range(len(scores) + refusals)
    asked, refused = places[: len(scores)], places[len(scores) :]
    found = selective.measure(scores, right, asked, refused=refused, passed=passed)
    figures = (one and one.value for one in (found.auroc, found.aurc, found.kept))
    return [point for point, *_ in found.band], tuple(figures)


def test_the_worked_example():
    points = [(0.9, 0.2, 0), (0.8, 0.4, 0), (0.6, 0.8, 0.25), (0.2, 1, 0.4)]
    assert measured(SCORES, RIGHT, passed=0.49) == (points, (0.916667, 0.18, 0.666667))
    assert measured(SCORES, RIGHT, passed=0.5)[1][2] == 1


def test_refusals_end_the_curve_below_full_coverage():
    found = selective.measure(SCORES, RIGHT, list("abcde"), refused=list("aafgh"))
    assert found.band[-1][0] == (0.2, 0.5, 0.4)
    assert (found.aurc.value, found.auroc.value) == (0.09, 0.916667)


def by_definition(answers, refusals, passed):
    right, wrong = ([score for score, good in answers if good == side] for side in (True, False))
    points, area, covered, best = [], 0, 0, 0
    for threshold in sorted({score for score, _ in answers}, reverse=True):
        good, bad = (sum(score >= threshold for score in side) for side in (right, wrong))
        coverage, risk = (good + bad) / (len(answers) + refusals), bad / (good + bad)
        points.append((threshold, coverage, risk))
        area, covered = area + risk * (coverage - covered), coverage
        best = good if bad <= Fraction(str(passed)) * len(wrong) else best
    wins = [(a > b) + (a == b) / 2 for a in right for b in wrong]
    auroc, kept = (sum(wins) / len(wins), best / len(right)) if wins else (None, None)
    return points, (auroc, area if answers else None, kept)


def test_the_measures_are_those_of_their_definitions():
    rng = random.Random(0)
    for _ in range(300):
        levels, refusals, passed = rng.choice([1, 4, 999]), rng.randrange(3), rng.randrange(11) / 10
        scores = [rng.randrange(levels) / levels for _ in range(rng.randrange(25))]
        right = [rng.random() < 0.6 for _ in scores]
        points, figures = by_definition(list(zip(scores, right, strict=True)), refusals, passed)
        found = measured(scores, right, refusals, passed)
        assert found == (points, tuple(one and pytest.approx(one, rel=1e-5) for one in figures))
        assert selective.auroc(scores, right) == pytest.approx(figures[0])


def sample(n, seed=0):
    rng = np.random.default_rng(seed)
    right = rng.random(n) < 0.7
    return rng.normal(right), right, np.arange(n)


def test_the_intervals_are_those_of_drawing_questions_one_by_one():
    scores, right, _ = sample(150)
    questions, refused = np.arange(150) // 3, np.arange(30, 70)
    found, rng, drawn = (
        selective.measure(scores, right, questions, refused=refused),
        random.Random(0),
        [],
    )
    for _ in range(1000):
        picked = np.array(rng.choices(range(70), k=70))
        rows = (3 * picked[picked < 50, None] + np.arange(3)).ravel()
        _, accepted, wrong = selective.passing(scores[rows], right[rows])
        gained = np.diff(accepted, prepend=0) / (len(rows) + (picked >= 30).sum())
        drawn.append((selective.auroc(scores[rows], right[rows]), wrong / accepted @ gained))
    for one, values in zip((found.auroc, found.aurc), np.transpose(drawn), strict=True):
        low, high = np.quantile(values, [0.025, 0.975])
        assert (one.low, one.high) == pytest.approx((low, high), abs=(high - low) / 12)


def test_copies_of_a_questions_reply_add_no_certainty():
    scores, right, questions = sample(200)
    once = selective.measure(scores, right, questions)
    copied = selective.measure(*(np.tile(one, 4) for one in (scores, right, questions)))
    assert (copied.auroc, copied.aurc) == (once.auroc, once.aurc)
    apart = selective.measure(np.tile(scores, 4), np.tile(right, 4), np.arange(800)).auroc
    assert apart.high - apart.low < 0.6 * (once.auroc.high - once.auroc.low)


def test_a_long_curve_is_thinned_and_the_order_changes_nothing():
    scores, right, questions = sample(500)
    found = selective.measure(scores, right, questions)
    assert found == selective.measure(scores[::-1], right[::-1], questions[::-1])
    points, _ = by_definition(list(zip(scores, right, strict=True)), 0, 0.1)
    assert [point for point, *_ in found.band] == points[4::5]
    assert all(low <= point.risk < high for point, low, high in found.band)


def test_a_sample_that_shows_little_claims_little():
    apart = selective.measure([1] * 20 + [0] * 20, [True] * 20 + [False] * 20, range(40))
    assert apart.auroc.model_dump() == {"value": 1, "low": None, "high": None}
    assert apart.band[0][2] > 0.15
    one_wrong = selective.measure([1] * 20 + [0], [True] * 20 + [False], range(21)).auroc
    assert (one_wrong.value, one_wrong.low) == (1, 0)
    assert selective.measure([], [], [], refused=["a"]) == selective.Measures(None, None, None, [])


@pytest.mark.parametrize(
    "given", [([1, float("nan")], [1, 0], [1, 2]), ([1], [1, 0], [1]), ([1, 0], [1, 0], [1])]
)
def test_arrays_that_do_not_fit_are_refused(given):
    with pytest.raises(ValueError, match="Give one"):
        selective.measure(*given)


def side(scores, right, refusals=0):
    places = range(len(scores) + refusals)
    return selective.Answers(scores, right, places[: len(scores)], places[len(scores) :])


def test_ties_in_random_order_give_the_mean_over_all_their_orders():
    scores, right = [0.9, 0.6, 0.6, 0.6, 0.2, 0.2], [True, False, True, True, False, True]
    areas, risks = [], []
    for order in itertools.permutations(range(6)):
        untied = [score + place / 1000 for score, place in zip(scores, order, strict=True)]
        points, (_, area, _) = by_definition(list(zip(untied, right, strict=True)), 2, 0)
        areas.append(area)
        risks.append(points[1][2])
    (found,) = selective.side_by_side([side(scores, right, 2)], 8, [0.25, 0.75, 0.8])
    assert found.aurc_untied.values[0] == pytest.approx(np.mean(areas))
    assert found.aurc.values[0] == pytest.approx(measured(scores, right, 2)[1][1], rel=1e-5)
    assert [one.values[0] for one in found.risks[:2]] == pytest.approx([np.mean(risks), 1 / 3])
    assert found.risks[2].estimate is None  # the model refused a quarter


def test_a_paired_interval_is_narrower_than_either_of_its_sides():
    random = np.random.default_rng(0)
    right = random.random(200) < 0.6
    scores = random.normal(size=200) + right
    sides = [side(scores, right), side(scores + 0.2 * right, right), side(scores, right)]
    first, better, same = selective.side_by_side(sides, 200)
    assert better.aurc.estimate.high > first.aurc.estimate.low
    assert (better.aurc - first.aurc).estimate.high < 0
    assert (same.aurc - first.aurc).estimate.value == 0
