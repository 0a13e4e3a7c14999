"""What the entries add up to. A live run and an audit keep the same book."""

from bisect import bisect
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from typing import TypeVar

from echo_core.relay import Quote
from echo_orchestrator.ledger.entries import (
    Closed,
    Entry,
    Opened,
    Receipt,
    Reserved,
    Settled,
    Started,
)
from echo_orchestrator.ledger.provenance import Host
from echo_orchestrator.ledger.seen import Seen

Span = tuple[int, int]
"""A line's offset and length in the file."""
READING_KEY = "reading/"
"""Starts the key of an effect that any rescore may perform: the kit's models read extracts."""
JUDGE_KEY = "judge/"
"""Starts the key of an item's calls to a judge. They are costed apart; a rescore may buy them."""

T = TypeVar("T")


@lru_cache(4096, typed=True)
def _shared(value: T) -> T:
    """Most calls have the same account, price and duration as another."""
    return value


@dataclass(slots=True)
class Attempt:
    """Bodies stay on disk, so that a book of 100,000 calls is small."""

    reservation: int
    account: str
    worst_usd: Decimal
    state: str
    """A receipt's state. Until there is one: `unknown`, or `retry` if repeating costs nothing."""
    receipt: Span | None = None
    cost_usd: Decimal | None = None
    elapsed_s: float = 0
    generation_id: str | None = None
    provider: str | None = None
    estimate_usd: Decimal | None = None

    @property
    def counted_usd(self) -> Decimal:
        return self.worst_usd if self.cost_usd is None else self.cost_usd


def total_usd(attempts: Iterable[Attempt]) -> Decimal:
    return sum((attempt.counted_usd for attempt in attempts), Decimal(0))


@dataclass
class Book:
    sittings: list[Opened] = field(default_factory=list)
    closed: Closed | None = None
    run_stopped: str | None = None
    """Why the last sitting that was no rescore stopped."""
    opening_lines: list[int] = field(default_factory=list)
    attempts: dict[int, Attempt] = field(default_factory=dict)
    effects: dict[tuple[str, str], tuple[Attempt, ...]] = field(default_factory=dict)
    """Attempts by key and request digest."""
    accounts: dict[str, Seen] = field(default_factory=dict)

    def seen(self, account: str) -> Seen:
        return self.accounts.get(account) or self.accounts.setdefault(account, Seen(account))

    def enter(self, line: int, entry: Entry, span: Span, body: object) -> None:
        """Raises ValueError for an entry that no honest ledger writes."""
        if isinstance(entry, Opened):
            if self.rescored and not entry.rescore:
                raise ValueError("it resumes a run after a rescore")
            self.sittings.append(entry)
            self.opening_lines.append(line)
            self.closed = None
        elif not self.sittings or self.closed:
            raise ValueError("it lies outside any sitting")
        elif isinstance(entry, Closed):
            self.closed = entry
            if not self.rescored:
                self.run_stopped = entry.stopped
        elif isinstance(entry, Reserved):
            self._reserve(line, entry)
        elif entry.reservation not in self.attempts:
            raise ValueError("it has no reservation")
        else:
            attempt = self.attempts[entry.reservation]
            _update(attempt, entry, span)
            if isinstance(entry, Receipt) and isinstance(body, dict):
                self.seen(attempt.account).enter(body, entry.cost_usd)

    def _reserve(self, line: int, entry: Reserved) -> None:
        reads = entry.key.startswith(READING_KEY) and not entry.worst_usd
        judges = entry.key.startswith(JUDGE_KEY) and entry.account in self.sittings[-1].quotes
        if self.rescored and not (reads or judges):
            raise ValueError("it makes a call after a rescore")
        name = entry.key, entry.request_sha256
        earlier = self.effects.get(name, ())
        if earlier and earlier[-1].state == "done":
            raise ValueError("it repeats a call that already had its reply")
        state = "retry" if entry.repeatable else "unknown"
        self.attempts[line] = Attempt(line, _shared(entry.account), _shared(entry.worst_usd), state)
        self.effects[name] = (*earlier, self.attempts[line])

    @property
    def hosts(self) -> tuple[Host, ...]:
        return tuple(sitting.host for sitting in self.sittings)

    @property
    def opened_at_line(self) -> int:
        return self.opening_lines[-1]

    def requests_of_other_releases(self, source_sha256: str) -> dict[str, str]:
        """By key, the digest of the latest request that a kit of another source made."""
        foreign = [host.source_sha256 != source_sha256 for host in self.hosts]
        return {
            key: request_sha256
            for (key, request_sha256), attempts in (self.effects.items() if any(foreign) else ())
            if foreign[bisect(self.opening_lines, attempts[0].reservation) - 1]
        }

    @property
    def spent_usd(self) -> Decimal:
        return total_usd(self.attempts.values())

    @property
    def rescored(self) -> bool:
        return bool(self.sittings) and self.sittings[-1].rescore

    @property
    def own_sittings(self) -> list[Opened]:
        """A rescore inherits the others, and another run has paid for those."""
        if not self.rescored:
            return self.sittings
        latest = self.sittings[-1].plan_sha256
        return [one for one in self.sittings if one.rescore and one.plan_sha256 == latest]

    @property
    def own_attempts(self) -> list[Attempt]:
        first = self.opening_lines[-len(self.own_sittings)] if self.rescored else 0
        return [attempt for line, attempt in self.attempts.items() if line > first]

    @property
    def own_usd(self) -> Decimal:
        return total_usd(self.own_attempts)

    @property
    def quotes(self) -> dict[str, Quote]:
        """The latest quote for each model."""
        return {spec: quote for sitting in self.sittings for spec, quote in sitting.quotes.items()}

    def count(self, state: str) -> int:
        """Effects whose latest attempt is in this state."""
        return sum(attempts[-1].state == state for attempts in self.effects.values())


def _update(attempt: Attempt, entry: Started | Receipt | Settled, span: Span) -> None:
    if isinstance(entry, Started):
        attempt.generation_id = entry.generation_id
    elif isinstance(entry, Settled):
        if attempt.cost_usd is not None:
            raise ValueError("it settles a cost that was known")
        attempt.cost_usd = entry.cost_usd
    elif attempt.receipt:
        raise ValueError("it is a second receipt for one attempt")
    else:
        attempt.receipt, attempt.state = span, _shared(entry.state)
        attempt.cost_usd, attempt.elapsed_s = _shared(entry.cost_usd), _shared(entry.elapsed_s)
        attempt.provider, attempt.estimate_usd = entry.provider, entry.estimate_usd
