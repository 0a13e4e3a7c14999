"""Why a sentence that holds the answer does not offer it. Each rule gives a reason, or None."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from echo_firewall.figures import DATED, Figure
from echo_firewall.kinds import Kind
from echo_firewall.supports.lexicon import FUNCTION_WORDS, NEGATIONS, TIME_WORDS
from echo_firewall.supports.reading import Passage, Place, Question, Sentence, distance

_DENIED_BEFORE = (
    r"\b(?:rather than|instead of|other than|as opposed to|confused with|mistaken for)(?: \w+)?$"
    r"|\b(?:myth|misconception|untrue|false|not true|no evidence|denied|rumou?r(?:ed|s)?) that\b"
)
_BY_NAME = (
    r"(?i)\b(?:which|what) (?:company|team|club|band|river|mountain|university|school|party|language"
    r"|planet|element|animal|actor|actress|author|artist|president|king|player|scientist)\b"
)
_DENIED_AFTER = (
    r"(?:(?:is|was|were|are|has|had|have|did|does|do|could|would|will|however) )*"
    r"(?:not(?! only| until| just)|never|no longer|(?:did|does|is|was|were|has|had)nt"
    r"|failed to|refused to|declined|denied|turned down"
    r"|(?:\w+ )?(?:falsely|wrongly|mistakenly|incorrectly|erroneously))\b"
)


@dataclass(frozen=True)
class Offer:
    """The answer where it stands. If only the title has it, it is the sentence's unsaid subject."""

    question: Question
    passage: Passage
    sentence: Sentence
    place: Place
    answer: Sentence

    @cached_property
    def kind(self) -> Kind:
        """That of the question, or else of the answer."""
        figures = [word.figure for word in self.answer.words]
        if self.question.kind is not Kind.THING or not figures or not figures[0]:
            return self.question.kind
        return Kind.TIME if figures[0] in DATED else Kind.NUMBER

    @cached_property
    def clause(self) -> set[str]:
        """The stems of the answer's own clause."""
        numbers = self.sentence.clauses
        own = {numbers[at] for at in self.place}
        return {root for root, n in zip(self.sentence.stems, numbers, strict=True) if n in own}

    @cached_property
    def rivals(self) -> list[Place]:
        return self.rivals_in(self.sentence)

    def rivals_in(self, sentence: Sentence) -> list[Place]:
        """Other things of the same kind, which neither the question nor the answer names."""
        found = []
        for place in sentence.candidates(self.kind):
            stems = {sentence.stems[at] for at in place if sentence.said(at) not in FUNCTION_WORDS}
            if self.kind in (Kind.TIME, Kind.NUMBER):
                other = not (
                    stems <= self._said or self._said <= stems or stems <= self.question.known
                )
            else:
                other = stems.isdisjoint(self._said) and stems.isdisjoint(self.question.subject)
                other &= not stems <= self.question.known
            here = (
                sentence is self.sentence
                and place.start < self.place.stop
                and self.place.start < place.stop
            )
            if other and not here:
                found.append(place)
        return found

    @cached_property
    def _said(self) -> frozenset[str]:
        return frozenset(self.answer.stems)


