"""Where a reply has the very words that it was accepted for."""

import re
from collections.abc import Iterator, Sequence, Set

from echo_core.firewall import Claim, Verdict
from echo_firewall.verifiers.checked.statements import Statement
from echo_firewall.verifiers.clauses import Term, affirmed, stems, terms
from echo_firewall.verifiers.verify import ways_to_support
from echo_firewall.verifiers.words import Searchable, Span

MAX_GAP_CHARS = 12

_LISTING = re.compile(r",? (?:and |& |(?<=, ))(?:the |an? )?|\n(?:\d{1,2}[.)] )?")
_JOINING = re.compile(r"\.? |[-–/]|['’]s | (?:of|of the|to) ")


def cores(claim: Claim, verdict: Verdict, text: str, evidence: Sequence[Statement]) -> list[Span]:
    """In the text's order. What agrees with the verdict's span, and what a rule accepts."""
    at = max(text.find(claim.answer), 0)
    found = list(_contained(claim, verdict, text, at))
    cited = [one for one in evidence if verdict.extract in (one.extract, None)]
    is_negative = "not" in stems(terms(claim.question) + terms(verdict.span or ""))
    meant = set(terms(text) if is_negative else affirmed(text))

    def best(wanted: set[str], among: Sequence[Statement]) -> list[Span]:
        runs = [run for one in among for run in _runs(text, meant, one, wanted)]
        runs.sort(key=lambda run: (len(stems(run) & wanted), -abs(run[0].start - at), len(run)))
        return [(run[0].start, run[-1].end) for run in runs[-1:]]

    if stems(terms(verdict.span or "")) <= stems(terms(claim.question)):
        cited = list(evidence)  # a span that only repeats the question points to no extract
    main = next(filter(None, (best(one, cited) for one in _wanted(claim, verdict, text))), [])
    if main and verdict.score < 1:  # no rule's verdict, so a rule's other phrases have no say
        found = [(a, b) for a, b in found if a < main[0][1] and main[0][0] < b]
    found += main
    for other in verdict.other_spans:
        found += best(stems(terms(other)) - stems(terms(claim.question)), evidence)
    if verdict.span:  # with its small words too, as in "Killer Within"
        quoted = re.finditer(rf"(?i)(?<!\w){re.escape(verdict.span)}(?!\w)", text)
        found += [m.span() for m in quoted if any(a < m.end() and m.start() < b for a, b in found)]
    merged: list[Span] = []
    for start, end in sorted(found):
        if merged and _is_glue(text[merged[-1][1] : start]):
            merged[-1] = merged[-1][0], max(merged[-1][1], end)
        else:
            merged.append((start, end))
    return merged


def _wanted(claim: Claim, verdict: Verdict, text: str) -> list[set[str]]:
    """The span's own words. One that only repeats the question counts where it is a choice."""
    asked, answer = stems(terms(claim.question)), stems(terms(claim.answer))
    span = stems(terms(verdict.span or ""))
    if (span - asked) & stems(terms(text)):
        return [span - asked]
    rest = [answer - asked, span, answer]
    return [span, *rest] if re.search(r"\bor\b", claim.question) else rest


def _is_glue(gap: str) -> bool:
    return len(gap) < MAX_GAP_CHARS and not terms(gap) and not re.search(r"[.!?] ", gap[:2])


def _contained(claim: Claim, verdict: Verdict, text: str, at: int) -> Iterator[Span]:
    for number, extract in enumerate(claim.extracts):
        if verdict.extract not in (number, None):
            continue
        parts = Searchable(extract.text), Searchable(extract.title)
        for way in ways_to_support(claim):
            if all(one in text and any(part.find(one) for part in parts) for one in way):
                for phrase in way:
                    start = text.find(phrase, at if phrase in text[at:] else 0)
                    yield start, start + len(phrase)
                return


def _runs(
    text: str, meant: Set[Term], statement: Statement, wanted: Set[str]
) -> Iterator[list[Term]]:
    """Names, figures and lists of which the statement has every part, and a wanted one."""
    run: list[Term] = []
    for term in terms(text):
        is_held = statement.holds(term) and term in meant
        if run and not (is_held and _continues(text, run[-1], term, wanted)):
            yield from [run] if stems(run) & wanted else ()
            run = []
        run += [term] if is_held else []
    yield from [run] if stems(run) & wanted else ()


def _continues(text: str, last: Term, term: Term, wanted: Set[str]) -> bool:
    gap = text[last.end : term.start]
    if last.stems & wanted and term.stems & wanted:
        return _is_glue(gap)
    alike = (last.is_capital, bool(last.figures)) == (term.is_capital, bool(term.figures))
    named = alike and term.is_name
    return bool((alike and _LISTING.fullmatch(gap)) or (named and _JOINING.fullmatch(gap)))
