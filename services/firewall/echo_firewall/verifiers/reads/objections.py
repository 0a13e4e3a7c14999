"""What speaks against an answer, however well some of its words agree with the reader.

These are rules, because judged replies have too few such cases to fit them. Above all, their
questions nearly always have their own passage among the extracts.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from echo_core.reader import Span
from echo_firewall.verifiers.clauses import Term, affirmed, stems, terms
from echo_firewall.verifiers.figures import DATED
from echo_firewall.verifiers.kinds import FIGURES, Kind
from echo_firewall.verifiers.reads.signals import Comparison

SHORT_TERMS = 3
"""An answer that adds no more than this to its question has committed itself."""
SLIGHT = 0.25
"""Of the whole reply's agreement."""
NO_ANSWER_MARGIN = -8
"""Below this the reader has found nothing, and has only named the least unlikely words."""


def objection(compared: Comparison, span: Span) -> str | None:
    """`span` is the one that agrees best with the reply."""
    rules = [_mere_mention, _other_choice, _near_miss]
    if not compared.supports:
        rules += [_other_figure, _denied, _other_answer, _undecided, _other_item]
    return next(filter(None, (rule(compared, span) for rule in rules)), None)


def _mere_mention(compared: Comparison, span: Span) -> str | None:
    """An objection of `supports` stands where the reader is unsure, or quotes the question back.

    That rule judges a question by its names, so without capitals it is not heard.
    """
    is_off_topic = span.margin < NO_ANSWER_MARGIN and compared.relevance[span.extract] < 0
    has_names = any(term.is_capital and term.start for term in terms(compared.claim.question))
    is_unsure = span.margin < 0 or compared.new(terms(span.text)) != list(terms(span.text))
    is_doubted = is_unsure and has_names and compared.contains and not compared.supports
    return "that extract does not answer the question" if is_off_topic or is_doubted else None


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
    named = [term for term in compared.new(terms(claim.answer)) if _is_name([term])]
    if named and not compared.new(terms(span.text)):
        return None if any(t.among(compared.held) for t in named) else "the question says that"
    return None


def _near_miss(compared: Comparison, span: Span) -> str | None:
    """Maria Barro is not Ines Barro, nor json.load json.loads."""
    answer = compared.claim.answer
    ours, theirs = compared.new(terms(answer)), compared.new(terms(span.text))
    is_code = re.fullmatch(r"\w+(?:[._]\w+)+(?:\(\))?", answer)
    is_name = _is_name(ours) and _is_name(theirs) and not re.search(r"[,&]| and ", answer)
    is_name = is_name and not any(term.figures for term in ours)
    if not (is_code or is_name) or max(len(ours), len(theirs)) > SHORT_TERMS:
        return None
    only_ours, only_theirs = stems(ours) - stems(theirs), stems(theirs) - stems(ours)
    is_short_for = any(a.startswith(b) or b.startswith(a) for a in only_ours for b in only_theirs)
    if only_ours and only_theirs and (is_code or not is_short_for):
        return f"that is not “{answer[:60]}”"
    return None


def _other_figure(compared: Comparison, span: Span) -> str | None:
    """A year is no evidence for a day, nor 12 km for 12 miles. `contains` knows more spellings."""
    answer = compared.claim.answer
    figures = _asked_figures(compared, compared.new(terms(answer)))
    if not figures or figures[0].among(compared.held) or compared.contains:
        return None
    return f"no extract has {answer[figures[0].start : figures[0].end][:60]}"


def _denied(compared: Comparison, span: Span) -> str | None:
    claim = compared.claim
    if any(term.denies for term in terms(claim.question) + terms(span.text)):
        return None
    is_denied = _is_slight(compared, affirmed(claim.statement or claim.answer))
    return "the reply denies it" if is_denied else None


def _other_answer(compared: Comparison, span: Span) -> str | None:
    """A reply that has named its answer gets no credit for another that it mentions later."""
    claim = compared.claim
    new = compared.new(terms(claim.answer))
    if compared.kind in FIGURES:
        named = bool(_asked_figures(compared, new))
    else:
        named = _is_name(new[-1:]) and (_is_name(new) or compared.kind is Kind.PERSON)
    said = terms(claim.sentence or claim.answer)
    if named and len(new) <= SHORT_TERMS and _is_slight(compared, said):
        return f"the reply's own answer is “{claim.answer[:60]}”"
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
    return bool(found) and all(term.is_capital or term.figures for term in found)


def _is_slight(compared: Comparison, said: Sequence[Term]) -> bool:
    return compared.agreement(said) < SLIGHT * compared.agreement(compared.said)
