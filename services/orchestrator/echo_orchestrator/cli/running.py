"""`run`, `resume` and `rescore`."""

import asyncio
import contextlib
import shlex
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from echo_core.errors import AuditError, EchoError, InputError, Unavailable
from echo_orchestrator.cli.progress import attend
from echo_orchestrator.cli.terminal import say, show, tell
from echo_orchestrator.ledger.journal import MOVED, reading
from echo_orchestrator.ledger.live import CALLS_REACHED, CAP_REACHED, FLOOR_REACHED
from echo_orchestrator.options import Options, Order
from echo_orchestrator.report.stored import Report
from echo_orchestrator.report.text import counted, plural
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs import history, seal
from echo_orchestrator.runs import rescore as rescoring
from echo_orchestrator.runs.audit import check_files
from echo_orchestrator.runs.preregistration import standing, tries
from echo_orchestrator.runs.start import Wanted, discard_if_unstarted
from echo_orchestrator.runtimes import local
from echo_orchestrator.runtimes.placing import Attended, last_runtime, open_sitting

WAYS_ON = {
    CAP_REACHED: " --budget-usd MORE",
    FLOOR_REACHED: " --floor-usd LESS",
    CALLS_REACHED: " --max-calls MORE",
}


def run(options: Options, out: Path | None, *, runtime: str, check: bool) -> int:
    wanted = Wanted.by(options).ordered()
    for line in (wanted.source.plan.title, *wanted.source.plan.notes):
        tell(line)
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
    with _followed(new.folder) as whereabouts:
        try:
            _sit(new, Order(), runtime, attendant)
        except (EchoError, OSError, KeyboardInterrupt) as error:
            if not discard_if_unstarted(new.folder):
                raise _stopped(new, whereabouts(), error) from error
            if isinstance(error, EchoError):
                raise InputError(
                    f"{error}\nThe run did not start, and nothing was spent."
                ) from error
            raise


def _sit(
    this: files.Run, order: Order, runtime: str, attendant: Callable[[Attended], None]
) -> None:
    with open_sitting(this, order, runtime, say) as sitting:
        sitting.progress.tell = say
        attendant(sitting)


@contextlib.contextmanager
def _followed(folder: Path) -> Iterator[Callable[[], Path | None]]:
    """Tells where the folder is now. Only Linux knows that of one that was moved."""

    def whereabouts() -> Path | None:
        places = (folder, Path(f"/proc/self/fd/{file.fileno()}").resolve().parent)
        return next((place for place in places if (place / files.PLAN).exists()), None)

    with (folder / files.PLAN).open("rb") as file:
        yield whereabouts


def resume(folder: Path, order: Order, *, runtime: str | None, check: bool) -> int:
    old, is_rescore = files.Run.open(folder), (folder / files.ORIGINAL_PLAN).exists()
    if is_rescore and not rescoring.has_judged(old):
        raise InputError(
            "This rescore makes no calls. Resume the original run, and rescore that."
            if (folder / files.SEAL).exists()
            else f"This rescore was cut off before any call. Remove {folder}, and repeat it."
        )
    if _is_finished(old, order):
        say("This run is finished: there is nothing to do, and nothing was changed.")
    else:
        with _followed(folder) as whereabouts:
            try:
                if is_rescore:
                    _rescore(old, order, judging=True)
                else:
                    _sit(old, order, runtime or last_runtime(old), _attend)
            except (Unavailable, OSError, KeyboardInterrupt) as error:
                raise _stopped(old, whereabouts(), error) from error
    return _conclude(old, check=check)


def rescore(folder: Path, out: Path | None, options: Options, *, check: bool) -> int:
    new = rescoring.copied(folder, options, out)
    with _followed(new.folder) as whereabouts:
        try:
            _rescore(new, Order(), judging=bool(options.judge))
        except BaseException as error:
            if not rescoring.has_judged(new):
                shutil.rmtree(new.folder, ignore_errors=True)
            elif isinstance(error, EchoError | OSError | KeyboardInterrupt):
                raise _stopped(new, whereabouts(), error) from error
            raise
    history.note(history.Start.of(new, rescore=True))
    if options.judge:
        return _conclude(new, check=check)
    report = _show(new)
    if report.summary.stopped:
        return Unavailable.exit_code
    return 1 if check and not report.green else 0


def _rescore(this: files.Run, order: Order, *, judging: bool) -> None:
    with this.locked(), local.rescoring_for(this, order, judging=judging) as sitting:
        sitting.progress.tell = say
        _attend(sitting)


def _is_finished(old: files.Run, order: Order) -> bool:
    if not (old.folder / files.SEAL).exists():
        return False
    check_files(old.folder, seal.read(old.folder))
    summary = old.read_report().summary
    if summary.stopped or any(model.state != "complete" for model in summary.models):
        return False
    with reading(old.folder / files.RECEIPTS) as journal:
        book = journal.book
    # The provider's record may by now show that such a call was free.
    unknown = (last for *_, last in book.effects.values() if last.state == "unknown")
    due = any(order.retry_unknown or (a.generation_id and a.cost_usd is None) for a in unknown)
    return not book.count("failed") and not due


def _attend(sitting: Attended) -> None:
    asyncio.run(attend(sitting))


def _stopped(this: files.Run, folder: Path | None, error: BaseException) -> EchoError:
    if folder == this.folder and isinstance(error, AuditError | InputError):
        return error
    cause = f"{error.strerror}." if isinstance(error, OSError) else str(error) or "Interrupted."
    if folder != this.folder and MOVED not in cause:
        cause = MOVED
    if not folder:
        return Unavailable(f"{cause}\n{_how_to_resume(Path('ITS-NEW-PATH'))}")
    kept = "What was paid for is on record."
    with contextlib.suppress(EchoError, OSError), reading(folder / files.RECEIPTS) as journal:
        lasts = (last for *_, last in journal.book.effects.values())
        if lost := sum(last.state == "unknown" and not last.receipt for last in lasts):
            kept = (
                f"For {counted(lost, 'call')} that went out, no reply is on record. Each counts at "
                "its worst case, and only `resume --retry-unknown` buys it again."
            )
    return Unavailable(f"{cause}\n{kept} {_how_to_resume(folder)}")


def _how_to_resume(folder: Path, flags: str = "") -> str:
    return f"To carry on:\n  echo-exam resume {shlex.quote(str(folder))}{flags}"


def _show(this: files.Run) -> Report:
    report = this.read_report()
    show(report, this.exam.describe(report.findings))
    say(f"\nReport: {(this.folder / files.REPORT_HTML).absolute()}")
    return report


def _conclude(this: files.Run, *, check: bool) -> int:
    report = _show(this)
    summary = report.summary
    if calls := summary.unrepeated_calls:
        say(
            f"{counted(calls, 'call')} failed or {plural('is', calls)} of unknown outcome. Each "
            "counts as an error and may have been billed, so only `resume --retry-unknown` "
            "repeats it."
        )
    if summary.stopped:
        if summary.stopped.startswith(rescoring.INHERITED):
            return Unavailable.exit_code
        say(_how_to_resume(this.folder, WAYS_ON.get(summary.stopped.partition(":")[0], "")))
        return Unavailable.exit_code
    for line in this.exam.plan.next_steps:
        say(line)
    return 1 if check and not report.green else 0
