"""Exact intervals and tests, rounded so that a report's digest survives another CPU."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from math import fsum, sqrt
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
    from scipy.special import betaincinv

    low = betaincinv(hits, n - hits + 1, alpha / 2) if hits else 0
    high = betaincinv(hits + 1, n - hits, 1 - alpha / 2) if hits < n else 1
    return float(low), float(high)


def estimate(value: float, low: float, high: float) -> Estimate:
    return Estimate(value=rounded(value), low=rounded(low), high=rounded(high))


def share(hits: float, n: int) -> Estimate | None:
    """A share of nothing is undefined, not zero."""
    return estimate(hits / n, *interval(hits, n)) if n else None


def mean(values: Sequence[float]) -> Estimate | None:
    """Student's interval, for what cannot be negative. Fewer than two values give none."""
    from scipy.special import stdtrit

    if (n := len(values)) < 2:
        return None
    middle = fsum(values) / n
    variance = fsum((value - middle) ** 2 for value in values) / (n - 1)
    half = float(stdtrit(n - 1, 1 - ALPHA / 2)) * sqrt(variance / n)
    return estimate(middle, max(middle - half, 0), middle + half)


def paired_p(first_only: int, second_only: int) -> float:
    """McNemar's exact two-sided test, from the pairs on which two arms differ."""
    from scipy.special import betainc

    fewer, more = sorted((first_only, second_only))
    return 1.0 if fewer == more else rounded(min(1, 2 * betainc(more, fewer + 1, 0.5)))


def pair(values: Sequence[tuple[Value, Value]]) -> Paired[Value]:
    """From each item's value without ECHO and with it."""
    higher = sum(echo > plain for plain, echo in values)
    lower = sum(echo < plain for plain, echo in values)
    without, with_echo = sum(plain for plain, _ in values), sum(echo for _, echo in values)
    return Paired(without, with_echo, higher, lower, paired_p(lower, higher))


def at_least_p(hits: int, n: int, chance: float) -> float:
    """The exact binomial test: how likely `hits` or more of `n` are, at this chance each."""
    from scipy.special import betainc

    return rounded(betainc(hits, n - hits + 1, chance)) if hits else 1.0


def detectable_share(n: int, *, against: float = 0) -> float | None:
    """The least share of items, in steps of 1/n, that must change for `paired_p` to have POWER.

    Each item changes with that chance, and `against` of the changes go the other way. Only a
    result in the right direction counts. None where changing every item would not do.
    """
    import numpy as np
    from scipy.special import bdtr

    for expected in range(1, n + 1):
        changes = np.arange(min(n, 3 * expected + 30) + 1)  # more are too unlikely to matter
        chances = np.diff(bdtr(changes, n, expected / n), prepend=0)
        if chances @ [_power(int(count), against) for count in changes] >= POWER:
            return expected / n
    return None


@cache
def _power(changes: int, against: float) -> float:
    from scipy.special import bdtr

    too_many = next(
        k for k in range(changes + 1) if 2 * k >= changes or paired_p(k, changes - k) > ALPHA
    )
    return float(bdtr(too_many - 1, changes, against)) if too_many else 0.0


def random_abstention_p(*, right: int, wrong: int, kept: int, wrong_kept: int) -> float:
    """The chance that `kept` answers drawn at random hold at most `wrong_kept` wrong ones.

    This is the lower tail of the hypergeometric distribution, or Fisher's one-sided exact test.
    """
    import numpy as np
    from scipy.special import gammaln, softmax

    drawn = np.arange(max(0, kept - right), min(kept, wrong) + 1)
    cells = (drawn, wrong - drawn, kept - drawn, right - kept + drawn)
    chances = softmax(-sum(gammaln(cell + 1) for cell in cells))
    return rounded(chances[drawn <= wrong_kept].sum())
