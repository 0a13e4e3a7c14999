"""The extracts sentence by sentence, and what one of those can be held to say."""

from collections.abc import Iterator, Sequence, Set
from itertools import islice
from typing import NamedTuple

from echo_core.firewall import Claim
from echo_firewall.verifiers.clauses import Term, sentences, stems, terms, terms_of

MAX_STATEMENTS = 2000


class Statement(NamedTuple):
    extract: int
    terms: list[Term]
    heading: tuple[Term, ...]

    def holds(self, term: Term) -> bool:
        return term.among(self.terms) or term.among(self.heading)

    def says(self, new: Sequence[Term], known: Set[str], of: Set[str] = frozenset()) -> bool:
        """It has the terms, with only known words between them and whom they are `of`, or else
        its own start. So "Quill, whose pupil won a prize" does not say that Quill won one."""
        if not all(map(self.holds, new)):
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
        return all(term.stems & allowed for term in between)


def statements(claim: Claim) -> list[Statement]:
    def every() -> Iterator[Statement]:
        for number, extract in enumerate(claim.extracts):
            heading = terms(extract.title) + terms(extract.section)
            for sentence in sentences(extract.text) or [()]:
                yield Statement(number, terms_of(sentence), heading)

    return list(islice(every(), MAX_STATEMENTS))
