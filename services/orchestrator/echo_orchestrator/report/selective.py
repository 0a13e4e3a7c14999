"""How well a score tells right answers from wrong ones, when those at or over a threshold pass.

`scores`, `right` and `questions` have one entry for each answer. Equal scores pass together. A
model's own refusals have no score and never pass, but coverage is a share of all replies, them
included. What is undefined is None.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from echo_orchestrator.statistics import ALPHA, Resampled, interval, rounded

RESAMPLES = 1000
POINTS = 100
BATCH_CELLS = 2**16
"""Resamples are weighed together, in arrays that fit a CPU's cache."""

Array = NDArray[Any]


class Point(NamedTuple):
    threshold: float
    coverage: float
    risk: float
    """The share of the accepted answers that are wrong."""


@dataclass(frozen=True)
class Measures:
    auroc: Resampled | None
    aurc: Resampled | None
    """The sum, over the curve's points, of the risk times the coverage gained."""
    kept: Resampled | None
    """The largest share of right answers kept by a threshold that lets only `passed` of the wrong
    ones through."""
    band: list[tuple[Point, float, float]]
    """At most POINTS of the curve, evenly spread and with its end, and the bounds of each risk."""


class Answers(NamedTuple):
    """One checker's side of a comparison. Questions are numbered from 0, alike on every side."""

    scores: Sequence[float]
    right: Sequence[bool]
    questions: Sequence[int]
    refused: Sequence[int]


@dataclass(frozen=True)
class Drawn:
    """A measure of the sample, and then of each of its resamples."""

    values: Array
    least: float = 0

    def __sub__(self, other: "Drawn") -> "Drawn":
        return Drawn((self.values - other.values).round(12), least=-1)  # equal is then exactly 0

    @property
    def estimate(self) -> Resampled | None:
        return _resampled(self.values[0], *_bounds(self.values[1:], self.least))


class Side(NamedTuple):
    auroc: Drawn
    aurc: Drawn
    aurc_untied: Drawn
    """Its mean over all orders of the ties. A score with few values has a higher `aurc`."""
    risks: list[Drawn]
    """At each coverage. A tie that straddles it counts in proportion."""


def passing(scores: ArrayLike, right: ArrayLike) -> tuple[Array, Array, Array]:
    """Each distinct score, highest first, with the answers that reach it and the wrong of those."""
    ranking = _Ranking(scores, right)
    counts = ranking.count()
    return ranking.scores[ranking.ends], counts.accepted[0], counts.wrong[0]


def auroc(scores: ArrayLike, right: ArrayLike) -> float | None:
    """The chance that a right answer outscores a wrong one. A tie counts half."""
    (area,) = _Ranking(scores, right).count().auroc()
    return None if np.isnan(area) else float(area)


