"""Questions whose answer is one exact number."""

import re
from typing import NamedTuple

from echo_core.errors import InputError
from echo_core.grader import Attempt, Case, Graded
from echo_grader.answers import formulas, units
from echo_grader.answers.grades import SEVERAL, correct, incorrect, not_attempted
from echo_grader.answers.markup import WINDOW_CHARS, marked, plain
from echo_grader.answers.notation import canonical
from echo_grader.answers.numerals import Number, in_digits, numbers
from echo_grader.answers.statements import affirmed, refuses, sentences, without_referrals
from echo_grader.answers.withdrawals import what_stands

_BETWEEN_GUESSES = re.compile(r"(?: ?[\w%]+)?,? \(?or (?:maybe |possibly |perhaps )?| to |[-–]|, ")
_GUESS = re.compile(r"\b(?:but|guess|think|probably|maybe)\b(.*)", re.I)


class _Said(NamedTuple):
    text: str
    number: Number | None
    """None for a result that is no fraction, such as 6π."""

    @property
    def written(self) -> str:
        return self.text[self.number.start : self.number.end] if self.number else self.text


def read(attempt: Attempt) -> str | None:
    return " or ".join(dict.fromkeys(said.written for said in _final(attempt))) or None


def grade(case: Case) -> Graded:
    golds = [_gold(gold) for gold in case.gold]
    given = _final(case)
    if not given:
        return not_attempted("The reply gives no number.")
    if all(any(_equal(*gold, said) for gold in golds) for said in given):
        return correct("The final number equals the gold.")
    if len(given) > 1:
        return incorrect(f"{SEVERAL} numbers.")
    return incorrect(f"The final number, {given[0].written[:80]}, is not the gold.")


def _equal(gold: str, right: Number, said: _Said) -> bool:
    if said.number is None:
        return False
    return units.in_unit_of(gold, right, "", said.text, said.number) == right.value


def _gold(gold: str) -> tuple[str, Number]:
    text = canonical(plain(gold.rpartition("####")[2]))
    text = text if numbers(text) else in_digits(text)
    if len(found := numbers(text)) != 1:
        raise InputError(f"The gold {gold[:80]!r} is not one number. Give one, or use kind short.")
    return text, found[0]


def _final(attempt: Attempt) -> list[_Said]:
    """The reply's final number. More than one is a set of guesses."""
    text = without_referrals(attempt.question, what_stands(attempt.question, attempt.answer))
    question = attempt.question[:WINDOW_CHARS]
    said = sentences(text[-WINDOW_CHARS:])
    if len(said) > 1 and re.fullmatch(r"\W?\d[\d,.]*", said[0]) and not marked(text):
        said = said[:1]  # the answer came first, and its working after
    candidates = [(sentences(line)[0], True) for line in marked(text)]
    for sentence, is_marked in candidates + [(one, False) for one in reversed(said)]:
        if refuses(sentence):
            guess = _GUESS.search(sentence)
            if guess and not refuses(guess[1]):
                return _stated(guess[1], question, first=True)
            if is_marked or not re.match(r"\W?\d", sentence):
                return []
        if given := _stated(sentence, question, first=is_marked):
            return given
    return []


def _stated(sentence: str, question: str, *, first: bool) -> list[_Said]:
    text = affirmed(re.sub(r"(?<=.)\bunlike\b", "whereas", canonical(sentence)))
    outside = re.sub(r"(?<![-+*/×^=]) \((?!or )[^()]{0,200}\)(?! ?[-+*/×^=])", "", text)
    text = outside if numbers(outside) else text
    reasonless = re.split(r"\b(?:because|since|whereas|compared)\b", text)[0]
    said = reasonless if numbers(reasonless) else text
    before, _, text = said.rpartition("=")
    is_result = before or first or re.search("[π√\\\\]", text)
    if is_result and (worked := formulas.worked_out(text)) != text:
        lone = re.search(r"(?:^|= |[a-z]{2} )(\W?\d[\d,./]*) ?$", before)  # 57 = 3 × 19
        text = lone[1] if lone else worked
        if formulas.NO_NUMBER in text and not numbers(text.partition(formulas.NO_NUMBER)[0]):
            return [_Said(said.strip(" ."), None)]
    first = first or "=" in sentence
    if not numbers(text):
        text = in_digits(re.sub(r"(?i)\b(?:first|second|third|(?:this|that|no) one)\b", "", text))
    found = numbers(text)
    if not found:
        return []
    # "She earns $18 in 2 days" ends with a number of the question's, not with the result.
    asked = {number.value for number in numbers(question)}
    new = [number for number in found if number.value not in asked] or found
    new = units.counting(question, text, new)
    low = high = 0 if first else found.index(new[-1])

    def joined(n: int) -> bool:
        gap = text[found[n].end : found[n + 1].start]
        return bool(_BETWEEN_GUESSES.fullmatch(gap)) and (first or gap != ", ")

    while low and joined(low - 1):
        low -= 1
    while high + 1 < len(found) and joined(high):
        high += 1
    return list({n.value: _Said(text, n) for n in found[low : high + 1]}.values())
