"""No extract, no claim: a verdict on one answer, under either policy."""

import hashlib
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from typing import Literal

from echo_core.cam import EXTRACT_CHARS, SLOTS, Cam
from echo_core.errors import InputError
from echo_core.firewall import ABSTENTION, Claim, Extract, Policy, Verdict
from echo_core.wsp import Wsp
from echo_firewall.verifiers.claims import is_no_answer, readings
from echo_firewall.verifiers.supports.weighing import Mention, weigh
from echo_firewall.verifiers.words import Searchable

MAX_PHRASES = 50
"""A reply that adds more phrases than this to its question must stand whole in an extract."""
MAX_MENTIONS = 20
"""Of one phrase in one extract."""


class Part(IntEnum):
    """The relation of a slot's key. Its target and time number the pieces of a long text."""

    TEXT = 1
    TITLE = 2
    ANSWER = 3
    SECTION = 4


def remember(claim: Claim) -> Cam:
    """One question's memory: the extracts as facts, and the answer as a hypothesis."""
    cam = Cam()
    answer = claim.answer[:EXTRACT_CHARS]
    cam.suppose(_key(Part.ANSWER, 0, answer), "model", answer)
    for number, extract in enumerate(claim.extracts):
        parts = {Part.TEXT: extract.text, Part.TITLE: extract.title, Part.SECTION: extract.section}
        for part, text in parts.items():
            for piece, at in enumerate(range(0, len(text), EXTRACT_CHARS)):
                held = text[at : at + EXTRACT_CHARS]
                if cam.observe(_key(part, piece, held), str(number), held) is None:
                    raise InputError(
                        f"The extracts for {claim.question[:60]!r} overflow ECHO's memory of "
                        f"{SLOTS:,} slots of {EXTRACT_CHARS} characters. Give fewer extracts."
                    )
    return cam


@lru_cache(maxsize=2048)  # models share their extracts, and often their answers
def verify(claim: Claim, policy: Policy = "contains-1") -> Verdict:
    if is_no_answer(claim.answer):
        return _refuse("no_answer", "The model gave no answer.")
    facts = _recall(remember(claim))
    if not facts:
        return _refuse("no_evidence", "ECHO has no extract for this question.")
    ways = [way for way in readings(claim.question, claim.answer) if len(way) <= MAX_PHRASES]
    if not ways:
        return _refuse("unsupported", "The answer only repeats the question.")
    mentions = _mentions(ways, facts)
    if not (mention := next(mentions, None)):
        return _refuse("unsupported", "No extract contains the answer.")
    what = "the answer" if mention.phrases == [claim.answer] else "what the answer claims"
    reason = f"Extract {mention.extract + 1} contains {what}."
    objection = None
    if policy == "supports-1":
        mention, objection = weigh(claim.question, facts, [mention, *mentions])
        reason = f"Extract {mention.extract + 1} is about what was asked, and offers {what}."
    if objection:
        reason = f"Extract {mention.extract + 1} contains {what}, but {objection}."
    found = facts[mention.extract]
    return Verdict(
        accepted=not objection,
        output=ABSTENTION if objection else claim.answer,
        cause="unsupported" if objection else "supported",
        reason=reason,
        extract=mention.extract,
        span=(found.title if mention.in_title else found.text)[slice(*mention.span)],
    )


def _mentions(ways: list[list[str]], facts: dict[int, Extract]) -> Iterator[Mention]:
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


def _key(part: Part, piece: int, text: str) -> Wsp:
    target, time = divmod(piece, 256)
    content = hashlib.sha256(text.encode()).digest()[:5]
    return Wsp(relation=part, target=target, time=time, extension=content)


def _recall(cam: Cam) -> dict[int, Extract]:
    """The extracts, put together again from facts alone."""
    pieces: dict[int, dict[str, list[str]]] = {}
    for slot in cam.facts():
        parts = pieces.setdefault(int(slot.source), {"text": []})
        parts.setdefault(Part(slot.key.relation).name.lower(), []).append(slot.extract)
    return {
        number: Extract.model_validate({name: "".join(held) for name, held in parts.items()})
        for number, parts in pieces.items()
    }


def _refuse(cause: Literal["no_answer", "no_evidence", "unsupported"], reason: str) -> Verdict:
    return Verdict(accepted=False, output=ABSTENTION, cause=cause, reason=reason)
