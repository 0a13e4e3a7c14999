"""Numbers, units and dates, each in one form however it was written."""

import functools
import re
import unicodedata
from collections.abc import Iterator
from datetime import datetime
from decimal import Context, Decimal
from enum import Enum, auto
from typing import NamedTuple

from dateutil.parser import parse, parserinfo
from text_to_num import Token, alpha2digit, find_numbers

from echo_firewall.verifiers.units import CURRENCIES, unit_at, unit_of_label


class Figure(Enum):
    NUMBER = auto()
    ORDINAL = auto()
    UNIT = auto()
    DAY = auto()
    MONTH = auto()
    YEAR = auto()


class Word(NamedTuple):
    text: str
    start: int
    end: int
    figure: Figure | None = None


class _Token(str, Token):  # type: ignore[misc]
    def text(self) -> str:
        return str(self)


DATED = (Figure.DAY, Figure.MONTH, Figure.YEAR)

_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1000, "lakh": 10**5, "million": 10**6}
_SCALES |= {"crore": 10**7, "billion": 10**9, "bn": 10**9, "trillion": 10**12}
_MONEY_SCALES = {"k": 1000, "m": 10**6, "mn": 10**6, "b": 10**9}
_EXACT = Context(prec=400)
_SAME_SIGN = str.maketrans("−‐‑٫٬\u00a0\u2009\u202f", "---.,\1\1\1")
r"""\1 is a space that holds a number together. \0 fills the place of a number's words."""
_MONTH_NAMES = [names[-1].lower() for names in parserinfo.MONTHS]
_GAP_FILLERS = (datetime(2000, 1, 1), datetime(2004, 1, 2))
_LETTER = "[a-zà-ɏ]"
_MONTH = rf"(?:{'|'.join(name for names in parserinfo.MONTHS for name in names)})\b\.?"
_DAY = r"(?:[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?(?!\w|[.,]\d)\0*"
_GAP = r"[\s\1,/-]{1,3}(?:(?:of|the) )?"
_YEAR = r"\d{3,4}(?![.,]?\d|[a-z])\0*"
_POWER = r"(?:\^[({]?[-+–]?\d{1,3}(?!\d)[)}]?|[⁻⁺]?[⁰¹²³⁴-⁹]{1,3})"
_DATE = (
    r"\d{4}[-–/.]\d\d?[-–/.]\d\d?(?!\d)|\d\d?[-/.]\d\d?[-/.]\d{4}(?!\d)"
    r"|\d{4}[年년] ?\d\d?[月월] ?\d\d?[日일]"
    rf"|{_DAY}{_GAP}{_MONTH}(?:{_GAP}{_YEAR}|(?!{_GAP}{_DAY}))"
    rf"|{_MONTH}{_GAP}(?:{_DAY}(?:{_GAP}{_YEAR})?|{_YEAR})"
    rf"|\d{{4}}{_GAP}{_MONTH}{_GAP}{_DAY}(?!{_GAP}{_YEAR})"
)
_DIGITS = (
    r"(?:\d{1,3}(?:[,\1]\d{3}){1,9}(?!\d)|\d{1,2}(?:,\d\d){1,6},\d{3}(?!\d)"
    r"|(?P<spaced>\d{1,3}(?: \d{3}){1,4}\b)|\d{1,30})(?:\.\d{1,30})?|(?<![^\s(:=-])\.\d{1,30}"
)
_BEFORE_UNIT = re.compile(r"(?:\bper|\b\d{1,3})[ \x01-]$")
_MONEY = rf"(?:[a-z]{{1,2}}(?=[$¥]))?(?P<money>{'|'.join(map(re.escape, CURRENCIES))})\.?[ \1]?"
_FIGURE = re.compile(
    rf"(?i)(?<!{_LETTER}|\d)(?<!\d[.^])(?<![a-z]\[)(?:(?P<date>{_DATE})"
    rf"|(?P<minus>(?<![^\s(:=])(?<!\d{{4}}\s)[-–]|minus )?(?:{_MONEY})?"
    rf"(?P<digits>{_DIGITS})(?!\.?\d)"
    rf"(?:(?P<times>[ \1]?(?:[x×*·]|\\times)[ \1]?10)?"
    rf"(?P<power>{_POWER})|(?P<exponent>e[-+]?\d\d?\b))?"
    r"(?P<ordinal>(?:st|nd|rd|th)\b)?\0*"
    rf"(?P<scales>(?:[ \1-]?(?:{'|'.join(_SCALES)})\b){{0,3}}(?(money)(?: ?(?:k|mn?|b)\b)?)))"
)


def figures(text: str, *, otherwise: bool) -> Iterator[Word]:
    """ "twenty-first" is 21, "$2m" 2000000 dollar, "May 8th, 2019" 8 may 2019.

    Read `otherwise`, 3/4/2019 is in March, "12 000" is one number, and "1500 Watts" no year.
    """
    flat, at, last = _in_digits(text), 0, None
    while found := _FIGURE.search(flat, at):
        if found["spaced"] and not otherwise:
            first_group_end = flat.index(" ", found.start("digits"))
            found = _FIGURE.match(flat, found.start(), first_group_end) or found
        said = _date(found, otherwise) if found["date"] else _quantity(found, flat, last, otherwise)
        yield from said
        at, last = (said[-1].end, said[-1]) if said else (found.end(), None)