def wrong_kind(offer: Offer) -> str | None:
    kind, answer, sentence, place = offer.question.kind, offer.answer, offer.sentence, offer.place
    figures = {sentence.words[at].figure for at in place} - {None}
    has_digit = any(word.figure or word.text[0].isdigit() for word in answer.words)
    only_figures = all(word.figure or word.text in FUNCTION_WORDS for word in answer.words)
    only_figures &= not answer.text.istitle() or not figures.isdisjoint(DATED)
    before = sentence.said(place.start - 1)
    if kind is Kind.TIME:
        timely = has_digit or any(word.text in TIME_WORDS for word in answer.words)
        if re.search(r"(?i)\b(?:what|which) year\b", offer.question.text):
            era = {"bc", "ad"}.intersection(sentence.stems)
            wrong = not has_digit or not (era or any(len(w.text) > 2 for w in answer.words))
        else:
            wrong = not timely and all(map(answer.is_capital, range(len(answer.words))))
        wrong |= _unit(sentence, place) not in (
            None,
            "bc",
            "ad",
            "am",
            "pm",
            "year",
            "day",
            "week",
            "month",
        )
    elif kind is Kind.NUMBER:
        counts = re.search(r"(?i)\bhow many\b", offer.question.text)
        wrong = (
            not has_digit
            and bool(counts or answer.names)
            and answer.said(0) not in ("no", "none", "twice", "once")
        )
        wrong |= bool(figures & {Figure.DAY, Figure.MONTH}) and len(answer.words) == 1
        wrong |= bool(counts) and figures == {Figure.YEAR} and before in ("in", "since", "from")
    elif kind is Kind.PERSON:
        located = before in ("in", "at", "near")
        wrong = only_figures or (located and sentence.said(place.stop) != "s")
    elif kind is Kind.PLACE:
        wrong = only_figures or (before == "by" and bool(offer.rivals))
    else:
        wrong = only_figures and bool(re.search(_BY_NAME, offer.question.text))
        return "the question asks for a name" if wrong else None
    return f"the question asks for {kind.value}" if wrong else None


def too_vague(offer: Offer) -> str | None:
    question = offer.question
    parts = [part for part in ("day", "month", "year") if part in question.known]
    if question.kind is not Kind.TIME or len(parts) < 2:
        return None
    given = {word.figure.name.lower() for word in offer.answer.words if word.figure}
    lacking = [part for part in parts if part not in given]
    return f"the question also asks for the {lacking[0]}" if lacking else None


def own_subject(offer: Offer) -> str | None:
    """A fuller name for someone whom the question names is no answer to it."""
    question, said = offer.question, offer.answer.stems
    if not {"name", "known", "called", "title", "or"}.isdisjoint(w.text for w in question.words):
        return None
    for name in question.names:
        ends = question.stems[name[0]], question.stems[name[-1]]
        if (
            len(name) > 1
            and ends[0] in said
            and ends[1] == said[-1]
            and question.kind is Kind.PERSON
        ):
            return "that is the question's own subject"
    return None


def _unit(sentence: Sentence, place: Place) -> str | None:
    near = sentence.words[place.start : place.stop + 1]
    return next((word.text for word in near if word.figure is Figure.UNIT), None)


def other_measure(offer: Offer) -> str | None:
    """ "How many goals" is not answered by "12 games" beside "3 goals"."""
    question, sentence, place = offer.question, offer.sentence, offer.place
    if question.kind is not Kind.NUMBER or not place:
        return None
    counted = [t for t in question.terms if question.said(t.at - 1) == "many"]
    counted += [t for t in question.terms if question.said(t.at - 1) == "in" and not t.is_name][-1:]
    for term in counted:

        def counts(number: Place, forms: frozenset[str] = term.forms) -> bool:
            labelled = ":" in sentence.gap(number.start)
            near = range(number.start - labelled, min(number.start + 4, len(sentence.words)))
            stop = next(
                (at for at in near if at >= number.stop and _ends_count(sentence, at)), near.stop
            )
            return not forms.isdisjoint(sentence.stems[near.start : stop])

        if not counts(place) and (rival := next(filter(counts, offer.rivals), None)):
            return f"the number asked for there is {sentence.quote(rival)}"
    return None


def _ends_count(sentence: Sentence, at: int) -> bool:
    turns = sentence.clauses[at] != sentence.clauses[at - 1]
    return turns or sentence.said(at) in FUNCTION_WORDS


