"""Numbers in text: digits, separators, fractions, scales and number words."""

import re
from dataclasses import dataclass
from fractions import Fraction

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_ORDINALS = (
    "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth "
    "thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {
    **{word: n for n, word in enumerate(_SMALL.split())},
    **{word: n for n, word in enumerate(_ORDINALS.split())},
    **{word: 10 * n for n, word in enumerate(_TENS.split(), 2)},
    **{word[:-1] + "ieth": 10 * n for n, word in enumerate(_TENS.split(), 2)},
    "twice": 2,
    "thrice": 3,
}
_POWERS = {"hundred": 2, "thousand": 3, "lakh": 5, "million": 6, "crore": 7, "billion": 9}
_POWERS |= {"trillion": 12}
_SUFFIXES = {"k": 3, "m": 6, "mn": 6, "b": 9, "bn": 9}
_WORD = "|".join(_VALUES)
_SCALE = "|".join(_POWERS)
_SPELT = re.compile(
    rf"\b(?:{_WORD}|a(?= (?:{_SCALE})))\b(?:[ -](?:{_WORD}|{_SCALE})\b"
    rf"|(?:(?<=hundred)|(?<=thousand)) and (?:{_WORD})\b){{0,20}}",
    re.I,
)
_NUMBER_WORDS = frozenset(_VALUES | _POWERS)
_LETTERS = re.compile("[a-z]+")
_NUMBER = re.compile(
    r"(?P<minus>(?<![\w)%.-])[-–]|\b(?:minus|negative) )?(?P<money>[$€£₹¥] ?)?(?<![\d.^])"
    r"(?P<digits>\d{1,3}(?:,\d{2,3}){0,9},\d{3}(?!\d)(?:\.\d{1,30})?"
    r"|\d{1,3}(?: \d{3}){1,9}(?![\d,])|\d{1,60}(?:\.\d{1,30})?|(?<!\w)\.\d{1,30})"
    r"(?:(?: (?P<above>\d{1,3}))?/(?P<below>[1-9]\d{0,9})(?![\d/]))?"
    r"(?:(?:e| ?(?:[x×*]|\\times) ?10\^\{?)(?P<power>[-+]?\d{1,2})\b\}?)?"
    rf"(?:[ -]?(?P<scale>{_SCALE})s?\b|(?P<suffix>k|mn?|bn?)\b)?",
    re.I,
)


@dataclass(frozen=True)
class Number:
    value: Fraction
    step: Fraction
    """The value of its last significant figure: 10,000 for 120k, and 0.01 for 3.50."""
    start: int
    end: int


def in_digits(text: str) -> str:
    """The text with number words as digits."""
    if _NUMBER_WORDS.isdisjoint(_LETTERS.findall(text.lower())):
        return text
    return _SPELT.sub(_spelt, text)


def _spelt(match: re.Match[str]) -> str:
    numbers: list[int] = []
    total, part, room = 0, 0, 100
    for word in re.split("[ -]", match[0].lower().replace(" and ", " ")):
        if word == "hundred":
            part, room = part * 100, 100
        elif word in _POWERS:
            total, part, room = total + part * 10 ** _POWERS[word], 0, 100
        else:
            value = _VALUES.get(word, 1)
            if value >= room:
                numbers.append(total + part)
                total = part = 0
            part, room = part + value, 10 if value >= 20 else 0
    numbers.append(total + part)
    spoken_year = len(numbers) == 2 and 11 <= numbers[0] <= 20 and 10 <= numbers[1] <= 99
    return ("" if spoken_year else " ").join(map(str, numbers))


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
        step = Fraction(1, 100)
    power = int(match["power"] or 0) + _POWERS.get((match["scale"] or "").lower(), 0)
    suffix = match["suffix"] or ""
    if suffix != "m" or match["money"]:  # 100m is a distance, and $100m a sum
        power += _SUFFIXES.get(suffix.lower(), 0)
    scale = Fraction(10) ** power
    return Number(value * scale * (-1 if match["minus"] else 1), step * scale, *match.span())
