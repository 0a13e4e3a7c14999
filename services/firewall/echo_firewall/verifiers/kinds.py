"""What kind of answer a question asks for."""

import re
from enum import Enum

_LEAD = r"(?:^|[,.:;?\"”)] ?|\b(?:in|on|at|by|to|for|from|with|of|until|since|during) )"
_WHAT = r"\b(?:what|which)(?:['’]s| is| was| are| were)?(?: the)?(?: (?:exact|specific|full))? "
_NAMED = r"(?:(?:first and last |sur)?name of the (?:\w+ )?)?"


class Kind(Enum):
    """Its value completes "The question asks for"."""

    TIME = "a time"
    NUMBER = "a number"
    PERSON = "a person or a body"
    PLACE = "a place"
    THING = "a thing"


FIGURES = (Kind.TIME, Kind.NUMBER)
_ASKING = {
    Kind.TIME: rf"{_WHAT}(?:year|date|day|month|decade|century)s?\b(?! of the week)"
    r"|(?:^|, )(?:since |until )?when (?:is|was|are|were|did|does|do|will|has|had)\b|\bwhen\W*$",
    Kind.NUMBER: r"\bhow (?:many|much|old|tall|high|long|far|deep|wide|big|large|heavy|fast)\b"
    rf"|{_WHAT}(?:total )?(?:age|number|percent(?:age)?|population|height|length|elevation|depth"
    r"|atomic number|weight|distance|speed|temperature)\b",
    Kind.PERSON: rf"{_LEAD}who(?:m|se)?\b|\bwhom?\W*$"
    rf"|{_WHAT}{_NAMED}(?:person|man|woman|individual)\b",
    Kind.PLACE: rf"{_LEAD}where\b|{_WHAT}{_NAMED}(?:city|town|village|country|state|province|county"
    r"|island|continent|capital)\b(?!['’])",
    Kind.THING: rf"{_LEAD}(?:what|which|why|how)\b",
}


def kind_asked(question: str) -> Kind:
    """The first asking word decides: in "Who ruled when it fell?" it is "who"."""
    lowered = question[-1000:].strip().lower()
    found = [(re.search(pattern, lowered), kind) for kind, pattern in _ASKING.items()]
    places = [(match.start() + _lead(match[0]), kind) for match, kind in found if match]
    return min(places, key=lambda place: place[0], default=(0, Kind.THING))[1]


def _lead(asking: str) -> int:
    return len(re.split(r"\b(?:wh|how)", asking)[0])
