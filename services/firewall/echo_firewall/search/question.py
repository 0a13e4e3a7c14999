"""What search reads in a question: the queries to send, and the kind of answer asked for."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

import regex

from echo_firewall.search.terms import STOP_WORDS, senses

MAX_QUERY_CHARS = 300
MAX_TERMS = 200
"""So that a whole essay does not make a search slow."""

T = TypeVar("T", bound=Hashable)

_DATE_PART = r"(?:day|month|year|date)"
_FORM = (
    rf"\b{_DATE_PART}(?:,? (?:and )?(?:the )?{_DATE_PART})+\b"
    rf"|\b(?:what|which)(?: (?:is|was) the)? (?:exact |specific )?{_DATE_PART}\b"
    r"|\b(?:(?:first and last|full) names?|(?<=the )(?:sur)?names?)"
    r"(?: of the (?:individual|person)\b|(?= of\b))"
    r"|(?-i:\b(?:(?:takes?|took) place|c[oa]mes? (?:out|from)|called|(?:kind|type) of|g[eo]ts?"
    r"|located|situated)\b)"
)
"""Words that say how to write the answer, which a page has no reason to hold."""

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_KINDS = (
    (r"\bday,? (?:and )?month\b|\bmonth,? (?:and )?day\b|\b(?:what|which) date\b",
     rf"\b\d\d? {_MONTH}|{_MONTH} \d\d?\b"),
    (r"\b(?:what|which|the|and) month\b", rf"\b{_MONTH}(?: \d|,? of \d)|\d {_MONTH}"),
    (r"\b(?:what|which|the) year\b(?! award)|^when\b", r"\b(?:1\d|20)\d\d\b"),
    (r"\bhow (?:many|much|old|long|tall|high|far)\b|\b(?:what|the) (?:number|age|percentage)\b",
     r"\b(?!(?:1\d|20)\d\d\b)\d+|\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)\b"),
    (r"\bwho(?:m|se)?\b|\b(?:sur)?name\b", r"\b[A-ZÀ-Þ][\w.]+ (?:[a-z]{2,3} )?[A-ZÀ-Þ]\w+"),
    (r"\bwhere\b|\b(?:what|which) (?:city|town|village|country|state)\b",
     r"\b(?:in|at|of|from|to|near) [A-ZÀ-Þ]\w+"),
)  # fmt: skip
"""A question's cue, and what such an answer looks like. The first cue that fits decides."""


def asked_terms(question: str) -> list[str]:
    """Each once, in order."""
    return list(dict.fromkeys(senses(_subject(question)) or senses(question)))[:MAX_TERMS]


def answer_shape(question: str) -> re.Pattern[str] | None:
    shapes = (shape for cue, shape in _KINDS if re.search(cue, question, re.IGNORECASE))
    return next(map(re.compile, shapes), None)


def queries(question: str) -> list[str]:
    """Its telling words, its names and numbers, and the longest two of those.

    Only words go in, in lower case, so nothing in a question can act as a search operator.
    """
    found = _words(_subject(question)) or _words(question)
    telling = [word for word in found if word.lower() not in STOP_WORDS] or found
    names = [word for word in telling if not word[0].islower()] or telling
    longest = sorted(dict.fromkeys(names), key=len, reverse=True)[:2]
    lines = (" ".join(dict.fromkeys(map(str.lower, ws))) for ws in (telling, names, longest))
    cut = (textwrap.wrap(line[: 2 * MAX_QUERY_CHARS], MAX_QUERY_CHARS) for line in lines)
    return list(dict.fromkeys(parts[0] for parts in cut if parts))


def merge(results: Iterable[tuple[str, Sequence[T]]]) -> list[tuple[T, str]]:
    """Several queries' results by summed reciprocal rank, each with the first query to find it."""
    votes: dict[T, float] = defaultdict(float)
    finder: dict[T, str] = {}
    for number, (query, found) in enumerate(results):
        for place, result in enumerate(found):
            votes[result] += 1 / (place + 1) / (number + 1)
            finder.setdefault(result, query)
    return sorted(finder.items(), key=lambda item: -votes[item[0]])


def named_share(question: str, title: str) -> float:
    """From 0 to 1: how far the question names a page. Stop words count in a title said whole."""
    name = page_name(title)
    own, said = set(senses(name)), _words(name.lower())
    shared = len(own.intersection(senses(question))) / max(len(own), 1)
    whole = f" {' '.join(said)} " in f" {' '.join(_words(question.lower()))} "
    return (shared + whole * min(len(said), 4) / 2) / 3


def page_name(title: str) -> str:
    """Without what only tells pages of one name apart: "Paris, Texas", "Salt (opera)"."""
    return re.split(r", | \(", title)[0]


def _subject(question: str) -> str:
    return re.sub(_FORM, " ", question, flags=re.IGNORECASE)


def _words(text: str) -> list[str]:
    return regex.findall(r"\w+(?:['’.״-]\w+)*", re.sub(r"['’]s\b", "", text))
