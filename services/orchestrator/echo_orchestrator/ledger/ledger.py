"""The ledger: `once` returns what is on record, and only a live ledger may add to it."""

import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Generic, TypeVar

from pydantic import TypeAdapter

from echo_core.digests import digest
from echo_core.messages import Failed, Message, Outcome
from echo_orchestrator.ledger.book import total_usd
from echo_orchestrator.ledger.journal import Journal
from echo_orchestrator.ledger.provenance import source_sha256

T = TypeVar("T", bound=Outcome)

OnGeneration = Callable[[str], Awaitable[None]]

UNKNOWN = Failed(
    cause="unknown_outcome",
    message="The call went out, and the run stopped before its reply was recorded.",
    remedy="ask",
    cost_usd=None,
)


class NotReached(Exception):
    """The effect is not on record and may not be performed, so its item stays unplayed."""


@dataclass(frozen=True, kw_only=True)
class Effect(Generic[T]):
    key: str
    request: Message
    perform: Callable[[OnGeneration], Awaitable[T | Failed]]
    """One attempt. It never retries."""
    outcomes: TypeAdapter[T | Failed]
    account: str
    """The model or service that it is booked to."""
    worst_usd: Decimal = Decimal(0)
    repeatable: bool = True
    deterministic: bool = False
    """Its outcome follows from its request, so an audit may perform it again."""
    incidental: frozenset[str] = frozenset()
    """Fields of the outcome that may then differ: they tell of the machine, not the result."""
    shares_key: bool = False
    """Other requests have the same key, so the key alone never finds its receipt."""
    heeded: frozenset[str] = frozenset()
    """Causes of refusal that the exam acts on. What follows rests on them, so they are final."""


@dataclass(frozen=True)
class Done(Generic[T]):
    """An effect's outcome, and what all its attempts took."""

    outcome: T | Failed
    attempts: int
    elapsed_s: float
    cost_usd: Decimal


class Ledger:
    """Replays a journal, and performs nothing."""

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.reworded: set[str] = set()
        """The keys whose requests another release worded otherwise than this one would."""
        self._inherited = journal.book.requests_of_other_releases(source_sha256())

    async def once(self, effect: Effect[T]) -> Done[T]:
        return self._on_record(effect, self._recorded_as(effect, digest(effect.request)))

    def _recorded_as(self, effect: Effect[T], request_sha256: str) -> tuple[str, str]:
        """Another release's effects are known by their keys, so rewording loses no reply."""
        name, theirs = (effect.key, request_sha256), self._inherited.get(effect.key)
        if not theirs or effect.shares_key or name in self.journal.book.effects:
            return name
        self.reworded.add(effect.key)
        return effect.key, theirs

    def room(self, worst_usd: Decimal) -> contextlib.AbstractAsyncContextManager[None]:
        """Wraps the calls of one item, so that a small budget buys whole items."""
        return contextlib.nullcontext()

    def _on_record(
        self, effect: Effect[T], name: tuple[str, str], fresh: T | Failed | None = None
    ) -> Done[T]:
        attempts = self.journal.book.effects.get(name)
        if not attempts or attempts[-1].state == "retry":
            raise NotReached(effect.key)
        receipt = attempts[-1].receipt
        outcome = fresh or (
            effect.outcomes.validate_python(self.journal.body(receipt)) if receipt else UNKNOWN
        )
        outcome = self.journal.book.seen(effect.account).vouched(outcome)
        elapsed_s = round(sum(attempt.elapsed_s for attempt in attempts), 3)
        return Done(outcome, len(attempts), elapsed_s, total_usd(attempts))


class Unrecorded(Ledger):
    """Performs each effect, and keeps nothing. It is for free ones that no run rests on."""

    def __init__(self) -> None:
        """It has no journal."""

    async def once(self, effect: Effect[T]) -> Done[T]:
        return Done(await effect.perform(no_generation), 1, 0, Decimal(0))


async def no_generation(_: str) -> None:
    """Only a provider names one."""
