"""What speaks against an answer, however well some of its words agree with the reader.

These are rules, because judged replies have too few such cases to fit them. Above all, their
questions nearly always have their own passage among the extracts.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from echo_core.reader import Span
from echo_firewall.verifiers.clauses import Term, affirmed, has_denial, sentences, stems, terms
from echo_firewall.verifiers.figures import DATED
from echo_firewall.verifiers.kinds import FIGURES, Kind
from echo_firewall.verifiers.reads.directions import turned
from echo_firewall.verifiers.reads.signals import Comparison

SHORT_TERMS = 3
"""An answer that adds no more than this to its question has committed itself."""
NEAR_CHARS = 40
CLEAR_LEAD = 5
"""In margin."""
SLIGHT = 0.25
"""Of the whole reply's agreement."""
NO_ANSWER_MARGIN = -8
"""Below this the reader has found nothing, and has only named the least unlikely words."""
_NO_ANSWER = "that extract does not answer the question"


def objection(compared: Comparison, span: Span) -> str | None:
    """`span` is the one that agrees best with the reply."""
    rules = [_mere_mention, _denied, _turned_round, _other_choice, _near_miss, _in_passing]
    if not compared.supports:
        rules += [_other_figure, _other_answer, _undecided, _other_item]
    return next(filter(None, (rule(compared, span) for rule in rules)), None)


def _mere_mention(compared: Comparison, span: Span) -> str | None:
    """An objection of `supports` stands where the reader is unsure, or quotes the question back.

    That rule judges a question by its names and figures, so without any it is not heard.
    """
    asked, found = terms(compared.claim.question), terms(span.text)
    is_objected = compared.contains and not compared.supports
    if span.margin < NO_ANSWER_MARGIN:
        is_figured = any(term.figures for term in asked)
        if compared.relevance[span.extract] < 0 or (is_objected and is_figured):
            return _NO_ANSWER
    has_names = any(term.is_capital and term.start for term in asked)
    is_unsure = span.margin < 0 or len(compared.new(found)) < len(found)
    return _NO_ANSWER if is_objected and has_names and is_unsure else None


def _other_choice(compared: Comparison, span: Span) -> str | None:
    """The span only repeats the question. To "Which is older, A or B?" a reply may name both."""
    claim, favourite = compared.claim, terms(compared.favourite.text)
    sides = re.split(r"\bor\b", claim.question, maxsplit=1)
    if len(sides) == 2 and not compared.new(favourite):
        own = stems(favourite)
        offered = own | stems(terms(sides[0])[-1:] + terms(sides[1])[:1])
        named = [term for term in affirmed(claim.statement or claim.answer) if term.stems & offered]
        is_other = named and not named[0].stems & own
        return f"it chooses “{compared.favourite.text}”" if is_other else None
    named = [term for term in compared.new(terms(claim.answer)) if term.is_name]
    if named and not compared.new(terms(span.text)):
        return None if any(t.among(compared.held) for t in named) else "the question says that"
    return None


def _near_miss(compared: Comparison, span: Span) -> str | None:
    """Maria Barro is not Ines Barro, and nor is Ines Barro's brother."""
    answer = compared.claim.answer
    ours, theirs = compared.new(terms(answer)), compared.new(terms(span.text))
    if max(len(ours), len(theirs)) > SHORT_TERMS or re.search(r"[,&\d]| and ", answer):
        return None
    only_ours, only_theirs = stems(ours) - stems(theirs), stems(theirs) - stems(ours)
    is_short_for = any(a.startswith(b) or b.startswith(a) for a in only_ours for b in only_theirs)
    is_another = _is_name(ours) and _is_name(theirs) and only_theirs and not is_short_for
    is_theirs = compared.kind is Kind.PERSON and re.search(r"['’]s [a-z]+$", answer)
    return f"that is not “{answer[:60]}”" if only_ours and (is_another or is_theirs) else None


def _in_passing(compared: Comparison, span: Span) -> str | None:
    """The span is the reader's clear choice with more words after it, and the answer is those."""
    best, ours = compared.favourite, compared.new(terms(compared.claim.answer))
    is_longer = best.text in span.text and best.margin - span.margin > CLEAR_LEAD
    is_other = len(ours) <= SHORT_TERMS and stems(compared.said).isdisjoint(stems(terms(best.text)))
    return f"it prefers “{best.text}”" if is_longer and is_other else None


