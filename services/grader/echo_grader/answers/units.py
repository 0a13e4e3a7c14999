"""The unit that follows a number, and the number's value in another unit."""

import re
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

from echo_grader.answers.numerals import Number

_WORD = r"[a-zμΩω]+(?:\^-?[1-4]|[23]\b| squared| cubed)?"
_WRITTEN = re.compile(
    r"(?i)[ -]?(%|per ?cent\b|[$€£₹¥₩₽](?! ?\d)"
    r"|(?:(?:square|sq|cubic|degrees?|fluid|light|US|metric)[ -]|° ?)?"
    rf"{_WORD}(?:(?:/| per | an (?=hour)){_WORD}| [a-z]\^-[1-4]){{0,2}})"
)
_CODE = re.compile(r"\b(AD|USD|EUR|GBP|JPY|INR|CNY|CHF|CAD|AUD) ?$")
_DOTS = re.compile(r"(?<=\b[A-Z])\.|(?<=\bsq)\.")
_ASKED = re.compile(r"(?i)(?:\bhow many |\bin (?=[\w/°]+ ?[?,)]))([a-z°/]+)")
_BY_THE_DAY = re.compile(r"(?:/| per )(?:day|week|month|year)$")
_NO_UNIT = re.compile(r"(?i)a|an|as|at|am|are|in|is|us|x|e|st|nd|rd|th|pts?|degrees?|deg|units?")
_OWN_NAMES = """dollar $ us$ usd usdollar, euro € eur, pound £ gbp, yen ¥ jpy, rupee ₹ inr, ₩ krw,
    yuan cny rmb, rouble ruble ₽, franc chf, peso, cent, pence p, cad c$ ca$, aud a$ au$, bc bce,
    ad ce, iu, percent % pct, degC c celsius centigrade, degF f fahrenheit, kelvin k,
    kph kmh kmph, km, mg, gram gramme, kg kilo kilogramme, metric_ton ton, ampere amp,
    Mbps, kB, MB, GB, TB, kHz, MHz, GHz, kW, kWh, GW, kV"""
_OWN = {name.lower(): one.split()[0] for one in _OWN_NAMES.split(",") for name in one.split()}
"""Money and eras, which pint lacks, and what it reads otherwise than people mean it."""


def written(text: str, number: Number) -> str:
    """The words that may be the number's unit."""
    after = _WRITTEN.match(_DOTS.sub("", text[number.end : number.end + 60]))
    said = after[1] if after and not _NO_UNIT.fullmatch(after[1]) else ""
    code = _CODE.search(text, max(number.start - 5, 0), number.start)
    return said if said in ("CAD", "AUD") else number.money or (code[1] if code else said)


def in_unit_of(gold: str, right: Number, question: str, text: str, said: Number) -> Fraction | None:
    """None if the units are of different things. A word that is no unit changes nothing."""
    value, given, wanted = said.value, written(text, said), written(gold, right)
    if given and not wanted and (asked := _ASKED.search(question)) and not same(given, asked[1]):
        wanted = asked[1] if is_unit(asked[1]) else ""
    if not (_BY_THE_DAY.search(given) and _BY_THE_DAY.search(wanted)):
        given, wanted = _BY_THE_DAY.sub("", given), _BY_THE_DAY.sub("", wanted)
    if not (given and wanted) or same(given, wanted) or not is_unit(given):
        return value
    one, other = _unit(given), _unit(wanted)
    if one is None or other is None or not one.is_compatible_with(other):
        return None
    return value if one == other else Fraction(_registry().convert(value, one, other))


def counting(question: str, text: str, found: list[Number]) -> list[Number]:
    """Those of the numbers that count what is asked for, if any do: 6 in "6 legs and 8 eyes"."""
    asked = re.search(r"(?i)\bhow many (\w+)", question) if found[1:] else None
    return [one for one in found if asked and same(written(text, one), asked[1])] or found


def same(one: str, other: str) -> bool:
    """As far as their spelling tells."""
    return len({re.sub(r"(?<=\w{3})s$", "", _name(said)) for said in (one, other)}) == 1


def is_unit(said: str) -> bool:
    return bool(said) and (_name(said) in _OWN.values() or _unit(said) is not None)


def _name(said: str) -> str:
    bare = re.sub(r"degrees?(?= [cf])|° ?(?=[cf])|[ -]", "", said.lower())
    return _OWN.get(bare) or _OWN.get(bare.removesuffix("s"), said)


@lru_cache(maxsize=1024)
def _unit(said: str) -> Any:
    from pint import PintError
    from pint.util import to_units_container

    name = re.sub(r"(?<=[a-z])([23])$", r"^\1", _name(said).replace(" an ", " per "))
    name = name.replace("ms^-", "m s^-").replace("mw", "MW")
    name = re.sub(r"(?i)(?<=fluid|light)[ -]|(?<=metric) ", "_", name)
    for spelling in (name, name.lower(), name.title()):
        try:
            unit = _registry().parse_units(spelling)
        except (PintError, ValueError, TypeError, AssertionError):
            continue
        # With every prefix allowed, "cats" are hundredths of an atmosphere.
        names = " ".join(to_units_container(unit))
        odd = re.search("atmosphere|point|barn|nit$|count|turn|decibel|octave", names)
        return None if odd and spelling not in ("atm", "atmospheres") else unit
    return None


@cache
def _registry() -> Any:
    from pint import UnitRegistry

    return UnitRegistry(non_int_type=Fraction)
