"""Weighs each mention of the answer against the question, and against its rivals."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from echo_core.firewall import Extract
from echo_firewall.verifiers.kinds import FIGURES
from echo_firewall.verifiers.supports import objections, roles, subjects
from echo_firewall.verifiers.supports.offers import Offer
from echo_firewall.verifiers.supports.sentences import (
    MAX_SENTENCE_WORDS,
    Passage,
    Place,
    Question,
    Sentence,
    distance,
)
from echo_firewall.verifiers.words import Span, words


class Strictness(NamedTuple):
    min_fit: float
    """Below this, an extract is about something else."""
    figure_lead: float
    """How much better a rival must fit to displace a date or number."""
    name_lead: float
    """The same for a name. Many rival names are not of the kind asked for."""


STRICT = Strictness(0.28, 0.08, 0.13)
LENIENT = Strictness(0.1, 0.25, 0.45)
"""For a question without capitals, whose fit is a worse guide: its names cannot be told."""
MIN_PAGE_SHARE = 0.5
"""A page must have this much of what the best page has of the question."""
MIN_FIT_UNSEEN = 0.45
"""Where no extract has one of the question's names or quotations, search has likely missed."""
IN_HEADING, IN_OTHER_SENTENCE = 0.7, 0.4
MAX_OFFERS = 12
MAX_RIVAL_SENTENCES = 100

_RULES = (
    objections.wrong_kind,
    objections.too_vague,
    subjects.own_subject,
    objections.negated,
    objections.other_year,
    subjects.other_subject,
    subjects.other_rank,
    subjects.other_turn,
    objections.other_measure,
    objections.other_things,
    roles.of_a_relative,
    roles.beside_the_point,
    roles.other_role,
    roles.other_date,
    roles.reversed_roles,
)


class Mention(NamedTuple):
    extract: int
    phrases: list[str]
    """The reading of the answer that the extract holds."""
    span: Span
    in_title: bool


def weigh(
    question: str, extracts: dict[int, Extract], mentions: list[Mention]
) -> tuple[Mention, str | None]:
    """A mention that supports the answer, or else the likeliest one and what speaks against it."""
    asked = Question(question)
    passages = {number: Passage(extract) for number, extract in extracts.items()}
    scale = _Scale(asked, list(passages.values()))
    offers = [
        (scale.fit(offer.passage, offer.sentence, offer.place), mention, offer)
        for mention in mentions[:200]
        for offer in _offers(asked, passages, mention)
    ]
    offers.sort(key=lambda weighed: -weighed[0])
    refused: list[tuple[Mention, str]] = []
    best_fit: dict[int, float] = {}
    for fit, mention, offer in offers[:MAX_OFFERS]:
        # A passing mention does not undo what the same extract says more to the point.
        if fit < 0.8 * best_fit.setdefault(mention.extract, fit):
            continue
        reasons = (rule(offer) for rule in _RULES)
        if not (reason := next(filter(None, reasons), None) or scale.objection(offer, fit)):
            return mention, None
        refused.append((mention, reason))
    return refused[0] if refused else (mentions[0], "says nothing of it")


def _offers(question: Question, passages: dict[int, Passage], mention: Mention) -> Iterator[Offer]:
    passage = passages[mention.extract]
    claimed = ", ".join(mention.phrases)
    answer = Sentence(claimed, words(claimed)[:MAX_SENTENCE_WORDS])
    if not passage.sentences:
        return
    if mention.in_title:
        for sentence in passage.sentences[:MAX_OFFERS]:
            short = [at for at, root in enumerate(sentence.stems) if root == answer.stems[-1]]
            place = range(short[0], short[0] + 1) if short else range(0)
            yield Offer(question, passage, sentence, place, answer)
        return
    start, end = mention.span
    # A page opens with its subject's full name, and goes on with "she".
    if start == 0 and len(passage.title) > 1 and passage.title < answer.held:
        page = [other for other in passages.values() if other.title == passage.title]
        for other in page[:MAX_OFFERS]:
            for sentence in other.sentences[other is passage : MAX_OFFERS]:
                yield Offer(question, other, sentence, range(0), answer)
    after = bisect_right(passage.sentences, start, key=lambda sentence: sentence.words[0].start)
    sentence = passage.sentences[max(after - 1, 0)]
    inside = [at for at, word in enumerate(sentence.words) if word.start < end and start < word.end]
    if inside[:1] == [0]:
        for later in passage.sentences[after : after + 2]:
            if later.held & {"he", "she"}:
                yield Offer(question, passage, later, range(0), answer)
    if inside:
        yield Offer(question, passage, sentence, range(inside[0], inside[-1] + 1), answer)


