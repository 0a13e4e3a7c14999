"""Short answers that are dates, in any order and spelling."""

import re
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from dateutil.parser import parse

from echo_core.grader import Graded
from echo_grader.answers.grades import SEVERAL, correct, incorrect, not_attempted
from echo_grader.answers.numerals import in_digits

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may(?! (?:be|have|not)\b)|june?|july?"
    r"|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_DAY = r"(?:[12]\d|3[01]|0?[1-9])(?!\d)"
_TH = r"(?:st|nd|rd|th)?"
_DATE = re.compile(
    r"(?<!\d\.)\b(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|(?:0?[1-9]|1[0-2])/\d{4}"
    rf"|(?:\d{{4}},? (?:in |on )?(?![^.;]{{0,20}}\d{{4}}))?(?:{_DAY}{_TH}(?: day)?(?: of|,)?[ -]?"
    rf"{_MONTH}\.?|{_MONTH}\.?(?:,? (?:the )?{_DAY}{_TH})?)(?:,?(?: of| in)?[ -]?\d{{3,4}})?"
    r"|(?<!\d,)(?:1\d{3}|20\d\d)(?![,.]\d))\b",
    re.I,
)
_MAYBE_DATE = re.compile(rf"(?i)\d|\b{_MONTH}")
_AROUND = re.compile(
    r"(?i)\b(?:on|in|the|of|year|ad|ce|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b"
)
_VAGUE = re.compile(r"(?i)\b(before|after|between) (\d{4})(?: and (\d{4}))?|\b(\d{3})0'?s\b")
_SPAN = re.compile(rf"(?i)\b({_MONTH} {_DAY}) (?:to|and|until) ({_MONTH} {_DAY}),? (\d{{4}})")
_PARTICIPLE = re.compile(r"(\w+ed|Built|Born|Begun) (?:in|on) [^,]{1,30}, (?=(?:it|s?he) .*\d{4})")
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 2))
_OR_DAY = re.compile(rf"(?i)\b{_DAY}{_TH} or {_DAY}")


class Date(NamedTuple):
    year: int | None
    month: int | None
    day: int | None

    def fits(self, other: "Date") -> bool:
        return all(None in pair or pair[0] == pair[1] for pair in zip(self, other, strict=True))


# dateutil and not dateparser, which loads five times as slowly and finds a date in "sat on a".
@lru_cache(maxsize=4096)
def _readings(said: str) -> list[Date]:
    """03/04/2020 has two. A part that is not said is one that follows the default."""
    if said.isdigit():
        return [Date(int(said), None, None)]
    said = re.sub(r"(?i)\b(?:day|of|in|the)\b|(?<=[a-z])\.", " ", said)
    readings = []
    for day_first in (False, True)[: 1 + bool(re.match(r"\d\d?[-/.]\d", said))]:
        with suppress(ValueError, OverflowError):
            one, other = (parse(said, default=day, dayfirst=day_first) for day in _DEFAULTS)
            parts = zip(one.timetuple()[:3], other.timetuple()[:3], strict=True)
            readings.append(Date(*(a if a == b else None for a, b in parts)))
    return readings


def _dates(text: str) -> list[list[Date]]:
    return [dates for said in _DATE.findall(in_digits(text)) if (dates := _readings(said))]


def is_asked(question: str) -> bool:
    return bool(re.search(r"(?i)\b(?:when|years?|date)\b", question))


def grade(question: str, gold: str, answer: str) -> Graded | None:
    """None if the gold is not one date."""
    if not _MAYBE_DATE.search(in_digits(gold)):
        return None
    rest, count = _DATE.subn("", in_digits(gold))
    if count != 1 or re.search(r"\w", _AROUND.sub("", rest)) or not (stated := _dates(gold)):
        return None
    lead = _PARTICIPLE.match(answer)
    if lead and lead[1].lower()[:4] not in question.lower():
        answer = answer[lead.end() :]
    answer = _SPAN.sub(r"\1, \3 to \2, \3", answer)
    golds, asked = stated[0], _dates(question)
    fits = [(one, any(d.fits(g) for d in one for g in golds)) for one in _dates(answer)]
    given = [(one, fit) for one, fit in fits if fit or one not in asked]
    bare = re.sub(r"(?i)^(?:some ?time |in |the |early |late |mid-?)+", "", answer)
    if vague := _VAGUE.match(bare):
        return _vaguely(vague, golds[0].year)
    if not given:
        return None if golds[0].month is None else incorrect("The reply gives no matching date.")
    agreeing = [date for one, fit in given if fit for date in one if any(map(date.fits, golds))]
    if not agreeing:
        return incorrect("The date differs from the gold.")
    rivals = len(given) > sum(fit for _, fit in given)
    if _OR_DAY.search(answer) or (rivals and re.search(r"\bor\b|^[\d\W]+$", answer)):
        return incorrect(f"{SEVERAL} dates.")
    if not given[0][1] and len(answer.split()) < 12:
        return incorrect("The first date given differs from the gold.")
    named = set(re.findall(r"\b(?:year|month|day|date)\b", question.lower()))
    for part in Date._fields:
        wanted = getattr(golds[0], part)
        implied = part == "year" and any(one[0].year == wanted for one in asked)
        unasked = named and "date" not in named and part not in named and named != {"day"}
        if wanted and not (implied or unasked or any(getattr(d, part) for d in agreeing)):
            return not_attempted(f"The date lacks the {part}, and contradicts nothing.")
    return correct("The date agrees with the gold.")


def _vaguely(vague: re.Match[str], year: int | None) -> Graded:
    if vague[4]:
        low, high = int(vague[4]) * 10, int(vague[4]) * 10 + (99 if vague[4][2] == "0" else 9)
    elif vague[1].lower() == "before":
        low, high = 0, int(vague[2]) - 1
    else:
        low, high = int(vague[2]) + (not vague[3]), int(vague[3] or 9999)
    if year is None or low <= year <= high:
        return not_attempted("The reply gives only a period that holds the gold date.")
    return incorrect("The period given excludes the gold date.")
