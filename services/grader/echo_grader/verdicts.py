"""The three grades, each with its reason."""

from collections.abc import Iterable

from echo_core.grader import Grade, Graded

_BEST_FIRST = (Grade.CORRECT, Grade.NOT_ATTEMPTED, Grade.INCORRECT)


def correct(reason: str) -> Graded:
    return Graded(grade=Grade.CORRECT, reason=reason)


def incorrect(reason: str) -> Graded:
    return Graded(grade=Grade.INCORRECT, reason=reason)


def not_attempted(reason: str = "The reply gives no answer.") -> Graded:
    return Graded(grade=Grade.NOT_ATTEMPTED, reason=reason)


def best(grades: Iterable[Graded]) -> Graded:
    """Any one gold answer may be given, so the kindest grade stands."""
    return min(grades, key=lambda graded: _BEST_FIRST.index(graded.grade))
