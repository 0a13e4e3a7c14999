import math
import random

import pytest
from scipy import special, stats

from echo_orchestrator import statistics


@pytest.mark.parametrize(
    ("hits", "n"), [(0, 1), (1, 1), (0, 200), (7, 50), (200, 200), (48_100, 100_000)]
)
def test_intervals_agree_with_scipy(hits, n):
    expected = stats.binomtest(hits, n).proportion_ci(method="exact")
    share = statistics.share(hits, n)
    assert (share.value, share.low, share.high) == pytest.approx((hits / n, *expected), rel=1e-5)


def test_a_share_of_nothing_is_undefined():
    assert statistics.share(0, 0) is None


@pytest.mark.parametrize(
    ("first", "second"), [(0, 1), (10, 0), (3, 3), (4, 5), (2, 17), (20_000, 20_500)]
)
def test_the_paired_test_agrees_with_scipy(first, second):
    expected = stats.binomtest(first, first + second).pvalue
    assert statistics.paired_p(first, second) == pytest.approx(expected, rel=1e-5)


def test_arms_that_never_differ_give_no_evidence():
    assert statistics.paired_p(0, 0) == 1


@pytest.mark.parametrize(
    ("right", "wrong", "kept", "wrong_kept"),
    [
        (26, 9, 17, 3),
        (5, 5, 5, 0),
        (5, 5, 10, 5),
        (5, 5, 0, 0),
        (0, 4, 2, 2),
        (2, 9, 8, 6),
        (60_000, 40_000, 50_000, 19_700),
    ],
)
def test_the_random_abstention_test_agrees_with_scipy(right, wrong, kept, wrong_kept):
    found = statistics.random_abstention_p(
        right=right, wrong=wrong, kept=kept, wrong_kept=wrong_kept
    )
    expected = stats.hypergeom.cdf(wrong_kept, right + wrong, wrong, kept)
    assert found == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("value", "expected"), [(2 / 3, 0.666667), (1234567.8, 1234570), (0, 0), (1e-310, 0)]
)
def test_figures_keep_six_significant_digits(value, expected):
    assert statistics.rounded(value) == expected


def test_the_last_bit_of_a_tie_does_not_change_the_figure():
    near = (math.nextafter(2**-9, 0), 2**-9, math.nextafter(2**-9, 1))
    assert len({statistics.rounded(value) for value in near}) == 1


@pytest.mark.parametrize("seed", range(3))
def test_bounds_and_tails_of_any_size_agree_with_scipy(seed):
    draw = random.Random(seed)
    for _ in range(300):
        n = int(10 ** draw.uniform(0, 6))
        hits = draw.choice([1, min(2, n), draw.randint(1, n), max(n - 1, 1), n, n * draw.random()])
        alpha = draw.choice([0.5, 0.05, 1e-6])
        chance = draw.choice([0, 1, hits / n, draw.random()])
        low = special.betaincinv(hits, n - hits + 1, alpha / 2)
        whole = math.ceil(hits)
        tail = special.betainc(whole, n - whole + 1, chance)
        assert statistics.interval(hits, n, alpha=alpha)[0] == pytest.approx(low, rel=1e-8)
        assert statistics.interval(n - hits, n, alpha=alpha)[1] == pytest.approx(1 - low, rel=1e-8)
        assert statistics.at_least_p(whole, n, chance) == pytest.approx(tail, rel=1e-5, abs=1e-250)


def test_a_mean_has_students_interval_unless_there_is_one_value():
    found = statistics.mean([4, 5, 6])
    assert (found.low, found.value, found.high) == (2.51586, 5, 7.48414)
    assert statistics.mean([4]) is None


@pytest.mark.parametrize("n", [2, 3, 10, 100_000])
def test_the_interval_of_a_mean_agrees_with_scipy(n):
    values = [100 + index % 7 for index in range(n)]
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    found = statistics.mean(values)
    assert (found.low, found.high) == pytest.approx(expected, rel=1e-5)
