"""What the guard remembers: its own observations as facts, and notes as testimony."""

import hashlib
import re
from typing import Any

from echo_core.cam import EXTRACT_CHARS, SLOTS, Cam, Slot
from echo_core.digests import digest
from echo_core.guard import Match
from echo_core.wsp import Wsp
from echo_firewall.guard.check_history import CheckHistory
from echo_firewall.guard.findings import ending

MAX_MATCHES = 20
MAX_MATCH_CHARS = 2000
MAX_TESTIMONY_CHARS = 4_000_000


class Memory:
    def __init__(self) -> None:
        self.cam = Cam()
        self.history = CheckHistory()
        self.notes: dict[int, str] = {}
        self.policy_sha256: str | None = None
        self._texts: dict[Slot, tuple[int, str]] = {}
        """Each slot's latest record, and the whole text of which it holds an extract."""

    def take(self, record: int, kind: str, body: dict[str, Any]) -> None:
        """Decisions stay in the journal alone: they quote the agent, and so are no facts."""
        self.history.take(record, kind, body)
        if kind == "note":
            self._keep(record, body["source"], body["text"], fact=False)
            self.notes[record] = body["text"]
        elif kind == "file":
            state = f"has SHA-256 {body['sha256']}" if body["sha256"] else "does not exist"
            defines = f" and defines {', '.join(body['symbols'])}" if body["symbols"] else ""
            self._keep(record, "observe_file", f"File {body['path']!r} {state}{defines}", fact=True)
        elif kind == "check":
            run = self.history.runs[body["name"]]
            text = f"Check {body['name']} {ending(run.exit_code)} on files {run.project_hash}"
            self._keep(record, "run_check", text, fact=True)
        elif kind == "policy":
            self.policy_sha256 = body["sha256"]

    def has_room_for(self, note: str) -> bool:
        held = sum(len(text) for slot, (_, text) in self._texts.items() if not slot.fact)
        return len(self.cam) < SLOTS and held + len(note) <= MAX_TESTIMONY_CHARS

    def recall(self, query: str) -> tuple[Match, ...]:
        wanted = re.compile(re.escape(query), re.IGNORECASE)
        matches = []
        for slot in sorted(self.cam, key=self._texts.__getitem__, reverse=True):
            record, text = self._texts[slot]
            if found := wanted.search(text):
                start = max(0, min(found.start() - 200, len(text) - MAX_MATCH_CHARS))
                matches.append(
                    Match(
                        record=record,
                        kind="fact" if slot.fact else "testimony",
                        source=slot.source,
                        text=text[start : start + MAX_MATCH_CHARS],
                    )
                )
            if len(matches) == MAX_MATCHES:
                break
        return tuple(matches)

    def fingerprint(self) -> str:
        return digest([[bytes(s.key).hex(), s.source, s.fact, s.extract] for s in self.cam])

    def _keep(self, record: int, source: str, text: str, *, fact: bool) -> None:
        key = Wsp(extension=hashlib.sha256(text.encode()).digest()[:5])
        extract = text[:EXTRACT_CHARS]
        store = self.cam.observe if fact else self.cam.suppose
        if store(key, source, extract) is not None:
            self._texts[Slot(key, source, fact, extract)] = (record, text)
