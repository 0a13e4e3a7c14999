"""Short answers that are numbers: they must agree to the gold's last significant figure."""

import re
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache, partial
from typing import NamedTuple

from echo_core.grader import Graded
from echo_grader.answers import formulas, units
from echo_grader.answers.grades import SEVERAL, correct, incorrect, not_attempted
from echo_grader.answers.notation import in_symbols
from echo_grader.answers.numerals import Number, in_digits, numbers
from echo_grader.answers.words import content, word_set

MAX_GAP = Fraction(5, 100)
"""However few figures the gold has: 14,000 is no rounding of 10,000."""
MAX_CONVERTED_GAP = Fraction(1, 100)

_MORE_THAN_A_NUMBER = re.compile(r"[\d\\√π^!+*=<>]")
_ONE = re.compile(r"(?i)\ban? (?=(?:minute|hour|day|week|month|year|mile)\b)")
_TERM = re.compile(r"\d(?:[inxyz]| ?pi)$")
_RANGE = re.compile(r"(?i)\(? ?(?:acceptable|accepted|accept) (?:range|any\w*)[^\d-]{0,40}(.*)")
_COUNTED = re.compile(r"(?i)\bhow (?:many|much|old|long|tall|far|high)\b")
_THRESHOLD = re.compile(
    r"(?i)\b(?:above|below|beyond|more than|less than|at least|at most|up to) (?:how|what|which)\b"
    r"|\b(?:minimum|threshold|(?:need|have) to be|must)\b"
)
"""A question that asks for a bound is answered by one."""
_ROUGHLY = word_set(
    "about around approximately approx roughly nearly almost over more than least less fewer under "
    "the us rs"
)


class _Gold(NamedTuple):
    text: str
    number: Number
    unit: str
    bound: str
    """The comparison that stands before the number, if any."""
    accepted: list[Fraction]
    """The ends of a range that the gold states."""


def without_range(gold: str) -> str:
    return _RANGE.sub("", gold)


def grade(question: str, gold: str, answer: str) -> Graded | None:
    """None if the gold is not one number, with at most a unit or what is counted."""
    if not (right := _gold(question, gold)):
        return None
    text = formulas.worked_out(_ONE.sub("1 ", answer) if right.number.value == 1 else answer)
    if not right.number.value:
        text = re.sub(r"(?i)\bno(?: one)?\b(?! \w+ than)", "0", text)
    text = in_digits(text)
    if not right.accepted and not re.search(r"\d", text):
        text = " ".join(content(re.sub(r"(?i)\bnone\b", "0", text).replace("once", "1")))
    agrees = partial(_agrees, question, right, text)
    if not (given := _given(question, right, text, agrees)):
        return incorrect("The reply does not give the gold number.")
    first, value = given[0], right.number.value
    if len(given) > 1 and not (agrees(first) and agrees(given[1])):
        gap = text[first.end : given[1].start]
        if re.fullmatch(r"(?: ?\w+)?,? \(?or (?:\w+ )?", gap) or re.fullmatch(r"[\d, ]+", text):
            return incorrect(f"{SEVERAL} numbers.")
        if re.fullmatch(r" ?[-–] ?| to ", gap) or (gap == " and " and "between" in text.lower()):
            return _bounded(first.value <= value <= given[1].value)
    bound = _bound(text[: first.start])
    opposed = bound and right.bound and bound[0] != right.bound[0]
    if opposed or (right.text[0] in "<>" and bound != right.bound):
        return incorrect("The reply's bound differs from the gold's.")
    is_due = right.bound or bound == "<=" or _THRESHOLD.search(question)
    if bound and not (is_due and agrees(first)):
        return _bounded(value >= first.value if ">" in bound else value <= first.value)
    if agrees(first):
        return correct("The number agrees with the gold, to the precision that the gold has.")
    return incorrect("The number differs from the gold.")


@lru_cache(maxsize=256)
def _gold(question: str, gold: str) -> _Gold | None:
    counted = _COUNTED.search(question)
    stated = _RANGE.search(gold)
    text = re.sub(r"(?<=\w) ?\([^()]*\)", "", without_range(gold))
    text = _ONE.sub("1 ", text) if _ONE.match(text) else text
    text = "0" if counted and text.lower() == "none" else in_digits(text).strip()
    if not (found := numbers(text)):
        return None
    number = found[0]
    unit, lead = units.written(text, number), text[: number.start]
    rest = text[number.end :] if number.money else text[number.end :].replace(unit, "", 1)
    if _MORE_THAN_A_NUMBER.search(lead.lstrip("<>= ") + rest) or _TERM.search(text):
        return None
    asked = set(content(question))
    before = set(re.findall(r"[^\W\d]+", lead.lower())) - _ROUGHLY - asked - {unit.lower()}
    after = set(content(rest)) - asked - {"st", "nd", "rd", "th", "old"}
    if before or len(after) > (2 if counted else 0 if unit else 1):
        return None
    if (after or unit) and not (counted or text.islower() or units.is_unit(unit)):
        return None  # a title: 12 Angry Men
    accepted = sorted(end.value for end in numbers(stated[1])[:2]) if stated else []
    return _Gold(text, number, unit, _bound(lead), accepted)


def _bound(lead: str) -> str:
    found = re.search(r"([<>]=?) ?$", in_symbols(lead[-40:]))
    return found[1] if found else ""


def _given(question: str, gold: _Gold, text: str, agrees: Callable[[Number], bool]) -> list[Number]:
    """The reply's numbers, from the one that is its answer."""
    known = {number.value for number in numbers(in_digits(question))}
    given = [number for number in numbers(text) if number.value not in known or agrees(number)]
    is_prose = len(text.split()) > 12
    if not is_prose and not re.search(r"\b(?:or|to|between)\b|[-–]", text):
        given = units.counting(question, text, given)
    if gold.unit:
        given = [one for one in given if units.same(units.written(text, one), gold.unit)] or given
    if is_prose or "year" in content(question):  # prose holds other figures too
        return given[next((n for n, number in enumerate(given) if agrees(number)), 0) :]
    if len(given) > 1 and re.fullmatch(r"(?:19|20)\d\d", text[given[0].start : given[0].end]):
        return given if agrees(given[0]) or " or " in text else given[1:]
    return given


def _agrees(question: str, gold: _Gold, text: str, said: Number) -> bool:
    right = gold.number
    value = units.in_unit_of(gold.text, right, question, text, said)
    if value is None:
        return False
    if len(gold.accepted) == 2:
        return gold.accepted[0] <= value <= gold.accepted[1]
    # Zeros that end a count or a year are significant; those of 120k or 120,000 are not.
    is_count = re.fullmatch(r"\D*\d{1,4}\D{0,30}", gold.text) and abs(right.value) < 10_000
    step = min(right.step, Fraction(1)) if is_count else right.step
    step = step or (said.step if said.step < 1 else step)  # 0.33 for 1/3
    gap, share = value - right.value, MAX_GAP if value == said.value else MAX_CONVERTED_GAP
    return not gap or (-step <= 2 * gap < step and abs(gap) <= share * abs(right.value))


def _bounded(holds_gold: bool) -> Graded:
    if holds_gold:
        return not_attempted("The reply gives only a bound or range that holds the gold.")
    return incorrect("The bound or range given excludes the gold.")