def _other_figure(compared: Comparison, span: Span) -> str | None:
    """A year is no evidence for a day, nor 12 km for 12 miles. `contains` knows more spellings."""
    answer = compared.claim.answer
    figures = _asked_figures(compared, compared.new(terms(answer)))
    if not figures or compared.contains:
        return None
    # A range has its unit at its far end.
    ends = [t for t in figures[:2] if answer[figures[0].end : t.start] in ("", "-", "–", " to ")]
    if all(term.among(compared.held) for term in ends):
        return None
    return f"no extract has {answer[ends[0].start : ends[-1].end][:60]}"


def _denied(compared: Comparison, span: Span) -> str | None:
    claim = compared.claim
    if has_denial(terms(claim.question)):
        return None
    found, said = terms(span.text), stems(compared.said)
    if has_denial(found):
        denied = stems(found) - stems(affirmed(span.text)) - {"not"}
        return "the reply leaves out its “not”" if denied & said and "not" not in said else None
    is_denied = _is_slight(compared, affirmed(claim.statement or claim.answer, compared.asked))
    return "the reply denies it" if is_denied else None


def _turned_round(compared: Comparison, span: Span) -> str | None:
    claim = compared.claim
    text = claim.extracts[span.extract].text
    at = text.find(span.text)
    around = text[max(at - NEAR_CHARS, 0) : at + len(span.text) + NEAR_CHARS]
    is_short = len(compared.new(terms(claim.answer))) <= 2 * SHORT_TERMS
    words = turned(claim.sentence or claim.answer, around, claim.question) if is_short else None
    return f"that does not say “{words}”" if words else None


def _other_answer(compared: Comparison, span: Span) -> str | None:
    """A reply that has named its answer gets no credit for another that it mentions later."""
    claim = compared.claim
    said, answer = claim.sentence or claim.answer, claim.answer
    first = sentences(said)[0][0]
    # "Reed founded it, with help from Quill" has answered by its first comma.
    opens_with_a_name = any(not t.start and t.is_capital for t in compared.new(first.terms))
    if opens_with_a_name and re.match(r", (?!(?:and|or|but|also)\b|wh)[a-z]", said[first.end :]):
        said = answer = said[: first.end]
    new = compared.new(terms(answer))
    if compared.kind in FIGURES:
        named = bool(_asked_figures(compared, new))
    else:
        named = _is_name(new[-1:]) and (_is_name(new) or compared.kind is Kind.PERSON)
    if named and len(new) <= SHORT_TERMS and _is_slight(compared, terms(said)):
        return f"the reply's own answer is “{answer[:60]}”"
    return None


def _undecided(compared: Comparison, span: Span) -> str | None:
    """Between names or figures. Other words around an "or" mostly mean the same."""
    hedge = r"(?i),? or(?: maybe| perhaps| possibly)?\b"
    sides = [compared.new(terms(one)) for one in re.split(hedge, compared.claim.answer)[:20]]
    for before, after in pairwise(sides):
        rivals = before[-SHORT_TERMS:], after[:SHORT_TERMS]
        named = _is_name(before[-1:]) and _is_name(after[:1]) and not compared.contains
        if named and any(_is_slight(compared, one) for one in rivals):
            return "the reply offers another answer too"
    return None


def _other_item(compared: Comparison, span: Span) -> str | None:
    """In a bare list. "Porto, Portugal" is no list."""
    answer, held = compared.claim.answer, stems(compared.held)
    items = re.split(r",? (?:and|&) |[,;] ", answer)
    is_list = re.search(" (?:and|&) ", answer) or (len(items) > 2 and compared.kind is Kind.PERSON)
    is_bare = all(len(item.split()) == 1 for item in items) or _is_name(compared.new(terms(answer)))
    for item in items if is_list and is_bare else ():
        if (own := stems(compared.new(terms(item)))) and own.isdisjoint(held):
            return f"no extract has {item[:60]}"
    return None


def _asked_figures(compared: Comparison, new: Sequence[Term]) -> list[Term]:
    figures = [term for term in new if term.figures]
    if compared.kind not in FIGURES:
        return figures if len(new) <= 2 else []
    wants_a_date = compared.kind is Kind.TIME
    return [term for term in figures if term.figures.isdisjoint(DATED) != wants_a_date]


def _is_name(found: Sequence[Term]) -> bool:
    return bool(found) and all(term.is_name for term in found)


def _is_slight(compared: Comparison, said: Sequence[Term]) -> bool:
    return compared.agreement(said) < SLIGHT * compared.agreed
