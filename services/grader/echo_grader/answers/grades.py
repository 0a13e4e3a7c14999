"""The three grades, each with its reason."""

from collections.abc import Iterable
from functools import lru_cache

from echo_core.grader import Grade, Graded

SEVERAL = "The reply gives several"


@lru_cache
def correct(reason: str) -> Graded:
    return Graded(grade=Grade.CORRECT, reason=reason)


@lru_cache
def incorrect(reason: str) -> Graded:
    return Graded(grade=Grade.INCORRECT, reason=reason)


@lru_cache
def not_attempted(reason: str = "The reply gives no answer.") -> Graded:
    return Graded(grade=Grade.NOT_ATTEMPTED, reason=reason)


def best(grades: Iterable[Graded]) -> Graded:
    """Any one gold answer may be given, so the kindest grade stands."""
    others = []
    for graded in grades:
        if graded.grade == Grade.CORRECT:
            return graded
        others.append(graded)
    return min(others, key=lambda graded: graded.grade == Grade.INCORRECT)
