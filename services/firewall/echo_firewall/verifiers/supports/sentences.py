"""A question's terms, and an extract's sentences with the names and figures in them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from echo_core.firewall import Extract
from echo_firewall.verifiers.figures import DATED, Figure, Word
from echo_firewall.verifiers.kinds import Kind, kind_asked
from echo_firewall.verifiers.lexicon import ASKING_WORDS, FUNCTION_WORDS, alike, stem
from echo_firewall.verifiers.spelling import vocabulary
from echo_firewall.verifiers.words import words

MAX_SENTENCE_WORDS = 80
MAX_QUESTION_CHARS = 600
"""Of a longer question, the end is read."""

_STOP = re.compile(r"\n|[.!?][\"”’')]*\s|。")
_PAUSE = re.compile(r"[,;()—|]")
_TURNS = vocabulary("and but while whereas although though before after which who")
_PARTICLES = vocabulary("of de da di del van von der la le al bin")
_SHORT = vocabulary("mr mrs ms dr prof st mt jr sr gen col lt no vs inc co bros ca rev")

Place = range
"""Some words of a sentence, by their indices."""


class Sentence:
    def __init__(self, text: str, said: Sequence[Word]) -> None:
        self.text = text
        self.words = said
        self.stems = [stem(word.text) for word in said]

    def said(self, at: int) -> str:
        return self.words[at].text if 0 <= at < len(self.words) else ""

    def quote(self, place: Place) -> str:
        return self.text[self.words[place[0]].start : self.words[place[-1]].end][:60]

    def spelt(self, at: int) -> str:
        return self.quote(range(at, at + 1))

    def gap(self, at: int) -> str:
        """What stands between this word and the one before it, articles included."""
        if not 0 < at < len(self.words):
            return ""
        return self.text[self.words[at - 1].end : self.words[at].start]

    def is_capital(self, at: int) -> bool:
        word = self.words[at]
        return self.text[word.start].isupper() and word.text not in FUNCTION_WORDS

    @cached_property
    def held(self) -> frozenset[str]:
        return frozenset(self.stems)

    @cached_property
    def places(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for at, root in enumerate(self.stems):
            found.setdefault(root, []).append(at)
        return found

    @cached_property
    def clauses(self) -> list[int]:
        """For each word, the number of its clause."""
        numbers = [0]
        for last, word in pairwise(self.words):
            turns = word.text in _TURNS or bool(_PAUSE.search(self.text, last.end, word.start))
            numbers.append(numbers[-1] + turns)
        return numbers

    @cached_property
    def names(self) -> list[Place]:
        found: list[Place] = []
        for at, word in enumerate(self.words):
            if not self.is_capital(at) or word.figure or self._is_header(at):
                continue
            linked = self.said(at - 1) in _PARTICLES and self.gap(at - 1) == " "
            if found and found[-1].stop == at - linked and self.gap(at) in (" ", "-", ". ", "."):
                found[-1] = range(found[-1].start, at + 1)
            else:
                found.append(range(at, at + 1))
        return [name for name in found if name != range(1) or not self._only_opens()]

    def _is_header(self, at: int) -> bool:
        return self.gap(at + 1).startswith(":") or self.gap(at + 1) + self.gap(at + 2) == "-: "

    def _only_opens(self) -> bool:
        """A first word has a capital even if it is no name: "Founded in", "Later, he"."""
        opens = self.said(1) in ("in", "on", "by", "at", "as", "to", "he", "she", "it", "they")
        return opens or self.said(0).endswith(("ed", "ing", "ly"))

    @cached_property
    def figures(self) -> list[Place]:
        """A date, or a number with its unit, is one."""
        found: list[Place] = []
        for at, word in enumerate(self.words):
            if word.figure and found and self.words[found[-1].start].start == word.start:
                found[-1] = range(found[-1].start, at + 1)
            elif word.figure:
                found.append(range(at, at + 1))
        return found

    def candidates(self, kind: Kind) -> list[Place]:
        if kind is Kind.TIME:
            return [place for place in self.figures if self.words[place.start].figure in DATED]
        if kind is Kind.NUMBER:
            return [p for p in self.figures if self.words[p.start].figure is Figure.NUMBER]
        return self.names


def sentences(text: str) -> Iterator[Sentence]:
    said, first = words(text), 0
    for at in range(1, len(said)):
        last, word = said[at - 1], said[at]
        is_plain_gap = text[last.end : word.start] in ("", " ")
        stop = None if is_plain_gap else _STOP.search(text, last.end, word.start)
        shortened = (len(last.text) == 1 and not last.figure) or last.text in _SHORT
        if stop and stop[0] != "\n" and (shortened or text[stop.end() : stop.end() + 1].islower()):
            stop = None
        if stop or at - first >= MAX_SENTENCE_WORDS:
            yield Sentence(text, said[first:at])
            first = at
    if said:
        yield Sentence(text, said[first:])


class Passage:
    def __init__(self, extract: Extract) -> None:
        self.sentences = list(sentences(extract.text))
        self.title = frozenset(stem(word.text) for word in words(extract.title))
        self.heading = self.title | {stem(word.text) for word in words(extract.section)}
        self.stems = self.heading.union(*(sentence.stems for sentence in self.sentences))


@dataclass(frozen=True)
class Term:
    stem: str
    forms: frozenset[str]
    """The stems that say the same."""
    at: int
    is_name: bool


class Question(Sentence):
    def __init__(self, text: str) -> None:
        super().__init__(text[-MAX_QUESTION_CHARS:], words(text[-MAX_QUESTION_CHARS:]))
        self.kind = kind_asked(text)
        self.known = self.held
        self.years = {int(word.text) for word in self.words if word.figure is Figure.YEAR}
        terms = {}
        for at, (word, root) in enumerate(zip(self.words, self.stems, strict=True)):
            is_name = at > 0 and self.is_capital(at) and not word.figure
            if is_name or not (word.text in FUNCTION_WORDS or word.text in ASKING_WORDS):
                terms[root] = Term(root, frozenset([root]) if is_name else alike(root), at, is_name)
        self.terms = list(terms.values())
        names = frozenset(term.stem for term in self.terms if term.is_name)
        self.has_names = bool(names)
        self.subject = names or self.known
        """The words that may name it: without capitals, any may."""

    @cached_property
    def phrases(self) -> list[Place]:
        """Its quotations, and its names of several words."""
        found = list(self.names)
        for quoted in re.finditer(r'["“][^"“”]+["”]', self.text):
            inside = [
                at for at, w in enumerate(self.words) if quoted.start() < w.start < quoted.end() - 1
            ]
            found += [range(inside[0], inside[-1] + 1)] if inside else []
        return [place for place in found if len(place) > 1]


def distance(place: Place, at: int) -> int:
    return max(place.start - at, at - place.stop + 1, 0)
