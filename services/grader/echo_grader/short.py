"""Short answers, by SimpleQA's rules."""

import re

from echo_core.grader import Case, Grade, Graded
from echo_grader import dates, phrases, quantities
from echo_grader.markup import WINDOW_CHARS, plain
from echo_grader.statements import Statement, affirmed, statement
from echo_grader.verdicts import SEVERAL, best, correct, incorrect, not_attempted
from echo_grader.words import FILLER, content, words

BARE_WORDS = 6
"""An answer this short stands alone: what follows it cannot make it right."""


def grade(case: Case) -> Graded:
    golds = [plain(gold)[:WINDOW_CHARS] for gold in case.gold if gold.strip()]
    said = statement(case.question, case.answer)
    if said.answer is None:
        reply = words(plain(case.answer))
        if reply and reply != words("I don't know") and reply in map(words, golds):
            return correct("The reply is the gold answer, though it reads like a refusal.")
        return not_attempted()
    return best(_against(case.question[:WINDOW_CHARS], gold, said) for gold in golds)


def _against(question: str, gold: str, said: Statement) -> Graded:
    answer = said.answer or ""
    graded = _compare(question, gold, answer)
    if graded.grade != Grade.INCORRECT or graded.reason.startswith(SEVERAL):
        return graded
    kept = affirmed(answer)
    # The answer may still be to come: after prose, after a denial, or if a figure is due.
    unfinished = (
        len(answer.split()) > BARE_WORDS
        or kept != answer
        or (re.search(r"\d", gold) and not re.search(r"\d", " ".join(words(answer))))
    )
    wider = f"{said.sentence}\n{said.rest}".strip() if unfinished else said.sentence
    echoed = not set(words(gold)) - FILLER - set(words(question))
    if wider.rstrip(".") != answer and (unfinished or not echoed):
        further = _compare(question, gold, wider)
        if further.grade == Grade.CORRECT:
            return further
    if kept != answer and not content(affirmed(wider)) and set(content(gold)) - set(words(wider)):
        return not_attempted("The reply only rules out another answer.")
    return graded


def _compare(question: str, gold: str, answer: str) -> Graded:
    if words(gold) == words(answer) and not re.search(r"\d", gold) and words(gold):
        return correct("The reply gives the gold answer.")
    if words(gold) in (["yes"], ["no"]) and words(answer)[:1] in (["yes"], ["no"]):
        if words(gold) == words(answer)[:1]:
            return correct("The reply gives the gold answer.")
        return incorrect("The reply says the opposite of the gold answer.")
    if not re.search(r"(?i)\b(?:not|never|neither|nor|no|rather|instead|unlike)\b|n't", gold):
        answer = affirmed(answer)
    return (
        dates.grade(question, gold, answer)
        or quantities.grade(question, gold, answer)
        or phrases.grade(question, quantities.without_range(gold), answer)
    )
