"""The `contains-1` policy: no extract, no claim."""

import hashlib
from enum import IntEnum
from typing import Literal

from echo_core.cam import EXTRACT_CHARS, SLOTS, Cam
from echo_core.errors import InputError
from echo_core.firewall import ABSTENTION, Claim, Policy, Verdict
from echo_core.wsp import Wsp
from echo_firewall.claims import is_no_answer, readings
from echo_firewall.supports import objection
from echo_firewall.words import Searchable, words

MAX_PHRASES = 50
"""A reply that adds more phrases than this to its question must stand whole in an extract."""


class Part(IntEnum):
    """The relation of a slot's key. Its target and time number the pieces of a long text."""

    TEXT = 1
    TITLE = 2
    ANSWER = 3


def remember(claim: Claim) -> Cam:
    """One question's memory: the extracts as facts, and the answer as a hypothesis."""
    cam = Cam()
    answer = claim.answer[:EXTRACT_CHARS]
    cam.suppose(_key(Part.ANSWER, 0, answer), "model", answer)
    for number, extract in enumerate(claim.extracts):
        for part, text in ((Part.TEXT, extract.text), (Part.TITLE, extract.title)):
            for piece, at in enumerate(range(0, len(text), EXTRACT_CHARS)):
                held = text[at : at + EXTRACT_CHARS]
                if cam.observe(_key(part, piece, held), str(number), held) is None:
                    raise InputError(
                        f"The extracts for {claim.question[:60]!r} overflow ECHO's memory of "
                        f"{SLOTS:,} slots of {EXTRACT_CHARS} characters. Give fewer extracts."
                    )
    return cam


def verify(claim: Claim, policy: Policy = "contains-1") -> Verdict:
    if is_no_answer(claim.answer):
        return _refuse("no_answer", "The model gave no answer.")
    facts = _recall(remember(claim))
    if not facts:
        return _refuse("no_evidence", "ECHO has no extract for this question.")
    ways = [way for way in readings(claim.question, claim.answer) if len(way) <= MAX_PHRASES]
    if not ways:
        return _refuse("unsupported", "The answer only repeats the question.")
    for joined in (False, True):
        wanted = [[words(phrase, joined=joined) for phrase in way] for way in ways]
        for number, texts in facts.items():
            held = [Searchable(text, joined=joined) for text in texts]
            for way, phrases in zip(ways, wanted, strict=True):
                spans = [
                    next((t.text[a:b] for t in held for a, b in t.find(phrase)), "")
                    for phrase in phrases
                ]
                if all(spans) and not (policy == "supports-1" and objection(claim.question, texts)):
                    what = "the answer" if way == [claim.answer] else "what the answer claims"
                    return Verdict(
                        accepted=True,
                        output=claim.answer,
                        cause="supported",
                        reason=f"Extract {number + 1} contains {what}.",
                        extract=number,
                        span=max(spans, key=len),
                    )
    return _refuse("unsupported", "No extract contains the answer.")


def _key(part: Part, piece: int, text: str) -> Wsp:
    target, time = divmod(piece, 256)
    content = hashlib.sha256(text.encode()).digest()[:5]
    return Wsp(relation=part, target=target, time=time, extension=content)


def _recall(cam: Cam) -> dict[int, list[str]]:
    """Each extract's text and title, put together again from facts alone."""
    pieces: dict[int, dict[int, list[str]]] = {}
    for slot in cam.facts():
        parts = pieces.setdefault(int(slot.source), {})
        parts.setdefault(slot.key.relation, []).append(slot.extract)
    return {number: list(map("".join, parts.values())) for number, parts in pieces.items()}


def _refuse(cause: Literal["no_answer", "no_evidence", "unsupported"], reason: str) -> Verdict:
    return Verdict(accepted=False, output=ABSTENTION, cause=cause, reason=reason)
