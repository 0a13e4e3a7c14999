"""A threshold at which at most a given share of accepted answers is wrong, by Learn-then-Test.

Each entry of `scores` and `right` is an answer to another question. Thresholds get an exact
binomial test, strictest first, and a failure ends the sequence. One sequence would die of a few
confident mistakes at its start, so the allowed chance of error is divided among several starts. A
share that is not lost to a failure joins the next. Starts are placed by scores, never by grades.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr

from echo_orchestrator.report.selective import Array, passing

STARTS = (0.1, 0.2, 0.4)
"""In shares of the answers."""
EARLY_START = 3
"""Times the fewest answers that can pass: for large samples, of which only the very top is safe."""
GROWTH = 1.05
MOST_ANSWERS = 10**6


class Certified(NamedTuple):
    threshold: float
    accepted: int
    wrong: int


def certify(
    scores: ArrayLike, right: ArrayLike, *, max_wrong: float, confidence: float
) -> Certified | None:
    """The lowest threshold that passes its test. None if none does."""
    thresholds, accepted, wrong = _candidates(scores, right)
    if (at := _last_passed(accepted, wrong, max_wrong, 1 - confidence)) is None:
        return None
    return Certified(float(thresholds[at]), int(accepted[at]), int(wrong[at]))


def fewest_accepted(*, max_wrong: float, confidence: float) -> int:
    """With fewer accepted answers no test passes, even if none of them is wrong."""
    return math.ceil(math.log(1 - confidence) / math.log(1 - max_wrong))


def times_as_many(
    scores: ArrayLike, right: ArrayLike, *, max_wrong: float, confidence: float
) -> float | None:
    """How much more of such data a threshold would need. None where it would need better data.

    A few answers without a mistake are no promise of many. So each share of wrong answers is taken
    as (k + ½) / (m + 1), and where the answers are very few, as that of a lower threshold.
    """
    _, accepted, wrong = _candidates(scores, right)
    few = min(
        fewest_accepted(max_wrong=max_wrong, confidence=confidence) / 2, accepted.max(initial=0)
    )
    risks = np.where(accepted < few, 1, (wrong + 0.5) / (accepted + 1))
    risks, times = np.minimum.accumulate(risks[::-1])[::-1], GROWTH
    while (risks < max_wrong).any() and times * accepted[-1] <= MOST_ANSWERS:
        more = np.ceil(times * accepted).astype(int)
        if _last_passed(more, np.round(risks * more), max_wrong, 1 - confidence) is not None:
            return times
        times *= GROWTH
    return None


def _candidates(scores: ArrayLike, right: ArrayLike) -> tuple[Array, Array, Array]:
    """A score of 0 never passes."""
    thresholds, accepted, wrong = passing(scores, right)
    return thresholds[thresholds > 0], accepted[thresholds > 0], wrong[thresholds > 0]


def _last_passed(accepted: Array, wrong: Array, max_wrong: float, error: float) -> int | None:
    if not accepted.size:
        return None
    starts = [share * accepted[-1] for share in STARTS]
    starts.append(min(EARLY_START * math.log(error, 1 - max_wrong), starts[-1]))
    started = np.searchsorted(sorted(starts), accepted, side="right")
    shares = np.diff(started, prepend=0) * error / len(starts)
    tests = zip(shares, (1 - max_wrong) ** accepted, bdtr(wrong, accepted, max_wrong), strict=True)
    last, level = None, 0.0
    for at, (share, least_p, p) in enumerate(tests):
        level += share
        if level and p <= level:
            last = at
        elif level and least_p <= level:  # else its answers were too few to be tested
            level = 0
    return last
