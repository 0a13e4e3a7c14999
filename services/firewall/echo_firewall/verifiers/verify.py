"""No extract, no claim: the two rules, each from a claim to its verdict."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import chain

from echo_core.errors import InputError
from echo_core.firewall import ABSTENTION, NO_ANSWER, NO_EVIDENCE, Claim, Extract, Policy, Verdict
from echo_firewall.verifiers.claims import is_no_answer, readings
from echo_firewall.verifiers.supports.weighing import Mention, weigh
from echo_firewall.verifiers.words import Searchable

MAX_EVIDENCE_CHARS = 2**20
MAX_PHRASES = 50
"""A reply that adds more phrases than this to its question must stand whole in an extract."""
MAX_MENTIONS = 20
"""Of one phrase in one extract."""

Facts = dict[int, Extract]
"""The extracts that are not empty, by their place in the claim."""


def contains(claim: Claim, facts: Facts, mentions: Iterator[Mention]) -> Verdict:
    """Any extract that holds the answer will do."""
    mention = next(mentions)
    return _citing(claim, mention, f"contains {_what(claim, mention)}", accepted=True)


def supports(claim: Claim, facts: Facts, mentions: Iterator[Mention]) -> Verdict:
    """One must also be about what was asked, and meet no objection."""
    found = list(mentions)
    mention, objection = weigh(claim.question, facts, found)
    what = _what(claim, found[0])
    if objection:
        return _citing(claim, mention, f"contains {what}, but {objection}", accepted=False)
    return _citing(claim, mention, f"is about what was asked, and offers {what}", accepted=True)


RULES: dict[Policy, Callable[[Claim, Facts, Iterator[Mention]], Verdict]] = {
    "contains-2": contains,
    "supports-2": supports,
}


@lru_cache(maxsize=2048)  # models share their extracts, and often their answers
def verify(claim: Claim, policy: Policy = "contains-2") -> Verdict:
    """Refuses an answer that no extract holds, and leaves any other to the rule."""
    if is_no_answer(claim.answer):
        return NO_ANSWER
    sizes = [len(one.text) + len(one.title) + len(one.section) for one in claim.extracts]
    if sum(sizes) > MAX_EVIDENCE_CHARS:
        raise InputError(
            f"The extracts for {claim.question[:60]!r} are over {MAX_EVIDENCE_CHARS:,} "
            "characters in all. Give fewer extracts."
        )
    facts = {number: extract for number, extract in enumerate(claim.extracts) if sizes[number]}
    if not facts:
        return NO_EVIDENCE
    ways = ways_to_support(claim)
    if not ways:
        return Verdict(accepted=False, reason="The answer only repeats the question.")
    mentions = _mentions(ways, facts)
    if not (first := next(mentions, None)):
        return Verdict(accepted=False, reason="No extract contains the answer.")
    return RULES[policy](claim, facts, chain([first], mentions))


def ways_to_support(claim: Claim) -> list[list[str]]:
    """Cut out of its sentence, "sung by Ana Reis" no longer shows that its verb only frames it."""
    said = filter(None, (claim.answer, claim.sentence))
    return [w for text in said for w in readings(claim.question, text) if len(w) <= MAX_PHRASES]


def _mentions(ways: list[list[str]], facts: Facts) -> Iterator[Mention]:
    """Where the extracts that hold a whole reading have its first phrase."""
    for number, extract in facts.items():
        text, title = Searchable(extract.text), Searchable(extract.title)
        for way in ways:
            if all(text.find(phrase) or title.find(phrase) for phrase in way):
                # A sentence's name or figure says more than its verb.
                phrase = next((phrase for phrase in way if not phrase.islower()), way[0])
                in_text = text.find(phrase, MAX_MENTIONS)
                for span in in_text or title.find(phrase):
                    yield Mention(number, way, span, in_title=not in_text)
                break


def _what(claim: Claim, mention: Mention) -> str:
    return "the answer" if mention.phrases == [claim.answer] else "what the answer claims"


def _citing(claim: Claim, mention: Mention, what_it_does: str, *, accepted: bool) -> Verdict:
    extract = claim.extracts[mention.extract]
    return Verdict(
        accepted=accepted,
        output=claim.answer if accepted else ABSTENTION,
        reason=f"Extract {mention.extract + 1} {what_it_does}.",
        extract=mention.extract,
        span=(extract.title if mention.in_title else extract.text)[slice(*mention.span)],
    )
