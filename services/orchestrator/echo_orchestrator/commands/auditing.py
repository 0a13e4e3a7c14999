"""`audit`."""

import asyncio
from pathlib import Path

from echo_core.errors import AuditError
from echo_core.messages import format_usd
from echo_orchestrator import audit as audits
from echo_orchestrator import folder as files
from echo_orchestrator.commands.terminal import say
from echo_orchestrator.publishing.archive import opened


def audit(path: Path) -> None:
    try:
        with opened(path) as (folder, outer):
            passed = asyncio.run(audits.audit(folder))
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
    say(f"  Receipts  {seal.receipts} lines in one chain; {hmacs}")
    say(f"  Report    sha256 {seal.files[files.REPORT_JSON]}")
    if passed.recomputed:
        say("            recomputed from plan, items and receipts, with the same sha256")
    else:
        say(
            "            its counts and cost add up, but its grades and gate were NOT recomputed.\n"
            f"            For a full replay, audit with echo-exam {host.kit_version} "
            f"(source {host.source_sha256[:12]}), which made it."
        )
    say("Compare the fingerprint with one that you have from the runner by another way.")
