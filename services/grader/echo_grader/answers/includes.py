"""The plain baseline for short answers: a reply is correct if it holds a gold answer."""

import re

from echo_core.grader import Case, Graded
from echo_grader.answers.grades import correct, incorrect, not_attempted
from echo_grader.answers.markup import plain
from echo_grader.answers.statements import statement


def grade(case: Case) -> Graded:
    if statement(case.question, case.answer).answer is None:
        return not_attempted()
    reply = _normalised(case.answer)
    if any(gold and gold in reply for gold in map(_normalised, case.gold)):
        return correct("The reply includes the gold answer.")
    return incorrect("The reply does not include the gold answer.")


def _normalised(text: str) -> str:
    """In lower case, without punctuation, and without articles unless nothing else is left."""
    every = re.sub(r"[^\w\s]", "", plain(text).casefold()).split()
    return " ".join([word for word in every if word not in ("a", "an", "the")] or every)
