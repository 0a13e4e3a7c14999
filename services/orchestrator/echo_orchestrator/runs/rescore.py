"""A run's replies under today's rules, or another policy or grader: a new run with no call."""

import asyncio
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from echo_core.errors import InputError
from echo_orchestrator.inputs.flags import changed
from echo_orchestrator.ledger.entries import Closed, Opened, now
from echo_orchestrator.ledger.journal import reading, writing
from echo_orchestrator.ledger.keys import receipt_key
from echo_orchestrator.ledger.provenance import Runtime, this_host
from echo_orchestrator.ledger.terms import Standing
from echo_orchestrator.plan import FrozenPlan
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs import history
from echo_orchestrator.runs.audit import check_plan
from echo_orchestrator.runs.build import finish
from echo_orchestrator.runs.sealed import SealedRun, require_outside
from echo_orchestrator.runs.start import new_folder, require_empty


def rescored(folder: Path, fields: Mapping[str, str], out: Path | None) -> files.Run:
    """The receipts are copied as they are, and their chain goes on with one empty sitting."""
    earlier = SealedRun.open(folder)
    old = earlier.run
    if unknown := sorted(fields.keys() - old.exam.rescorable):
        raise InputError(f"This exam has no {unknown[0]} to change. Leave --{unknown[0]} out.")
    old.exam.plan.check_rescore(fields)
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
        files.write_plan(draft, _frozen(earlier, fields))
        shutil.copyfile(folder / original, draft / files.ORIGINAL_PLAN)
        for name in (files.ITEMS, files.RECEIPTS):
            shutil.copyfile(folder / name, draft / name)
        asyncio.run(_sit(files.Run.open(draft)))
        draft.replace(out)
    run = files.Run.open(out)
    history.note(history.Start.of(run, rescore=True))
    return run


def _frozen(earlier: SealedRun, fields: Mapping[str, str]) -> FrozenPlan:
    frozen = earlier.run.frozen
    plan = earlier.run.exam.renewed(frozen.statement)
    changes = [
        f"{changed(name, [value], [getattr(plan, name)])}, after the fact"
        for name, value in fields.items()
        if value != getattr(plan, name)
    ]
    said = [f"This is a rescore of {earlier.name}.", *plan.renumbered(frozen.plan)]
    return frozen.model_copy(
        update={
            "plan": plan.model_dump(mode="json") | dict(fields),
            "standing": Standing.PRACTICE if plan.practice else Standing.EXPLORATORY,
            "changes": (*frozen.changes, *changes),
            "declarations": (*frozen.declarations, *said),
        }
    )


async def _sit(run: files.Run) -> None:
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
        await journal.append(Closed(at=now(), stopped=closed.stopped if closed else None))
    await finish(run, run.read_items(), None)
