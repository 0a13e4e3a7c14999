"""How far two replies to one question give the same answer, be they three words or a paragraph.

It sees no gold answer, and shares no matching with the grader or the firewall.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from anyascii import anyascii

from echo_core.firewall import Claim

MAX_CHARS = 3000
TERSE = 4
"""A reply of so few terms is all answer, so one that differs is another answer."""
FILLERS = frozenset(
    """a about after also an and approximately are around as at be been before being between but by
    called can could did do does during for from had has have he her his i in into is it its known
    may named of on or s she since so such than that the their them then there these they this
    those to was we were what when where which while who whom whose will with would you
    your""".split()  # noqa: SIM905
)

Sort = Literal["figure", "name", "word"]

_NAMES = "january february march april may june july august september october november december"
_MONTHS = {spelt: month[:3] for month in _NAMES.split() for spelt in (month, month[:3])}
_ASKS: dict[Sort, re.Pattern[str]] = {
    "figure": re.compile(
        r"(?i)\b(?:when|(?:what|which) (?:year|date)|how (?:many|much|old|long|far|tall|big))\b"
    ),
    "name": re.compile(r"(?i)\b(?:who|whose|where)\b"),
}
_YES_OR_NO = re.compile(r"(?i)(?:(yes|true)|no|false)\s*(?:[,.;:!]|$)")
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
"""Scripts without spaces, in which each sign counts as a word."""
_FOREIGN = re.compile(rf"[^\x00-\x7f{_UNSPACED}]+")
_NOISE = re.compile(r"(?<=\d),(?=\d{3}\b)|(?<=\b[A-Z])\.(?=[A-Z]\b)|(?<=[a-z]{3})\d\d?\b")
"""The comma in 1,000, the dots inside U.S.A., and a footnote's number that clings to a word."""
_ISO_DATE = re.compile(r"\b(\d{4})-(0[1-9]|1[0-2])-0?(\d\d?)\b")
_TERM = re.compile(
    rf"((?:(?<!\w)-)?\d+(?:[./]\d+)?)(?:st|nd|rd|th)?|[A-Za-z]+[+#]*|[{_UNSPACED}]", re.ASCII
)
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|s)$")


class Gist(NamedTuple):
    """Terms between spaces, since a run may hold 100,000 of these. Empty for no answer."""

    answer: str = ""
    said: str = ""
    """All that the reply says in the end."""
    closed: bool = False
    """An option, or a yes or no, which only the very same matches."""


def gist(claim: Claim) -> Gist:
    if not claim.answer:
        return Gist()
    if claim.options:
        return Gist(claim.answer, closed=True)
    if polar := _YES_OR_NO.match(claim.answer):
        return Gist("yes" if polar[1] else "no", closed=True)
    if not (terms := dict(_terms(claim.answer))):
        return Gist(claim.answer.casefold(), closed=True)
    asked = dict(_terms(claim.question))
    said = " ".join(terms | dict(_terms(claim.statement)))
    # Where the question offers the answer, as in "Ada or Bo?", nothing else is left.
    own = {term: sort for term, sort in terms.items() if term not in asked} or terms
    wanted = next((sort for sort, asks in _ASKS.items() if asks.search(claim.question)), None)
    return Gist(" ".join([term for term, sort in own.items() if sort == wanted] or own), said)


def match(one: Gist, other: Gist) -> float:
    """1 if either reply holds all of the other's answer, and else the larger share that it does."""
    if not (one.answer and other.answer):
        return 0
    if one.closed or other.closed:
        return float(one == other)
    share = max(_share(one.answer, other.said), _share(other.answer, one.said))
    terse = max(len(_set(one.said)), len(_set(other.said))) <= TERSE
    return 0 if terse and share < 1 else share


def _share(answer: str, said: str) -> float:
    return len(_set(answer) & _set(said)) / len(_set(answer))


@lru_cache(4096)
def _set(terms: str) -> frozenset[str]:
    return frozenset(terms.split())


def _terms(text: str) -> Iterator[tuple[str, Sort]]:
    from text_to_num import alpha2digit

    text = _FOREIGN.sub(lambda run: anyascii(run[0]), text[:MAX_CHARS])
    text = _ISO_DATE.sub(lambda d: f"{d[3]} {_NAMES.split()[int(d[2]) - 1].title()} {d[1]}", text)
    for found in _TERM.finditer(alpha2digit(_NOISE.sub("", text), "en", threshold=0)):
        word, lower = found[0], found[0].lower()
        if number := found[1]:
            yield number.rstrip("0").rstrip(".") if "." in number else number, "figure"
        elif lower in _MONTHS and word != "may":
            yield _MONTHS[lower], "figure"
        elif lower not in FILLERS or (word.isupper() and found.start()):  # vitamin A, Charles I
            yield _ENDING.sub("", lower), "name" if word[0].isupper() else "word"
