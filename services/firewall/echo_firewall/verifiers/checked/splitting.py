"""Parts an accepted reply into what may be said and the rest."""

import re
from collections.abc import Sequence
from itertools import takewhile

from echo_core.firewall import Claim, Verdict
from echo_core.polar import as_statement
from echo_firewall.verifiers.checked.cores import cores
from echo_firewall.verifiers.checked.statements import reservations, statements
from echo_firewall.verifiers.clauses import (
    Clause,
    Sentence,
    affirmed,
    sentences,
    stems,
    terms,
    terms_of,
)
from echo_firewall.verifiers.reads.polar import opening, restatement
from echo_firewall.verifiers.words import Span

MAX_SENTENCES = 40
"""Of a reply. Later ones are unchecked, unless they hold the answer."""

_PRONOUN = re.compile(r"(?i)\W*(?:it|its|he|his|she|her|they|their|this|these|that|those)\b")
_DEPENDENT = re.compile(
    r"(?i)[\s,;:–—-]*(?:[(（]|(?:and|but|wh\w+|because|(?:al)?though|\w+ing)\b)"
)
_VERB = re.compile(r"\b(?:is|are|was|were|has|have|had|does|[a-z]{3,}ed)\b")
_EDGES = " \n,;:—–，；、"


def split(claim: Claim, verdict: Verdict, *, foreign: bool) -> tuple[str, str]:
    text = claim.statement or claim.answer
    reply = _Reply(claim, verdict, text)
    if not reply.cores:  # the extract spells it otherwise, or a foreign verifier saw a paraphrase
        first = claim.answer[: sentences(claim.answer)[0][0].end].strip(_EDGES)
        said = first if foreign else verdict.span if _is_in(verdict, text) else None
        said = said or ""
        return said, "" if said == text else text
    kept = reply.kept()
    output = _joined(text, kept)
    # The reply's "John Charles Daly" has all of the extract's "John Daly", but not in one piece.
    named = terms(verdict.span or "")
    is_name = all(term.is_name for term in named) and _is_in(verdict, text)
    if verdict.span and is_name and stems(terms(output)) < stems(named):
        return verdict.span, text
    return output, _rest(text, kept)


def _is_in(verdict: Verdict, text: str) -> bool:
    """Whether the reply has the verdict's span. For a rule it has, in some spelling."""
    spelt_out = {root for root in stems(terms(verdict.span or "")) if root[1:] or root.isdigit()}
    return verdict.score == 1 or spelt_out <= stems(affirmed(text))


class _Reply:
    def __init__(self, claim: Claim, verdict: Verdict, text: str) -> None:
        self._text, self._evidence = text, statements(claim)
        self._asked = stems(terms(claim.question))
        self._is_polar = bool(as_statement(claim.question)) and not verdict.span
        if self._is_polar:
            word, restating = opening(claim), restatement(claim)
            first = restating or sentences(text)[0][0]
            self.cores = [word.span() if word else (first.start, first.end)]
        else:
            self.cores = cores(claim, verdict, text, self._evidence)
        self._answer = stems(term for term in terms(text) if self._in_core(term.start))

    def kept(self) -> list[Span]:
        kept: list[Span] = []
        for number, sentence in enumerate(sentences(self._text)):
            start, end = sentence[0].start, sentence[-1].end
            follows_on = not start or (kept and kept[-1][1] == start)
            own = [(max(a, start), min(b, end)) for a, b in self.cores if a < end and start < b]
            if own:
                kept += self._around(own, sentence)
            elif number < MAX_SENTENCES and (follows_on or not _PRONOUN.match(self._text, start)):
                kept += self._opening(sentence)
        return kept or self.cores

    def _in_core(self, at: int) -> bool:
        return any(start <= at < end for start, end in self.cores)

    def _reserved(self, clauses: Sentence) -> set[str]:
        return reservations(self._text[clauses[0].start : clauses[-1].end])

    def _around(self, own: list[Span], sentence: Sentence) -> list[Span]:
        """The answer's clauses with the supported ones next to them, or else the answer alone."""
        known = self._asked | stems(terms_of(sentence)) | self._reserved(sentence)

        def holds(clause: Clause) -> bool:
            new = [term for term in clause.terms if not self._in_core(term.start)]
            of: set[str] = set()
            if not self._is_polar:
                new = [term for term in new if not term.stems <= self._asked]
                of = self._answer - self._asked or self._answer
            return not new or any(one.says(new, known, of) for one in self._evidence)

        first = next(n for n, clause in enumerate(sentence) if own[0][0] < clause.end)
        last = next(n for n, clause in enumerate(sentence) if own[-1][1] <= clause.end)
        if not all(map(holds, sentence[first : last + 1])):
            return own
        first -= len(list(takewhile(holds, reversed(sentence[:first]))))
        last += len(list(takewhile(holds, sentence[last + 1 :])))
        if first and _DEPENDENT.match(self._text, sentence[first].start):
            return own
        return [(sentence[first].start, sentence[last].end)]

    def _opening(self, sentence: Sentence) -> list[Span]:
        """As much of another sentence's start as one statement says."""
        found = []
        for count, clause in enumerate(sentence, 1):
            said = terms_of(sentence[:count])
            known = self._asked | self._answer | self._reserved(sentence[:count])
            if said and not any(one.says(said, known) for one in self._evidence):
                break
            has_verb = _VERB.search(self._text, sentence[0].start, clause.end)
            if said and (has_verb or count == len(sentence)):
                found = [(sentence[0].start, clause.end)]
        return found


def _joined(text: str, kept: Sequence[Span]) -> str:
    output, last = "", None
    for start, end in kept:
        if last is not None and start != last:
            output = output.rstrip(_EDGES)
            is_closed = re.search(r"[.!?。][\"”)]?$", output)
            skips_a_stop = re.search(r"[.!?]\s", text[last:start])
            output += " " if is_closed else ". " if skips_a_stop else " … "
        output += text[start:end] if start == last else text[start:end].lstrip(_EDGES)
        last = end
    return output.rstrip(_EDGES)


def _rest(text: str, kept: Sequence[Span]) -> str:
    """An ellipsis stands for each part that was kept between two that were not."""
    edges = [0, *(edge for span in kept for edge in span), len(text)]
    gaps = (text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return " … ".join(gap.strip(_EDGES).lstrip(". ") for gap in gaps if terms(gap))