def negated(offer: Offer) -> str | None:
    sentence, place, clauses = offer.sentence, offer.place, offer.sentence.clauses
    if any(word.text in NEGATIONS for word in (*offer.question.words, *offer.answer.words)):
        return None
    first = clauses.index(clauses[place.start])
    before = " ".join(word.text for word in sentence.words[first : place.start])
    after = " ".join(word.text for word in sentence.words[max(place.stop, 1) :])
    denials = [
        at
        for at in range(first, place.start)
        if sentence.said(at) in NEGATIONS
        and (at == 0 or not sentence.text[sentence.words[at].start].isupper())
        and not sentence.gap(at + 1).startswith(".")
        and not re.search(
            r"\b(?:until|till|before)\b|\bnot (?:only|just)\b|\bno \w+ than\b", before
        )
    ]
    # "X did not attend" denies nothing that was asked, unless the question's words follow.
    clause = clauses[min(place.stop, len(clauses) - 1)]
    rest = {
        root for at, root in enumerate(sentence.stems) if at >= place.stop and clauses[at] == clause
    }
    on_topic = len(rest) <= 3 or any(term.forms & rest for term in offer.question.terms)
    if (
        denials
        or re.search(_DENIED_BEFORE, before)
        or (on_topic and re.match(_DENIED_AFTER, after))
    ):
        return "denies it"
    return None


def other_year(offer: Offer) -> str | None:
    asked, sentence, place = offer.question.years, offer.sentence, offer.place
    if not asked or re.search(
        r"(?i)\b(?:before|after|since|until|as of) \d{4}", offer.question.text
    ):
        return None
    years = [at for at, word in enumerate(sentence.words) if word.figure is Figure.YEAR]
    right = [at for at in years if any(year in _period(sentence, at) for year in asked)]
    wrong = [at for at in years if at not in right and (at not in place or offer.kind is Kind.TIME)]
    if any(str(year) in offer.passage.heading for year in asked):
        return None
    if not right:
        dated = [
            w.text for s in offer.passage.sentences[:20] for w in s.words if w.figure is Figure.YEAR
        ]
        dated += sorted(root for root in offer.passage.heading if re.fullmatch(r"\d{4}", root))
        elsewhere = any(str(year) in offer.passage.stems for year in asked)
        if wrong and not (elsewhere and offer.kind is Kind.TIME):
            return f"speaks of {sentence.said(wrong[0])}"
        return f"speaks of {dated[0]}" if dated and not elsewhere else None
    if not wrong or not offer.rivals or not place or offer.kind is Kind.TIME:
        return None
    # A list puts each year before its entry, or each one after it.
    labels = any(
        sentence.gap(at + 1).strip() in (":", "–", "-") and sentence.is_capital(at + 1)
        for at in years
    )
    years_lead = labels or years[0] < min(place.start, offer.rivals[0].start)

    def year_of(entry: Place) -> int:
        def remoteness(at: int) -> tuple[bool, bool, int]:
            apart = not labels and sentence.clauses[at] != sentence.clauses[entry.start]
            return apart, (at < entry.start) != years_lead, distance(entry, at)

        return min(years, key=remoteness)

    own = year_of(place)
    if own in wrong and (labels or any(year_of(r) in right for r in offer.rivals)):
        return f"gives it for {sentence.said(own)}"
    return None


def _period(sentence: Sentence, at: int) -> range:
    """The years that the year here stands for: itself, or the range that it opens or closes."""
    year = int(sentence.said(at))
    dates = [p for p in sentence.figures if sentence.words[p[-1]].figure is Figure.YEAR]
    for first, last in pairwise(dates):
        if at in (first[-1], last[-1]) and is_range(sentence, first, last):
            start, end = int(sentence.said(first[-1])), int(sentence.said(last[-1]))
            return range(min(start, year), max(end, year) + 1)
    return range(year, year + 1)


def is_range(sentence: Sentence, first: Place, last: Place) -> bool:
    between = sentence.text[
        sentence.words[first[-1]].end : sentence.words[last.start].start
    ].strip()
    if between == "and":
        return sentence.said(first.start - 1) == "between"
    return between in ("-", "–", "—", "to", "/", "until", "through", "till")


