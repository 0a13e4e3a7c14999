"""A text as sentences of clauses, and a clause as the terms that carry its meaning."""

import functools
import re
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from echo_firewall.verifiers.figures import Figure
from echo_firewall.verifiers.spelling import vocabulary
from echo_firewall.verifiers.supports.lexicon import FUNCTION_WORDS, stem
from echo_firewall.verifiers.words import words

MAX_CHARS = 20_000
"""What follows in a longer text is not taken apart."""
DENIALS = vocabulary(
    """not never no neither nor cannot cant didnt doesnt dont isnt wasnt werent arent hasnt hadnt
    havent couldnt wont unlike except rather instead without"""
)

_GLUED = re.compile(r"(?<=[a-z]{2})(?=[A-Z\d])")
"""Text that was copied from a page loses spaces: "byAda Quill"."""
_SENTENCE = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St|Mt|Jr|Sr|No|vs|ca))(?<!\bMrs)(?<!\bProf)"
    r"[.!?][\"”')]* +(?=[\"“(]?[^\Wa-z])|\n+|[。！？]"
)
_CLAUSE = re.compile(
    r"[,;:](?=\s)|[，；、(（]|(?<=[)）])| [-–] |—"
    r"|(?<![,;:]) (?=(?:and|but|which|who|whose|where|because|although|though|while)\b)"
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
    text, found = text[:MAX_CHARS], []
    for first, last in pairwise([0, *(gap.start() for gap in _GLUED.finditer(text)), len(text)]):
        for (start, end), group in groupby(words(text[first:last]), lambda w: (w.start, w.end)):
            raw = text[first + start : first + end]
            parts = [
                (_root(word.text, text, first + start), word.figure)
                for word in group
                if word.figure
                or word.text in DENIALS
                or not _is_glue(word.text, raw, first + start)
            ]
            if parts and not text.startswith("not only", first + start):
                found.append(Term(frozenset(parts), first + start, first + end, raw[0].isupper()))
    return tuple(found)


def _root(word: str, text: str, at: int) -> str:
    """In code an ending counts: json.load is not json.loads."""
    is_code = at > 1 and text[at - 1] in "._" and text[at - 2].isalnum() and text[at].islower()
    return "not" if word in DENIALS else word if is_code else stem(word)


def _is_glue(word: str, raw: str, at: int) -> bool:
    """US, WHO and the A of "vitamin A" are names."""
    return word in FUNCTION_WORDS and not (raw.isupper() and (raw[1:] or (at and raw != "I")))


def stems(found: Iterable[Term]) -> set[str]:
    return {root for term in found for root, _ in term.parts}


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


def affirmed(text: str) -> list[Term]:
    """Without what follows a "not" in its clause."""
    kept: list[Term] = []
    for clause in (clause for sentence in sentences(text) for clause in sentence):
        denials = (at for at, term in enumerate(clause.terms) if term.denies)
        kept += clause.terms[: next(denials, None)]
    return kept


def yes_or_no(text: str) -> re.Match[str] | None:
    """The word that opens the text, with the group `no` for a no."""
    return re.match(
        r"(?i)\W*(?:yes|yeah|true|correct|(?P<no>no|nope|false|incorrect))"
        r"(?=\s*(?:$|[,.;:!(\n—–-])| (?:it|he|she|they|there|the|you)\b)(?!\. ?\d)",
        text,
    )
