"""The extracts sentence by sentence, and what one of those can be held to say."""

import re
from collections.abc import Iterator, Sequence, Set
from itertools import islice
from typing import NamedTuple

from echo_core.firewall import Claim
from echo_firewall.verifiers.clauses import Sentence, Term, sentences, stems, terms, terms_of

MAX_STATEMENTS = 2000
_RESERVATION = re.compile(
    r"\b(?:may|might|could|would|if|unless|only|perhaps|possibly|allegedly|reportedly|rumou?red)\b"
)


class Statement(NamedTuple):
    extract: int
    clauses: Sentence
    terms: list[Term]
    heading: tuple[Term, ...]
    reservations: set[str]
    """Its hedges and conditions."""

    def holds(self, term: Term) -> bool:
        return term.among(self.terms) or term.among(self.heading)

    def says(self, new: Sequence[Term], known: Set[str], of: Set[str] = frozenset()) -> bool:
        """It has the terms in their order, with only known words between them and whom they are
        `of`, or else its own start. "Quill, whose pupil won" does not say that Quill won."""
        if not all(map(self.holds, new)) or not self.reservations <= known:
            return False
        anchors = [at for at, term in enumerate(self.terms) if term.stems & of]
        is_titled = not of.isdisjoint(stems(self.heading))
        wanted = stems(new)
        places = [at for at, term in enumerate(self.terms) if term.stems & wanted]
        if not places or (of and not anchors and not is_titled):
            return is_titled
        nearest = min(anchors, key=lambda at: abs(at - places[0]), default=0)
        allowed = {*known, *stems(self.heading)} - {"not"} | wanted
        between = self.terms[min(places[0], nearest) : max(places[-1], nearest) + 1]
        around = [clause for clause in self.clauses if stems(clause.terms) & wanted]
        rest = iter(self.terms)
        return (
            all(term.stems & allowed for term in between)
            and ("not" in wanted or "not" not in stems(terms_of(around)))
            and all(term.among(self.heading) or term.among(rest) for term in new)
        )


def reservations(text: str) -> set[str]:
    return set(_RESERVATION.findall(text))


def statements(claim: Claim) -> list[Statement]:
    def every() -> Iterator[Statement]:
        for number, extract in enumerate(claim.extracts):
            heading = terms(extract.title) + terms(extract.section)
            for clauses in sentences(extract.text) or [()]:
                text = extract.text[clauses[0].start : clauses[-1].end] if clauses else ""
                yield Statement(number, clauses, terms_of(clauses), heading, reservations(text))

    return list(islice(every(), MAX_STATEMENTS))
