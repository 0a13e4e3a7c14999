"""Exact intervals and tests, rounded so that a report's digest survives another CPU.

Nearly all rest on the beta distribution. The tests hold them to SciPy's, which would take a sixth
of the time and memory of a run of 1,000 questions just to load.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

from echo_core.messages import Message

ALPHA = 0.05
POWER = 0.8
SMALLEST = 1e-250
"""Near the end of a float's range libraries disagree, so anything smaller is reported as 0."""

Value = TypeVar("Value", int, Fraction)


class Estimate(Message):
    """A share or a mean, and its 95% interval."""

    value: float
    low: float
    high: float


class Resampled(Message):
    """A measure and its 95% interval. It has none where the resamples agree, which shows only
    that the sample lacks the cases that would move it."""

    value: float
    low: float | None
    high: float | None


class Paired(NamedTuple, Generic[Value]):
    """Two arms' totals over the same items, and on how many ECHO's value is higher or lower."""

    without: Value | int
    with_echo: Value | int
    higher: int
    lower: int
    p_value: float


def rounded(value: float) -> float:
    """Six significant digits.

    Exact tests often land on a tie, such as 2**-9 = 0.001953125. Dropping the last bits first
    keeps their noise from deciding which way it goes.
    """
    return float(f"{float(f'{value:.10g}'):.6g}") if abs(value) >= SMALLEST else 0.0


def interval(hits: float, n: int, *, alpha: float = ALPHA) -> tuple[float, float]:
    """Clopper and Pearson's exact interval, not rounded. With no trials it is (0, 1).

    Where trials can succeed in part, `hits` is their sum, and the interval is on the wide side.
    """
    low = _beta_quantile(hits, n - hits + 1, alpha / 2) if hits else 0.0
    high = _beta_quantile(hits + 1, n - hits, 1 - alpha / 2) if hits < n else 1.0
    return low, high


def estimate(value: float, low: float, high: float) -> Estimate:
    return Estimate(value=rounded(value), low=rounded(low), high=rounded(high))


def share(hits: float, n: int) -> Estimate | None:
    """A share of nothing is undefined, not zero."""
    return estimate(hits / n, *interval(hits, n)) if n else None


def mean(values: Sequence[float]) -> Estimate | None:
    """Student's interval, for what cannot be negative. Fewer than two values give none."""
    if (n := len(values)) < 2:
        return None
    middle = math.fsum(values) / n
    variance = math.fsum((value - middle) ** 2 for value in values) / (n - 1)
    x = _beta_quantile(0.5, (n - 1) / 2, 1 - ALPHA)
    half = math.sqrt((n - 1) * x / (1 - x) * variance / n)
    return estimate(middle, max(middle - half, 0), middle + half)


def paired_p(first_only: int, second_only: int) -> float:
    """McNemar's exact two-sided test, from the pairs on which two arms differ."""
    more, changed = max(first_only, second_only), first_only + second_only
    return rounded(min(1, 2 * _at_least(more, changed, 0.5)))


def pair(values: Sequence[tuple[Value, Value]]) -> Paired[Value]:
    """From each item's value without ECHO and with it."""
    higher = sum(echo > plain for plain, echo in values)
    lower = sum(echo < plain for plain, echo in values)
    without, with_echo = sum(plain for plain, _ in values), sum(echo for _, echo in values)
    return Paired(without, with_echo, higher, lower, paired_p(lower, higher))


def at_least_p(hits: int, n: int, chance: float) -> float:
    """The exact binomial test: how likely `hits` or more of `n` are, at this chance each."""
    return rounded(_at_least(hits, n, chance))


def detectable_share(n: int, *, against: float = 0) -> float | None:
    """The least share of items, in steps of 1/n, that must change for `paired_p` to have POWER.

    Each item changes with that chance, and `against` of the changes go the other way. Only a
    result in the right direction counts. None where changing every item would not do.
    """
    for expected in range(1, n + 1):
        most = min(n, 3 * expected + 30)  # more changes are too unlikely to matter
        tails = (_at_least(count, n, expected / n) for count in range(most + 2))
        chances = (these - more for these, more in pairwise(tails))
        if sum(chance * _power(count, against) for count, chance in enumerate(chances)) >= POWER:
            return expected / n
    return None


@cache
def _power(changes: int, against: float) -> float:
    too_many = next(
        k for k in range(changes + 1) if 2 * k >= changes or paired_p(k, changes - k) > ALPHA
    )
    return 1 - _at_least(too_many, changes, against)


def random_abstention_p(*, right: int, wrong: int, kept: int, wrong_kept: int) -> float:
    """The chance that `kept` answers drawn at random hold at most `wrong_kept` wrong ones.

    This is the lower tail of the hypergeometric distribution, or Fisher's one-sided exact test.
    """
    log_all = _log_ways(right + wrong, kept)
    chances = (
        math.exp(_log_ways(wrong, drawn) + _log_ways(right, kept - drawn) - log_all)
        for drawn in range(max(0, kept - right), min(kept, wrong, wrong_kept) + 1)
    )
    return rounded(math.fsum(chances))


def _at_least(hits: int, n: int, chance: float) -> float:
    return _beta(hits, n - hits + 1, chance) if 0 < hits <= n else float(hits <= 0)


def _beta(a: float, b: float, x: float) -> float:
    """The regularised incomplete beta function, by its continued fraction."""
    if x in (0, 1):
        return x
    if x > (a + 1) / (a + b + 2):  # the fraction settles quickly only below the peak
        return 1 - _fraction(b, a, 1 - x) * _front(a, b, x) / b
    return _fraction(a, b, x) * _front(a, b, x) / a


def _front(a: float, b: float, x: float) -> float:
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp(a * math.log(x) + b * math.log1p(-x) - log_beta)


def _fraction(a: float, b: float, x: float) -> float:
    value, above, below, step = 1.0, 1.0, 0.0, 0
    while abs(above * below - 1) > 4e-15:
        step += 1
        m = step // 2
        term = x * (-(a + m) * (a + b + m) if step % 2 else m * (b - m))
        term /= (a + step - 1) * (a + step)
        above, below = 1 + term / above, 1 / (1 + term * below)
        value *= above * below
    return 1 / value


def _beta_quantile(a: float, b: float, tail: float) -> float:
    """By Newton's method, which halves the range wherever a step would leave it."""
    low, high, x = 0.0, 1.0, a / (a + b)
    while low < x < high:
        over = _beta(a, b, x) - tail
        step = over * x * (1 - x) / max(_front(a, b, x), SMALLEST)
        if abs(step) <= 1e-12 * min(x, 1 - x):
            break
        low, high = (low, x) if over > 0 else (x, high)
        x = x - step if low < x - step < high else (low + high) / 2
    return x


def _log_ways(n: int, drawn: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(drawn + 1) - math.lgamma(n - drawn + 1)