def _in_digits(text: str) -> str:
    """Of the same length, so that each figure keeps its place."""
    if not text.isascii():
        text = re.sub(r"[^\D0-9]", lambda digit: str(int(digit[0])), text).translate(_SAME_SIGN)
    text = re.sub(r"\b[Aa](?= (?:dozen|million|billion|trillion)\b)", "1", text)
    spaced = text.replace("-", " ")
    if alpha2digit(spaced, "en", 0) == spaced:
        return text
    tokens = list(re.finditer(r"[^\W\d]+|[^\s-]", text))
    flat = list(text)
    for number in find_numbers([_Token(token[0]) for token in tokens], "en", 0):
        start, end = tokens[number.start].start(), tokens[number.end - 1].end()
        said, digits = text[start:end].lower(), re.sub(r"^(\d)(\d{3})$", r"\1,\2", number.text)
        scaled = said in _SCALES and re.search("[0-9][ \1-]?$", text[max(start - 2, 0) : start])
        timed = said == "second" and _BEFORE_UNIT.search(text, max(start - 5, 0), start)
        if len(digits) <= end - start and not (scaled or timed or said[-1] == "s" or said == "o"):
            flat[start:end] = digits.ljust(end - start, "\0")
    # A year as it is spoken: "nineteen eighty-four".
    spoken = r"\b(1[3-9]|20)(\0+)[ -]([1-9]\d)\0"
    return re.sub(spoken, "\\1\\3\\2\0\0", "".join(flat))


def _value(found: re.Match[str]) -> Decimal:
    value = Decimal(re.sub("[, \1]", "", found["digits"]) + (found["exponent"] or ""))
    if found["power"] and value:
        power = int(re.sub(r"\D", "", unicodedata.normalize("NFKC", found["power"])))
        power = -power if re.search("[-–⁻]", found["power"]) else power
        value = value.scaleb(power, _EXACT) if found["times"] else _EXACT.power(value, power)
    for scale in re.findall("[a-z]+", found["scales"].lower()):
        value = _EXACT.multiply(value, (_SCALES | _MONEY_SCALES)[scale])
    return value.normalize(_EXACT) if found["power"] or found["scales"] else value


def _quantity(found: re.Match[str], flat: str, last: Word | None, otherwise: bool) -> list[Word]:
    start, end = found.span()
    said = "-" * bool(found["minus"]) + f"{_value(found):f}"
    if found["ordinal"]:
        return [Word(said, start, end, Figure.ORDINAL)]
    is_year = bool(re.fullmatch(r"(?:1\d{3}|20\d\d|2100)\0*", found[0]))
    written, unit_end = unit_at(flat, end, names_first=is_year and not otherwise)
    own = CURRENCIES.get((found["money"] or "").lower(), written)
    if unit := own or unit_of_label(flat, start, end):
        end = unit_end if unit == written else end
        # A cell's 2.50 is also read as written, for an answer that has no unit.
        said = re.sub(r"\.?0+$", "", said) if "." in said and (own or not otherwise) else said
        units = re.split("_(?=per_(?:day|week|month|year)$)", unit)  # "5 mg per day" is 5 mg
        return [
            Word(said, start, end, Figure.NUMBER),
            *(Word(one, start, end, Figure.UNIT) for one in units),
        ]
    if re.match(f"(?i){_LETTER}|[¼-¾]", flat[end : end + 1]):
        return []  # 1990s and 3D are words
    ranged = last and last.figure is Figure.YEAR and flat[last.end : start] in ("-", "–")
    if last and ranged and len(said) == 2 and said > last.text[2:]:  # the 18 of "1914–18"
        return [Word(last.text[:2] + said, start, end, Figure.YEAR)]
    return [Word(said, start, end, Figure.YEAR if is_year else Figure.NUMBER)]


def _date(found: re.Match[str], month_first: bool) -> list[Word]:
    start, end = found.start(), found.start() + len(found[0].rstrip("."))
    written = re.sub("[\0\1–年月日년월일]|\\b(?:the|of)\\b|(?<=[a-z])\\.", " ", found[0])
    if parts := _parts(written, month_first):
        return [Word(part, start, end, figure) for part, figure in parts]
    digits = re.finditer(r"\d+", found[0])
    return [Word(one[0], start + one.start(), start + one.end(), Figure.NUMBER) for one in digits]


@functools.lru_cache(maxsize=4096)
def _parts(date: str, month_first: bool) -> list[tuple[str, Figure]]:
    """Those that are written, which are the same whatever date fills the gaps."""
    day_first = not month_first and not date[:4].isdigit()
    try:
        read = [parse(date, default=default, dayfirst=day_first) for default in _GAP_FILLERS]
    except (ValueError, OverflowError):
        return []
    parts = [(str(one.day), _MONTH_NAMES[one.month - 1], str(one.year)) for one in read]
    return [(a, figure) for a, b, figure in zip(*parts, DATED, strict=True) if a == b]
