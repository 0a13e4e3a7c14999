"""Short answers, by SimpleQA's rules."""

import re

from echo_core.grader import Case, Grade, Graded
from echo_grader.answers import dates, formulas, guesses, literals, phrases, polarity, quantities
from echo_grader.answers.asides import without_asides
from echo_grader.answers.grades import SEVERAL, best, correct, incorrect, not_attempted
from echo_grader.answers.markup import WINDOW_CHARS, plain, unglued
from echo_grader.answers.notation import canonical
from echo_grader.answers.statements import VAGUE, Statement, affirmed, statement
from echo_grader.answers.words import content, without_names, words

_CLOSER = re.compile(r"(?i)(?:more )?(?:specifically|precisely|in particular|namely)\b")
_NEGATIVE = re.compile(r"(?i)\b(?:not|never|neither|nor|no|rather|instead|unlike)\b|n't")
_INDEXED = re.compile(r"\w+(?:\[\d+\])+")

BARE_WORDS = 6
"""An answer this short stands alone: what follows it cannot make it right."""


def grade(case: Case) -> Graded:
    golds = [_gold(gold) for gold in case.gold if gold.strip()]
    question, reply = case.question[:WINDOW_CHARS], case.answer
    for code in filter(_INDEXED.fullmatch, golds):  # its index is no citation
        reply = reply.replace(f"`{code}`", code).replace(code, f"`{code}`")
    said = statement(question, reply)
    if said.answer is None:
        return _without_answer(question, golds, reply.strip(), said)
    graded = best(_against(question, golds, gold, said) for gold in golds)
    if graded.grade == Grade.INCORRECT and said.declines:
        return not_attempted("The reply gives background, and says that it lacks the answer.")
    return graded


def _gold(gold: str) -> str:
    text = re.sub(r"^Answer: ", "", plain(gold)) or gold.strip()
    return canonical(text[:WINDOW_CHARS]) or text


def _without_answer(question: str, golds: list[str], reply: str, said: Statement) -> Graded:
    text = plain(reply)
    spoken = words(text[:WINDOW_CHARS])
    if spoken != words("I don't know") and (
        reply in golds or text in golds or (spoken and spoken in map(words, golds))
    ):
        return correct("The reply is the gold answer, though it reads like no answer.")
    return polarity.grade(question, golds[0], said, text) or not_attempted()


def _against(question: str, golds: list[str], gold: str, said: Statement) -> Graded:
    answer = said.answer or ""
    if gold.rstrip(".") in (canonical(text).rstrip(".") for text in (answer, said.sentence)):
        return correct("The reply gives the gold answer.")
    if graded := polarity.grade(question, gold, said, answer):
        return graded
    echoed = set(content(gold)) <= set(words(question))
    if echoed and " or " in question and words(gold):
        answer = said.opening
        if guesses.picks_the_other(question, gold, affirmed(answer, question)):
            return incorrect("The reply does not pick the gold answer.")
    graded = _compare(question, golds, gold, answer, said)
    if graded.grade == Grade.CORRECT or graded.reason.startswith(SEVERAL):
        return graded
    denies = affirmed(answer, question) != answer
    if wider := _wider(question, gold, answer, said, echoed=echoed, denies=denies):
        further = _compare(question, golds, gold, wider, said)
        if further.grade == Grade.CORRECT:
            return further
    whole = f"{said.sentence}\n{said.rest}"
    if denies and not content(affirmed(whole)) and set(content(gold)) - set(words(whole)):
        return not_attempted("The reply only rules out another answer.")
    return graded


def _wider(
    question: str, gold: str, answer: str, said: Statement, *, echoed: bool, denies: bool
) -> str:
    """Where else the gold may stand: in the answer's sentence, or in what follows that."""
    goes_on = denies or _is_unfinished(question, gold, answer, said)
    # A gold that the question has too may come up in any later sentence.
    goes_on = goes_on and (not echoed or " or " in question)
    wider = f"{said.sentence}\n{said.rest}".strip() if goes_on else said.sentence
    if wider.count(" ") > BARE_WORDS:
        wider = unglued(wider, years=dates.is_asked(question))
    if echoed and not goes_on:
        again = all(words(wider).count(w) > words(question).count(w) for w in content(gold))
        return wider if again or wider.startswith(f'"{gold}"') else ""
    return wider if wider.rstrip(".") != answer else ""


def _is_unfinished(question: str, gold: str, answer: str, said: Statement) -> bool:
    """Whether the answer may still be to come: after prose, or if a name or a figure is due."""
    if len(answer.split()) > BARE_WORDS or VAGUE.search(said.sentence) or _CLOSER.match(said.rest):
        return True
    if said.rest and _sets_the_scene(question, said):
        return True
    if re.search(r"\d", gold):
        return not re.search(r"\d", " ".join(words(answer)))
    in_prose = said.sentence.count(" ") > BARE_WORDS
    return in_prose and not gold.islower() and not re.search("[A-Z]", answer)


def _sets_the_scene(question: str, said: Statement) -> bool:
    """Whether a reply opens with the question's subject, and only later has its verb."""
    asked = set(content(without_names(question)))
    opening = words(said.sentence)
    on_the_subject = not set(content(question)).isdisjoint(opening[:1])
    return on_the_subject and asked.isdisjoint(opening) and not asked.isdisjoint(words(said.rest))


def _compare(question: str, golds: list[str], gold: str, text: str, said: Statement) -> Graded:
    text = canonical(text)
    if not _NEGATIVE.search(gold):
        text = affirmed(text, question)
    graded = _by_kind(question, golds, gold, text, said)
    if graded.grade == Grade.CORRECT and " " in text:
        main = without_asides(question, gold, text)
        if main != text and _by_kind(question, golds, gold, main, said).grade != Grade.CORRECT:
            return incorrect("The reply gives another answer, and names the gold only in passing.")
    return graded


def _by_kind(question: str, golds: list[str], gold: str, text: str, said: Statement) -> Graded:
    for rule in (dates.grade, literals.grade, quantities.grade, formulas.grade):
        if graded := rule(question, gold, text):
            return graded
    if graded := literals.as_written(gold, text):
        return graded
    if words(gold) == words(text) and words(gold) and not re.search(r"\d", gold):
        return correct("The reply gives the gold answer.")
    graded = phrases.grade(question, quantities.without_range(gold), text)
    if graded.grade == Grade.CORRECT and guesses.several(question, golds, text, said.sentence):
        return incorrect(f"{SEVERAL} guesses.")
    return graded
