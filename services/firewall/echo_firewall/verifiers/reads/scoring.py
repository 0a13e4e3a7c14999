"""From a claim and a reading of its extracts to a verdict. It needs no weights."""

import re
from typing import NamedTuple

from echo_core.errors import InputError
from echo_core.firewall import ABSTENTION, NO_EVIDENCE, Claim, Verdict
from echo_core.reader import Read
from echo_firewall.verifiers.reads import polar
from echo_firewall.verifiers.reads.combiner import Combiner, fitted
from echo_firewall.verifiers.reads.objections import objection
from echo_firewall.verifiers.reads.signals import Comparison
from echo_firewall.verifiers.verify import verify

_MAY_BE_OPEN = re.compile(r"(?i)\b(?:wh(?:o|om|at|ich|en|ere|y)|how)\b")
"""As in "Will Smith starred in which film?"."""


class _Finding(NamedTuple):
    """Its reason holds under any threshold."""

    score: float
    reason: str
    extract: int | None = None
    span: str | None = None
    other_spans: tuple[str, ...] = ()


def score(claim: Claim, read: Read, combiner: Combiner | None = None) -> Verdict:
    combiner = combiner or fitted()
    if verdict := unread(claim, read):
        return verdict
    if read.stances and (yes := polar.says_yes(claim)) is not None:
        found = _of_yes_or_no(claim, read, yes=yes)
    elif read.stances and not _MAY_BE_OPEN.search(claim.question) and not _is_quoted(claim):
        found = _Finding(0, "The reply says neither yes nor no.")
    else:
        found = _of_words(Comparison(claim, read), combiner)
    accepted = found.score >= combiner.threshold
    return Verdict(
        accepted=accepted, output=claim.answer if accepted else ABSTENTION, **found._asdict()
    )


def unread(claim: Claim, read: Read) -> Verdict | None:
    """The verdict where the models have no say."""
    by_rule = verify(claim, "contains-2")
    if by_rule.cause in ("no_answer", "no_evidence"):
        return by_rule
    if not read.english:
        reason = f"The models read only English, so `contains` decided. {by_rule.reason}"
        return by_rule.model_copy(update={"reason": reason, "checked_by": "contains-2"})
    ranked = {number for number, relevance in enumerate(read.relevance) if relevance is not None}
    cited = {span.extract for span in read.spans} | {stance.extract for stance in read.stances}
    if len(read.relevance) != len(claim.extracts) or not cited <= ranked:
        raise InputError("That reading is not of this claim's extracts. Read them again.")
    return None if ranked else NO_EVIDENCE


def _is_quoted(claim: Claim) -> bool:
    """Such as "It is closed on Mondays", which answers in the extract's own words."""
    return verify(claim, "contains-2").accepted


def _of_yes_or_no(claim: Claim, read: Read, *, yes: bool) -> _Finding:
    value, extract = polar.weigh(claim, read, yes=yes)
    if extract is None:
        return _Finding(0, "No extract speaks to the question in that way.")
    reason = f"Extract {extract + 1} comes closest to saying {'yes' if yes else 'no'}."
    return _Finding(round(value, 4), reason, extract)


def _of_words(compared: Comparison, combiner: Combiner) -> _Finding:
    if not (span := compared.agreeing()):
        by_rule = verify(compared.claim, "contains-2")
        value = combiner.score(compared.signals(), overruled=True)
        reason = f"The reader takes nothing of the answer from the extracts. {by_rule.reason}"
        return _Finding(value, reason, by_rule.extract, by_rule.span)
    against, favourite = objection(compared, span), compared.favourite.text
    value = combiner.score(compared.signals(), overruled=bool(against))
    if not against and favourite not in span.text and span.text not in favourite:
        against = f"it prefers “{favourite}”"
    reason = f"The reader takes “{span.text}” from extract {span.extract + 1}"
    reason += f", but {against}." if against else "."
    return _Finding(value, reason, span.extract, span.text, tuple(compared.others(span)))
