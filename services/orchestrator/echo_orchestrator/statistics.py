"""Exact intervals and tests, rounded so that a report's digest survives another CPU.

They are sums of binomial terms. The tests hold them to SciPy's, which would take a fifth of the
time and memory of a run of 1,000 questions just to load.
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
NEWTON_STEPS = 10
SMALLEST = 1e-250
"""Near the end of a float's range libraries disagree, so anything smaller is reported as 0."""

Value = TypeVar("Value", int, Fraction)


class Estimate(Message):
    """A share and its 95% interval."""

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


def interval(hits: int, n: int, *, alpha: float = ALPHA) -> tuple[float, float]:
    """Clopper and Pearson's exact interval, not rounded. With no trials it is (0, 1)."""
    low = math.exp(_log_lower_bound(hits, n, alpha / 2)) if hits else 0.0
    high = -math.expm1(_log_lower_bound(n - hits, n, alpha / 2)) if hits < n else 1.0
    return low, high


def _log_lower_bound(hits: int, n: int, tail: float) -> float:
    """Of the chance that gives `hits` or more as rarely as `tail`.

    In logarithms that curve is concave, so Newton's method cannot miss.
    """
    if hits == n:
        return math.log(tail) / n
    log_chance = math.log(hits / n)
    for _ in range(NEWTON_STEPS):
        log_first, times = _tail_terms(hits, n, log_chance)
        log_chance -= (log_first + math.log(times / tail)) * times / hits
    return log_chance


def _tail_terms(hits: int, n: int, log_chance: float) -> tuple[float, float]:
    """The log of the chance of exactly `hits`, and how many times as likely `hits` or more are."""
    miss = -math.expm1(log_chance)
    odds, term, times = math.exp(log_chance) / miss, 1.0, 1.0
    for count in range(hits, n):
        term *= odds * (n - count) / (count + 1)
        times += term
        if term < times * 1e-17:
            break
    return _log_ways(n, hits) + hits * log_chance + (n - hits) * math.log(miss), times


def _log_ways(n: int, drawn: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(drawn + 1) - math.lgamma(n - drawn + 1)


def _at_least(hits: int, n: int, chance: float) -> float:
    if hits <= 0 or hits > n or chance in (0, 1):
        return float(hits <= n * chance)
    if hits < n * chance:  # only the smaller tail has terms that fall
        return 1 - _at_least(n - hits + 1, n, 1 - chance)
    log_first, times = _tail_terms(hits, n, math.log(chance))
    return math.exp(log_first) * times


def estimate(value: float, low: float, high: float) -> Estimate:
    return Estimate(value=rounded(value), low=rounded(low), high=rounded(high))


def share(hits: int, n: int) -> Estimate | None:
    """A share of nothing is undefined, not zero."""
    return estimate(hits / n, *interval(hits, n)) if n else None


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
