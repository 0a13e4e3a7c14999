"""The ledger: `once` returns what is on record, and only a live ledger may add to it."""

import asyncio
import contextlib
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Generic, Literal, TypeVar
from weakref import WeakValueDictionary

import tenacity
from pydantic import TypeAdapter

from echo_core.client import call_id
from echo_core.digests import digest
from echo_core.errors import EchoError, Lost
from echo_core.messages import Failed, Message, Outcome, format_usd
from echo_core.relay import Usage
from echo_orchestrator.ledger.book import Attempt, total_usd
from echo_orchestrator.ledger.budget import Budget
from echo_orchestrator.ledger.entries import Receipt, Reserved, Settled, Started, now
from echo_orchestrator.ledger.journal import Journal, Writer
from echo_orchestrator.ledger.provenance import source_sha256

T = TypeVar("T", bound=Outcome)

OUTAGE_STREAK = 5
"""This many effects in a row that fail for good are an outage."""
MAX_PAUSE_S = 120
CAP_REACHED = "The spending cap is reached"
FLOOR_REACHED = "The balance is down to its floor"
CALLS_REACHED = "The cap on calls is reached"

OnGeneration = Callable[[str], Awaitable[None]]
LookUpCost = Callable[[str, str], Awaitable[Decimal | None]]
"""From an account and a generation's id to its cost in the provider's record."""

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


