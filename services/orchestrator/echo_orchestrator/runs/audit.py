"""Checks a run with no network, no key and no data files. It confirms only what it derives."""

from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ValidationError

from echo_core.digests import file_sha256
from echo_core.errors import AuditError, InputError
from echo_core.messages import describe
from echo_orchestrator.ledger.journal import Journal, reading
from echo_orchestrator.ledger.ledger import Ledger
from echo_orchestrator.ledger.provenance import Host
from echo_orchestrator.ledger.terms import Standing
from echo_orchestrator.plan import Statement
from echo_orchestrator.report.stored import Report
from echo_orchestrator.report.text import counted
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs import invariants, rederiving
from echo_orchestrator.runs import seal as seals
from echo_orchestrator.runs.folder import Run
from echo_orchestrator.runs.preregistration import statement


@dataclass(frozen=True)
class Audit:
    """A run in which nothing is broken. It has passed only if it is `confirmed`."""

    run: Run
    report: Report
    """As it is stored."""
    seal: seals.Seal
    hosts: tuple[Host, ...]
    """Of each sitting."""
    hmacs_checked: int
    differences: tuple[str, ...] = ()
    """What this release derives otherwise than another did, or cannot derive."""
    today: Report | None = None
    """What this release makes of the receipts, if it can play them."""
    withheld: tuple[str, ...] = ()
    """Sealed files that hold a gated bank's text, and were not there to check."""

    @property
    def host(self) -> Host:
        """The one that derived the files."""
        return self.hosts[-1]

    @property
    def confirmed(self) -> bool:
        return not (self.differences or self.withheld)

    @property
    def statement(self) -> Statement | None:
        return self.run.frozen.statement

    def differing(self, difference: str) -> "Audit":
        """With a further difference, which only another release's run may have."""
        if self.host.is_this_release:
            raise AuditError(difference)
        return replace(self, differences=(*self.differences, difference))


async def audit(folder: Path) -> Audit:
    """Raises AuditError, naming the place, if the run is broken, or names this release and is
    not what it derives."""
    if not any((folder / name).is_file() for name in (files.SEAL, files.PLAN, files.RECEIPTS)):
        raise InputError(f"There is no run at {folder}. Name a folder under runs/, or a zip.")
    seal = seals.read(folder)
    check_files(folder, seal)
    run = Run.open(folder)
    items, report = run.read_items(), load_report(run)
    with reading(folder / files.RECEIPTS) as journal:
        check_receipts(run, journal, seal)
        hosts, ledger = journal.book.hosts, Ledger(journal)
        today, differences = await rederiving.compare(run, items, ledger, seal)
        if differences and hosts[-1].is_this_release:
            raise AuditError(" ".join(differences))
        if differences:
            invariants.check(run, items, journal, seal, report)
    if ledger.reworded:
        differences.append(
            f"{files.RECEIPTS}: another release worded {counted(len(ledger.reworded), 'request')} "
            f"otherwise than this one would, such as {min(ledger.reworded)}."
        )
    return Audit(run, report, seal, hosts, journal.hmacs_checked, tuple(differences), today)


def check_receipts(run: Run, journal: Journal, seal: seals.Seal) -> None:
    if journal.chain.length != seal.receipts or not journal.book.closed or journal.torn:
        raise AuditError(
            f"{files.RECEIPTS} is not a closed chain of the {seal.receipts} lines that were sealed."
        )
    check_plan(run, journal)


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
    needed = {files.PLAN, files.ITEMS, files.RECEIPTS, *files.DERIVED}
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
    allowed = (original.exam.plan, original.exam.renewed(original.frozen.statement))
    if (
        run.exam.plan.model_dump(exclude=free) not in [p.model_dump(exclude=free) for p in allowed]
        or original.frozen.items_sha256 != run.frozen.items_sha256
        or run.frozen.standing not in (Standing.EXPLORATORY, Standing.PRACTICE)
    ):
        raise AuditError(f"{files.PLAN} changes more than a rescore may.")


def load_report(run: Run) -> Report:
    try:
        return run.read_report()
    except ValidationError as error:
        raise AuditError(f"{files.REPORT_JSON} is damaged: {describe(error)}.") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise AuditError(f"{files.REPORT_JSON} is not a report.") from error
