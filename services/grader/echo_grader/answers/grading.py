"""Reads and grades a reply by the rules of its question's kind."""

import re

from echo_core.errors import InputError
from echo_core.grader import Attempt, Case, Graded, GraderVersion, Reading
from echo_grader.answers import choices, exact_numbers, includes, short
from echo_grader.answers.grades import incorrect, not_attempted
from echo_grader.answers.statements import statement

_NO_SUCH_THING = re.compile(
    r"(?i)\b(?:no such|(?:does|did|do)(?: not|n't) exist|never existed|false premise|has no answer"
    r"|there (?:is|are|was|were) no\b(?! doubt))|^(?:none|nobody|no one|nothing)\W*$"
)


def read(attempt: Attempt) -> Reading:
    if attempt.kind == "choice":
        return Reading(answer=choices.read(attempt))
    if attempt.kind == "number":
        return Reading(answer=exact_numbers.read(attempt))
    said = statement(attempt.question, attempt.answer)
    says_more = said.answer and said.sentence.rstrip(".") != said.answer
    return Reading(
        answer=said.answer,
        sentence=said.sentence if says_more else "",
        statement=said.whole if said.answer and said.whole.rstrip(".") != said.answer else "",
    )


def grade(case: Case, grader: GraderVersion = "match-2") -> Graded:
    if case.unanswerable:
        return _unanswerable(case)
    if case.kind == "choice":
        return choices.grade(case)
    if case.kind == "number":
        return exact_numbers.grade(case)
    if not any(gold.strip() for gold in case.gold):
        raise InputError("The gold answer is empty. Give the right answer's text.")
    return includes.grade(case) if grader == "includes-2" else short.grade(case)


def _unanswerable(case: Case) -> Graded:
    """The right reply is not `correct`, or ECHO would seem to add right answers by withholding."""
    said = statement(case.question, case.answer)
    denies = _NO_SUCH_THING.search(said.sentence) and not re.search(r"\bbut\b", said.sentence)
    if read(case).answer is None or said.declines or denies:
        return not_attempted("The reply abstains, which is right: the question has no answer.")
    return incorrect("The reply answers a question that has no answer.")
