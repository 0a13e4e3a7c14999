"""The live ledger: it reserves, performs, records and tries again, until it is stopped."""

import asyncio
import contextlib
import random
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, TypeVar
from weakref import WeakValueDictionary

from echo_core.client import call_id
from echo_core.digests import digest
from echo_core.errors import EchoError, Lost
from echo_core.messages import MAX_TEXT_CHARS, Failed, Outcome, format_usd
from echo_core.relay import SETTING_REFUSED, Chat, Usage
from echo_orchestrator.ledger.book import Attempt
from echo_orchestrator.ledger.budget import Budget
from echo_orchestrator.ledger.entries import Receipt, Reserved, Settled, Started, now
from echo_orchestrator.ledger.journal import Writer
from echo_orchestrator.ledger.ledger import Done, Effect, Ledger
from echo_orchestrator.ledger.outages import Outages, keeps_failing
from echo_orchestrator.ledger.pace import Opening, Pace, Turn, asks_to_wait

T = TypeVar("T", bound=Outcome)

CAP_REACHED = "The spending cap is reached"
FLOOR_REACHED = "The balance is down to its floor"
CALLS_REACHED = "The cap on calls is reached"
MAX_BACKOFF_S = 30
MAX_IN_VAIN = 6
"""The pauses and changes of settings that one call gets, beside its tries."""
KEEPS_PLACE = 3
"""A refused call goes first this often. Then another does, in case the fault is the call's own."""
RECORD_PAUSES = (1, 2, 4)
"""In `backoff_s`. A provider's record of a call appears some seconds after it."""
BYTES_A_TOKEN = 16
"""Four times what prose takes."""

LookUpCost = Callable[[str, str], Awaitable[Decimal | None]]
"""From an account and a generation's id to its cost in the provider's record."""


@dataclass
class _Tries:
    """Of one effect in one sitting."""

    most: int
    failures: int = 0
    refusals: int = 0
    in_vain: int = 0

    def count(self, outcome: Outcome, turn: Turn) -> None:
        """A failure that says when or how to try again costs no try."""
        if asks_to_wait(outcome):
            self.refusals += 1
            self.in_vain += turn.probe
        elif isinstance(outcome, Failed) and outcome.cause == SETTING_REFUSED:
            self.in_vain += 1
        else:
            self.failures += 1

    @property
    def spent(self) -> bool:
        return self.failures >= self.most or self.in_vain >= MAX_IN_VAIN


