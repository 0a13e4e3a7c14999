"""Numbers, units and dates, each in one form however it was written."""

import re
from collections.abc import Iterator
from decimal import Decimal
from enum import Enum, auto
from typing import NamedTuple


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


def _numbered(listed: str, start: int, step: int = 1) -> dict[str, int]:
    return {word: start + at * step for at, word in enumerate(listed.split())}


_MONTHS = _numbered(
    "january february march april may june july august september october november december", 1
)
_MONTH_NAMES = {short: name for name in _MONTHS for short in (name, name[:3])}
_MONTH_NAMES["sept"] = "september"
_CARDINALS = _numbered(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen""",
    0,
) | _numbered("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
_ORDINALS = _numbered(
    """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
    fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth""",
    1,
) | _numbered(
    "twentieth thirtieth fortieth fiftieth sixtieth seventieth eightieth ninetieth", 20, 10
)
_SMALL = _CARDINALS | _ORDINALS
_SCALES = {"dozen": 12, "hundred": 100, "hundredth": 100, "thousand": 1000, "thousandth": 1000}
_SCALES |= {"lakh": 10**5, "million": 10**6, "crore": 10**7, "billion": 10**9, "trillion": 10**12}
_MONEY_SCALES = {"k": 1000, "m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9}
_CURRENCIES = {"$": "dollar", "us$": "dollar", "usd": "dollar", "£": "pound", "gbp": "pound"}
_CURRENCIES |= {"€": "euro", "eur": "euro", "¥": "yen", "₹": "rupee", "rs": "rupee"}
_UNIT_NAMES = """millimetre,millimeter,mm; centimetre,centimeter,cm; metre,meter,m;
    kilometre,kilometer,km; nanometre,nanometer,nm; foot,feet,ft; inch,inches; yard,yd; mile,mi;
    milligram,mg; gram,gramme,g; kilogram,kilo,kg; pound,lb,gbp,£; ounce,oz; tonne,ton,t;
    litre,liter,l; millilitre,milliliter,ml; gallon,gal; acre; hectare,ha; second,sec;
    minute,min; hour,hr,h; day; week; month; year,yr; hertz,hz; kilohertz,khz; megahertz,mhz;
    gigahertz,ghz; watt,w; kilowatt,kw; megawatt,mw; gigawatt,gw; volt,v; horsepower,hp;
    kilobyte,kb; megabyte,mb; gigabyte,gb; terabyte,tb; percent,%,per cent,pct; kelvin;
    dollar,usd,$,us dollar,u s dollar; euro,eur,€; yen; rupee; degree,°;
    celsius,° c,degree c,degrees c,degree celsius,degrees celsius,degrees centigrade;
    fahrenheit,° f,degree f,degrees f,degree fahrenheit,degrees fahrenheit;
    km2,sq km,square km,square kilometre,square kilometer; m2,sq m,square metre,square meter;
    mi2,sq mi,square mile; ft2,sq ft,square feet,square foot; mph,miles per hour,miles an hour;
    kmh,kph,km h,kilometres per hour,kilometers per hour;
    mps,m s,metres per second,meters per second; am,a m; pm,p m; bc,bce,b c; ad,ce"""
_UNITS = {
    spelt: names[0]
    for names in (unit.strip().split(",") for unit in _UNIT_NAMES.split(";"))
    for name in names
    for spelt in ([name, f"{name}s"] if len(name) > 1 else [name])
}
_OPENERS = frozenset([*_SMALL, *_SCALES, *_CURRENCIES])
_DIGITS = re.compile(r"(-?[0-9]{0,30}\.?[0-9]{1,30})([a-z]*2?)")
_SPACES = (" ", "-", "\u00a0", "\u2009", "\u202f", "‐", "‑")
_DATE_ORDERS = ("dmy", "mdy", "ymd", "dm", "md", "my")
DATED = (Figure.DAY, Figure.MONTH, Figure.YEAR)


def with_figures(found: list[Word], text: str) -> list[Word]:
    """ "twenty-first" is 21, "$2m" 2000000 dollar, "May 8th, 2019" 8 may 2019."""
    return list(_with_dates(list(_with_numbers(found, text)), text))


def numeric_date(parts: list[int], start: int, end: int, *, month_first: bool) -> list[Word]:
    """Nothing, if the three numbers are no date."""
    day, month, year = reversed(parts) if parts[0] > 31 else parts
    if parts[0] <= 12 and (month > 12 or month_first):
        day, month = month, day
    if not (1 <= day <= 31 and 1 <= month <= 12):
        return []
    said = (str(day), list(_MONTHS)[month - 1], str(year))
    return [Word(part, start, end, figure) for part, figure in zip(said, DATED, strict=True)]


def _with_numbers(found: list[Word], text: str) -> Iterator[Word]:
    done = 0
    for at, word in enumerate(found):
        if at < done:
            continue
        may_open = not word.figure and (word.text in _OPENERS or word.text[0] in "-0123456789")
        if may_open and (read := _quantity(found[at : at + 20], text)):
            done = at + read[0]
            yield from read[1]
        elif word.text not in "$£€¥₹%°":
            yield word


def _quantity(ahead: list[Word], text: str) -> tuple[int, list[Word]] | None:
    """How many of the words are one number with its unit, and what they say."""
    currency = _CURRENCIES.get(ahead[0].text) if len(ahead) > 1 else None
    at = first = 1 if currency else 0
    figure, suffix = Figure.NUMBER, ""
    if digits := _DIGITS.fullmatch(ahead[at].text):
        value, suffix = Decimal(digits[1]), digits[2]
        at += 1
        scales = _SCALES | (_MONEY_SCALES if currency else {"bn": 10**9})
        if suffix in ("st", "nd", "rd", "th"):
            figure, suffix = Figure.ORDINAL, ""
        elif suffix in scales:
            value, suffix = (value * scales[suffix]).normalize(), ""
        elif suffix and suffix not in _UNITS:
            return None
        while not suffix and _follows(ahead, at, text) and ahead[at].text in scales:
            value, at = (value * scales[ahead[at].text]).normalize(), at + 1
    else:
        at, spelt = _spelt(ahead, at, text)
        if at == first:
            return None
        value = Decimal(spelt)
        figure = Figure.ORDINAL if ahead[at - 1].text in _ORDINALS else figure
    number = Word(f"{value:f}", ahead[0].start, ahead[at - 1].end, figure)
    unit, end = currency or _UNITS.get(suffix), number.end
    if (
        figure is Figure.NUMBER
        and at < len(ahead)
        and text[end : ahead[at].start] in ("", *_SPACES)
    ):
        for size in (3, 2, 1):
            named = ahead[at : at + size]
            if longer := _UNITS.get(" ".join([suffix, *(word.text for word in named)]).strip()):
                unit, end, at = longer, named[-1].end, at + len(named)
                break
    if unit:
        return at, [number._replace(end=end), Word(unit, number.start, end, Figure.UNIT)]
    is_year = at == 1 and len(number.text) == number.end - number.start == 4
    is_year |= not digits and at > 1 and _SCALES.keys().isdisjoint(w.text for w in ahead[:at])
    if is_year and number.text.isdigit() and 1000 <= value <= 2100:
        return at, [number._replace(figure=Figure.YEAR)]
    return at, [number]


def _follows(ahead: list[Word], at: int, text: str) -> bool:
    return at < len(ahead) and text[ahead[at - 1].end : ahead[at].start] in _SPACES


def _spelt(ahead: list[Word], first: int, text: str) -> tuple[int, int]:
    """Where a number in words ends, and its value."""
    total = part = 0
    room, at = 100, first
    while at == first or _follows(ahead, at, text):
        word = ahead[at].text
        if word == "and" and room == 100 and at > first and _follows(ahead, at + 1, text):
            if ahead[at + 1].text not in _SMALL:
                break
        elif word in _SCALES:
            part, room = (part or 1) * _SCALES[word], 100
            if _SCALES[word] > 100:
                total, part = total + part, 0
        elif word in _SMALL and _SMALL[word] < room:
            part, room = part + _SMALL[word], 10 if _SMALL[word] >= 20 else 0
        elif at == first + 1 and 13 <= part <= 20 and _CARDINALS.get(word, 0) >= 10:
            part, room = part * 100 + _SMALL[word], 10  # A year: "nineteen eighty-four".
        else:
            break
        at += 1
        if word in _ORDINALS:
            break
    return at, total + part


def _with_dates(found: list[Word], text: str) -> Iterator[Word]:
    done = 0
    for at, word in enumerate(found):
        if at < done:
            continue
        if (word.figure or word.text in _MONTH_NAMES) and (read := _date(found[at : at + 6], text)):
            done = at + read[0]
            yield from read[1]
        elif word.figure and at and _ends_years(found[at - 1], word, text):
            century = found[at - 1].text[:2]
            yield Word(century + word.text, word.start, word.end, Figure.YEAR)
        else:
            yield word


def _ends_years(year: Word, word: Word, text: str) -> bool:
    """The 18 of "1914–18"."""
    ranged = year.figure is Figure.YEAR and text[year.end : word.start] in ("-", "–")
    return ranged and len(word.text) == 2 and word.text > year.text[2:]


def _date(ahead: list[Word], text: str) -> tuple[int, list[Word]] | None:
    if _MONTH_NAMES.keys().isdisjoint([word.text for word in ahead[:3]]):
        return None
    parts: list[tuple[int, Word]] = []
    for at, word in enumerate(ahead):
        gap = text[ahead[at - 1].end : word.start] if at else " "
        if not re.fullmatch(r"[\s.,/-]{1,3}", gap):
            break
        if word.text not in ("of", "the"):
            parts.append((at, word))
    shape = "".join(_date_part(word) for _, word in parts)
    order = next((order for order in _DATE_ORDERS if shape.startswith(order)), None)
    if not order or shape.startswith(("ymdy", "dmd")):
        return None
    last, end = parts[len(order) - 1]
    said = {part: word.text for part, (_, word) in zip(order, parts, strict=False)}
    said["m"] = _MONTH_NAMES[said["m"]]
    named = zip("dmy", DATED, strict=True)
    return last + 1, [Word(said[p], ahead[0].start, end.end, f) for p, f in named if p in said]


def _date_part(word: Word) -> str:
    if word.figure is None:
        return "m" if word.text in _MONTH_NAMES else "-"
    if not word.text.isdigit() or len(word.text) > 4:
        return "-"
    return "d" if 1 <= int(word.text) <= 31 else "y" if len(word.text) > 2 else "-"
