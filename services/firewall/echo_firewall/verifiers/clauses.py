"""A text as sentences of clauses, and a clause as the terms that carry its meaning."""

import functools
import re
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import groupby, pairwise
from typing import NamedTuple

from echo_firewall.verifiers.figures import Figure
from echo_firewall.verifiers.lexicon import FUNCTION_WORDS, stem
from echo_firewall.verifiers.spelling import vocabulary
from echo_firewall.verifiers.words import words

MAX_CHARS = 20_000
"""What follows in a longer text is not taken apart."""
DENIALS = vocabulary(
    """not never no neither nor cannot cant didnt doesnt dont isnt wasnt werent arent hasnt hadnt
    havent couldnt wont unlike except rather instead without myth misconception wrongly mistakenly
    falsely"""
)
_GLUE = FUNCTION_WORDS - DENIALS - vocabulary("after before over under up until since against")

_APART = re.compile(
    r"(?m)(?P<code>\b[a-z][\w-]+(?:[._@][a-z][\w-]+)+)|(?P<numbering>^\d{1,2}[.)] )"
    r"|(?<=[a-z]{2})(?=[A-Z\d])"
)
"""A name in code or an address is one term. Text copied from a page loses spaces: "byAda"."""
_GOES_ON = re.compile(r"\w |.?[\"“]")
_SENTENCE = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St|Mt|Jr|Sr|No|vs|ca))(?<!\bMrs)(?<!\bProf)(?<!^\d)(?<!\n\d)"
    r"[.!?][\"”')]* +(?=[\"“(]?[^\Wa-z])|\n+|[。！？]"
)
_CLAUSE = re.compile(
    r"[,;:](?=\s)|[，；、(（]|(?<=[)）])| [-–] |—"
    r"|(?<![,;:]) (?=(?:and|but|which|who|whose|where|because|although|though|while)\b)"
)
_HEARSAY = re.compile(
    r"(?i)\b(?:some|many|people|often|commonly|widely) (?:\w+ )?"
    r"(?:say|said|think|thought|believed?|claim|assumed?)\b.*\b(?:but|however)\b"
    r"|\bbut (?:\w+ ){0,3}(?:actually|in fact|really)\b"
)
_YES_OR_NO = re.compile(
    r"(?i)\W*(?:(?P<no>no|nope|false|incorrect|(?:\w+ly|I.m afraid) not)"
    r"|yes|yeah|yep|true|correct|absolutely(?=\W*$))"
    r"(?=\s*(?:$|[,.;:!(\n—–-])| (?:it|he|she|they|there|the|you)\b)(?!\. ?\d)"
)


class Term(NamedTuple):
    """A word's stem, or a whole figure: a date with all its parts, a number with its unit."""

    parts: frozenset[tuple[str, Figure | None]]
    start: int
    end: int
    is_capital: bool

    @property
    def stems(self) -> set[str]:
        return {root for root, _ in self.parts}

    @property
    def figures(self) -> set[Figure]:
        return {figure for _, figure in self.parts if figure}

    @property
    def is_name(self) -> bool:
        """Or a figure."""
        return self.is_capital or bool(self.figures)

    @property
    def denies(self) -> bool:
        return ("not", None) in self.parts

    def among(self, others: Iterable["Term"]) -> bool:
        """1997 is in "26 June 1997", and 12 miles is not in "12 km (7.5 miles)"."""
        own = self.stems
        return any(own <= other.stems for other in others)


class Clause(NamedTuple):
    start: int
    end: int
    terms: tuple[Term, ...]


Sentence = tuple[Clause, ...]


@functools.lru_cache(maxsize=1024)
def terms(text: str) -> tuple[Term, ...]:
    text, found, at = text[:MAX_CHARS], list[Term](), 0
    for apart in _APART.finditer(text):
        found += _terms(text, at, apart.start())
        if apart["code"]:
            found.append(Term(frozenset([(apart[0].lower(), None)]), *apart.span(), False))
        at = apart.end()
    return (*found, *_terms(text, at, len(text)))


def _terms(text: str, first: int, last: int) -> Iterator[Term]:
    for (start, end), group in groupby(words(text[first:last]), lambda w: (w.start, w.end)):
        start, end = first + start, first + end
        raw = text[start:end]
        # US, WHO and the A of "vitamin A" are names.
        is_name = raw.isupper() and (len(raw) > 1 or (start > 0 and raw != "I"))
        in_a_title = raw[0].isupper() and not is_name and _GOES_ON.match(text, max(start - 2, 0))
        parts = frozenset(
            ("not" if word.text in DENIALS and not in_a_title else stem(word.text), word.figure)
            for word in group
            if word.figure or is_name or word.text not in _GLUE
        )
        if parts and not text.startswith("not only", start):
            yield Term(parts, start, end, raw[0].isupper())


def stems(found: Iterable[Term]) -> set[str]:
    return {root for term in found for root, _ in term.parts}


def has_denial(found: Iterable[Term]) -> bool:
    return any(term.denies for term in found)


@functools.lru_cache(maxsize=256)
def sentences(text: str) -> tuple[Sentence, ...]:
    """They cover the text without gaps, and cut no term in two."""
    found, text = terms(text), text[:MAX_CHARS]
    inside = {at for term in found for at in range(term.start + 1, term.end)}
    stops = {stop.end() for stop in _SENTENCE.finditer(text)} - inside
    pauses = {pause.start() for pause in _CLAUSE.finditer(text)} - inside
    done: list[list[Clause]] = []
    at = 0
    for start, end in pairwise(sorted({0, len(text)} | stops | pauses)):
        first = at
        while at < len(found) and found[at].start < end:
            at += 1
        if not done or start in stops:
            done.append([])
        done[-1].append(Clause(start, end, found[first:at]))
    return tuple(map(tuple, done))


def terms_of(clauses: Sequence[Clause]) -> list[Term]:
    return [term for clause in clauses for term in clause.terms]


def affirmed(text: str, asked: Set[str] = frozenset()) -> list[Term]:
    """Without what follows a "not" in its clause, and without a view that a "but" then corrects.

    A clause goes whole if it denies the very thing `asked`: "Quill did not found it".
    """
    kept: list[Term] = []
    for sentence in sentences(text):
        corrected = _HEARSAY.search(text[sentence[0].start : sentence[-1].end][:1000])
        turn = sentence[0].start + corrected.end() if corrected else 0
        for clause in (clause for clause in sentence if clause.end >= turn):
            at = next((at for at, term in enumerate(clause.terms) if term.denies), None)
            if at is None or asked.isdisjoint(stems(clause.terms[at + 1 : at + 2])):
                kept += clause.terms[:at]
    return kept


def yes_or_no(text: str, at: int = 0) -> re.Match[str] | None:
    """The word that opens the text from there on, with the group `no` for a no."""
    return _YES_OR_NO.match(text, at)
