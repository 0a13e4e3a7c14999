"""Runs, loaded and audited. Each event loop has a thread, so that a notebook can call these."""

import asyncio
import json
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from decimal import Decimal
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Literal, get_args

from echo_core.errors import InputError, NotConfirmed, Unavailable
from echo_orchestrator.cli import running
from echo_orchestrator.exam import Row
from echo_orchestrator.options import Options
from echo_orchestrator.publishing import zip_audit
from echo_orchestrator.publishing.archive import opened
from echo_orchestrator.runs import export
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs.sealed import SealedRun
from echo_orchestrator.runs.start import Wanted
from echo_orchestrator.runtimes.placing import Attended, RuntimeName

RUNTIMES = get_args(RuntimeName)
Place = str | PathLike[str]
Money = Decimal | float | str


@dataclass(frozen=True)
class Run:
    """A run whose files are as they were sealed."""

    folder: Path
    """Where its files are."""
    status: Literal["complete", "partial"]
    """`partial` after a cap, an outage or Ctrl-C, and else `complete`."""
    standing: str
    """`preregistered`, `reproduction`, `exploratory` or `practice`."""
    cost_usd: Decimal
    """What it spent."""
    gate: dict[str, bool]
    """Whether each condition holds, and as `green` whether all do."""
    finding: Literal["helps", "no clear effect", "hurts"] | None
    """`helps`, `no clear effect` or `hurts`. None for a run of 0.1.0."""
    results: list[dict[str, Any]] = field(repr=False)
    """The rows of the report's main table."""
    report: dict[str, Any] = field(repr=False)
    """All of `report.json`."""

    def rows(self) -> list[Row]:
        """One for each question and arm, as `echo-exam export` writes them."""
        return list(export.rows(files.Run.open(self.folder)))


@dataclass(frozen=True)
class Audit:
    """An audit that passed."""

    recomputed: bool
    """Always true: an audit that could not derive everything again raises NotConfirmed."""
    signer: str
    """The fingerprint of the key that sealed the run."""
    report_sha256: str
    """The digest of `report.json`."""
    recorded: tuple[str, ...] = ()
    """The verifiers whose verdicts were taken from their receipts, and not recomputed."""


def run(
    plan: Place,
    *,
    out: Place | None = None,
    models: str | Sequence[str] = (),
    budget_usd: Money | None = None,
    runtime: str = "local",
    **flags: object,
) -> Run:
    """Does what `echo-exam run` does, and takes its other flags as keywords.

    A run that a cap or Ctrl-C stopped is returned as partial.
    """
    if runtime not in RUNTIMES:
        raise InputError(f"There is no runtime {runtime!r}. Use: {', '.join(RUNTIMES)}.")
    if unknown := flags.keys() - Options.model_fields.keys():
        raise InputError(
            f"run() takes no {min(unknown)!r}. Use: {', '.join(Options.model_fields)}."
        )
    given = flags | {"models": models}
    if isinstance(scores := given.get("scores"), Mapping):
        given["scores"] = [f"{name}={path}" for name, path in scores.items()]
    for name in given.keys() & {"models", "banks", "arms", "evidence", "verifiers", "scores"}:
        many = value if isinstance(value := given[name], list | tuple) else [value]
        given[name] = [str(one) for one in many if one is not None]
    options = Options.from_flags(plan=fspath(plan), budget_usd=budget_usd, **given)
    with ThreadPoolExecutor(1) as aside:
        folder = None if out is None else Path(out)
        new = aside.submit(Wanted.by(options).ordered().write, folder).result()
    running.begin(new, runtime, _attend)
    return load(new.folder)


def load(folder: Place) -> Run:
    """Opens a run. Raises AuditError if a file has changed since it was sealed."""
    path = SealedRun.open(Path(folder)).run.folder
    report = json.loads((path / files.REPORT_JSON).read_bytes())
    shown = {name: report[name] for name in ("status", "standing", "gate", "results")}
    cost_usd, finding = Decimal(report["cost_usd"]), report.get("finding")
    return Run(folder=path, cost_usd=cost_usd, finding=finding, report=report, **shown)


def audit(path: Place, *, signer: str | None = None, frozen: str | None = None) -> Audit:
    """Checks a run's folder or a published zip, offline. Raises AuditError unless it passes."""
    with opened(Path(path)) as (folder, outer), ThreadPoolExecutor(1) as aside:
        auditing = zip_audit.audit(folder, outer, signer=signer, frozen=frozen)
        audited = aside.submit(asyncio.run, auditing).result()
    if not audited.confirmed:
        why = " ".join(audited.differences) or "Its bank is gated, and the text is withheld."
        raise NotConfirmed(f"This run is not confirmed. {why} `echo-exam audit` says more.")
    seal, recorded = audited.seal, tuple(audited.run.exam.plan.recorded)
    return Audit(audited.confirmed, seal.signer, seal.files[files.REPORT_JSON], recorded)


def _attend(sitting: Attended) -> None:
    """Ctrl-C lets the calls in flight finish."""
    interrupted = threading.Event()

    async def sit() -> None:
        task = asyncio.create_task(sitting.sit())
        while not (await asyncio.wait([task], timeout=0.1))[0]:
            if interrupted.is_set():
                interrupted.clear()
                if not sitting.interrupt():
                    task.cancel()
        if task.cancelled():
            raise Unavailable("The run was interrupted.")
        task.result()

    with ThreadPoolExecutor(1) as aside:
        done = aside.submit(asyncio.run, sit())
        while True:
            try:
                return done.result()
            except KeyboardInterrupt:
                interrupted.set()
