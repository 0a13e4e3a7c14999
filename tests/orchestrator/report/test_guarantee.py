import numpy as np
import pytest

from echo_orchestrator.report.guarantee import certify, fewest_accepted, times_as_many

TERMS = {"max_wrong": 0.1, "confidence": 0.95}


def sample(*blocks):
    """Each block has a score, its answers and the wrong ones among them."""
    scores = [score for score, size, _ in blocks for _ in range(size)]
    return scores, [n >= wrong for _, size, wrong in blocks for n in range(size)]


@pytest.mark.parametrize(
    ("blocks", "found"),
    [
        ([(0.9, 40, 0), (0.8, 40, 3), (0.7, 40, 6)], (0.8, 80, 3)),  # 7.5% is not shown to be 10%
        ([(0.9, 29, 0)], (0.9, 29, 0)),
        ([(0.9, 28, 0)], None),
        ([(0.9, 5, 0), (0.5, 60, 0)], (0.5, 65, 0)),  # too few at the top are no failure
        ([(0.99, 60, 12), (0.8, 440, 8)], (0.8, 500, 20)),  # nor are confident mistakes the end
        ([(0.9, 200, 2), (0.1, 9800, 4000)], (0.9, 200, 2)),
        ([(0.9, 100, 0), (0, 100, 0)], (0.9, 100, 0)),
        ([(0.9, 500, 50)], None),
        ([], None),
    ],
)
def test_the_lowest_threshold_that_passes_its_test_is_taken(blocks, found):
    assert certify(*sample(*blocks), **TERMS) == found


@pytest.mark.parametrize(
    "risk", [lambda s: np.full_like(s, 0.101), lambda s: 0.102 + 0.1 * np.sin(60 * s)]
)
def test_the_promise_breaks_no_more_often_than_its_confidence_allows(risk):
    random, grid, broken = np.random.default_rng(0), np.linspace(0, 1, 2000), 0
    for _ in range(1000):
        scores = random.random(300)
        found = certify(scores, random.random(300) >= risk(scores), **TERMS)
        broken += bool(found) and risk(grid[grid >= found.threshold]).mean() > 0.1
    assert 0 < broken <= 50


def test_as_much_data_as_it_asks_for_would_do():
    assert fewest_accepted(**TERMS) == 29
    assert fewest_accepted(max_wrong=0.05, confidence=0.95) == 59
    times = times_as_many(*sample((0.9, 50, 3)), **TERMS)
    assert not certify(*sample((0.9, 50, 3)), **TERMS)
    assert certify(*sample((0.9, round(50 * times), round(3 * times))), **TERMS)
    assert times < 20
    assert times_as_many(*sample((0.9, 50, 6)), **TERMS) is None
