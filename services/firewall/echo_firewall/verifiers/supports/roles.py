"""Which role a sentence gives the answer: born or died, director or writer, doer or done to."""

import re
from itertools import pairwise

from echo_firewall.verifiers import lexicon
from echo_firewall.verifiers.kinds import FIGURES, Kind
from echo_firewall.verifiers.lexicon import FUNCTION_WORDS, alike, contrasting, stem
from echo_firewall.verifiers.supports.objections import is_range, negated
from echo_firewall.verifiers.supports.offers import Offer
from echo_firewall.verifiers.supports.sentences import Place, Sentence, Term, distance
from echo_firewall.verifiers.supports.subjects import other_subject

_APART = (
    r"\b(?:named (?:after|for)|(?:years?|days?|months?) (?:after|before)"
    r"|near|border with|rejected)$"
)
_AUXILIARIES = ("did", "does", "do")


def other_role(offer: Offer) -> str | None:
    sentence, term = offer.sentence, _role_asked(offer)
    if not offer.place or not term:
        return None
    others = contrasting(term.stem)
    if offer.kind is Kind.PERSON:
        others |= lexicon.ONLOOKING
    others = others.difference(*(asked.forms for asked in offer.question.terms))
    given = [
        (at, holder)
        for at, root in enumerate(sentence.stems)
        if (root in term.forms or root in others)
        and at not in offer.place
        and not _is_in_a_name(sentence, at)
        and (holder := _holder(offer, at))
    ]
    own = [at for at, holder in given if _together(offer, holder)]
    if any(_roles(offer, at) & term.forms for at in own):
        return None
    if reason := _other_end(offer, term.forms):
        return reason
    takers = (
        offer.moved_to(offer.passage, sentence, holder)
        for at, holder in given
        if at not in own and _roles(offer, at) & term.forms
    )
    taker = next((rival for rival in takers if not (negated(rival) or other_subject(rival))), None)
    unsaid = term.forms.isdisjoint(sentence.held) or term.stem in lexicon.RELATIVES
    roles = {term.stem, *(sentence.stems[at] for at in own)}
    if own and (taker or (unsaid and not any(roles <= group for group in lexicon.OVERLAPPING))):
        return f"gives it as “{sentence.spelt(own[0])}”"
    if taker and offer.kind in FIGURES:
        return f"gives that role to {sentence.quote(taker.place)}"
    return None


def _is_in_a_name(sentence: Sentence, at: int) -> bool:
    """By its capital, unless it opens the sentence or heads a row."""
    is_header = ":" in sentence.gap(at + 1) + sentence.gap(at + 2)
    return at > 0 and sentence.is_capital(at) and not is_header


def _role_asked(offer: Offer) -> Term | None:
    question = offer.question
    plain = [term for term in question.terms if not term.is_name]
    terms = [term for term in plain if contrasting(term.stem)]
    if offer.kind is Kind.TIME:
        terms = [t for t in reversed(terms) if not question.said(t.at).endswith(("er", "or"))]
    terms += [term for term in plain if question.said(term.at - 1) == "who"]
    return terms[0] if terms else None


def beside_the_point(offer: Offer) -> str | None:
    """The sentence sets the answer apart from a rival: "in Sweden, near Norway"."""
    sentence, place = offer.sentence, offer.place
    before = " ".join(word.text for word in sentence.words[max(place.start - 3, 0) : place.start])
    apart = re.search(_APART, before)
    if not apart or offer.kind in FIGURES:
        return None
    is_asked = offer.question.known & set(map(stem, apart[0].split()))
    if not is_asked and (offer.rivals or not offer.answer.names):
        first = place.start - len(apart[0].split())
        return f"has it only as “{sentence.quote(range(first, place.stop))}”"
    return None


def other_date(offer: Offer) -> str | None:
    """The start of a period is not its end, and a date of birth dates nothing else."""
    question, sentence, place = offer.question, offer.sentence, offer.place
    if question.kind is not Kind.TIME or not place:
        return None
    if re.search(r"(?i)\b(?:until|till) (?:what|which|when)\b", question.text):
        return _other_end(offer, lexicon.CLOSING)
    if any(term.forms & lexicon.INCIDENTAL for term in question.terms):
        return None
    for at in reversed(range(max(place.start - 6, 0), place.start)):
        if sentence.stems[at] in lexicon.INCIDENTAL:
            return f"gives it as “{sentence.spelt(at)}”"
        same_date = sentence.words[at].start == sentence.words[place.start].start
        if not (same_date or sentence.said(at) in ("in", "on", "at") or sentence.is_capital(at)):
            break
    return None


def _roles(offer: Offer, at: int) -> frozenset[str]:
    """In "the son of X" and "X's son", X is a parent."""
    sentence, root = offer.sentence, offer.sentence.stems[at]
    owns = offer.place.stop == at - 1 and sentence.said(at - 1) == "s"
    if owns or (at < offer.place.start and sentence.said(at + 1) in ("of", "to")):
        if root in lexicon.CHILDREN:
            return lexicon.PARENTS
        if root in lexicon.PARENTS:
            return lexicon.CHILDREN
    return frozenset([root])


