"""Reads and grades a reply by the rules of its question's kind."""

from echo_core.grader import Attempt, Case, Graded
from echo_grader import choices, short, sums
from echo_grader.statements import statement


def read(attempt: Attempt) -> str | None:
    """The final answer that a reply commits to, or None if it gives none."""
    if attempt.kind == "choice":
        return choices.read(attempt)
    if attempt.kind == "number":
        return sums.read(attempt)
    return statement(attempt.question, attempt.answer).answer


def grade(case: Case) -> Graded:
    rules = {"short": short.grade, "choice": choices.grade, "number": sums.grade}
    return rules[case.kind](case)
