"""What the combiner weighs: how an answer stands to the reader's spans and to the extracts."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from echo_core.firewall import Claim
from echo_core.reader import Read, Span
from echo_firewall.verifiers.clauses import Term, sentences, stems, terms
from echo_firewall.verifiers.figures import Figure
from echo_firewall.verifiers.kinds import FIGURES, kind_asked
from echo_firewall.verifiers.verify import verify

MARGIN_SCALE, RELEVANCE_SCALE = 2, 1.5
"""A span's weight grows e-fold with this much more margin, or relevance of its extract."""
NO_MARGIN = -15
MIN_WEIGHT, MAX_OTHERS = 0.02, 4
FOR_THE_ANSWER, FOR_REPEATING = 5, 0.1
"""Which span is cited: one in the answer itself, and seldom one that only repeats the question."""


class Signals(NamedTuple):
    agreement: float
    """Of the reply with the spans, by their weights; its square root."""
    whole_span: float
    """The log of the weight of the spans that agree in full."""
    rival: float
    """The weight that does not agree, times how sure the reader is."""
    margin: float
    """The reader's best."""
    relevance: float
    """The reranker's best."""
    found: float
    """The share of the answer's own words that the relevant extracts have."""
    figure: float
    """Whether a date or a number is asked for."""
    supported: float
    """Whether `supports` accepts it."""
    objected: float
    """Whether `contains` does, and `supports` does not."""


class Comparison:
    """A claim beside what the models found. At least one extract must have been reranked."""

    def __init__(self, claim: Claim, read: Read) -> None:
        self.claim, self.kind = claim, kind_asked(claim.question)
        self.said = terms(claim.statement or claim.answer)
        self.contains = verify(claim, "contains-2").accepted
        self.supports = verify(claim, "supports-2").accepted
        self.asked = stems(terms(claim.question))
        self.relevance = {n: one for n, one in enumerate(read.relevance) if one is not None}
        spans = [span for span in read.spans if terms(span.text) and not _runs_on(span)]
        logits = [
            s.margin / MARGIN_SCALE + self.relevance[s.extract] / RELEVANCE_SCALE for s in spans
        ]
        self.spans = list(zip(spans, _softmax(logits), strict=True))
        """Each with its weight. The weights add up to 1."""
        self._whole = self._weighed(self.said)
        self.agreed = sum(weight * agrees for _, weight, agrees in self._whole)
        """The whole reply's agreement."""
        best: dict[object, float] = {}
        held: dict[object, list[Term]] = {}
        for number, relevance in self.relevance.items():
            extract = claim.extracts[number]
            key = extract.section_of(number)
            best[key] = max(best.get(key, relevance), relevance)
            held.setdefault(key, []).extend(terms(extract.title) + terms(extract.text))
        weights = _softmax([relevance / RELEVANCE_SCALE for relevance in best.values()])
        self._sections = list(zip(map(stems, held.values()), weights, strict=True))
        self.held = [term for found in held.values() for term in found]

    def signals(self) -> Signals:
        claim = self.claim
        margin = max((span.margin for span, _ in self.spans), default=NO_MARGIN)
        own = self._own(terms(claim.sentence or claim.answer))
        return Signals(
            agreement=math.sqrt(self.agreed),
            whole_span=math.log(0.003 + sum(w for _, w, agrees in self._whole if agrees == 1)),
            rival=(1 - self.agreed) / (1 + math.exp(-margin / 4)),
            margin=margin,
            relevance=max(self.relevance.values()),
            found=sum(weight * _share(own, held) for held, weight in self._sections),
            figure=self.kind in FIGURES,
            supported=self.supports,
            objected=self.contains and not self.supports,
        )

    def agreement(self, said: Sequence[Term]) -> float:
        return sum(weight * agrees for _, weight, agrees in self._weighed(said))

    @property
    def favourite(self) -> Span:
        return max(self.spans, key=lambda weighed: weighed[1])[0]

    def agreeing(self) -> Span | None:
        """The span that does most for the reply, and above all for the answer in it."""
        answer = self._weighed(terms(self.claim.answer))
        worth = {}
        for (span, weight, agrees), (*_, directly) in zip(self._whole, answer, strict=True):
            if agrees:
                news = 1 if self.new(terms(span.text)) else FOR_REPEATING
                worth[span] = weight * (agrees**2 + FOR_THE_ANSWER * directly**2) * news
        return max(worth, key=lambda span: worth[span], default=None)

    def others(self, cited: Span) -> list[str]:
        """The reader's further answers that the reply has in full."""
        found, taken, said = [], stems(self.new(terms(cited.text))), stems(self.said)
        for span, weight in sorted(self.spans, key=lambda weighed: -weighed[1]):
            own = stems(self.new(terms(span.text)))
            if weight >= MIN_WEIGHT and own and own <= said and own.isdisjoint(taken):
                found.append(span.text)
                taken |= own
        return found[:MAX_OTHERS]

    def new(self, found: Sequence[Term]) -> list[Term]:
        return [term for term in found if not term.stems <= self.asked]

    def _own(self, found: Sequence[Term]) -> set[str]:
        return stems(found) - self.asked or stems(found)

    def _weighed(self, said: Sequence[Term]) -> list[tuple[Span, float, float]]:
        """Agreement is the share of either's own words that the other has. Figures must match."""
        every, own, figures = stems(said), self._own(said), self._figures(said)
        found = []
        for span, weight in self.spans:
            its = [*terms(span.text), *self._cells(span)]
            theirs = self._figures(its)
            clash = any(figures[kind].isdisjoint(theirs[kind]) for kind in figures.keys() & theirs)
            agrees = max(_share(self._own(its), every), _share(own, stems(its)))
            found.append((span, weight, 0 if clash else agrees))
        return found

    def _cells(self, span: Span) -> list[Term]:
        """A bare number, with the unit that its label gives it in the extract."""
        text = self.claim.extracts[span.extract].text
        found = terms(text) if span.text[-1].isdigit() else ()
        return [t for t in found if text[t.start : t.end] == span.text and Figure.UNIT in t.figures]

    def _figures(self, found: Sequence[Term]) -> dict[Figure, set[str]]:
        by_kind: dict[Figure, set[str]] = {}
        for root, kind in (part for term in self.new(found) for part in term.parts):
            if kind:
                by_kind.setdefault(kind, set()).add(root)
        return by_kind


def _runs_on(span: Span) -> bool:
    """Into the next sentence, which is about something else. A bare list's lines are one."""
    lines = 0 if re.search("[=:]", span.text) else span.text.count("\n")
    return len(sentences(span.text)) > 1 + lines


def _share(own: set[str], others: set[str]) -> float:
    return len(own & others) / len(own) if own else 0


def _softmax(logits: Sequence[float]) -> list[float]:
    odds = [math.exp(logit - max(logits)) for logit in logits]
    return [one / sum(odds) for one in odds]
