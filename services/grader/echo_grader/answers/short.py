"""Short answers, by SimpleQA's rules."""

import re

from echo_core.grader import Case, Grade, Graded
from echo_grader.answers import dates, guesses, phrases, quantities
from echo_grader.answers.markup import WINDOW_CHARS, plain, unglued
from echo_grader.answers.statements import Statement, affirmed, statement
from echo_grader.answers.verdicts import SEVERAL, best, correct, incorrect, not_attempted
from echo_grader.answers.words import content, words

_VAGUE = re.compile(r"(?i)\b(?:several|various|multiple|many|depends|varies|there (?:is|are))\b")
_YES_NO = (("yes",), ("no",))
_NEGATIVE = re.compile(r"(?i)\b(?:not|never|neither|nor|no|rather|instead|unlike)\b|n't")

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
    question = case.question[:WINDOW_CHARS]
    graded = best(_against(question, golds, gold, said) for gold in golds)
    if graded.grade == Grade.INCORRECT and said.declines:
        return not_attempted("The reply gives background, and says that it lacks the answer.")
    return graded


def _against(question: str, golds: list[str], gold: str, said: Statement) -> Graded:
    answer = said.answer or ""
    echoed = set(content(gold)) <= set(words(question))
    if echoed and " or " in question:
        answer = said.opening
        if guesses.picks_the_other(question, gold, affirmed(answer, question)):
            return incorrect("The reply does not pick the gold answer.")
    graded = _compare(question, golds, gold, answer, said)
    if graded.grade == Grade.CORRECT or graded.reason.startswith(SEVERAL):
        return graded
    kept = affirmed(answer, question)
    unfinished = kept != answer or _is_unfinished(gold, answer, said)
    wider = f"{said.sentence}\n{said.rest}".strip() if unfinished else said.sentence
    if wider.count(" ") > BARE_WORDS:
        wider = unglued(wider, years=dates.is_asked(question))
    repeated = echoed and all(
        words(wider).count(w) > words(question).count(w) for w in content(gold)
    )
    if wider.rstrip(".") != answer and (unfinished or repeated or not echoed):
        further = _compare(question, golds, gold, wider, said)
        if further.grade == Grade.CORRECT:
            return further
    if kept != answer and not content(affirmed(wider)) and set(content(gold)) - set(words(wider)):
        return not_attempted("The reply only rules out another answer.")
    return graded


def _is_unfinished(gold: str, answer: str, said: Statement) -> bool:
    """Whether the answer may still be to come: after prose, or if a name or a figure is due."""
    if len(answer.split()) > BARE_WORDS or _VAGUE.search(answer):
        return True
    if re.search(r"\d", gold):
        return not re.search(r"\d", " ".join(words(answer)))
    in_prose = said.sentence.count(" ") > BARE_WORDS
    return in_prose and not gold.islower() and not re.search("[A-Z]", answer)


def _compare(question: str, golds: list[str], gold: str, answer: str, said: Statement) -> Graded:
    if words(gold) == words(answer) and not re.search(r"\d", gold) and words(gold):
        return correct("The reply gives the gold answer.")
    if words(gold) in _YES_NO and words(answer)[:1] in _YES_NO:
        if words(gold) == words(answer)[:1]:
            return correct("The reply gives the gold answer.")
        return incorrect("The reply says the opposite of the gold answer.")
    if not _NEGATIVE.search(gold):
        answer = affirmed(answer, question)
    if graded := dates.grade(question, gold, answer) or quantities.grade(question, gold, answer):
        return graded
    graded = phrases.grade(question, quantities.without_range(gold), answer)
    if graded.grade == Grade.CORRECT and guesses.several(question, golds, answer, said.sentence):
        return incorrect(f"{SEVERAL} guesses.")
    return graded
