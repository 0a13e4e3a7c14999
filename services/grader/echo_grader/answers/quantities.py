"""Short answers that are numbers: they must agree to the gold's last significant figure."""

import re
from fractions import Fraction

from echo_core.grader import Graded
from echo_grader.answers import formulas, units
from echo_grader.answers.notation import in_symbols
from echo_grader.answers.numerals import Number, in_digits, numbers
from echo_grader.answers.verdicts import SEVERAL, correct, incorrect, not_attempted
from echo_grader.answers.words import content, word_set

MAX_GAP = Fraction(5, 100)
"""However few figures the gold has: 14,000 is no rounding of 10,000."""

_BOUND = re.compile(r"([<>]=?) ?$")
_RANGE = re.compile(r"(?i)\(? ?(?:acceptable|accepted|accept) (?:range|any\w*)[^\d-]{0,40}(.*)")
_COUNTED = re.compile(r"(?i)\bhow (?:many|much|old|long|tall|far|high)\b")
_THRESHOLD = re.compile(
    r"(?i)\b(?:above|below|beyond|more than|less than|at least|at most|up to) (?:how|what|which)\b"
    r"|\b(?:minimum|threshold|(?:need|have) to be|must)\b"
)
"""A question that asks for a bound is answered by one."""
_ROUGHLY = word_set(
    "about around approximately approx roughly nearly almost over more than least less fewer under"
)


def without_range(gold: str) -> str:
    return _RANGE.sub("", gold)


def grade(question: str, gold: str, answer: str) -> Graded | None:
    """None if the gold is not one number, with at most a unit or what is counted."""
    gold = re.sub(r"(?i)^an? (?=(?:minute|hour|day|week|month|year|mile)$)", "1 ", gold)
    if gold.lower() != "none" and not re.search(r"\d", in_digits(gold)):
        return None
    counted = _COUNTED.search(question)
    stated = _RANGE.search(gold)
    bounds = sorted(number.value for number in numbers(stated[1])[:2]) if stated else []
    gold = in_digits(re.sub(r"(?<=\w) ?\([^()]*\)", "", without_range(gold))).strip()
    gold = "0" if counted and gold.lower() == "none" else gold
    if not (found := numbers(gold)):
        return None
    right = found[0]
    unit = units.written(gold, right)
    rest = gold[right.end :] if right.money else gold[right.end :].replace(unit, "", 1)
    bound = _BOUND.search(in_symbols(gold[: right.start]))
    if re.search(r"[\d\\√π^!+*=<>]", gold[: right.start].lstrip("<>= ") + rest) or re.search(
        r"\d(?:[inxyz]| ?pi)$", gold
    ):
        return None
    asked = set(content(question))
    before = set(re.findall(r"[^\W\d]+", gold[: right.start].lower())) - _ROUGHLY - asked
    after = set(content(rest)) - asked - {"st", "nd", "rd", "th", "old"}
    if before - {"the", "us", "rs", unit.lower()} or len(after) > (
        2 if counted else 0 if unit else 1
    ):
        return None
    if not (counted or gold.islower() or units.is_unit(unit)) and (after or unit):
        return None  # a title: 12 Angry Men
    answer = formulas.worked_out(answer)
    text = in_digits(
        answer if right.value else re.sub(r"(?i)\bno(?: one)?\b(?! \w+ than)", "0", answer)
    )
    if not bounds and not re.search(r"\d", text):
        text = " ".join(content(re.sub(r"(?i)\bnone\b", "0", text).replace("once", "1")))

    def agrees(number: Number) -> bool:
        value = units.in_unit_of(gold, right, question, text, number)
        if value is None or (value != number.value and abs(value - right.value) > abs(value) / 100):
            return False
        if len(bounds) == 2:
            return bounds[0] <= value <= bounds[1]
        return _within(value, number, right, rounded=not re.fullmatch(r"\D*\d{1,4}\D{0,30}", gold))

    known = {number.value for number in numbers(in_digits(question))}
    given = [number for number in numbers(text) if agrees(number) or number.value not in known]
    if not given:
        return incorrect("The reply does not give the gold number.")
    if len(text.split()) <= 12 and not re.search(r"\b(?:or|to|between)\b|[-–]", text):
        given = units.counting(question, text, given)
    if unit and len(given) > 1:
        given = [n for n in given if units.same(units.written(text, n), unit)] or given
    if len(text.split()) > 12 or "year" in asked:  # prose holds other figures too
        given = given[next((n for n, number in enumerate(given) if agrees(number)), 0) :]
    elif len(given) > 1 and re.fullmatch(r"(?:19|20)\d\d", text[given[0].start : given[0].end]):
        given = given if agrees(given[0]) or " or " in text else given[1:]
    first = given[0]
    if len(given) > 1 and not (agrees(first) and agrees(given[1])):
        gap = text[first.end : given[1].start]
        if re.fullmatch(r"(?: ?\w+)?,? \(?or (?:\w+ )?", gap) or re.fullmatch(r"[\d, ]+", text):
            return incorrect(f"{SEVERAL} numbers.")
        if re.fullmatch(r" ?[-–] ?| to ", gap) or (gap == " and " and "between" in text.lower()):
            return _bounded(first.value <= right.value <= given[1].value)
    said = _BOUND.search(in_symbols(text[: first.start]))
    sign, wanted = said[1] if said else "", bound[1] if bound else ""
    if (gold[0] in "<>" and sign != wanted) or (sign and wanted and sign[0] != wanted[0]):
        return incorrect("The reply's bound differs from the gold's.")
    stands = agrees(first) and (wanted or sign == "<=" or _THRESHOLD.search(question))
    if sign and not stands:
        return _bounded(right.value >= first.value if ">" in sign else right.value <= first.value)
    if agrees(first):
        return correct("The number agrees with the gold, to the precision that the gold has.")
    return incorrect("The number differs from the gold.")


def _within(value: Fraction, said: Number, gold: Number, *, rounded: bool) -> bool:
    """Zeros that end a count or a year are significant; those of 120k or 120,000 are not."""
    scaled = abs(gold.value) >= 10_000
    step = gold.step if rounded or scaled else min(gold.step, Fraction(1))
    step = step or (said.step if said.step < 1 else step)  # 0.33 for 1/3
    gap = value - gold.value
    return not gap or (-step <= 2 * gap < step and abs(gap) <= MAX_GAP * abs(gold.value))


def _bounded(holds_gold: bool) -> Graded:
    if holds_gold:
        return not_attempted("The reply gives only a bound or range that holds the gold.")
    return incorrect("The bound or range given excludes the gold.")