def measure(
    scores: ArrayLike,
    right: ArrayLike,
    questions: ArrayLike,
    *,
    refused: ArrayLike = (),
    passed: float = 0.1,
) -> Measures:
    """With 95% intervals, which draw whole questions with all their replies.

    `refused` names the question of each refusal. The order of the answers changes nothing.
    """
    ranking, asked, refusals = _Ranking(scores, right), np.asarray(questions), np.asarray(refused)
    if asked.shape != ranking.order.shape:
        raise ValueError("Give one question for each score.")
    if not asked.size:
        return Measures(None, None, None, [])
    named = np.concatenate((asked, refusals)) if refusals.size else asked
    distinct, places = np.unique(named, return_inverse=True)
    ranked, silent = places[ranking.order], places[asked.size :]

    whole = ranking.count(refusals.size)
    shown = np.arange(len(ranking.ends))
    if len(shown) > POINTS:
        marks = np.arange(1, POINTS + 1) * asked.size // POINTS
        shown = np.unique(np.searchsorted(ranking.ends + 1, marks))

    def figures(counts: _Counts) -> Array:
        with np.errstate(invalid="ignore"):
            risks = counts.wrong[:, shown] / counts.accepted[:, shown]
        return np.column_stack((counts.auroc(), counts.aurc(), counts.kept(passed), risks))

    drawn = np.concatenate(
        [
            figures(ranking.weigh(times.take(ranked, 1), times.take(silent, 1).sum(1)))
            for times in _draws(len(distinct), max(1, BATCH_CELLS // named.size))
        ]
    )
    lows, highs = _bounds(drawn)
    roc, rc, share = map(_resampled, figures(whole)[0, :3], lows, highs)
    band = []
    for point, at, low, high in zip(
        ranking.points(whole, shown), shown, lows[3:], highs[3:], strict=True
    ):
        # Where no answer is wrong, no resample has one, so resampling alone would be too sure.
        least, most = interval(int(whole.wrong[0, at]), int(whole.accepted[0, at]))
        band.append((point, rounded(min(low, least)), rounded(max(high, most))))
    return Measures(roc, rc, share, band)


def side_by_side(
    sides: Sequence[Answers], questions: int, coverages: Sequence[float] = ()
) -> list[Side]:
    """All sides get the same resamples, so that a difference of two has a paired interval."""
    rows = max(1, BATCH_CELLS // max(len(one.scores) + len(one.refused) for one in sides))
    found = []
    for one in sides:
        ranking, drawn = _Ranking(one.scores, one.right), []
        ranked, silent = np.array(one.questions, int)[ranking.order], np.array(one.refused, int)
        for times in chain([np.ones((1, questions), np.int64)], _draws(questions, rows)):
            counts = ranking.weigh(times.take(ranked, 1), times.take(silent, 1).sum(1))
            areas = counts.auroc(), counts.aurc(), counts.aurc_untied()
            drawn.append(np.stack((*areas, *map(counts.risk_at, coverages))))
        roc, rc, untied, *risks = map(Drawn, np.concatenate(drawn, axis=1))
        found.append(Side(roc, rc, untied, risks))
    return found


@dataclass(frozen=True)
class _Counts:
    """What passes each threshold, with a row for each resample. Undefined is NaN."""

    accepted: Array
    wrong: Array
    refusals: Array

    def auroc(self) -> Array:
        right = self.accepted - self.wrong
        # A wrong answer is beaten by the right ones before its tie, and half of those in it.
        twice = np.einsum("ij,ij->i", _gains(self.wrong), 2 * right - _gains(right))
        return _ratio(twice, 2 * _total(right) * _total(self.wrong))

    def aurc(self) -> Array:
        area = (self.wrong * _gains(self.accepted) / np.maximum(self.accepted, 1)).sum(1)
        answers = _total(self.accepted)
        return _ratio(area, (answers + self.refusals) * (answers > 0))

    def aurc_untied(self) -> Array:
        answers, tied, wrong = _total(self.accepted), _gains(self.accepted), _gains(self.wrong)
        harmonic = np.append(0, np.cumsum(1 / np.arange(1, answers.max() + 1)))
        # Within a tie the wrong answers rise along a line, whose risks add up in closed form.
        offset = self.wrong - self.accepted * wrong / np.maximum(tied, 1)
        area = (wrong + offset * _gains(harmonic[self.accepted])).sum(1)
        return _ratio(area, (answers + self.refusals) * (answers > 0))

    def risk_at(self, coverage: float) -> Array:
        answers, tied = _total(self.accepted), _gains(self.accepted)
        wanted = coverage * (answers + self.refusals)
        taken = np.clip((wanted[:, None] - self.accepted + tied) / np.maximum(tied, 1), 0, 1)
        wrong = (taken * _gains(self.wrong)).sum(1)
        return _ratio(wrong, wanted * (wanted <= answers + 1e-9))

    def kept(self, passed: float) -> Array:
        right, wrong = self.accepted - self.wrong, _total(self.wrong)
        allowed = (passed * wrong + 1e-9).astype(np.int64)  # 0.29 × 100 is just under 29
        most = right.max(1, where=self.wrong <= allowed[:, None], initial=0)
        return _ratio(most, _total(right) * (wrong > 0))


class _Ranking:
    """The answers, highest score first."""

    def __init__(self, scores: ArrayLike, right: ArrayLike) -> None:
        values, wrong = np.asarray(scores, float), ~np.asarray(right, bool)
        if values.ndim != 1 or values.shape != wrong.shape or not np.isfinite(values).all():
            raise ValueError("Give one finite score for each answer that is right or wrong.")
        self.order = np.argsort(-values)
        self.scores, self.wrong = values[self.order], wrong[self.order]
        self.ends = np.flatnonzero(np.diff(self.scores, append=-np.inf))
        """The place of the last answer with each score."""

    def count(self, refusals: int = 0) -> _Counts:
        return self.weigh(np.ones((1, len(self.order)), np.int64), np.array([refusals]))

    def weigh(self, times: Array, refusals: Array) -> _Counts:
        """Each row of `times` says how often each answer counts."""
        accepted, wrong = (one.cumsum(1).take(self.ends, 1) for one in (times, times * self.wrong))
        return _Counts(accepted, wrong, refusals)

    def points(self, counts: _Counts, shown: Array) -> list[Point]:
        accepted, wrong = counts.accepted[0, shown], counts.wrong[0, shown]
        n = len(self.order) + counts.refusals[0]
        columns = (self.scores[self.ends[shown]], accepted / n, wrong / accepted)
        return [Point(*row) for row in np.column_stack(columns).tolist()]


def _draws(questions: int, rows: int) -> Iterator[Array]:
    """How often each question is drawn, for some resamples at a time.

    NumPy promises the same raw bits in every version, and not the same `integers`.
    """
    bits = np.random.PCG64(0)
    for done in range(0, RESAMPLES, rows):
        count = min(rows, RESAMPLES - done)
        drawn = ((bits.random_raw((count, questions)) >> 32) * questions >> 32).view(np.int64)
        drawn += np.arange(count)[:, None] * questions
        yield np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)


def _bounds(drawn: Array, least: float = 0) -> tuple[Any, Any]:
    """A resample in which a measure is undefined counts against each of its bounds."""
    return (
        np.quantile(np.nan_to_num(drawn, nan=least), ALPHA / 2, axis=0, method="lower"),
        np.quantile(np.nan_to_num(drawn, nan=1), 1 - ALPHA / 2, axis=0, method="higher"),
    )


def _gains(running: Array) -> Array:
    gains = running.copy()
    gains[:, 1:] -= running[:, :-1]
    return gains


def _total(running: Array) -> Array:
    return np.asarray(running[:, -1:].sum(1))


def _ratio(part: Array, whole: Array) -> Array:
    return np.where(whole > 0, part / np.where(whole > 0, whole, 1), np.nan)


def _resampled(value: float, low: float, high: float) -> Resampled | None:
    if np.isnan(value):
        return None
    if rounded(low) == rounded(high):
        return Resampled(value=rounded(value), low=None, high=None)
    return Resampled(value=rounded(value), low=rounded(low), high=rounded(high))
