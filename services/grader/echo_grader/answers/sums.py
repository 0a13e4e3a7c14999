"""Questions whose answer is one exact number."""

import re
from fractions import Fraction

from echo_core.errors import InputError
from echo_core.grader import Attempt, Case, Graded
from echo_grader.answers.markup import WINDOW_CHARS, marked, plain
from echo_grader.answers.numerals import in_digits, numbers
from echo_grader.answers.statements import affirmed, refuses, sentences
from echo_grader.answers.verdicts import SEVERAL, correct, incorrect, not_attempted

_BETWEEN_GUESSES = re.compile(r"(?: ?[\w%]+)?,? \(?or (?:maybe |possibly |perhaps )?| to |[-–]|, ")
_GUESS = re.compile(r"\b(?:but|guess|think|probably|maybe)\b(.*)", re.I)


def read(attempt: Attempt) -> str | None:
    return " or ".join(_final(attempt).values()) or None


def grade(case: Case) -> Graded:
    right = {_gold_value(gold) for gold in case.gold}
    given = _final(case)
    if not given:
        return not_attempted("The reply gives no number.")
    if given.keys() <= right:
        return correct("The final number equals the gold.")
    if len(given) > 1:
        return incorrect(f"{SEVERAL} numbers.")
    return incorrect(f"The final number, {next(iter(given.values()))}, is not the gold.")


def _gold_value(gold: str) -> Fraction:
    text = plain(gold.rpartition("####")[2])
    found = numbers(text) or numbers(in_digits(text))
    if len(found) != 1:
        raise InputError(f"The gold {gold[:80]!r} is not one number. Give one, or use kind short.")
    return found[0].value


def _final(attempt: Attempt) -> dict[Fraction, str]:
    """The reply's final number as written, by value. More than one is a set of guesses."""
    text = plain(attempt.answer)
    asked = {number.value for number in numbers(attempt.question[:WINDOW_CHARS])}
    said = sentences(text[-WINDOW_CHARS:])
    if len(said) > 1 and re.fullmatch(r"\W?\d[\d,.]*", said[0]) and not marked(text):
        said = said[:1]  # the answer came first, and its working after
    candidates = [(sentences(line)[0], True) for line in marked(text)]
    for sentence, is_marked in candidates + [(one, False) for one in reversed(said)]:
        if refuses(sentence):
            guess = _GUESS.search(sentence)
            if guess and not refuses(guess[1]):
                return _stated(guess[1], asked, first=True)
            if is_marked or not re.match(r"\W?\d", sentence):
                return {}
        if given := _stated(sentence, asked, first=is_marked):
            return given
    return {}


def _stated(sentence: str, asked: set[Fraction], *, first: bool) -> dict[Fraction, str]:
    text = affirmed(sentence)
    outside = re.sub(r"\((?!or )[^()]{0,200}\)", "", text)
    text = outside if numbers(outside) else text
    reasonless = re.split(r"\b(?:because|since)\b", text)[0]
    text = (reasonless if numbers(reasonless) else text).rpartition("=")[2]
    first = first or "=" in sentence
    if not numbers(text):
        text = in_digits(re.sub(r"(?i)\b(?:first|second|third|(?:this|that|no) one)\b", "", text))
    found = numbers(text)
    if not found:
        return {}
    # "She earns $18 in 2 days" ends with a number of the question's, not with the result.
    new = [number for number in found if number.value not in asked] or found
    low = high = 0 if first else found.index(new[-1])

    def joined(n: int) -> bool:
        gap = text[found[n].end : found[n + 1].start]
        return bool(_BETWEEN_GUESSES.fullmatch(gap)) and (first or gap != ", ")

    while low and joined(low - 1):
        low -= 1
    while high + 1 < len(found) and joined(high):
        high += 1
    return {number.value: text[number.start : number.end] for number in found[low : high + 1]}
