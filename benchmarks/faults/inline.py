"""Real sittings in this process: every service's app, and no report."""

import dataclasses

from benchmarks.faults.bench import MODEL, write_bank
from echo_orchestrator.exam import Context
from echo_orchestrator.exams.qa.exam import QaExam
from echo_orchestrator.inputs.plan_files import read_plan
from echo_orchestrator.ledger.journal import writing
from echo_orchestrator.ledger.keys import receipt_key
from echo_orchestrator.ledger.ledger import Ledger
from echo_orchestrator.ledger.provenance import Runtime
from echo_orchestrator.options import Options
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs.accounts import summarise
from echo_orchestrator.runs.engine import Progress, play_all
from echo_orchestrator.runs.sitting import Sitting
from echo_orchestrator.runs.start import write_first_run

SERVICES = ("relay", "firewall", "grader")


class Switch:
    """One server for a series of fakes."""

    app = None

    async def __call__(self, scope, receive, send):
        if scope["type"] == "http":
            await self.app(scope, receive, send)


def frozen_run(folder, size):
    """Exam A on the lighthouses, with Wikipedia as its evidence. Also returns the pages' file."""
    questions, pages = write_bank(folder, size)
    options = Options(plan="exam-a", models=(MODEL,), questions=questions)
    return write_first_run(read_plan("exam-a"), options, folder / "frozen"), pages


def variant(run, folder, limits, **plan_fields):
    folder.mkdir()
    return dataclasses.replace(
        run,
        folder=folder,
        frozen=run.frozen.model_copy(update={"limits": limits}),
        exam=QaExam(run.exam.plan.model_copy(update=plan_fields)),
    )


async def sit(run, items, services, order):
    """Returns what the report would say, the records, and the book."""
    with writing(run.folder / files.RECEIPTS, receipt_key()) as journal:
        sitting = Sitting(run, order, {}, Runtime(name="local"))
        played = await sitting.play(items, journal, services)
        if any(seen.revised for seen in journal.book.accounts.values()):  # as a report would
            context = Context(Ledger(journal), services, journal.book.quotes)
            played = await play_all(run.exam, items, context, Progress())
    assert played, journal.book.closed.stopped
    summary = summarise(run, journal.book, played, items=len(items), records_sha256="0" * 64)
    return summary, played.records, journal.book
