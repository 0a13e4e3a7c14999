"""What lasts from turn to turn, kept in CAM. A later slot revokes an earlier one."""

import hashlib
from enum import IntEnum

from echo_core.cam import SLOTS, Cam
from echo_core.wsp import Wsp

SLOTS_KEPT_FOR_RULES = 512


class Topic(IntEnum):
    RULE = 1
    COLOUR = 2
    BUMP = 3
    ACTION = 4


class Memory:
    def __init__(self) -> None:
        self._cam = Cam()
        self._keys: dict[Topic, dict[str, Wsp]] = {topic: {} for topic in Topic}

    def suppose(self, claim: str) -> None:
        if self._has_room():
            self._cam.suppose(_key(Topic.RULE, claim), "model", claim)

    def observe(self, topic: Topic, subject: str, finding: str) -> None:
        known = self.finding(topic, subject)
        if known == finding or not (known or topic is Topic.RULE or self._has_room()):
            return
        key = _key(topic, subject)
        # The slot's number keeps a finding that returns apart from its revoked self.
        if self._cam.observe(key, f"slot {len(self._cam)}", f"{subject}: {finding}") is not None:
            self._keys[topic].pop(subject, None)
            self._keys[topic][subject] = key

    def revise(self, topic: Topic, subject: str, finding: str) -> None:
        """Observes it only where something else was believed."""
        if subject in self._keys[topic]:
            self.observe(topic, subject, finding)

    def finding(self, topic: Topic, subject: str) -> str | None:
        key = self._keys[topic].get(subject)
        return self._cam.facts(key)[-1].extract.removeprefix(f"{subject}: ") if key else None

    def subjects(self, topic: Topic, finding: str) -> list[str]:
        """Those whose latest finding is this one, oldest first."""
        return [name for name in self._keys[topic] if self.finding(topic, name) == finding]

    def look_away(self) -> None:
        """Nothing is recalled any more, though nothing is erased."""
        self._keys = {topic: {} for topic in Topic}

    def counts(self) -> dict[str, int]:
        cam = self._cam
        return {"slots": len(cam), "refused": cam.refused, "destroyed": cam.destroyed}

    def _has_room(self) -> bool:
        return len(self._cam) < SLOTS - SLOTS_KEPT_FOR_RULES


def _key(topic: Topic, subject: str) -> Wsp:
    return Wsp(relation=topic, extension=hashlib.sha256(subject.encode()).digest()[:5])
