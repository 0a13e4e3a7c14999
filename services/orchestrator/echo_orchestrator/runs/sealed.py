"""A finished run, checked against its seal, that a later command reads."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from echo_core.errors import AuditError, InputError
from echo_orchestrator.exam import Context
from echo_orchestrator.inputs.plan_files import PlanFile
from echo_orchestrator.ledger.journal import reading
from echo_orchestrator.ledger.ledger import Ledger
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs import seal
from echo_orchestrator.runs.audit import check_files, check_plan
from echo_orchestrator.services import in_process

T = TypeVar("T")


@dataclass(frozen=True)
class SealedRun:
    """A run that is as it was sealed, for a new one to draw on."""

    run: files.Run
    name: str
    """For declarations: it fits this run alone, and holds no path."""

    @classmethod
    def open(cls, folder: Path) -> "SealedRun":
        run = files.Run.open(folder)
        try:
            sealed = seal.read(folder)
            check_files(folder, sealed)
        except AuditError as error:
            raise AuditError(f"{folder} cannot be used again. {error}") from error
        return cls(run, f"the run whose report has the sha256 {sealed.files[files.REPORT_JSON]}")

    @property
    def source(self) -> PlanFile:
        """Its order to spend, and the balance and prices behind that, were for that run only."""
        its_own: dict[str, object] = {"budget_usd": None, "balance_usd": None, "prices": {}}
        limits = self.run.frozen.limits.model_copy(update=its_own)
        return PlanFile(self.run.folder / files.PLAN, self.run.exam.plan, limits)

    def recall(self, read: Callable[[Sequence[Any], Context], Awaitable[T]]) -> T:
        """Calls `read` with the run's items and a context that replays its receipts."""

        async def replaying() -> T:
            with reading(self.run.folder / files.RECEIPTS) as journal:
                check_plan(self.run, journal)
                async with in_process() as services:
                    past = Context(Ledger(journal), services, journal.book.quotes)
                    return await read(self.run.read_items(), past)

        return asyncio.run(replaying())


def require_new(out: Path) -> None:
    if out.exists():
        raise InputError(f"{out} exists already. Remove it, or name another --out.")


def require_outside(out: Path, run_folder: Path) -> None:
    if out.resolve().is_relative_to(run_folder.resolve()):
        raise InputError(f"{out} is inside the run, whose seal it would break. Name another --out.")