def _holder(offer: Offer, at: int) -> Place | None:
    """The candidate that the role word here belongs to."""
    sentence, clauses = offer.sentence, offer.sentence.clauses
    pairs = offer.kind is not Kind.NUMBER
    while (
        pairs
        and sentence.gap(at + 2) == " "
        and sentence.said(at + 1) == "and"
        and contrasting(sentence.stems[at + 2])
    ):
        at += 2  # "written and directed by"
    candidates = sorted([offer.place, *offer.rivals], key=lambda place: place.start)
    before = next((place for place in reversed(candidates) if place.stop <= at), None)
    after = next((place for place in candidates if place.start > at), None)
    same_clause = before and clauses[before[-1]] == clauses[at]
    if not after:
        return before if same_clause or offer.kind in (Kind.PERSON, Kind.THING) else None
    between = [sentence.said(n) for n in range(at + 1, after.start)]
    if ":" in sentence.gap(after.start) and len(between) <= 1:
        return after  # A row's header.
    close = clauses[after.start] == clauses[at] or (
        not between and "," in sentence.gap(after.start)
    )
    if offer.kind in FIGURES:
        adjacent = before and offer.kind is Kind.NUMBER and distance(before, at) <= 2
        if same_clause and (adjacent or not close):
            return before
        if not close and before and before.start <= 2:
            return before  # "In 1905, he was born"
        return after if close or not before else None
    linked = not between or between[-1] in ("by", "is", "was", "were", "are")
    linked |= between[-1:] in (["in"], ["at"], ["of"], ["from"]) and offer.kind is not Kind.PERSON
    linked |= (
        between in (["of"], ["to"]) and sentence.stems[at] in lexicon.PARENTS | lexicon.CHILDREN
    )
    is_object = not between and before and same_clause and distance(before, at) == 1
    is_object = is_object and not sentence.said(at).endswith(("ing", "stars"))
    return after if close and linked and not is_object else before


def _together(offer: Offer, holder: Place) -> bool:
    """The holder is the answer, or stands in one list with it."""
    first, last = sorted((holder, offer.place), key=lambda place: place.start)
    sentence = offer.sentence
    listed = {at for place in offer.rivals for at in place}
    return all(
        (at in listed or at == last.start or sentence.said(at) in ("and", "or"))
        and ";" not in sentence.gap(at)
        for at in range(first.stop, last.start + 1)
    )


def _other_end(offer: Offer, forms: frozenset[str]) -> str | None:
    """Of "1879–1955", the first is the birth and the second the death."""
    if offer.kind is not Kind.TIME:
        return None
    for first, last in pairwise(offer.sentence.candidates(Kind.TIME)):
        if is_range(offer.sentence, first, last) and len(offer.place) <= len(first):
            if offer.place.start in last and forms & lexicon.OPENING:
                return "gives it as the end"
            if offer.place.start in first and forms & lexicon.CLOSING:
                return "gives it as the beginning"
    return None


def of_a_relative(offer: Offer) -> str | None:
    """Where her brother was born is not where she was."""
    sentence, clauses = offer.sentence, offer.sentence.clauses
    if offer.kind is Kind.PERSON or offer.question.known & lexicon.RELATIVES:
        return None
    first = clauses.index(clauses[offer.place.start])
    for at in range(first + 1, min(first + 5, offer.place.start)):
        owned = sentence.said(at - 1) in ("his", "her", "s") and (
            at <= first + 2 or sentence.said(at - 1) == "s"
        )
        is_named = offer.kind is Kind.THING and offer.answer.names
        if owned and not is_named and sentence.stems[at] in lexicon.RELATIVES:
            return f"speaks of a {sentence.said(at)}"
    return None


def reversed_roles(offer: Offer) -> str | None:
    """ "Who defeated X?" is not answered by "X defeated Y"."""
    question, sentence, stems = offer.question, offer.sentence, offer.sentence.stems
    if offer.kind in FIGURES or not offer.place:
        return None
    verb = next((t for t in question.terms if not t.is_name and t.forms & lexicon.ONE_WAY), None)
    if not verb:
        wins = any(term.stem in ("win", "won", "winner") for term in question.terms)
        if wins and stems[max(offer.place.start - 1, 0)] in alike("defeat"):
            return "gives it as the loser"
        return None
    parties = {term.stem for term in question.terms if term.is_name}
    passive = "by" in (question.said(verb.at + 1), question.said(0))
    if passive:
        doer = question.said(verb.at + 2)
        wants_doer = question.said(0) == "by" or doer in ("", "whom", "who", "which", "what")
    else:
        wants_doer = not any(word.text in _AUXILIARIES for word in question.words[: verb.at])
    verbs = [at for at, root in enumerate(stems) if root in verb.forms]
    for at in sorted(verbs, key=lambda at: distance(offer.place, at)):
        if distance(offer.place, at) > 5 or _is_noun(sentence, at):
            continue
        follows = offer.place.start > at
        other_side = stems[:at] if follows else stems[at + 1 : at + 6]
        own_side = stems[at + 1 : offer.place.start] if follows else stems[offer.place.stop : at]
        if parties.intersection(other_side) and parties.isdisjoint(own_side):
            is_doer = follows == ("by" in stems[at + 1 : max(offer.place.start, at + 2)])
            return None if is_doer == wants_doer else "has the roles the other way round"
    return None


def _is_noun(sentence: Sentence, at: int) -> bool:
    return sentence.said(at).endswith("er") or sentence.said(at + 1) in FUNCTION_WORDS - {"by"}