class LiveLedger(Ledger):
    """Performs what is not on record, until it is stopped. From then on it only replays."""

    journal: Writer

    def __init__(self, journal: Writer, budget: Budget, look_up_cost: LookUpCost) -> None:
        super().__init__(journal)
        self.budget = budget
        self.stopped: str | None = None
        self._sitting = journal.book.sittings[-1]
        self._limits = self._sitting.limits
        self._look_up_cost = look_up_cost
        self._stop = asyncio.Event()
        self._busy: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()
        self._paces: dict[str, Pace] = {}
        self._outages = Outages(journal.book)
        self._unpriced = {spec for spec, quote in self._sitting.quotes.items() if quote.price.free}
        made = Counter(attempt.account for attempt in journal.book.own_attempts)
        self._calls_left = {
            spec: self._limits.max_calls - made[spec]
            for spec, quote in self._sitting.quotes.items()
            if quote.subscription or self._limits.caps_all_calls
        }
        journal.on_trouble = self.stop

    def stop(self, why: str) -> None:
        """Calls in flight finish, and no new one starts. The first reason stands."""
        self.stopped = self.stopped or why
        self._stop.set()
        for pace in self._paces.values():
            pace.wake()

    def waiting(self) -> str:
        """For the progress line."""
        return "; ".join(
            f"waiting {pace.wait_s:.0f} s for {account} ({pace.cause.replace('_', ' ')})"
            for account, pace in self._paces.items()
            if pace.wait_s and not self.stopped
        )

    def room(self, worst_usd: Decimal) -> contextlib.AbstractAsyncContextManager[None]:
        return self.budget.room(worst_usd) if worst_usd else contextlib.nullcontext()

    async def once(self, effect: Effect[T]) -> Done[T]:
        name = (effect.key, digest(effect.request))
        async with self._busy.setdefault(name, asyncio.Lock()):
            due = self._is_due(self._recorded_as(effect, name[1]))
            fresh = await self._persist(effect, name) if due else None
            return self._on_record(effect, self._recorded_as(effect, name[1]), fresh)

    async def settle_earlier_calls(self) -> None:
        for attempt in self.journal.book.own_attempts:
            counted_usd = attempt.counted_usd
            await self._settle(attempt, await self._recorded_usd(attempt))
            self.budget.settle(Decimal(0), attempt.counted_usd - counted_usd)

    def stop_if_nothing_worked(self) -> None:
        if why := self._outages.nothing_worked():
            self.stop(why)

    def _is_due(self, name: tuple[str, str]) -> bool:
        attempts = self.journal.book.effects.get(name)
        if not attempts:
            return True
        last = attempts[-1]
        if last.state == "done" or last.reservation > self.journal.book.opened_at_line:
            return False
        shown_free = last.generation_id is not None and last.cost_usd == 0
        return last.state != "unknown" or shown_free or self._sitting.retry_unknown

    async def _persist(self, effect: Effect[T], name: tuple[str, str]) -> T | Failed | None:
        outcome: T | Failed | None = None
        pace, tries = self._pace(effect), _Tries(self._limits.tries)
        while True:
            failures = tries.failures
            turn = await pace.turn(first=0 < tries.refusals <= KEEPS_PLACE)
            try:
                with self.journal.room_for(_most_bytes(effect)):
                    if (worst_usd := await self._reserve(effect)) is None:
                        return outcome
                    outcome, state = await self._attempt(effect, name, worst_usd, turn, tries)
            finally:
                pace.give_back(turn)
            if state != "retry" or self.stopped:
                return outcome
            if tries.failures > failures:
                longest_s = min(self._limits.backoff_s * 2**failures, MAX_BACKOFF_S)
                await self._sleep(random.uniform(0, longest_s))

    def _pace(self, effect: Effect[T]) -> Pace:
        if effect.account not in self._paces:
            opening = Opening.TOGETHER if effect.repeatable else Opening.ONE_FIRST
            if effect.account in self._unpriced and not effect.repeatable:
                capped = self._limits.budget_usd is not None
                opening = Opening.UNPRICED_WITH_CAP if capped else Opening.UNPRICED
            pace = Pace(opening, self._limits.backoff_s, lambda: self.stopped)
            self._paces[effect.account] = pace
        return self._paces[effect.account]

    async def _sleep(self, seconds: float) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._stop.wait(), seconds)

    async def _reserve(self, effect: Effect[T]) -> Decimal | None:
        """The worst case that was set aside. None where the run has stopped."""
        account, worst_usd, remark = effect.account, effect.worst_usd, ""
        if self.stopped:
            return None
        if account in self._calls_left:
            if self._calls_left[account] <= 0:
                most = f"{self._limits.max_calls:,}, with any that it refused"
                self.stop(f"{CALLS_REACHED}: {account} has had its {most}.")
                return None
            self._calls_left[account] -= 1
        seen = self.journal.book.seen(account)
        if account in self._unpriced and seen.billed_usd and isinstance(effect.request, Chat):
            worst_usd = seen.worst_usd(effect.request)
            remark = (
                f" {account} passed as free, but its replies state costs. That worst case is drawn "
                "from them, and `--price IN,OUT` gives a closer one."
            )
        if not await self.budget.reserve(worst_usd):
            left_usd = format_usd(max(self.budget.left_usd, Decimal(0)))
            self.stop(
                f"{FLOOR_REACHED if self.budget.floor_binds else CAP_REACHED}: {left_usd} USD may "
                f"still be spent, and the next call could cost {format_usd(worst_usd)}.{remark}"
            )
            return None
        if self.stopped:
            self.budget.settle(worst_usd, Decimal(0))
        return None if self.stopped else worst_usd

    async def _attempt(
        self,
        effect: Effect[T],
        name: tuple[str, str],
        worst_usd: Decimal,
        turn: Turn,
        tries: _Tries,
    ) -> tuple[T | Failed, str]:
        reserved = Reserved(
            at=now(),
            key=effect.key,
            attempt=len(self.journal.book.effects.get(name, ())) + 1,
            request_sha256=name[1],
            account=effect.account,
            worst_usd=worst_usd,
            repeatable=effect.repeatable and not worst_usd,
        )
        counted_usd = worst_usd
        try:
            line = await self.journal.append(reserved, effect.request.model_dump(mode="json"))
            attempt, started = self.journal.book.attempts[line], time.monotonic()
            outcome = await self._perform(effect, line, f"{effect.key}:{reserved.attempt}")
            elapsed_s = round(time.monotonic() - started, 3)
            self._check_bill(attempt, outcome.cost_usd)
            tries.count(outcome, turn)
            recorded_usd = None
            if isinstance(outcome, Failed):
                self._heed(effect.account, name, outcome, turn)
                if outcome.cost_usd is None:  # whether it may be tried again rests on this
                    recorded_usd = await self._recorded_usd(attempt, *RECORD_PAUSES)
            usage = outcome if isinstance(outcome, Usage) else None
            state = _state_after(outcome, reserved, recorded_usd, last=tries.spent)
            heeded = isinstance(outcome, Failed) and outcome.cause in effect.heeded
            receipt = Receipt(
                reservation=line,
                key=effect.key,
                state="done" if heeded and state == "failed" else state,
                cost_usd=outcome.cost_usd,
                elapsed_s=elapsed_s,
                provider=usage.provider if usage else None,
                estimate_usd=usage.estimate_usd if usage else None,
            )
            self._watch(effect, name, outcome, receipt)
            await self.journal.append(receipt, outcome.model_dump(mode="json"))
            if not isinstance(outcome, Failed):
                self._pace(effect).answered(turn)
                # Still under the reservation, so that no waiting call is refused on a worst case.
                recorded_usd = await self._recorded_usd(attempt)
            await self._settle(attempt, recorded_usd)
            counted_usd = attempt.counted_usd
        except EchoError as error:
            self.stop(str(error))
            raise
        finally:
            self.budget.settle(worst_usd, counted_usd)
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

    def _heed(self, account: str, name: tuple[str, str], failure: Failed, turn: Turn) -> None:
        """Does at once what a failure asks of all calls."""
        wait_s = failure.retry_after_s or 0
        if failure.remedy == "stop":
            self.stop(failure.message)
        elif asks_to_wait(failure) and wait_s > self._limits.max_wait_s:
            self.stop(f"Resume after a pause of {wait_s:,.0f} s, as asked. {failure.message}")
        elif asks_to_wait(failure):
            telling = not self._outages.failed_before(name)
            if not self._paces[account].pause(turn, failure, telling=telling):
                self.stop(keeps_failing(account, failure))

    def _watch(
        self, effect: Effect[T], name: tuple[str, str], outcome: T | Failed, receipt: Receipt
    ) -> None:
        """Stops the run where further calls would be a waste."""
        account, final = effect.account, receipt.state != "retry"
        if not isinstance(failure := self.journal.book.seen(account).vouched(outcome), Failed):
            self._outages.worked(account)
        elif why := self._outages.failed(
            account, name, failure, final=final, repeatable=effect.repeatable
        ):
            self.stop(why)

    def _check_bill(self, attempt: Attempt, cost_usd: Decimal | None) -> None:
        account, worst_usd = attempt.account, attempt.worst_usd
        if cost_usd and cost_usd > worst_usd and (worst_usd or account not in self._unpriced):
            self.stopped = None  # no other reason may hide this one
            self.stop(
                f"{account} billed {format_usd(cost_usd)} USD for one call, more than the "
                f"{format_usd(worst_usd)} reserved at its listed price. Check the price first."
            )

    async def _recorded_usd(self, attempt: Attempt, *pauses: float) -> Decimal | None:
        """An unknown cost, as the provider's record has it."""
        if attempt.cost_usd is not None or not attempt.generation_id:
            return None
        cost_usd = await self._look_up_cost(attempt.account, attempt.generation_id)
        if cost_usd is None and pauses and attempt.worst_usd and not self.stopped:
            await self._sleep(pauses[0] * self._limits.backoff_s)
            return await self._recorded_usd(attempt, *pauses[1:])
        return cost_usd

    async def _settle(self, attempt: Attempt, cost_usd: Decimal | None) -> None:
        if cost_usd is not None:
            self._check_bill(attempt, cost_usd)
            await self.journal.append(Settled(reservation=attempt.reservation, cost_usd=cost_usd))


def _most_bytes(effect: Effect[T]) -> int:
    """Of a model's prompt and reply in the journal."""
    chat = effect.request
    if not isinstance(chat, Chat):
        return 0
    return chat.most_input_tokens + min(BYTES_A_TOKEN * chat.max_tokens, 4 * MAX_TEXT_CHARS)


def _state_after(
    outcome: Outcome, reserved: Reserved, recorded_usd: Decimal | None, *, last: bool
) -> Literal["done", "retry", "failed", "unknown"]:
    if not isinstance(outcome, Failed):
        return "done"
    cost_usd = recorded_usd if outcome.cost_usd is None else outcome.cost_usd
    if outcome.remedy == "skip":
        # Asking again would pay a second time for the same refusal.
        return "failed" if cost_usd == 0 else "done"
    billed_usd = reserved.worst_usd if cost_usd is None else cost_usd
    lost = outcome.remedy == "ask" and not reserved.repeatable and recorded_usd is None
    if billed_usd or lost:
        return "unknown"
    return "failed" if last and outcome.remedy != "stop" else "retry"
