"""Builds a report from the receipts, and writes and seals the files that follow from it."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from echo_core.digests import canonical, digest
from echo_core.launcher import create_app
from echo_core.messages import Message
from echo_orchestrator.exam import AnyExam, Context
from echo_orchestrator.ledger.book import Book
from echo_orchestrator.ledger.journal import reading
from echo_orchestrator.ledger.ledger import Ledger
from echo_orchestrator.report.charts import to_svg
from echo_orchestrator.report.stored import Report
from echo_orchestrator.report.summary import Summary
from echo_orchestrator.report.text import short_names
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs import seal
from echo_orchestrator.runs.accounts import summarise
from echo_orchestrator.runs.engine import Played, Progress, play_all
from echo_orchestrator.runs.folder import Run
from echo_orchestrator.services import in_process


@dataclass(frozen=True)
class Build:
    """A report without its gate. D4 compares two of these."""

    run: Run
    summary: Summary
    findings: Message
    records: Sequence[Message]

    @property
    def sha256(self) -> str:
        return digest([self.summary.model_dump(mode="json"), self.findings.model_dump(mode="json")])

    def report(self, *, rebuilt: bool) -> Report:
        exam = self.run.exam
        conditions = exam.decide(self.findings, rebuilt=rebuilt)
        return Report(self.summary, self.findings, conditions, exam.conclude(self.findings))

    def files(self, report: Report, book: Book) -> Iterator[tuple[str, Iterable[bytes]]]:
        """Each derived file's name and bytes. A run writes them, and an audit compares them."""
        from echo_orchestrator.report import render

        exam = self.run.exam
        view = exam.describe(self.findings)
        charts = {stem: to_svg(chart) for stem, chart in sorted(exam.draw(self.findings).items())}
        specs = [account.model for account in self.summary.models if account.played]
        labelled = short_names(specs, exam.plan.model_labels)
        names = {name: labelled[spec] for spec, name in short_names(specs).items()}
        cases = (case.renamed(names) for case in exam.cases(self.records))
        page = render.html(report, view, cases, charts)
        yield files.RECORDS, files.as_lines(self.records)
        yield files.REPORT_JSON, [canonical(report.to_json())]
        yield files.REPORT_MD, [render.markdown(report, view).encode()]
        yield files.REPORT_HTML, (chunk.encode() for chunk in page)
        yield files.PROVENANCE, [_provenance(self.run, book, self.findings)]
        yield from ((f"{files.CHARTS}/{stem}.svg", [svg]) for stem, svg in charts.items())
        yield from ((name, [data]) for name, data in exam.exports(self.records))
        yield from ((f"{files.FILMS}/{name}", [data]) for name, data in exam.films(self.records))


def build(run: Run, items: Sequence[Any], book: Book, played: Played) -> Build:
    records_sha256 = sha256_of(files.as_lines(played.records))
    summary = summarise(run, book, played, items=len(items), records_sha256=records_sha256)
    return Build(run, summary, run.exam.find(items, played.records), played.records)


async def replay(
    run: Run, items: Sequence[Any], ledger: Ledger, progress: Progress | None = None
) -> Build:
    """The same exam code with a ledger that may not perform."""
    book = ledger.journal.book
    async with in_process(*run.exam.pure_services) as services:
        context = Context(ledger, services, book.quotes)
        played = await play_all(run.exam, items, context, progress or Progress())
    return build(run, items, book, played)


def kept_files(book: Book) -> set[str]:
    """The names of the files that a run may hold, and that nothing derives."""
    original = [files.ORIGINAL_PLAN] if book.rescored else []
    declared = " ".join(note for sitting in book.sittings for note in sitting.notes)
    torn = [name for name in map(files.TORN.format, book.opening_lines) if f"{name}." in declared]
    return {files.PLAN, files.ITEMS, files.RECEIPTS, *original, *torn}


def _provenance(run: Run, book: Book, findings: Message) -> bytes:
    """`provenance.json`: the latest sitting's host first, and all of them below."""
    hosts = [host.model_dump(mode="json") for host in book.hosts]
    fields = {
        **hosts[-1],
        **run.exam.provenance(findings),
        "models": {model: quote.identity for model, quote in book.quotes.items()},
        "data_sha256": run.frozen.data_sha256,
        "sittings": [{"at": s.at, **host} for s, host in zip(book.sittings, hosts, strict=True)],
    }
    return json.dumps(fields, indent=2, sort_keys=True).encode() + b"\n"


def sha256_of(chunks: Iterable[bytes]) -> str:
    whole = hashlib.sha256()
    for chunk in chunks:
        whole.update(chunk)
    return whole.hexdigest()


def load_libraries(exam: AnyExam) -> None:
    """What `finish` needs, to be loaded while the calls are in flight."""
    from echo_orchestrator.report import render

    for name in exam.pure_services:
        create_app(name, "")
    render.load()


async def finish(
    run: files.Run, items: Sequence[Any], live_sha256: str | None, progress: Progress | None = None
) -> None:
    """`live_sha256` is None where a service died before the sitting's own build was done."""
    with reading(run.folder / files.RECEIPTS) as journal:
        first_sha256 = live_sha256 or (await replay(run, items, Ledger(journal))).sha256
        built = await replay(run, items, Ledger(journal), progress)
    report, own = built.report(rebuilt=built.sha256 == first_sha256), kept_files(journal.book)
    for name, chunks in built.files(report, journal.book):
        files.write(run.folder / name, chunks)
        own.add(name)
    seal.write(run.folder, receipts=journal.chain.length, only=own)


def reopen(run: files.Run) -> None:
    """Removes what new receipts would make stale. All of it is derived from what stays."""
    for name in (files.SEAL, *files.DERIVED, *run.exam.former_exports):
        (run.folder / name).unlink(missing_ok=True)
    for name in (files.CHARTS, files.FILMS):
        shutil.rmtree(run.folder / name, ignore_errors=True)
