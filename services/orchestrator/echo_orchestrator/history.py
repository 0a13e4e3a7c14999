"""Every run that this user began, so that a published result can name the tries beside it."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from echo_core.digests import digest
from echo_core.errors import EchoError
from echo_core.folders import config_dir
from echo_core.messages import Message, Sha256
from echo_orchestrator import folder as files
from echo_orchestrator.ledger.entries import now
from echo_orchestrator.ledger.journal import reading
from echo_orchestrator.plan import Plan, Science, Standing
from echo_orchestrator.report.stored import Report


class Start(Message):
    at: str
    folder: Path
    plan: str
    plan_sha256: Sha256
    split: str
    standing: str
    models: tuple[str, ...]
    items_sha256: Sha256 | None = None
    science_sha256: Sha256 | None = None
    discarded: bool = False
    """Repeats the line before it for this folder: the run was refused before its first call."""


@dataclass(frozen=True)
class Other:
    start: Start
    outcome: str


def note(run: files.Run, *, discarded: bool = False) -> None:
    """The list must never cost a run: in a container, its folder is read-only."""
    line = _start(run, now()).model_copy(update={"discarded": discarded}).model_dump_json()
    with contextlib.suppress(OSError):
        config_dir().mkdir(parents=True, exist_ok=True, mode=0o700)
        with _path().open("a", encoding="utf-8") as file:
            file.write(f"{line}\n")


def has_sat(plan: str) -> bool:
    """Whether this user has begun the plan's preregistered exam before."""
    return _begun(lambda s: s.plan == plan and s.standing == Standing.PREREGISTERED) > 0


def has_sat_frozen(science: Science) -> bool:
    """By what was frozen, so that freezing it anew gives no second first sitting."""
    sha256 = digest(science)
    return _begun(lambda s: s.science_sha256 == sha256 and s.standing == Standing.PREREGISTERED) > 0


def begun_on(items_sha256: str) -> int:
    return _begun(lambda start: start.items_sha256 == items_sha256)


def latest_dev_run(plan: Plan) -> Path | None:
    """The folder of the plan's last complete run on the dev split, of those still in place."""
    for start in reversed(list(_noted())):
        run = _open(start.folder) if (start.plan, start.split) == (plan.name, "dev") else None
        same = run and run.plan_sha256 == start.plan_sha256 and run.exam.plan.exam == plan.exam
        if run and same and _outcome(run).startswith("complete"):
            return start.folder
    return None


def others(run: files.Run) -> list[Other]:
    """The other runs of this run's plan, oldest first: those noted, and those in its folder."""
    starts: list[Start] = []
    latest: dict[Path, int] = {}
    for start in _noted():
        if start.discarded and start.folder in latest:
            starts[latest[start.folder]] = start
        else:
            latest[start.folder] = len(starts)
            starts.append(start)
    here = run.folder.resolve()
    present = {
        folder: found for folder in {*latest, *here.parent.iterdir()} if (found := _open(folder))
    }
    listed = []
    for index, start in enumerate(starts):
        there = present.get(start.folder) if latest[start.folder] == index else None
        if start.discarded:
            listed.append(Other(start, "refused before its first call"))
        elif not there or there.plan_sha256 != start.plan_sha256:
            listed.append(Other(start, "since moved or deleted"))
        elif present.pop(start.folder).folder != here:
            listed.append(Other(start, _outcome(there)))
    for folder, found in present.items():
        if folder.resolve() != here and found.exam.plan.name == run.exam.plan.name:
            listed.append(Other(_start(found, _began(found)), _outcome(found)))
    own = [other for other in listed if other.start.plan == run.exam.plan.name]
    return sorted(own, key=lambda other: (other.start.at, other.start.folder))


def _path() -> Path:
    return config_dir() / "history.jsonl"


def _noted() -> Iterator[Start]:
    for line in _path().read_bytes().splitlines() if _path().exists() else ():
        with contextlib.suppress(ValidationError):  # a crash cut the line short
            yield Start.model_validate_json(line)


def _begun(counts: Callable[[Start], bool]) -> int:
    return max(0, sum(-1 if start.discarded else 1 for start in _noted() if counts(start)))


def _start(run: files.Run, at: str) -> Start:
    plan = run.exam.plan
    return Start(
        at=at,
        folder=run.folder.resolve(),
        plan=plan.name,
        plan_sha256=run.plan_sha256,
        split=plan.split,
        standing=run.frozen.standing,
        models=tuple(model.spec for model in run.exam.players() if model),
        items_sha256=run.frozen.items_sha256,
        science_sha256=digest(run.frozen.science),
    )


def _open(folder: Path) -> files.Run | None:
    try:
        return files.Run.open(folder)
    except (EchoError, OSError):
        return None


def _began(run: files.Run) -> str:
    with contextlib.suppress(EchoError, OSError), reading(run.folder / files.RECEIPTS) as journal:
        return next((sitting.at for sitting in journal.book.sittings), "")
    return ""


def _outcome(run: files.Run) -> str:
    try:
        report = Report.load(run)
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return "no report: failed, or still running"
    return f"{report.summary.status}, {report.outcome}"
