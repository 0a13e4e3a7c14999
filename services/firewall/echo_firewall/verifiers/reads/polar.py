"""A yes or a no, held to what the entailment model found."""

import re
from collections.abc import Sequence
from itertools import takewhile

from echo_core.firewall import Claim
from echo_core.polar import as_statement
from echo_core.reader import Read, Stance
from echo_firewall.verifiers.clauses import (
    Clause,
    Term,
    has_denial,
    sentences,
    stems,
    terms,
    terms_of,
    yes_or_no,
)

_AUXILIARY = re.compile(
    r"(?i)\b(?:is|are|was|were|do|does|did|has|have|had|can|will)(?:n.?t|not)?\b"
)
_BOTH = re.compile(r"(?i)\W*(?:yes,? (?:and|or) no|no,? (?:and|or) yes)\b(?! \w)")


def says_yes(claim: Claim) -> bool | None:
    """None for a reply that is neither. "It does not" is a no, and so is the question denied."""
    if _BOTH.match(claim.answer):
        return None
    if found := opening(claim) or yes_or_no(claim.answer):
        return not found["no"]
    clause = restatement(claim)
    return has_denial(clause.terms) == has_denial(terms(claim.question)) if clause else None


def opening(claim: Claim) -> re.Match[str] | None:
    """The yes or no that opens the reply, or else the answer's sentence in it."""
    text = claim.statement or claim.answer
    return yes_or_no(text) or yes_or_no(text, max(text.find(claim.sentence or claim.answer), 0))


def restatement(claim: Claim) -> Clause | None:
    """The reply's first clause that adds nothing to the question, or only a "not"."""
    text, asked = claim.statement or claim.answer, stems(terms(claim.question))
    for clause in (clause for sentence in sentences(text)[:2] for clause in sentence):
        own = stems(clause.terms) - {"not"}
        if own <= asked and (len(own) > 1 or _AUXILIARY.search(text, clause.start, clause.end)):
            return clause
    return None


def weigh(claim: Claim, read: Read, *, yes: bool) -> tuple[float, int | None]:
    """A score, and the extract behind it. An extract that says otherwise lowers it."""

    def strength(stance: Stance, yes: bool) -> float:
        return (stance.yes if yes else stance.no) * _is_about(claim, stance.extract, yes=yes)

    strengths = [(strength(stance, yes), stance.extract) for stance in read.stances]
    best, extract = max(strengths, key=lambda one: one[0])
    against = max(strength(stance, not yes) for stance in read.stances)
    return best * (1 - against), extract if best else None


def _is_about(claim: Claim, number: int, *, yes: bool) -> bool:
    """The model finds a contradiction wherever a text is about something else, and it will take a
    subject from one sentence and a predicate from another."""
    key = claim.extracts[number].section_of(number)
    section = [one for n, one in enumerate(claim.extracts) if one.section_of(n) == key]
    heading = terms(section[0].title) + terms(section[0].section)
    said = [terms_of(sentence) for one in section for sentence in sentences(one.text)]
    is_unique = re.search(r"[A-Z]\w+ the ", claim.question[3:])  # "Is Tarsk the capital?"
    asked = [
        term for term in terms(as_statement(claim.question, subject="") or "") if not term.denies
    ]

    def lacking(held: Sequence[Term]) -> list[Term]:
        """A no may rest on another figure of the same kind."""
        kinds = [term.figures for term in held if term.figures and not yes]
        missing = (term for term in asked if not term.among([*held, *heading]))
        return [t for t in missing if not (t.figures and any(t.figures <= kind for kind in kinds))]

    nowhere = lacking([term for sentence in said for term in sentence])
    if any(term.is_name for term in nowhere) or len(nowhere) > (len(asked) / 2 if yes else 1):
        return False
    for sentence in said:
        missing = lacking(sentence)
        subject = takewhile(lambda term: not term.among([*asked, *heading]), sentence)
        has_another = any(not term.denies for term in subject) and asked[:1] == missing[:1]
        ends_alike = asked[-1:] != missing[-1:] or (yes and asked[-1:] == nowhere[-1:])
        is_ours = not has_another or (is_unique and not yes)
        if len(missing) < len(asked) and ends_alike and is_ours:
            return True
    return False