class _Scale:
    """A term weighs more if it is a name or a figure, and if few extracts have it."""

    def __init__(self, question: Question, passages: list[Passage]) -> None:
        self._passages = passages
        self._terms = question.terms
        self._weights = []
        for term in question.terms:
            share = sum(not term.forms.isdisjoint(p.stems) for p in passages) / len(passages)
            telling = term.is_name or question.words[term.at].figure
            self._weights.append((1.5 if telling else 1) * (1.5 - share if share else 0.5))

    def fit(self, passage: Passage, sentence: Sentence, place: Place) -> float:
        """From 0 to 1: how much of the question stands close to these words."""
        total = 0.0
        for term, weight in zip(self._terms, self._weights, strict=True):
            if term.forms.isdisjoint(passage.stems):
                continue
            closeness = IN_OTHER_SENTENCE if term.forms.isdisjoint(passage.heading) else IN_HEADING
            for root in term.forms & sentence.held:
                for at in sentence.places[root]:
                    clauses = abs(sentence.clauses[at] - sentence.clauses[place.start])
                    steps = distance(place, at) + 3 * clauses
                    closeness = max(closeness, 0.5 + 0.5 / (1 + steps / 8))
            total += weight * closeness
        return total / sum(self._weights) if self._weights else 1

    def _at_best(self, passage: Passage, sentence: Sentence) -> float:
        """No place in the sentence fits better than this."""
        total = sum(
            weight * (IN_HEADING if term.forms.isdisjoint(sentence.held) else 1)
            for term, weight in zip(self._terms, self._weights, strict=True)
            if not term.forms.isdisjoint(passage.stems)
        )
        return total / sum(self._weights) if self._weights else 1

    def _coverage(self, passage: Passage) -> float:
        weighed = zip(self._terms, self._weights, strict=True)
        return sum(weight for term, weight in weighed if not term.forms.isdisjoint(passage.stems))

    def _is_off_topic(self, title: frozenset[str]) -> bool:
        own = max(self._coverage(passage) for passage in self._passages if passage.title == title)
        return own < MIN_PAGE_SHARE * max(map(self._coverage, self._passages))

    def _unseen(self, question: Question) -> Place | None:
        seen = frozenset().union(*(passage.stems for passage in self._passages))
        for phrase in question.phrases:
            met = [not term.forms.isdisjoint(seen) for term in self._terms if term.at in phrase]
            if met and 2 * sum(met) <= len(met) and not met[-1]:
                return phrase
        return None

    def objection(self, offer: Offer, fit: float) -> str | None:
        strictness = STRICT if offer.question.has_names else LENIENT
        if fit < strictness.min_fit or self._is_off_topic(offer.passage.title):
            return "is about something else"
        if fit < MIN_FIT_UNSEEN and (unseen := self._unseen(offer.question)):
            return f"no extract mentions {offer.question.quote(unseen)}"
        if offer.kind not in FIGURES and not offer.answer.names:
            return None
        lead = strictness.figure_lead if offer.kind in FIGURES else strictness.name_lead
        every = [(p, sentence) for p in self._passages for sentence in p.sentences[:MAX_OFFERS]]
        for passage, sentence in every[:MAX_RIVAL_SENTENCES]:
            if passage is not offer.passage and self._at_best(passage, sentence) <= fit + lead:
                continue
            for rival in offer.rivals_in(sentence):
                instead = offer.moved_to(passage, sentence, rival)
                better = (
                    offer.resembles(instead) and self.fit(passage, sentence, rival) > fit + lead
                )
                if (better or _says_more(instead, offer)) and not any(r(instead) for r in _RULES):
                    return f"{sentence.quote(rival)} fits the question better"
        return None


def _says_more(rival: Offer, offer: Offer) -> bool:
    """Of two like clauses, the rival's has all that the answer's has of the question, and more."""
    if rival.passage is not offer.passage:
        return False
    terms = offer.question.terms
    own, theirs = ({term.stem for term in terms if term.forms & o.clause} for o in (offer, rival))
    nearly_all = 3 * len(theirs) >= 2 * len(terms)
    if not own and offer.kind in FIGURES and rival.sentence is offer.sentence:
        return nearly_all
    return bool(own) and own < theirs and nearly_all and not theirs - own <= offer.passage.heading
