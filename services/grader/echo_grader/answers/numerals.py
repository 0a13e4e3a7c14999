"""Numbers in text: digits, separators, fractions, powers, scales and number words."""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from text_to_num import alpha2digit

_POWERS = {"hundred": 2, "thousand": 3, "lakh": 5, "million": 6, "crore": 7, "billion": 9}
_POWERS |= {"trillion": 12}
_SUFFIXES = {"k": 3, "m": 6, "mn": 6, "b": 9, "bn": 9}
_SCALE = "|".join(_POWERS)
_KEPT = re.compile(
    rf"(?i)((?:\d|half)[ -]?(?:(?:{_SCALE})\b ?)+|\b(?:{_SCALE}|one|second)s\b"
    r"|(?:per|\d)[ -]second\b)"
)
"""text2num would write "3 million" as 3 1000000, and "hundreds" as 100."""
_IDIOMS = (
    (r"\btwice\b", "2"),
    (r"\bthrice\b", "3"),
    (r"\ba (?=10{2,}\b)", ""),
    (r"\b(?:a |(\d{1,3}) )dozen\b", lambda dozens: str(12 * int(dozens[1] or 1))),
    (r"^1 (\d)(?:rd|th)$", r"1/\1"),
    (r"(?<=\d) and a half\b", ".5"),
    (r"\b1 half\b|^(?:a )?half$", "1/2"),
    (r"\b([1-9]) (?:(\d)(?:rd|th)s|quarters)\b", lambda part: f"{part[1]}/{part[2] or 4}"),
    (r"(?<![\d,])\b(1[1-9]|20) ([1-9]\d)\b", r"\1\2"),  # a year as it is spoken
)
_HYPHEN = re.compile("(?<=[A-Za-z]{3})-(?=[A-Za-z])")
_IDIOM = re.compile("(?i)twice|thrice|dozen|half")
_NUMBER = re.compile(
    r"(?P<minus>(?<![\w)%.^+-])[-–]|^[-–] |\b(?:minus|negative) )?"
    r"(?P<money>(?:\b[A-Z]{1,2})?[$€£₹¥₩₽] ?)?(?<![\d.^])(?<!\^-)"
    r"(?P<digits>\d{1,3}(?:,\d{2,3}){0,9},\d{3}(?!\d)(?:\.\d{1,30})?"
    r"|\d{1,3}(?: \d{3}){1,9}(?![\d,])|\d{1,60}(?:\.\d{1,30})?|(?<!\w)\.\d{1,30})"
    r"(?:(?: (?P<above>\d{1,3}))?/(?P<below>[1-9]\d{0,9})(?![\d/]))?"
    r"(?:(?:e| ?[x×*] ?10\^\(?)(?P<power>[-+]?\d{1,3})\b\)?|\^(?P<raised>-?\d\d?)\b(?![.^]\d))?"
    rf"(?:[ -]?(?P<scale>{_SCALE})s?\b|(?P<suffix>k|mn?|bn?)\b)?",
    re.I,
)


@dataclass(frozen=True)
class Number:
    value: Fraction
    step: Fraction
    """The value of its last significant figure: 10,000 for 120k, and 0.01 for 3.50. 0 if exact."""
    start: int
    end: int
    money: str


@lru_cache(maxsize=256)
def in_digits(text: str) -> str:
    """The text with number words as digits."""
    spaced = _HYPHEN.sub(" ", text)
    if alpha2digit(spaced, "en", 0) == spaced and not _IDIOM.search(text):
        return text
    parts = enumerate(_KEPT.split(spaced))
    text = "".join(part if n % 2 else alpha2digit(part, "en", 0) for n, part in parts)
    for pattern, replacement in _IDIOMS:
        text = re.sub(pattern, replacement, text, flags=re.I)
    return text


def numbers(text: str) -> list[Number]:
    """Every number that is written in digits."""
    return [_number(match) for match in _NUMBER.finditer(text)]


def _number(match: re.Match[str]) -> Number:
    digits = re.sub("[, ]", "", match["digits"])
    value = Fraction(digits)
    if "." in digits:
        step = Fraction(1, 10 ** len(digits.partition(".")[2]))
    else:
        step = Fraction(10 ** (len(digits) - len(digits.rstrip("0"))) if value else 1)
    if match["below"]:
        below = int(match["below"])
        value = value + Fraction(int(match["above"]), below) if match["above"] else value / below
        step = Fraction(0)
    if match["raised"] and value:
        value **= int(match["raised"])
        step = Fraction(0)
    power = int(match["power"] or 0) + _POWERS.get((match["scale"] or "").lower(), 0)
    suffix = match["suffix"] or ""
    if suffix != "m" or match["money"]:  # 100m is a distance, and $100m a sum
        power += _SUFFIXES.get(suffix.lower(), 0)
    scale, end = Fraction(10) ** power, match.end() - (suffix == "m" and not match["money"])
    value *= -scale if match["minus"] else scale
    return Number(value, step * scale, match.start(), end, (match["money"] or "").strip())
