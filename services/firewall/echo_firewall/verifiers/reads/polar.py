"""A yes or a no, held to what the entailment model found."""

import re

from echo_core.firewall import Claim
from echo_core.polar import as_statement
from echo_core.reader import Read, Stance
from echo_firewall.verifiers.clauses import Term, stems, terms, yes_or_no

_RESTATES = re.compile(
    r"(?i)\b(?:is|are|was|were|do|does|did|has|have|had|can|will)(?:n.?t|not)?\b"
)


def says_yes(claim: Claim) -> bool | None:
    """None for an answer that is neither. "It does not" is a no."""
    if found := yes_or_no(claim.statement) or yes_or_no(claim.answer):
        return not found["no"]
    sentence, asked = claim.sentence or claim.answer, terms(claim.question)
    said = terms(sentence)
    restates = _RESTATES.search(sentence) or len(said) > 1
    if not restates or not stems(said) <= stems(asked) | {"not"}:
        return None
    return any(term.denies for term in said) == any(term.denies for term in asked)


def weigh(claim: Claim, read: Read, *, yes: bool) -> tuple[float, int | None]:
    """A score, and the extract behind it. An extract that says otherwise lowers it."""

    def strength(stance: Stance, yes: bool) -> float:
        return (stance.yes if yes else stance.no) * _is_about(claim, stance.extract, yes=yes)

    best = max(read.stances, key=lambda stance: strength(stance, yes))
    against = max(strength(stance, not yes) for stance in read.stances)
    return strength(best, yes) * (1 - against), best.extract if strength(best, yes) else None


def _is_about(claim: Claim, number: int, *, yes: bool) -> bool:
    """The model finds a contradiction wherever a text is about something else."""
    section = claim.extracts[number].section_of(number)
    held = [
        term
        for n, extract in enumerate(claim.extracts)
        if extract.section_of(n) == section
        for term in terms(extract.title) + terms(extract.text)
    ]

    def is_met(term: Term) -> bool:
        corrected = term.figures and any(term.figures <= other.figures for other in held)
        return term.denies or term.among(held) or bool(corrected and not yes)

    asked = terms(as_statement(claim.question) or "")
    missing = [term for term in asked if not is_met(term)]
    if any(term.is_capital or term.figures for term in missing):
        return False
    return (
        2 * len(missing) <= len(asked) if yes else len(missing) <= 1 and asked[-1:] != (*missing,)
    )