class LiveLedger(Ledger):
    """Performs what is not on record, until it is stopped. From then on it only replays."""

    journal: Writer

    def __init__(self, journal: Writer, budget: Budget, look_up_cost: LookUpCost) -> None:
        super().__init__(journal)
        self.budget = budget
        self.stopped: str | None = None
        self._sitting = journal.book.sittings[-1]
        self._look_up_cost = look_up_cost
        self._stop = asyncio.Event()
        self._busy: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()
        self._streak: Counter[str] = Counter()
        self._last_failure: dict[str, str] = {}
        made = Counter(attempt.account for attempt in journal.book.attempts.values())
        self._calls_left = {
            spec: self._sitting.limits.max_calls - made[spec]
            for spec, quote in self._sitting.quotes.items()
            if quote.subscription
        }
        journal.on_full = self.stop
        self._backoff = tenacity.wait_random_exponential(self._sitting.limits.backoff_s, 30)

    def stop(self, why: str) -> None:
        """Calls in flight finish, and no new one starts. The first reason stands."""
        self.stopped = self.stopped or why
        self._stop.set()

    def room(self, worst_usd: Decimal) -> contextlib.AbstractAsyncContextManager[None]:
        return self.budget.room(worst_usd) if worst_usd else contextlib.nullcontext()

    async def once(self, effect: Effect[T]) -> Done[T]:
        name = (effect.key, digest(effect.request))
        async with self._busy.setdefault(name, asyncio.Lock()):
            due = self._is_due(self._recorded_as(effect, name[1]))
            fresh = await self._persist(effect, name) if due else None
            return self._on_record(effect, self._recorded_as(effect, name[1]), fresh)

    async def settle_earlier_calls(self) -> None:
        for attempt in list(self.journal.book.attempts.values()):
            counted_usd = attempt.counted_usd
            await self._settle(attempt)
            self.budget.settle(Decimal(0), attempt.counted_usd - counted_usd)

    def stop_if_nothing_worked(self) -> None:
        """A short run can end before its failures add up to an outage."""
        answered = {a.account for a in self.journal.book.attempts.values() if a.state == "done"}
        for account, message in self._last_failure.items():
            if account not in answered:
                self.stop(f"Every call to {account} failed. The last one: {message}")

    def _is_due(self, name: tuple[str, str]) -> bool:
        attempts = self.journal.book.effects.get(name)
        if not attempts:
            return True
        last = attempts[-1]
        if last.state == "done" or last.reservation > self.journal.book.opened_at_line:
            return False
        return last.state != "unknown" or self._sitting.retry_unknown

    async def _persist(self, effect: Effect[T], name: tuple[str, str]) -> T | Failed | None:
        outcome: T | Failed | None = None
        tries_left = self._sitting.limits.tries

        async def try_once() -> bool:
            nonlocal outcome, tries_left
            if not await self._make_room(effect):
                return False
            tries_left -= 1
            outcome, state = await self._attempt(effect, name, last=not tries_left)
            return state == "retry" and not self.stopped

        def wait_s(state: tenacity.RetryCallState) -> float:
            asked_s = outcome.retry_after_s if isinstance(outcome, Failed) else None
            return (asked_s or 0) + self._backoff(state)

        again = tenacity.retry_if_result(bool)
        await tenacity.AsyncRetrying(sleep=self._pause, wait=wait_s, retry=again)(try_once)
        return outcome

    async def _pause(self, seconds: float) -> None:
        if seconds > MAX_PAUSE_S:
            self.stop(f"A rate limit asks for a pause of {seconds:.0f} s. Resume after it.")
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._stop.wait(), seconds)

    async def _make_room(self, effect: Effect[T]) -> bool:
        if self.stopped:
            return False
        if effect.account in self._calls_left:
            if self._calls_left[effect.account] <= 0:
                most = self._sitting.limits.max_calls
                self.stop(f"{CALLS_REACHED}: {effect.account} has had its {most:,}.")
                return False
            self._calls_left[effect.account] -= 1
        if not await self.budget.reserve(effect.worst_usd):
            left_usd = format_usd(max(self.budget.left_usd, Decimal(0)))
            self.stop(
                f"{FLOOR_REACHED if self.budget.floor_binds else CAP_REACHED}: {left_usd} USD may "
                f"still be spent, and the next call could cost {format_usd(effect.worst_usd)}."
            )
            return False
        if self.stopped:
            self.budget.settle(effect.worst_usd, Decimal(0))
        return not self.stopped

    async def _attempt(
        self, effect: Effect[T], name: tuple[str, str], *, last: bool
    ) -> tuple[T | Failed, str]:
        reserved = Reserved(
            at=now(),
            key=effect.key,
            attempt=len(self.journal.book.effects.get(name, ())) + 1,
            request_sha256=name[1],
            account=effect.account,
            worst_usd=effect.worst_usd,
            repeatable=effect.repeatable,
        )
        counted_usd = effect.worst_usd
        try:
            line = await self.journal.append(reserved, effect.request.model_dump(mode="json"))
            started = time.monotonic()
            outcome = await self._perform(effect, line, f"{effect.key}:{reserved.attempt}")
            usage = outcome if isinstance(outcome, Usage) else None
            receipt = Receipt(
                reservation=line,
                key=effect.key,
                state=_state_after(outcome, repeatable=effect.repeatable, last=last),
                cost_usd=outcome.cost_usd,
                elapsed_s=round(time.monotonic() - started, 3),
                provider=usage.provider if usage else None,
                estimate_usd=usage.estimate_usd if usage else None,
            )
            self._watch(effect, name, outcome, receipt)
            await self.journal.append(receipt, outcome.model_dump(mode="json"))
            # Still under the reservation, so that a waiting call is not refused on a worst case.
            await self._settle(self.journal.book.attempts[line])
            counted_usd = self.journal.book.attempts[line].counted_usd
        except EchoError as error:
            self.stop(str(error))
            raise
        finally:
            self.budget.settle(effect.worst_usd, counted_usd)
        return outcome, receipt.state

    async def _perform(self, effect: Effect[T], reservation: int, call: str) -> T | Failed:
        async def on_generation(generation_id: str) -> None:
            # A journal that cannot be written fails again at the receipt.
            with contextlib.suppress(EchoError):
                started = Started(reservation=reservation, generation_id=generation_id)
                await self.journal.append(started)

        outer = call_id.set(call)
        try:
            return await effect.perform(on_generation)
        except Lost as error:
            return Failed(cause="service_lost", message=str(error), remedy="ask", cost_usd=None)
        except EchoError as error:
            return Failed(cause="service_down", message=str(error), remedy="stop")
        finally:
            call_id.reset(outer)

    def _watch(
        self, effect: Effect[T], name: tuple[str, str], outcome: T | Failed, receipt: Receipt
    ) -> None:
        """Stops the run on whatever would make further calls a waste."""
        self._check_bill(effect.account, effect.worst_usd, outcome.cost_usd)
        if not isinstance(outcome, Failed):
            self._streak[effect.account] = 0
            return
        self._last_failure[effect.account] = outcome.message
        if outcome.remedy == "stop":
            self.stop(outcome.message)
        elif (
            outcome.remedy != "skip" and receipt.state != "retry" and not self._failed_before(name)
        ):
            self._streak[effect.account] += 1
            if self._streak[effect.account] >= OUTAGE_STREAK:
                self.stop(f"Calls to {effect.account} keep failing. The last: {outcome.message}")

    def _failed_before(self, name: tuple[str, str]) -> bool:
        """A resume meets its old failures first and in a row, which is no sign of an outage."""
        book = self.journal.book
        earlier = (a for a in book.effects[name] if a.reservation < book.opened_at_line)
        return any(attempt.state == "failed" for attempt in earlier)

    def _check_bill(self, account: str, worst_usd: Decimal, cost_usd: Decimal | None) -> None:
        if cost_usd is not None and cost_usd > worst_usd:
            self.stopped = None  # no other reason may hide this one
            self.stop(
                f"{account} billed {format_usd(cost_usd)} USD for one call, more than the "
                f"{format_usd(worst_usd)} reserved at its listed price. Check the price first."
            )

    async def _settle(self, attempt: Attempt) -> None:
        if attempt.cost_usd is not None or not attempt.generation_id:
            return
        cost_usd = await self._look_up_cost(attempt.account, attempt.generation_id)
        if cost_usd is not None:
            self._check_bill(attempt.account, attempt.worst_usd, cost_usd)
            await self.journal.append(Settled(reservation=attempt.reservation, cost_usd=cost_usd))


def _state_after(
    outcome: Outcome, *, repeatable: bool, last: bool
) -> Literal["done", "retry", "failed", "unknown"]:
    if not isinstance(outcome, Failed):
        return "done"
    if outcome.remedy == "ask" and not repeatable:
        return "unknown"
    if outcome.remedy == "skip":
        # Asking again would pay a second time for the same refusal.
        return "failed" if outcome.cost_usd == 0 else "done"
    return "failed" if last and outcome.remedy != "stop" else "retry"
