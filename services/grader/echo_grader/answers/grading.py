"""Reads and grades a reply by the rules of its question's kind."""

from echo_core.errors import InputError
from echo_core.grader import Attempt, Case, Graded, GraderVersion, Reading
from echo_grader.answers import choices, includes, short, sums
from echo_grader.answers.statements import statement


def read(attempt: Attempt) -> Reading:
    if attempt.kind == "choice":
        return Reading(answer=choices.read(attempt))
    if attempt.kind == "number":
        return Reading(answer=sums.read(attempt))
    said = statement(attempt.question, attempt.answer)
    says_more = said.answer and said.sentence.rstrip(".") != said.answer
    return Reading(answer=said.answer, sentence=said.sentence if says_more else "")


def grade(case: Case, grader: GraderVersion = "match-2") -> Graded:
    if case.kind == "choice":
        return choices.grade(case)
    if case.kind == "number":
        return sums.grade(case)
    if not any(gold.strip() for gold in case.gold):
        raise InputError("The gold answer is empty. Give the right answer's text.")
    return includes.grade(case) if grader == "includes-2" else short.grade(case)
