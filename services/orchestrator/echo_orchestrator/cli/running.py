"""`run`, `resume` and `rescore`."""

import asyncio
import shlex
from collections.abc import Callable
from pathlib import Path

from echo_core.errors import AuditError, EchoError, InputError, Unavailable
from echo_orchestrator.cli.progress import attend, watch_if_long
from echo_orchestrator.cli.terminal import say, show
from echo_orchestrator.ledger.journal import reading
from echo_orchestrator.ledger.ledger import CALLS_REACHED, CAP_REACHED, FLOOR_REACHED
from echo_orchestrator.options import Options, Order
from echo_orchestrator.report.stored import Report
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs import seal
from echo_orchestrator.runs.audit import check_files
from echo_orchestrator.runs.preregistration import standing, tries
from echo_orchestrator.runs.rescore import rescored
from echo_orchestrator.runs.start import (
    Wanted,
    discard_if_unstarted,
)
from echo_orchestrator.runtimes.placing import Attended, last_runtime, open_sitting

WAYS_ON = {
    CAP_REACHED: " --budget-usd MORE",
    FLOOR_REACHED: " --floor-usd LESS",
    CALLS_REACHED: " --max-calls MORE",
}


def run(options: Options, out: Path | None, *, runtime: str, check: bool) -> int:
    wanted = Wanted.by(options).ordered()
    for line in (wanted.source.plan.title, *wanted.source.plan.notes):
        say(line)
    new = wanted.write(out)
    say(f"Standing: {new.frozen.standing}. Folder: {new.folder}")
    say_why(new)
    begin(new, runtime, _attend)
    return _conclude(new, check=check)


def say_why(new: files.Run) -> None:
    """What lowered its standing, while the user can still stop."""
    for change in new.frozen.changes if new.frozen.preregistration else ():
        say(f"Changed since it was frozen: {change}")
    for line in new.frozen.declarations:
        if line.startswith(standing.DOUBT):
            say(line)
    if others := tries.foreseen(new).other_tries:
        say(standing.not_the_only_try(others))


def begin(new: files.Run, runtime: str, attendant: Callable[[Attended], None]) -> None:
    try:
        with open_sitting(new, Order(), runtime, say) as sitting:
            attendant(sitting)
    except (EchoError, OSError, KeyboardInterrupt) as error:
        if not discard_if_unstarted(new.folder):
            raise _stopped(new, error) from error
        if isinstance(error, EchoError):
            raise InputError(f"{error}\nThe run did not start, and nothing was spent.") from error
        raise


def resume(folder: Path, order: Order, *, runtime: str | None, check: bool) -> int:
    old = files.Run.open(folder)
    if (folder / files.ORIGINAL_PLAN).exists():
        raise InputError("A rescore makes no calls. Resume the original run, and rescore that.")
    if _is_finished(old, order):
        say("This run is finished: there is nothing to do, and nothing was changed.")
    else:
        try:
            with open_sitting(old, order, runtime or last_runtime(old), say) as sitting:
                _attend(sitting)
        except (Unavailable, OSError, KeyboardInterrupt) as error:
            raise _stopped(old, error) from error
    return _conclude(old, check=check)


def rescore(folder: Path, out: Path | None, options: Options, *, check: bool) -> int:
    report = _show(rescored(folder, options, out, watch_if_long))
    if report.summary.stopped:
        return Unavailable.exit_code
    return 1 if check and not report.green else 0


def _is_finished(old: files.Run, order: Order) -> bool:
    if not (old.folder / files.SEAL).exists():
        return False
    check_files(old.folder, seal.read(old.folder))
    summary = old.read_report().summary
    if summary.stopped or any(model.state != "complete" for model in summary.models):
        return False
    with reading(old.folder / files.RECEIPTS) as journal:
        book = journal.book
    return not book.count("failed") and not (order.retry_unknown and book.count("unknown"))


def _attend(sitting: Attended) -> None:
    asyncio.run(attend(sitting))


def _stopped(this: files.Run, error: BaseException) -> EchoError:
    if isinstance(error, AuditError | InputError):
        return error
    cause = f"{error.strerror}." if isinstance(error, OSError) else str(error) or "Interrupted."
    return Unavailable(f"{cause}\nWhat was paid for is on record. {_how_to_resume(this)}")


def _how_to_resume(this: files.Run, flags: str = "") -> str:
    return f"To carry on:\n  echo-exam resume {shlex.quote(str(this.folder))}{flags}"


def _show(this: files.Run) -> Report:
    report = this.read_report()
    show(report, this.exam.describe(report.findings))
    say(f"\nReport: {(this.folder / files.REPORT_HTML).absolute()}")
    return report


def _conclude(this: files.Run, *, check: bool) -> int:
    report = _show(this)
    summary = report.summary
    if summary.unrepeated_calls:
        say(
            f"{summary.unrepeated_calls} calls of unknown outcome count as errors. They may have "
            "been billed, so only `resume --retry-unknown` repeats them."
        )
    if summary.stopped:
        say(_how_to_resume(this, WAYS_ON.get(summary.stopped.partition(":")[0], "")))
        return Unavailable.exit_code
    for line in this.exam.plan.next_steps:
        say(line)
    return 1 if check and not report.green else 0
