"""What no release can disagree on. A run that breaks any of it fails, whichever made it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from typing import Any

from pydantic_core import from_json

from echo_core.errors import AuditError
from echo_orchestrator.ledger.book import Book, Span
from echo_orchestrator.ledger.journal import Journal
from echo_orchestrator.report.stored import Report
from echo_orchestrator.report.summary import Summary
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs.accounts import summarise
from echo_orchestrator.runs.build import kept_files
from echo_orchestrator.runs.engine import Played
from echo_orchestrator.runs.rederiving import UNDERIVABLE, cause
from echo_orchestrator.runs.seal import Seal

PICTURES = {(files.CHARTS, ".svg"), (files.FILMS, ".png"), (files.FILMS, ".gif")}
"""Releases may differ in which they draw."""


def check(
    run: files.Run, items: Sequence[Any], journal: Journal, seal: Seal, report: Report
) -> None:
    check_summary(run, journal.book, seal, report.summary)
    records = list(files.read_lines(run.folder / files.RECORDS, run.exam.record_type))
    try:
        counted = run.exam.find(items, records).model_dump(mode="json")
        exported = [name for name, _ in run.exam.exports(records)]
    except UNDERIVABLE as error:
        raise AuditError(f"{files.RECORDS} cannot be counted: {cause(error)}.") from error
    exported += run.exam.former_exports
    _check_names(seal, {*kept_files(journal.book), *files.DERIVED, *exported})
    _check_replies(run, records, journal)
    run.exam.check_records(items, records)
    stored = from_json((run.folder / files.REPORT_JSON).read_bytes())
    check_sums(**{one: _same_counts(counted.get(one), stored.get(one)) for one in run.exam.counts})


def check_summary(run: files.Run, book: Book, seal: Seal, stored: Summary) -> None:
    """Money and digests. They need no body, so a gated bank's public zip has them too."""
    players = dict.fromkeys((model.spec if model else None for model in run.exam.players()), 0)
    booked = summarise(run, book, Played([], players), items=0, records_sha256="0" * 64)

    def bills(summary: Summary) -> object:
        return [(one.model, one.calls, one.cost_usd) for one in (*summary.models, *summary.judges)]

    check_sums(
        cost_usd=stored.cost_usd == booked.cost_usd,
        unknown_usd=stored.unknown_usd == booked.unknown_usd,
        budget_usd=stored.budget_usd == booked.budget_usd,
        models=bills(stored) == bills(booked),
        plan_sha256=stored.plan_sha256 == run.plan_sha256,
        items_sha256=stored.items_sha256 == run.frozen.items_sha256 == seal.files.get(files.ITEMS),
        records_sha256=stored.records_sha256 == seal.files.get(files.RECORDS),
    )


def check_sums(**checks: bool) -> None:
    for field, holds in checks.items():
        if not holds:
            raise AuditError(f"{files.REPORT_JSON}: `{field}` does not add up.")


def _check_names(seal: Seal, known: set[str]) -> None:
    for name in sorted(seal.files.keys() - known):
        path = PurePosixPath(name)
        if (path.parts[0], path.suffix) not in PICTURES:
            raise AuditError(f"The kit derives no such file: {name}.")


def _check_replies(run: files.Run, records: Iterable[Any], journal: Journal) -> None:
    spans: dict[str, list[Span]] = defaultdict(list)
    for (key, _), attempts in journal.book.effects.items():
        spans[key] += [attempt.receipt for attempt in attempts if attempt.receipt]
    for number, record in enumerate(records, 1):
        for key, reply in run.exam.replies(record):
            bodies = (body for body in map(journal.body, spans[key]) if isinstance(body, dict))
            if all(reply != body.get("text", body.get("partial_text")) for body in bodies):
                raise AuditError(
                    f"{files.RECORDS}, line {number}: the reply to {key} is not its receipt's."
                )


def _same_counts(counted: Any, stored: Any) -> bool:
    """In their whole numbers, and the names beside those, as far as both have them."""
    if isinstance(counted, dict) and isinstance(stored, dict):
        return all(
            _same_counts(counted[key], stored[key]) for key in counted.keys() & stored.keys()
        )
    if isinstance(counted, list) and isinstance(stored, list):
        return len(counted) == len(stored) and all(map(_same_counts, counted, stored))
    return counted == stored or isinstance(counted, float | None)
