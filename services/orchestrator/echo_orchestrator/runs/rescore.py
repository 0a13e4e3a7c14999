"""A run's replies under today's rules, or another verifier or grader: a new run at no cost."""

import asyncio
import shutil
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from decimal import Decimal
from pathlib import Path

from echo_core.errors import InputError, Unavailable
from echo_orchestrator.exam import Context
from echo_orchestrator.inputs.flags import flags_beyond
from echo_orchestrator.ledger.book import READING_KEY, Book
from echo_orchestrator.ledger.budget import Budget
from echo_orchestrator.ledger.entries import Closed, Opened, now
from echo_orchestrator.ledger.journal import Writer, reading, writing
from echo_orchestrator.ledger.keys import receipt_key
from echo_orchestrator.ledger.live import LiveLedger
from echo_orchestrator.ledger.provenance import Runtime, this_host
from echo_orchestrator.ledger.terms import Standing
from echo_orchestrator.options import Options
from echo_orchestrator.plan import FrozenPlan
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs import history
from echo_orchestrator.runs.audit import check_plan
from echo_orchestrator.runs.build import build, finish
from echo_orchestrator.runs.engine import Progress, play_all
from echo_orchestrator.runs.sealed import SealedRun, require_outside
from echo_orchestrator.runs.start import new_folder, require_empty
from echo_orchestrator.services import in_process

Watch = Callable[[Progress], Awaitable[None]]


def rescored(folder: Path, options: Options, out: Path | None, watch: Watch) -> files.Run:
    """The receipts are copied as they are, and their chain goes on with one more sitting."""
    earlier = SealedRun.open(folder)
    old = earlier.run
    if flags := flags_beyond(options, {"plan", *old.exam.rescorable}):
        raise InputError(
            f"This exam has no {flags.replace('--', '')} to change. Leave {flags} out."
        )
    frozen = _frozen(earlier, options)
    with reading(folder / files.RECEIPTS) as journal:
        check_plan(old, journal)
        original = files.ORIGINAL_PLAN if journal.book.rescored else files.PLAN
    require_empty(out)
    out = out or new_folder(f"{old.exam.plan.name}-rescored")
    require_outside(out, old)
    out.parent.mkdir(parents=True, exist_ok=True)
    # Built aside, so that no half-made copy can be taken for a run to resume.
    with tempfile.TemporaryDirectory(prefix=".rescoring-", dir=out.parent) as aside:
        draft = Path(aside, "run")
        files.write_plan(draft, frozen)
        shutil.copyfile(folder / original, draft / files.ORIGINAL_PLAN)
        for name in (files.ITEMS, files.RECEIPTS):
            shutil.copyfile(folder / name, draft / name)
        asyncio.run(_sit(files.Run.open(draft), watch))
        draft.replace(out)
    run = files.Run.open(out)
    history.note(history.Start.of(run, rescore=True))
    return run


def _frozen(earlier: SealedRun, options: Options) -> FrozenPlan:
    frozen, exam = earlier.run.frozen, earlier.run.exam
    renewed = exam.renewed(frozen.statement)
    plan, changes = type(exam)(renewed).rescored(options)
    said = [f"This is a rescore of {earlier.name}.", *renewed.renumbered(frozen.plan)]
    return frozen.model_copy(
        update={
            "plan": plan.model_dump(mode="json"),
            "standing": Standing.PRACTICE if plan.practice else Standing.EXPLORATORY,
            "changes": (*frozen.changes, *(f"{one}, after the fact" for one in changes)),
            "declarations": (*frozen.declarations, *said),
        }
    )


class _Rereading(LiveLedger):
    """Performs the readings that the run lacks, and replays all else."""

    def __init__(self, journal: Writer, run: files.Run) -> None:
        super().__init__(journal, Budget(Decimal(0), Decimal(0)), _no_cost)
        self._run = run

    def room(self, worst_usd: Decimal) -> AbstractAsyncContextManager[None]:
        return nullcontext()

    def _is_due(self, name: tuple[str, str]) -> bool:
        due = name[0].startswith(READING_KEY) and super()._is_due(name)
        if due:  # only now, so that a rescore which reads nothing needs no weights
            self._run.exam.fetch(self._run.read_items)
        return due


async def _no_cost(account: str, generation_id: str) -> None:
    """A reading has none."""


async def _sit(run: files.Run, watch: Watch) -> None:
    items, progress = run.read_items(), Progress()
    watching = asyncio.ensure_future(watch(progress))
    with writing(run.folder / files.RECEIPTS, receipt_key()) as journal:
        last, closed = journal.book.sittings[-1], journal.book.closed
        opened = Opened(
            at=now(),
            plan_sha256=run.plan_sha256,
            hmac_key=journal.key.name,
            host=this_host(Runtime(name="local")),
            limits=last.limits.model_copy(update={"budget_usd": None}),
            rescore=True,
            standing=run.frozen.standing,
        )
        await journal.append(opened)
        ledger = _Rereading(journal, run)
        async with in_process(*run.exam.pure_services) as services:
            context = Context(ledger, services, journal.book.quotes)
            played = await play_all(run.exam, items, context, progress, last.limits.concurrency)
        ledger.stop_if_nothing_worked()
        if ledger.stopped:
            raise Unavailable(f"{ledger.stopped}\nNothing was rescored.")
        await journal.append(Closed(at=now(), stopped=closed.stopped if closed else None))
        progress.step = "writing the report"
        live_sha256 = build(run, items, journal.book, played).sha256
        del played  # the second build needs the room, and keeps a book of its own
        journal.book = Book()
    await finish(run, items, live_sha256)
    watching.cancel()
