"""Why a sentence that holds the answer does not offer it. Each rule gives a reason, or None."""

import re
from itertools import pairwise

from echo_firewall.verifiers.figures import DATED, Figure
from echo_firewall.verifiers.kinds import Kind
from echo_firewall.verifiers.lexicon import (
    FUNCTION_WORDS,
    NEGATIONS,
    NO_PERSONS,
    TIME_WORDS,
    stem,
)
from echo_firewall.verifiers.spelling import vocabulary
from echo_firewall.verifiers.supports.offers import Offer
from echo_firewall.verifiers.supports.sentences import Place, Sentence, distance

_DENIED_BEFORE = (
    r"\b(?:rather than|instead of|other than|as opposed to|confused with|mistaken for"
    r"|(?:distinct|different) from)(?: \w+)?$"
    r"|\b(?:myth|misconception|untrue|false|not true|no evidence|denied|rumou?r(?:ed|s)?) that\b"
)
_NO_DENIAL = r"\b(?:until|till|before)\b|\bnot (?:only|just)\b|\bno \w+ than\b"
_RETRACTED = r"\b(?:this|that|which|claim|story) (?:is|was) (?:false|untrue|wrong|myth|not true)\b"
_BY_NAME = (
    r"(?i)\b(?:which|what)(?: is the \w+est)? (?:company|team|club|band|river|mountain|university"
    r"|school|party|language|planet|element|animal|actor|actress|author|artist|president|king"
    r"|player|scientist)\b"
)
_ONE_PERSON = r"(?i)\b(?:(?:what|which) (?:wo)?man|surname|first and last name|of the person)\b"
_BOUNDING_YEAR = r"(?i)\b(?:before|after|since|until|as of) \d{4}"
_COUNT_ANYTHING = ("people", "times")
"""What an extract may well count in other words: "passengers", "titles"."""
_NO_LENGTHS = vocabulary(
    "kilometer2 meter2 mile2 foot2 acre hectare kilogram metric_ton dollar percent"
)
_TIME_UNITS = vocabulary("bc ad am pm year day week month")
_DENIED_AFTER = (
    r"(?:(?:is|was|were|are|has|had|have|did|does|do|could|would|will|however) )*"
    r"(?:not(?! only| until| just)|never|no longer|(?:did|does|is|was|were|has|had)nt"
    r"|no (?:part|role|hand)|failed to|refused to|declined|denied|turned down"
    r"|(?:\w+ )?(?:falsely|wrongly|mistakenly|incorrectly|erroneously))\b"
)


def wrong_kind(offer: Offer) -> str | None:
    kind, answer, sentence, place = offer.question.kind, offer.answer, offer.sentence, offer.place
    figures = {sentence.words[at].figure for at in place} - {None}
    has_digit = any(word.figure or word.text[0].isdigit() for word in answer.words)
    only_figures = all(word.figure or word.text in FUNCTION_WORDS for word in answer.words)
    only_figures &= not answer.text.istitle() or not figures.isdisjoint(DATED)
    before = sentence.said(place.start - 1)
    is_body = len(answer.words) > 1 and answer.words[-1].text in NO_PERSONS
    if is_body and kind is Kind.PERSON and re.search(_ONE_PERSON, offer.question.text):
        return "the question asks for a person"
    if kind is Kind.TIME:
        timely = has_digit or any(word.text in TIME_WORDS for word in answer.words)
        if re.search(r"(?i)\b(?:what|which) year\b", offer.question.text):
            era = {"bc", "ad"}.intersection(sentence.stems)
            wrong = not has_digit or not (era or any(len(w.text) > 2 for w in answer.words))
        else:
            wrong = not timely and all(map(answer.is_capital, range(len(answer.words))))
        wrong |= _unit(sentence, place) not in (None, *_TIME_UNITS)
    elif kind is Kind.NUMBER:
        counts = re.search(r"(?i)\bhow many\b", offer.question.text)
        wrong = (
            not has_digit
            and bool(counts or answer.names)
            and answer.said(0) not in ("no", "none", "twice", "once")
        )
        wrong |= bool(figures & {Figure.DAY, Figure.MONTH}) and len(answer.words) == 1
        wrong |= figures == {Figure.YEAR} and before in ("in", "since", "from")
        wrong |= (sentence.said(place.start), sentence.said(place.stop)) == ("1", "of")
        if re.search(r"(?i)\bhow (?:long|tall|high|far|deep|wide)\b", offer.question.text):
            wrong |= _unit(sentence, place) in _NO_LENGTHS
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


def other_things(offer: Offer) -> str | None:
    """An extract that never speaks of stages does not count them in "five million units"."""
    question, sentence, after = offer.question, offer.sentence, offer.place.stop
    counted = [t for t in question.terms if "many" in map(question.said, (t.at - 1, t.at - 2))]
    if not counted or not offer.place or any(t.forms & offer.passage.stems for t in counted):
        return None
    noun = sentence.said(after)
    plural = noun.endswith("s") and noun not in FUNCTION_WORDS and sentence.gap(after) == " "
    if plural and question.known.isdisjoint([sentence.stems[after], *map(stem, _COUNT_ANYTHING)]):
        return f"counts {noun}"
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
    is_denied = not re.search(_NO_DENIAL, before) and any(
        sentence.said(at) in NEGATIONS
        and (at == 0 or not sentence.text[sentence.words[at].start].isupper())
        and not sentence.gap(at + 1).startswith(".")
        for at in range(first, place.start)
    )
    # "X did not attend" denies nothing that was asked, unless the question's words follow.
    clause = clauses[min(place.stop, len(clauses) - 1)]
    rest = {
        root for at, root in enumerate(sentence.stems) if at >= place.stop and clauses[at] == clause
    }
    on_topic = len(rest) <= 3 or any(term.forms & rest for term in offer.question.terms)
    denied_before = is_denied or re.search(_DENIED_BEFORE, before)
    denied_after = re.search(_RETRACTED, after) or (on_topic and re.match(_DENIED_AFTER, after))
    return "denies it" if denied_before or denied_after else None


def other_year(offer: Offer) -> str | None:
    asked, sentence, place = offer.question.years, offer.sentence, offer.place
    if not asked or re.search(_BOUNDING_YEAR, offer.question.text):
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
    if _open_entries(offer, years):
        if place.start < years[0]:
            return f"gives it before {sentence.said(years[0])}, which opens another entry"
        labels = True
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


def _open_entries(offer: Offer, years: list[int]) -> bool:
    """A table that has lost its rows: "2010 Tom Berg for his plays 2011 Li Wen for …"."""
    sentence, starts = offer.sentence, {name.start for name in (offer.place, *offer.rivals)}
    return offer.place.stop not in years and all(
        at + 1 in starts and not (sentence.gap(at) + sentence.gap(at + 1)).strip() for at in years
    )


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
    start, end = sentence.words[first[-1]].end, sentence.words[last.start].start
    between = sentence.text[start:end].strip()
    if between == "and":
        return sentence.said(first.start - 1) == "between"
    return between in ("-", "–", "—", "to", "/", "until", "through", "till")
