"""`audit`."""

import asyncio
import os
from pathlib import Path

from echo_core import extras
from echo_core.digests import digest
from echo_core.errors import AuditError, InputError
from echo_core.messages import format_usd
from echo_orchestrator import folder as files
from echo_orchestrator import statement
from echo_orchestrator.commands.terminal import say
from echo_orchestrator.engine import Progress, play_all
from echo_orchestrator.exam import Context
from echo_orchestrator.ledger.journal import reading
from echo_orchestrator.ledger.rechecking import Rechecking
from echo_orchestrator.publishing import gated
from echo_orchestrator.publishing.archive import opened
from echo_orchestrator.services import in_process


def audit(
    path: Path, *, replay: bool = False, games: Path | None = None, withheld: Path | None = None
) -> None:
    try:
        with opened(path, withheld) as (folder, outer):
            passed = asyncio.run(gated.audit(folder, outer))
            if passed.withheld and (replay or games):
                raise InputError("A replay needs the withheld part. Name it with --withheld FILE.")
            access = files.Run.open(folder).exam.access
            replayed = asyncio.run(_replay(folder, games)) if replay or games else None
    except AuditError as error:
        raise AuditError(f"The audit FAILED. {error} Do not rely on this copy.") from error
    summary, seal, host = passed.report.summary, passed.seal, passed.host
    hmacs = (
        f"{passed.hmacs_checked} HMACs match your key"
        if passed.hmacs_checked
        else ("HMACs are for the runner's own key, and were not checked")
    )
    gate = "green" if passed.report.green else "red"
    say("The audit passed." if passed.recomputed else "The audit passed IN PART.")
    say(f"  Run       {summary.plan}: {summary.status}, {summary.standing}, gate {gate}")
    say(f"  Cost      {format_usd(summary.cost_usd)} USD")
    say(f"  Seal      {len(seal.files)} files, signed by {seal.signer}")
    if outer:
        who = "the same key" if outer.signer == seal.signer else f"ANOTHER key, {outer.signer}"
        say(f"  Zip       {len(outer.files)} files, signed by {who}")
    if frozen := passed.statement:
        signer = statement.signer(frozen)
        who = "the same key" if signer == seal.signer else f"ANOTHER key, {signer}"
        say(f"  Frozen    digest {digest(frozen)}, signed by {who}")
        say("            compare it with the one that was posted before the exam")
    say(f"  Receipts  {seal.receipts} lines in one chain; {hmacs}")
    say(f"  Report    sha256 {seal.files[files.REPORT_JSON]}")
    if passed.recomputed:
        say("            recomputed from plan, items and receipts, with the same sha256")
    elif passed.withheld:
        others = [name for name in passed.withheld if name != files.RECEIPTS]
        say(
            "            its counts and cost add up, but its grades and gate were NOT recomputed.\n"
            f"  Withheld  the receipts' bodies, {', '.join(others)}\n"
            f"The bank is gated. For a full audit, first get access to it. {access}\n"
            "Then ask the runner for the zip with PRIVATE in its name, and add --withheld FILE."
        )
    else:
        checked = (
            "its grades, counts, cost and gate were recomputed, but NOT its wording and pages"
            if passed.regraded
            else "its counts, cost and gate add up, but its grades were NOT recomputed"
        )
        say(
            f"            {checked}.\n"
            f"            For a full replay, audit with echo-exam {host.kit_version} "
            f"(source {host.source_sha256[:12]}), which made it."
        )
    if replayed is not None:
        say(f"  Replay    {replayed} deterministic receipts were performed again, and match")
    say("Compare the fingerprint with one that you have from the runner by another way.")


async def _replay(folder: Path, games: Path | None) -> int:
    run = files.Run.open(folder)
    extras.require_for(run.exam.replay_services)
    if games:
        run.exam.stock(games)
    if run.exam.replay_services:
        run.exam.obstacles(run.read_items())
    with reading(folder / files.RECEIPTS) as journal:
        ledger = Rechecking(journal)
        async with in_process(*run.exam.pure_services, *run.exam.replay_services) as services:
            context = Context(ledger, services, journal.book.quotes)
            await play_all(run.exam, run.read_items(), context, Progress(), os.cpu_count() or 1)
    return len(ledger.rechecked)
