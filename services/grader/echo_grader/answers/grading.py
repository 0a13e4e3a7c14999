"""Reads and grades a reply by the rules of its question's kind."""

from echo_core.errors import InputError
from echo_core.grader import Attempt, Case, Graded, GraderVersion
from echo_grader.answers import choices, includes, short, sums
from echo_grader.answers.statements import statement


def read(attempt: Attempt) -> str | None:
    """The final answer that a reply commits to, or None if it gives none."""
    if attempt.kind == "choice":
        return choices.read(attempt)
    if attempt.kind == "number":
        return sums.read(attempt)
    return statement(attempt.question, attempt.answer).answer


def grade(case: Case, grader: GraderVersion = "match-1") -> Graded:
    if case.kind == "choice":
        return choices.grade(case)
    if case.kind == "number":
        return sums.grade(case)
    if not any(gold.strip() for gold in case.gold):
        raise InputError("The gold answer is empty. Give the right answer's text.")
    return includes.grade(case) if grader == "includes-1" else short.grade(case)
