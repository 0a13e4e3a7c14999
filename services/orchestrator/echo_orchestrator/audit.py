"""Checks a run with no network, no key and no data files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from echo_core.digests import file_sha256
from echo_core.errors import AuditError, EchoError, InputError
from echo_core.messages import describe, format_usd
from echo_orchestrator import folder as files
from echo_orchestrator import seal as seals
from echo_orchestrator import statement
from echo_orchestrator.folder import Run
from echo_orchestrator.ledger.journal import Journal, reading
from echo_orchestrator.plan import Standing, Statement
from echo_orchestrator.provenance import Host, source_sha256
from echo_orchestrator.report.build import Build, provenance, replay, sha256_of
from echo_orchestrator.report.stored import Report

COUNTED = (str, int)


@dataclass(frozen=True)
class Audit:
    """A run that passed."""

    report: Report
    seal: seals.Seal
    host: Host
    hmacs_checked: int
    recomputed: bool
    """False where files are withheld, or another version made the run and this one derives it
    differently: then only chain, seal and counts were checked."""
    statement: Statement | None
    withheld: tuple[str, ...]
    """Sealed files that hold a gated bank's text, and were not there to check."""
    regraded: bool = False
    """Where it is not `recomputed`: the receipts still gave the very same records, so only the
    wording and the figures beyond counts and gate are another version's."""

    @classmethod
    def of(
        cls,
        run: Run,
        seal: seals.Seal,
        journal: Journal,
        *,
        recomputed: bool,
        withheld: tuple[str, ...] = (),
    ) -> "Audit":
        kept, host = run.frozen.preregistration, journal.book.sittings[-1].host
        frozen = kept.statement if kept else None
        return cls(
            load_report(run), seal, host, journal.hmacs_checked, recomputed, frozen, withheld
        )


async def audit(folder: Path) -> Audit:
    """Raises AuditError, naming the place, unless the run is as it was sealed and adds up."""
    if not any((folder / name).is_file() for name in (files.SEAL, files.PLAN, files.RECEIPTS)):
        raise InputError(f"There is no run at {folder}. Name a folder under runs/, or a zip.")
    seal = seals.read(folder)
    check_files(folder, seal)
    run = Run.open(folder)
    items = run.read_items()
    with reading(folder / files.RECEIPTS) as journal:
        check_plan(run, journal)
        if not journal.book.closed or journal.torn:
            raise AuditError(f"{files.RECEIPTS} is cut off after line {journal.chain.length}.")
        host = journal.book.sittings[-1].host
        regraded = False
        try:
            built = await _replay(run, items, journal)
            regraded = built.summary.records_sha256 == seal.files[files.RECORDS]
            _compare(built, journal, seal)
        except EchoError:
            if host.source_sha256 == source_sha256():
                raise
            _count(run, items, journal, seal)
            return replace(Audit.of(run, seal, journal, recomputed=False), regraded=regraded)
    return Audit.of(run, seal, journal, recomputed=True)


def check_files(folder: Path, seal: seals.Seal) -> None:
    changes = seals.differences(folder, seal)
    if files.RECEIPTS in changes and (folder / files.RECEIPTS).is_file():
        with reading(folder / files.RECEIPTS) as journal:  # raises at the first broken line
            if journal.chain.length != seal.receipts:
                changes[files.RECEIPTS] = (
                    f"ends after line {journal.chain.length}, but {seal.receipts} were sealed"
                )
    if changes:
        raise AuditError(seals.describe_changes(changes))
    needed = {files.PLAN, files.ITEMS, files.RECEIPTS, files.RECORDS, files.REPORT_JSON}
    if missing := needed - seal.files.keys():
        raise AuditError(f"{min(missing)} is missing.")


def check_plan(run: Run, journal: Journal) -> None:
    sittings, name, expected = journal.book.sittings, files.PLAN, run.plan_sha256
    if journal.book.rescored:
        _check_rescore(run, sittings[-1].plan_sha256)
        name, expected = files.ORIGINAL_PLAN, file_sha256(run.folder / files.ORIGINAL_PLAN)
    if any(sitting.plan_sha256 != expected for sitting in sittings if not sitting.rescore):
        raise AuditError(f"{name} is not the plan that the first receipt commits to.")
    statement.check(run.frozen)


def _check_rescore(run: Run, committed_sha256: str) -> None:
    if committed_sha256 != run.plan_sha256 or not (run.folder / files.ORIGINAL_PLAN).is_file():
        raise AuditError(f"This rescore lacks its own plan, or {files.ORIGINAL_PLAN}.")
    original, free = Run.open(run.folder, files.ORIGINAL_PLAN), set(run.exam.rescorable)
    if (
        original.exam.plan.model_dump(exclude=free) != run.exam.plan.model_dump(exclude=free)
        or original.frozen.items_sha256 != run.frozen.items_sha256
        or run.frozen.standing not in (Standing.EXPLORATORY, Standing.PRACTICE)
    ):
        raise AuditError(f"{files.PLAN} changes more than a rescore may.")


async def _replay(run: Run, items: Sequence[Any], journal: Journal) -> Build:
    try:
        return await replay(run, items, journal)
    except ValidationError as error:
        raise AuditError(f"{files.RECEIPTS} holds a malformed body: {describe(error)}.") from error


def _compare(built: Build, journal: Journal, seal: seals.Seal) -> None:
    run, report = built.run, built.report(rebuilt=True)
    stored = load_report(run).to_json()
    for field, value in report.to_json().items():
        if stored.get(field) != value:
            raise AuditError(f"{files.REPORT_JSON}: `{field}` is not what the receipts give.")
    svgs = sorted((run.folder / files.CHARTS).glob("[!.]*.svg"), key=lambda path: path.stem)
    charts = {path.stem: path.read_bytes() for path in svgs}
    derived = [*built.files(report, charts), (files.PROVENANCE, [provenance(run, journal.book)])]
    for name, chunks in derived:
        if sha256_of(chunks) != seal.files.get(name):
            raise AuditError(f"{name} is not what the receipts give.")


def _count(run: Run, items: Sequence[Any], journal: Journal, seal: seals.Seal) -> None:
    """What every version can check: money against receipts, totals and gate against records."""
    stored = from_json((run.folder / files.REPORT_JSON).read_bytes())
    records = list(files.read_lines(run.folder / files.RECORDS, run.exam.record_type))
    findings, report = run.exam.find(items, records), load_report(run)
    counted = findings.model_dump(mode="json")["results"]
    decided = replace(report, conditions=run.exam.decide(findings, rebuilt=True))
    check_sums(
        cost_usd=stored.get("cost_usd") == format_usd(journal.book.own_usd),
        records_sha256=stored.get("records_sha256") == seal.files[files.RECORDS],
        results=len(counted) == len(stored["results"])
        and all(map(_same_counts, stored["results"], counted)),
        gate=stored.get("gate") == report.gate == decided.gate,
    )


def check_sums(**checks: bool) -> None:
    for field, holds in checks.items():
        if not holds:
            raise AuditError(f"{files.REPORT_JSON}: `{field}` does not add up.")


def _same_counts(stored: dict[str, Any], counted: dict[str, Any]) -> bool:
    return all(counted.get(k) == v for k, v in stored.items() if isinstance(v, COUNTED))


def load_report(run: Run) -> Report:
    try:
        return Report.load(run)
    except ValidationError as error:
        raise AuditError(f"{files.REPORT_JSON} is damaged: {describe(error)}.") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise AuditError(f"{files.REPORT_JSON} is not a report.") from error
