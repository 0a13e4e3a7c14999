"""`audit`."""

import asyncio
import os
import shlex
from pathlib import Path

from echo_core import extras
from echo_core.digests import digest
from echo_core.errors import AuditError, InputError, NotConfirmed
from echo_core.messages import format_usd
from echo_orchestrator.cli.terminal import say, show
from echo_orchestrator.exam import Context
from echo_orchestrator.ledger.journal import reading
from echo_orchestrator.ledger.provenance import libraries, source_sha256
from echo_orchestrator.ledger.rechecking import Rechecking
from echo_orchestrator.publishing import zip_audit
from echo_orchestrator.publishing.archive import RUN, opened
from echo_orchestrator.report.text import one_line, plural
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs.accounts import on_record
from echo_orchestrator.runs.audit import Audit
from echo_orchestrator.runs.engine import Progress, play_all
from echo_orchestrator.runs.preregistration import statement
from echo_orchestrator.runs.preregistration.releases import releases
from echo_orchestrator.runs.seal import Seal
from echo_orchestrator.services import in_process


def audit(
    path: Path,
    *,
    replay: bool = False,
    games: Path | None = None,
    withheld: Path | None = None,
    signer: str | None = None,
    frozen: str | None = None,
) -> int:
    replayed = None
    try:
        with opened(path, withheld) as (folder, outer):
            audited = asyncio.run(zip_audit.audit(folder, outer, signer=signer, frozen=frozen))
            if audited.withheld and (replay or games):
                raise InputError("A replay needs the withheld part. Name it with --withheld FILE.")
            try:
                if audited.today and (replay or games):
                    replayed = asyncio.run(_replay(audited.run, games))
            except AuditError as error:
                audited = audited.differing(str(error))
    except AuditError as error:
        raise AuditError(f"The audit FAILED. {error} Do not rely on this copy.") from error
    say("The audit passed." if audited.confirmed else "This run is NOT CONFIRMED.")
    _say_what_holds(audited, outer)
    if replayed is not None:
        were, match = plural("was", replayed), "matches" if replayed == 1 else "match"
        receipts = f"{replayed} deterministic {plural('receipt', replayed)}"
        say(f"  Replay    {receipts} {were} performed again, and {match}")
    if audited.differences:
        _say_what_differs(audited)
    if audited.withheld:
        _say_what_is_withheld(audited)
    elif audited.differences:
        _say_ways_on(audited, path, outer)
    if signer is None:
        say("Anyone can seal a run. --signer FINGERPRINT checks that the runner you know did.")
    if frozen is None and audited.statement:
        say("--frozen DIGEST checks that its plan is the one that was posted before the exam.")
    return 0 if audited.confirmed else NotConfirmed.exit_code


def _say_what_holds(audited: Audit, outer: Seal | None) -> None:
    report, seal = audited.report, audited.seal
    summary = report.summary

    def signed_by(signer: str) -> str:
        return f"signed by {'the same key' if signer == seal.signer else f'ANOTHER key, {signer}'}"

    hmacs = "HMACs are for the runner's own key, and were not checked"
    if audited.hmacs_checked:
        hmacs = f"{audited.hmacs_checked} HMACs match your key"
    story = f"{one_line(summary.plan)}: {summary.status}, {summary.standing}, {report.outcome}"
    say(f"  {'Run      ' if audited.confirmed else 'It claims'} {story}")
    say(f"  Cost      {format_usd(summary.cost_usd)} USD")
    say(f"  Seal      {len(seal.files)} files, signed by {seal.signer}")
    if outer:
        say(f"  Zip       {len(outer.files)} files, {signed_by(outer.signer)}")
        say(f"            outside {RUN}/, only the opening of README.md was checked for truth")
    if frozen := audited.statement:
        say(f"  Frozen    digest {digest(frozen)}, {signed_by(statement.signer(frozen))}")
    say(f"  Receipts  {seal.receipts} lines in one chain; {hmacs}")
    say(f"  Report    sha256 {seal.files[files.REPORT_JSON]}")
    if audited.confirmed:
        say("            recomputed from plan, items and receipts, with every page and chart")
    else:
        replies = "" if audited.withheld else "replies, "
        say(f"  What holds: the files' seal, the chain, the plan, the {replies}cost and counts.")
    for line in on_record(audited.run.exam.plan):
        say(f"  Verdicts  {one_line(line)}")


def _say_what_differs(audited: Audit) -> None:
    say("\nAnother release had a hand in it. A mended rule and a forgery look alike in this:")
    for line in audited.differences:
        say(f"- {one_line(line)}")
    if audited.today:
        say("\nWhat this release makes of the same receipts:")
        show(audited.today, audited.run.exam.describe(audited.today.findings))


def _say_what_is_withheld(audited: Audit) -> None:
    others = [name for name in audited.withheld if name != files.RECEIPTS]
    say(
        "  Its grades, finding and gate were NOT recomputed.\n"
        f"  Withheld  the receipts' bodies, {one_line(', '.join(others))}\n"
        f"The bank is gated. For a full audit, first get access to it. {audited.run.exam.access}\n"
        "Then ask the runner for the zip with PRIVATE in its name, and add --withheld FILE."
    )


def _say_ways_on(audited: Audit, path: Path, outer: Seal | None) -> None:
    host = next((one for one in reversed(audited.hosts) if not one.is_this_release), audited.host)
    place = shlex.quote(str(path.absolute()))
    if not audited.host.is_this_release:  # else only requests differ, and those stay as they were
        say("\nTo seal its replies anew under this release's rules, for 0 USD:")
        if path.is_file():
            say(f"  unzip {place} -d unpacked")
        folder = Path("unpacked") if path.is_file() else path
        say(f"  echo-exam rescore {shlex.quote(str(folder / RUN if outer else folder))}")
    made_by = f"echo-exam {host.kit_version} (source {host.source_sha256[:12]}, {host.platform})"
    say(f"To audit it with the release that made it, {one_line(made_by)}:")
    if commit := releases().commits.get(host.source_sha256):
        say(f"  git checkout {commit} && make setup")
    elif host.source_sha256 != source_sha256():
        say("  check out that source, which `echo-exam doctor` shows, and run `make setup`")
    other = {k: v for k, v in host.libraries.items() if libraries().get(k, v) != v}
    if other:
        say(f"  .venv/bin/uv pip install {shlex.join(f'{k}=={v}' for k, v in other.items())}")
    say(f"  .venv/bin/echo-exam audit {place}\n")


async def _replay(run: files.Run, games: Path | None) -> int:
    extras.require_for(run.exam.replay_services)
    if games:
        run.exam.stock(games)
    if run.exam.replay_services:
        run.exam.obstacles(run.read_items())
    with reading(run.folder / files.RECEIPTS) as journal:
        ledger = Rechecking(journal)
        async with in_process(*run.exam.pure_services, *run.exam.replay_services) as services:
            context = Context(ledger, services, journal.book.quotes)
            await play_all(run.exam, run.read_items(), context, Progress(), os.cpu_count() or 1)
    return len(ledger.rechecked)
