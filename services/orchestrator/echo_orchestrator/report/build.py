"""Builds a report from the receipts, and the files that follow from it."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from echo_core.digests import canonical, digest
from echo_core.messages import Message
from echo_orchestrator import folder as files
from echo_orchestrator.engine import Played, Progress, play_all
from echo_orchestrator.exam import Context
from echo_orchestrator.folder import Run
from echo_orchestrator.ledger.book import Book
from echo_orchestrator.ledger.journal import Journal
from echo_orchestrator.ledger.ledger import Ledger
from echo_orchestrator.report.accounts import summarise
from echo_orchestrator.report.stored import Report
from echo_orchestrator.report.summary import Summary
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

    def files(
        self, report: Report, charts: Mapping[str, bytes]
    ) -> Iterator[tuple[str, Iterable[bytes]]]:
        """Each derived file's name and bytes. A run writes them, and an audit compares them."""
        from echo_orchestrator.report import render

        view = self.run.exam.describe(self.findings)
        page = render.html(report, view, self.run.exam.cases(self.records), charts)
        yield files.RECORDS, files.as_lines(self.records)
        yield from ((name, [data]) for name, data in self.run.exam.exports(self.records))
        yield files.REPORT_JSON, [canonical(report.to_json())]
        yield files.REPORT_MD, [render.markdown(report, view).encode()]
        yield files.REPORT_HTML, (chunk.encode() for chunk in page)


def build(run: Run, items: Sequence[Any], book: Book, played: Played) -> Build:
    records_sha256 = sha256_of(files.as_lines(played.records))
    summary = summarise(run, book, played, items=len(items), records_sha256=records_sha256)
    return Build(run, summary, run.exam.find(items, played.records), played.records)


async def replay(run: Run, items: Sequence[Any], journal: Journal) -> Build:
    """The same exam code with a ledger that may not perform."""
    async with in_process(*run.exam.pure_services) as services:
        context = Context(Ledger(journal), services, journal.book.quotes)
        played = await play_all(run.exam, items, context, Progress())
    return build(run, items, journal.book, played)


def provenance(run: Run, book: Book) -> bytes:
    """`provenance.json`: the latest sitting's host first, and all of them below."""
    hosts = [sitting.host.model_dump(mode="json") for sitting in book.sittings]
    fields = {
        **hosts[-1],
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