def other_subject(offer: Offer) -> str | None:
    """The extract lacks a name or number of the question's, and has another in its place."""
    question, sentence = offer.question, offer.sentence
    names = [term for term in question.terms if term.is_name]
    if names and not any(_is_held(term.stem, offer) for term in names):
        return f"does not mention {question.quote(range(names[0].at, names[0].at + 1))}"
    for term in question.terms:
        figure = question.words[term.at].figure
        numbered = figure in (Figure.NUMBER, Figure.ORDINAL)
        if numbered and (term.stem in offer.clause or term.stem in offer.passage.heading):
            continue
        is_object = term is question.terms[-1] and len(question.terms) <= 3
        held = _is_held(term.stem, offer) or not term.forms.isdisjoint(offer.passage.stems)
        if not numbered and (held or not (term.is_name or is_object)):
            continue
        for at, word in enumerate(sentence.words):
            if numbered:
                fits = word.figure in (Figure.NUMBER, Figure.ORDINAL)
            elif not term.is_name:
                fits = (
                    word.text not in FUNCTION_WORDS
                    and question.gap(term.at) == sentence.gap(at) != " "
                )
            else:
                fits = sentence.is_capital(at) and not word.figure and len(word.text) > 1
            new = sentence.stems[at] not in question.known and at not in offer.place
            if term.stem in sentence.stems:
                new &= sentence.clauses[at] == sentence.clauses[offer.place.start]
            if fits and new and _same_slot(question, term.at, sentence, at):
                return f"speaks of {sentence.quote(range(at, at + 1))} instead"
    return None


def other_rank(offer: Offer) -> str | None:
    """The second largest is not the largest, nor a former capital the capital."""
    question, sentence = offer.question, offer.sentence
    present = {"is", "are"}.intersection(question.stems) and "former" not in question.known
    for at in range(offer.place.start, len(sentence.words) - 1) if present else ():
        if sentence.said(at) == "former" and sentence.stems[at + 1] in question.known:
            if not any(distance(r, at) < distance(offer.place, at) for r in offer.rivals):
                return f"speaks of the {sentence.quote(range(at, at + 2))}"
    ranks = [
        at for at, w in enumerate(sentence.words) if w.figure is Figure.ORDINAL and w.text != "1"
    ]
    for at in ranks:
        best = sentence.said(at + 1)
        if (
            best in question.stems
            and best.endswith(("est", "most"))
            and sentence.said(at) not in question.known
        ):
            nearer = any(distance(r, at) < distance(offer.place, at) for r in offer.rivals)
            if not nearer and sentence.stems.count(best) == 1:
                return f"speaks of the {sentence.quote(range(at, at + 2))}"
    return None


def _is_held(name: str, offer: Offer) -> bool:
    """Also as an adjective ("Italian"), misspelt at its end, or as initials."""
    if name in offer.passage.stems:
        return True
    sentence = offer.sentence
    initials = "".join(w.text[0] for at, w in enumerate(sentence.words) if sentence.is_capital(at))
    if len(name) <= 5 and name in initials:
        return True
    start = name[: max(4, len(name) - 2)]
    near = offer.passage.heading.union(sentence.stems)
    return any(len(root) > 3 and (root.startswith(start) or name.startswith(root)) for root in near)


def _same_slot(question: Question, asked: int, sentence: Sentence, at: int) -> bool:
    """Both words have the same neighbour: "Prize in Physics" and "Prize in Chemistry"."""
    for side in (-1, 1):
        for step in (side, 2 * side):
            if not (
                0 <= asked + step < len(question.words) and 0 <= at + step < len(sentence.words)
            ):
                break
            apart = sentence.clauses[at + step] != sentence.clauses[at]
            if apart or question.stems[asked + step] != sentence.stems[at + step]:
                break
            if question.said(asked + step) not in FUNCTION_WORDS:
                return True
    return False
