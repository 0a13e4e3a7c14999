"""One name for a unit, however it was written."""

import functools
import re
from typing import Any

CURRENCIES = {"$": "dollar", "usd": "dollar", "£": "pound", "gbp": "pound"}
CURRENCIES |= {"€": "euro", "eur": "euro", "¥": "yen", "₹": "rupee", "rs": "rupee"}

_BESIDE_PINT = CURRENCIES | {name: name for name in (*CURRENCIES.values(), "bc", "ad", "am", "pm")}
_BESIDE_PINT |= {"usdollar": "dollar", "bce": "bc", "ce": "ad"}
_BESIDE_PINT |= dict.fromkeys(("percent", "pct", "%"), "percent")
_RESPELT = (
    (r"(?i)^(?:degrees? |° ?)c(?:elsius|entigrade)?$|℃", "degC"), ("^°$", "degree"),
    (r"(?i)^(?:degrees? |° ?)f(?:ahrenheit)?$|℉", "degF"), (r"^U\.?S\.? |\.", ""), (" an ", "/"),
    ("(?<=[mit])([23])$", r"^\1"), ("(?i)^kmh", "kph"), ("(?i)^kilos?$", "kg"),
    ("^tons?$", "tonne"), ("(?i)^kb$", "kB"), ("(?i)^[mgt]b$", lambda size: size[0].upper()),
    ("(?i)^(k[mg]|amp)s$", r"\1"), ("(?i)gramme", "gram"),
    # Only mW and mHz, written just so, are thousandths.
    ("^(?!m[A-Z])(?i:([kmg]?)(hz|wh?|(?<!m)v))$",
     lambda unit: unit[1].upper().replace("K", "k") + unit[2].title()),
)  # fmt: skip
_SAID = re.compile(
    r"(?i)[ \1-]?(?P<whole>(?P<head>[%$£€¥₹℃℉]|per ?cent\b"
    r"|(?:[ap]\.m|a\.d|(?:b\.)?c\.e|b\.c)\b"
    r"|(?:U\.?S\.? |square |sq\.? |cubic |degrees? |° ?)?[a-zµμΩ]{1,20}+(?:\^?[23²³])?(?!\w)|°)"
    r"(?:(?:/| per | an )[a-z]{1,9}+²?)?)"
)
_NEVER = re.compile(
    r"a|a[nst]|are|in|is|us|[c-fknprux]|[A-Z][a-z]?|TVs?|MS|ads"
    r"|of|to|and|or|the|on|for|by|[hw]as|with|from"
)
_KNOWN = re.compile(
    r"(?:tera|giga|mega|kilo|hecto|centi|milli|micro|nano|[a-z]ibi)?(?:meter|gram|liter|second|hertz"
    r"|watt(?:_hour)?|volt|ampere|joule|calorie|pascal|newton|ohm|byte|bit|mole|metric_ton|kelvin)"
    r"|inch|foot|yard|mile|acre|hectare|pound|ounce|gallon|minute|hour|day|week|month|year|knot"
    r"|horsepower|degree(?:_\w+)?|\w+_per_\w+"
)
"""pint knows far more, and in prose would take "units" for micronits and "points" for a length."""
_FIGURE = r"[-−]?\d[\d.,\1]*"
_TO = r"(?: ?[-–] ?| to )"
_LABEL = re.compile(
    r"(?i)(?!\b\(s\))[(\[](?:in )?(?P<unit>[^()\[\],\n]{1,25})(?:,[a-z. ]{1,15})?[)\]] ?[:=] ?"
    rf"(?:(?:about|approx\.?|up to|at least|max\.?|min\.?) |[~≈<>≤≥] ?)?(?:{_FIGURE}{_TO})?\Z"
)
_LABEL_CHARS = 70
_CELL_END = re.compile(r" ?(?:[;|(\n]|[.,](?!\d)|$)")


def unit_of_label(text: str, start: int, end: int) -> str:
    """For a number that ends a table's cell: the hours of "Charge time (hours): 3"."""
    label = _CELL_END.match(text, end) and _LABEL.search(text, max(start - _LABEL_CHARS, 0), start)
    if not label:
        return ""
    unit, unit_end = unit_at(label["unit"], 0, names_first=False)
    return unit if unit_end == len(label["unit"]) else ""  # "EUR million" counts no euros


def unit_at(text: str, at: int, *, names_first: bool) -> tuple[str, int]:
    """The unit that starts here, if any, and where it ends. "Newton" or "W" may be a name."""
    if said := _SAID.match(text, at):
        first = re.split(r"(?<=[a-z]) |(?<=°)", said["head"])[0]
        for spelt in dict.fromkeys((said["whole"], said["head"], first)):
            suffix = spelt in "sK" and said.start("whole") == at  # 1990s, 50K
            name = names_first and spelt[0].isupper() and spelt.istitle()
            if not suffix and not name and (unit := _unit(spelt)):
                return unit, said.start("whole") + len(spelt)
    return "", at


@functools.lru_cache(maxsize=8192)
def _unit(spelt: str) -> str:
    bare = re.sub("[ .]", "", spelt.lower())
    if own := _BESIDE_PINT.get(bare) or _BESIDE_PINT.get(bare.removesuffix("s")):
        return own
    if _NEVER.fullmatch(spelt) and spelt not in ("V", "W", "K", "Hz", "Pa", "Km", "Kg", "L"):
        return ""
    from pint import PintError
    from pint.util import to_units_container

    for pattern, replacement in _RESPELT:
        spelt = re.sub(pattern, replacement, spelt)
    for spelling in (spelt, spelt.lower()):
        try:
            powers = to_units_container(_registry().parse_units(spelling)).items()
        except (PintError, ValueError, TypeError, AssertionError):
            continue
        if powers and all(_KNOWN.fullmatch(name) for name, _ in powers):
            named = (name + (f"{abs(n):g}" if abs(n) != 1 else "") for name, n in powers)
            return "_per_".join(named).lower()
    return ""


@functools.cache
def _registry() -> Any:
    from pint import UnitRegistry

    return UnitRegistry()
