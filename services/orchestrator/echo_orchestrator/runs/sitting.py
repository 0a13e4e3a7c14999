"""One sitting of a run, first or resumed: check, play, close, report."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from decimal import Decimal
from typing import Any

from echo_core.addresses import Address
from echo_core.errors import EchoError, InputError, Unavailable
from echo_core.folders import cache_dir
from echo_core.relay import Generation, Model, RelayClient
from echo_orchestrator.exam import Context
from echo_orchestrator.ledger.book import Book
from echo_orchestrator.ledger.budget import Budget
from echo_orchestrator.ledger.entries import Closed, Opened, now
from echo_orchestrator.ledger.funds import carried_balance_usd
from echo_orchestrator.ledger.journal import MOVED, Writer, writing
from echo_orchestrator.ledger.keys import receipt_key
from echo_orchestrator.ledger.live import LiveLedger, LookUpCost
from echo_orchestrator.ledger.provenance import Runtime, this_host
from echo_orchestrator.options import Order
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs import probing, seal
from echo_orchestrator.runs.audit import check_files, check_plan
from echo_orchestrator.runs.build import build, finish, load_libraries, reopen
from echo_orchestrator.runs.engine import Played, Progress, play_all
from echo_orchestrator.runs.forecast import forecast, shortfall
from echo_orchestrator.runs.preflight import models_of, preflight, prices_by_spec
from echo_orchestrator.runs.start import NEEDS_BUDGET
from echo_orchestrator.services import Services, over_http

TELL_EVERY_S = 10


class Sitting:
    only: Sequence[Model] | None = None
    """In a rescore, the models that may be called."""

    def __init__(
        self, run: files.Run, order: Order, addresses: Mapping[str, Address], runtime: Runtime
    ) -> None:
        self.addresses = addresses
        self.runtime = runtime
        self.run = run
        self.order = order
        self.progress = Progress()
        self._ledger: LiveLedger | None = None

    def interrupt(self) -> bool:
        """Lets the calls in flight finish. False if no ledger is open: then cancel the task."""
        if self._ledger:
            self._ledger.stop("The run was interrupted.")
        return self._ledger is not None

    async def sit(self) -> None:
        run = self.run
        items = run.read_items()
        with writing(run.folder / files.RECEIPTS, receipt_key()) as journal:
            if (run.folder / files.SEAL).exists():
                check_files(run.folder, seal.read(run.folder))
            self.check_plan(journal)
            async with self.connect() as services:
                try:
                    played = await self.play(items, journal, services)
                finally:
                    run.exam.release()
            if journal.moved:
                copy = journal.rescue(cache_dir() / "rescued" / run.folder.absolute().name)
                kept = f" Its receipts were saved as {copy}: put that file into it." if copy else ""
                raise Unavailable(MOVED + kept)
            self.progress.step = "writing the report"
            live_sha256 = build(run, items, journal.book, played).sha256 if played else None
            del played  # the second build needs the room, and keeps a book of its own
            journal.book.attempts.clear()
            journal.book.effects.clear()
            again = Progress()
            telling = asyncio.create_task(self._tell(again))
            try:
                await finish(run, items, live_sha256, again)
            finally:
                telling.cancel()

    def check_plan(self, journal: Writer) -> None:
        check_plan(self.run, journal)

    def connect(self) -> AbstractAsyncContextManager[Services]:
        return over_http(self.addresses)

    def earlier(self, book: Book) -> Opened | None:
        """The sitting that this one resumes."""
        return book.sittings[-1] if book.sittings else None

    def ledger(self, journal: Writer, budget: Budget, look_up_cost: LookUpCost) -> LiveLedger:
        return LiveLedger(journal, budget, look_up_cost)

    def why_partial(self, ledger: LiveLedger) -> str | None:
        return ledger.stopped

    async def _tell(self, again: Progress) -> None:
        """The report derives every record again, which may take as long as playing did."""
        while True:
            await asyncio.sleep(TELL_EVERY_S)
            self.progress.step = f"writing the report ({again.done:,} derived again)"

    async def play(
        self, items: Sequence[Any], journal: Writer, services: Services
    ) -> Played | None:
        """From the opening entry to the closing one. None if a service or the disk gave out,
        or if replies that were played turned out to be another model's."""
        ledger = self._ledger = await self.open_ledger(items, journal, services)
        context = Context(ledger, services, journal.book.quotes)
        concurrency = journal.book.sittings[-1].limits.concurrency
        played: Played | None = None
        loading = asyncio.create_task(asyncio.to_thread(load_libraries, self.run.exam))
        try:
            with journal.keeping_room():
                if self.only is None:
                    await probing.probe(self.run.exam, context)
                played = await play_all(self.run.exam, items, context, self.progress, concurrency)
        except EchoError as error:
            if self.only == ():  # nothing was paid, so no partial run is kept
                raise
            ledger.stop(str(error))
        ledger.stop_if_nothing_worked()
        if played and self.only is None and played.counts.get(None, len(items)) < len(items):
            ledger.stop("Some work that needs no model kept failing. The receipts say why.")
        await journal.append(Closed(at=now(), stopped=self.why_partial(ledger)))
        await loading
        return None if any(seen.revised for seen in journal.book.accounts.values()) else played

    async def open_ledger(
        self, items: Sequence[Any], journal: Writer, services: Services
    ) -> LiveLedger:
        book = journal.book
        earlier = self.earlier(book)
        limits = self.order.applied_to(earlier.limits if earlier else self.run.frozen.limits)
        models = models_of(self.run.exam) if self.only is None else self.only
        limits = limits.model_copy(update={"prices": prices_by_spec(models, limits)})
        self.progress.step = "checking models and evidence"
        declared_usd = limits.balance_usd
        if earlier and self.order.balance_usd is None:
            declared_usd = carried_balance_usd(book)
        checked = await preflight(
            self.run.exam,
            items,
            services,
            limits,
            declared_usd,
            only=self.only,
            earlier=book.quotes,
        )
        if checked.paid and limits.budget_usd is None:
            checked.problems.append(InputError(NEEDS_BUDGET.format(spec=checked.paid[0].spec)))
        checked.raise_problems()
        for remark in checked.remarks:
            self.progress.tell(remark)
        reopen(self.run)
        if journal.torn:
            aside = self.run.folder / files.TORN.format(journal.chain.length + 1)
            journal.set_torn_line_aside(aside)
            checked.notes.append(f"A crash cut a ledger line short. It is kept as {aside.name}.")
        await journal.append(
            Opened(
                at=now(),
                plan_sha256=self.run.plan_sha256,
                hmac_key=journal.key.name,
                host=this_host(self.runtime),
                limits=limits,
                retry_unknown=self.order.retry_unknown,
                quotes=checked.quotes,
                funds=checked.funds,
                notes=(*checked.notes, *checked.remarks),
                rescore=self.only is not None,
                **dict(self.order.admission or {}),
            )
        )

        variables = {model.spec: model.key_variable for model in models}

        async def look_up_cost(spec: str, generation_id: str) -> Decimal | None:
            try:
                generation = Generation(
                    spec=spec, generation_id=generation_id, key_variable=variables.get(spec)
                )
                return (await services[RelayClient].charge(generation)).cost_usd
            except EchoError:
                return None  # the worst case stands

        budget = Budget(limits.budget_usd or Decimal(0), book.own_usd)
        self.progress.cost_usd = lambda: budget.spent_usd
        ledger = self.ledger(journal, budget, look_up_cost)
        self.progress.waiting = ledger.waiting
        await ledger.settle_earlier_calls()
        if (spare_usd := checked.spare_usd(limits)) is not None:
            budget.keep_above_floor(spare_usd)
        if checked.paid and self.only is None:
            rows = list(forecast(self.run.exam, items, checked.quotes, budget.cap_usd))
            if short := shortfall(self.run.exam, items, rows, budget.cap_usd):
                self.progress.tell(short)
        return ledger
