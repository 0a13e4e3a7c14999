"""A run's replies under today's rules, or another verifier, grader or judge: a new run."""

import contextlib
import shutil
import tempfile
from collections.abc import AsyncIterator, Mapping
from decimal import Decimal
from pathlib import Path

from echo_core.addresses import Address
from echo_core.errors import InputError, Unavailable
from echo_orchestrator.exam import exam_of
from echo_orchestrator.inputs.flags import apply_flags, flags_beyond
from echo_orchestrator.ledger.book import JUDGE_KEY, READING_KEY, Book
from echo_orchestrator.ledger.budget import Budget
from echo_orchestrator.ledger.entries import Opened
from echo_orchestrator.ledger.journal import Writer, openings, reading
from echo_orchestrator.ledger.live import (
    CALLS_REACHED,
    CAP_REACHED,
    FLOOR_REACHED,
    LiveLedger,
    LookUpCost,
)
from echo_orchestrator.ledger.provenance import Runtime
from echo_orchestrator.ledger.terms import Standing
from echo_orchestrator.options import Options, Order, Spending
from echo_orchestrator.plan import FrozenPlan
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs.audit import check_plan
from echo_orchestrator.runs.sealed import SealedRun, require_outside
from echo_orchestrator.runs.sitting import Sitting
from echo_orchestrator.runs.start import new_folder, require_empty, stand_ins
from echo_orchestrator.services import Services, in_process, over_http

INHERITED = "The run that was rescored is partial, so resume that and rescore it again. It said: "
_CAPS = (CAP_REACHED, CALLS_REACHED, FLOOR_REACHED)


def copied(folder: Path, options: Options, out: Path | None) -> files.Run:
    """The new plan, with the receipts as they are. A `Rescoring` carries their chain on."""
    earlier = SealedRun.open(folder)
    old = earlier.run
    if flags := flags_beyond(options, {"plan", *Spending.model_fields, *old.exam.rescorable}):
        raise InputError(
            f"This exam has no {flags.replace('--', '')} to change. Leave {flags} out."
        )
    frozen = _frozen(earlier, options)
    with reading(folder / files.RECEIPTS) as journal:
        check_plan(old, journal)
        original = files.ORIGINAL_PLAN if journal.book.rescored else files.PLAN
    require_empty(out)
    out = out or new_folder(f"{old.exam.plan.name}-rescored")
    require_outside(out, folder)
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".rescoring-", dir=out.parent) as aside:
        draft = Path(aside, "run")
        files.write_plan(draft, frozen)
        shutil.copyfile(folder / original, draft / files.ORIGINAL_PLAN)
        for name in (files.ITEMS, files.RECEIPTS):
            shutil.copyfile(folder / name, draft / name)
        draft.replace(out)
    return files.Run.open(out)


def _frozen(earlier: SealedRun, options: Options) -> FrozenPlan:
    frozen, exam = earlier.run.frozen, earlier.run.exam
    renewed, judged = apply_flags(exam.renewed(frozen.statement), options)
    stored = files.read_lines(earlier.run.folder / files.RECORDS, exam.record_type)
    plan, changes = exam_of(renewed).rescored(options, stored)
    said = [f"This is a rescore of {earlier.name}.", *renewed.renumbered(frozen.plan)]
    said += stand_ins(exam_of(plan).judges()) if options.judge else ()
    return frozen.model_copy(
        update={
            "plan": plan.model_dump(mode="json"),
            "standing": Standing.PRACTICE if plan.practice else Standing.EXPLORATORY,
            "changes": (*frozen.changes, *(f"{c}, after the fact" for c in (*changes, *judged))),
            "declarations": (*frozen.declarations, *said),
            "limits": options.applied_to(earlier.source.limits),
        }
    )


def has_judged(run: files.Run) -> bool:
    """Whether this rescore was opened to a judge's calls, so that it may have paid."""
    sittings = openings(run.folder / files.RECEIPTS)
    return any(one.plan_sha256 == run.plan_sha256 and one.quotes for one in sittings)


class Rescoring(Sitting):
    """It has the extracts read and, given a relay, the replies judged. All else is replayed."""

    def __init__(
        self, run: files.Run, order: Order, addresses: Mapping[str, Address], runtime: Runtime
    ) -> None:
        super().__init__(run, order, addresses, runtime)
        self.only = run.exam.judges() if addresses else ()
        self._inherited: str | None = None

    def interrupt(self) -> bool:
        return bool(self.only) and super().interrupt()

    def check_plan(self, journal: Writer) -> None:
        book = journal.book
        if self.earlier(book):  # else `copied` has checked the receipts
            super().check_plan(journal)
        # A judge makes up for what an earlier rescore's cap left undone.
        self._inherited = book.closed.stopped if book.closed and not self.only else book.run_stopped

    @contextlib.asynccontextmanager
    async def connect(self) -> AsyncIterator[Services]:
        pure = self.run.exam.pure_services
        async with in_process(*pure) as services, over_http(self.addresses) as relay:
            services.add(relay)
            yield services

    def earlier(self, book: Book) -> Opened | None:
        return book.sittings[-1] if book.sittings[-1].plan_sha256 == self.run.plan_sha256 else None

    def ledger(self, journal: Writer, budget: Budget, look_up_cost: LookUpCost) -> LiveLedger:
        return _Rereading(self.run, journal, budget, look_up_cost)

    def why_partial(self, ledger: LiveLedger) -> str | None:
        if ledger.stopped and not self.only:
            raise Unavailable(f"{ledger.stopped}\nNothing was rescored.")
        if ledger.stopped or not self._inherited:
            return ledger.stopped
        why = self._inherited.removeprefix(INHERITED)
        # All that the cap had left undone may have been the judge's.
        whole = self.only and self.progress.done == self.progress.total
        return None if whole and why.startswith(_CAPS) else INHERITED + why


class _Rereading(LiveLedger):
    def __init__(
        self, run: files.Run, journal: Writer, budget: Budget, look_up_cost: LookUpCost
    ) -> None:
        super().__init__(journal, budget, look_up_cost)
        self._run = run

    def room(self, worst_usd: Decimal) -> contextlib.AbstractAsyncContextManager[None]:
        """An item's other calls are paid for."""
        return contextlib.nullcontext()

    def _is_due(self, name: tuple[str, str]) -> bool:
        if name[0].startswith(JUDGE_KEY):
            return bool(self._sitting.quotes) and super()._is_due(name)
        due = name[0].startswith(READING_KEY) and super()._is_due(name)
        if due:  # only now, so that a rescore which reads nothing needs no weights
            self._run.exam.fetch(self._run.read_items)
        return due
