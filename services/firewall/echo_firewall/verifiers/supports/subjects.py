"""Whether a sentence is about the question's subject, or about one like it."""

from itertools import pairwise

from echo_firewall.verifiers.figures import Figure
from echo_firewall.verifiers.kinds import Kind
from echo_firewall.verifiers.lexicon import FUNCTION_WORDS, opposite
from echo_firewall.verifiers.supports.offers import Offer
from echo_firewall.verifiers.supports.sentences import Question, Sentence, Term, distance

_NUMBERS = (Figure.NUMBER, Figure.ORDINAL)


def other_subject(offer: Offer) -> str | None:
    """The extract lacks a name or number of the question's, or has another in its place."""
    question, sentence = offer.question, offer.sentence
    needed = [term for term in question.terms if term.is_name] or [
        term
        for term in question.terms[-1:]
        if _is_topic(question, term) and question.said(term.at - 1) in ("of", "for")
    ]
    if needed and not any(_is_held(term, offer) for term in needed):
        return f"does not mention {question.spelt(needed[0].at)}"
    own = sentence.clauses[offer.place.start]
    for term in question.terms:
        if term.forms & offer.clause or term.stem in offer.passage.heading:
            continue
        if others := (opposite(term.stem) & offer.clause) - question.known - offer.answer.held:
            return f"speaks of {sentence.said(sentence.places[min(others)][0])} instead"
        numbered = question.words[term.at].figure in _NUMBERS
        if not (numbered or term.is_name or _is_topic(question, term)):
            continue
        elsewhere = term.stem in sentence.held
        if not (numbered or elsewhere) and _is_held(term, offer):
            continue
        for at, root in enumerate(sentence.stems):
            is_other = root not in question.known and at not in offer.place
            if not is_other or (elsewhere and sentence.clauses[at] != own):
                continue
            if _is_like(question, term, sentence, at) and _same_slot(question, term, sentence, at):
                return f"speaks of {sentence.spelt(at)} instead"
    return None


def _is_topic(question: Question, term: Term) -> bool:
    """A short question ends with what it is about, though that be no name."""
    return term is question.terms[-1] and len(question.terms) <= 3


def _is_like(question: Question, term: Term, sentence: Sentence, at: int) -> bool:
    word = sentence.words[at]
    if question.words[term.at].figure in _NUMBERS:
        return word.figure in _NUMBERS
    if term.is_name:
        return sentence.is_capital(at) and not word.figure and len(word.text) > 1
    return word.text not in FUNCTION_WORDS and question.gap(term.at) == sentence.gap(at) != " "


def other_rank(offer: Offer) -> str | None:
    """The second largest is not the largest, nor a former capital the capital."""
    question, sentence = offer.question, offer.sentence
    present = not question.known.isdisjoint(("is", "are"))
    for at, (word, following) in enumerate(pairwise(sentence.words)):
        if word.text in question.known or sentence.stems[at + 1] not in question.known:
            continue
        lesser = word.figure is Figure.ORDINAL and word.text != "1"
        lesser &= following.text.endswith(("est", "most"))
        if not (lesser or (present and word.text == "former" and at > offer.place.start)):
            continue
        nearer = any(distance(rival, at) < distance(offer.place, at) for rival in offer.rivals)
        if not nearer and sentence.stems.count(sentence.stems[at + 1]) == 1:
            return f"speaks of the {sentence.quote(range(at, at + 2))}"
    return None


def other_turn(offer: Offer) -> str | None:
    """The first recipient is not the second woman to receive it."""
    sentence = offer.sentence
    asked = {word.text for word in offer.question.words if word.figure is Figure.ORDINAL} - {"1"}
    if not asked or asked & offer.passage.stems:
        return None
    for at in range(max(offer.place.start - 6, 0), min(offer.place.stop + 4, len(sentence.words))):
        if sentence.words[at].figure is Figure.ORDINAL and at not in offer.place:
            return f"speaks of the {sentence.spelt(at)} instead"
    return None


def _is_held(term: Term, offer: Offer) -> bool:
    """Also as an adjective ("Italian"), misspelt at its end, or as initials."""
    name = term.stem
    if term.forms & offer.passage.stems:
        return True
    sentence = offer.sentence
    initials = "".join(w.text[0] for at, w in enumerate(sentence.words) if sentence.is_capital(at))
    if len(name) <= 5 and name in initials:
        return True
    start = name[: max(4, len(name) - 2)]
    near = offer.passage.heading.union(sentence.stems)
    return any(len(root) > 3 and (root.startswith(start) or name.startswith(root)) for root in near)


def _same_slot(question: Question, term: Term, sentence: Sentence, at: int) -> bool:
    """Both words have the same neighbour: "Prize in Physics" and "Prize in Chemistry"."""
    for side in (-1, 1):
        for step in (side, 2 * side):
            asked, said = term.at + step, at + step
            if not (0 <= asked < len(question.words) and 0 <= said < len(sentence.words)):
                break
            apart = sentence.clauses[said] != sentence.clauses[at]
            if apart or question.stems[asked] != sentence.stems[said]:
                break
            if question.said(asked) not in FUNCTION_WORDS:
                return True
    return False


def own_subject(offer: Offer) -> str | None:
    """A fuller name for someone whom the question names is no answer to it."""
    question, said = offer.question, offer.answer.stems
    if not {"name", "known", "called", "title", "or"}.isdisjoint(w.text for w in question.words):
        return None
    for name in question.names if question.kind is Kind.PERSON else ():
        first, last = question.stems[name[0]], question.stems[name[-1]]
        if len(name) > 1 and first in said and last == said[-1]:
            return "that is the question's own subject"
    return None
