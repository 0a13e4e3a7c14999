"""Every sitting that this user began, in `history.jsonl`, and the runs that they add up to."""

import contextlib
import fcntl
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from echo_core.digests import digest, sha256
from echo_core.errors import EchoError
from echo_core.folders import config_dir
from echo_core.messages import Count, Message, Sha256
from echo_orchestrator.exam import AnyExam
from echo_orchestrator.ledger.entries import now
from echo_orchestrator.ledger.journal import openings
from echo_orchestrator.plan import Plan
from echo_orchestrator.runs import folder as files

MARK_DIGITS = 16


class Start(Message):
    """One sitting. A later line with its `sitting_id` replaces this one."""

    at: str
    folder: Path
    plan: str
    plan_sha256: Sha256
    split: str
    standing: str
    models: tuple[str, ...]
    items_sha256: Sha256 | None = None
    marks_sha256: Sha256 | None = None
    """Names the file of its items' marks."""
    sitting_id: str | None = None
    """None for a rescore, and in the lines of 0.1.0, which noted no resumes."""
    after: Count = 0
    """The receipts that the run had before it."""
    until: Count | None = None
    """Those that it is known to have left. None until its first."""
    discarded: bool = False
    """It was refused before its first call."""
    rescore: bool = False

    @property
    def is_try(self) -> bool:
        return not (self.discarded or self.rescore)

    @classmethod
    def of(cls, run: files.Run, **fields: Any) -> "Start":
        plan = run.exam.plan
        usual = {"at": now(), "standing": run.frozen.standing}
        return cls(
            folder=run.folder.resolve(),
            plan=plan.name,
            plan_sha256=run.plan_sha256,
            split=plan.split,
            models=tuple(model.spec for model in run.exam.players() if model),
            items_sha256=run.frozen.items_sha256,
            **usual | fields,
        )


@dataclass(frozen=True)
class Other:
    start: Start
    outcome: str


@dataclass(frozen=True)
class Sample:
    """The items that decide a gate, whatever their order, ids or spelling."""

    items_sha256: str
    marks: Set[str]

    @classmethod
    def of(cls, exam: AnyExam, items: Sequence[Any], items_sha256: str) -> "Sample":
        deciding = [item for item in items if exam.decides(item)] or items
        marks = {sha256(repr(exam.identity(item)).encode())[:MARK_DIGITS] for item in deciding}
        return cls(items_sha256, marks)

    def keep(self) -> str:
        name = digest(sorted(self.marks))
        with contextlib.suppress(OSError):
            if not _marks_path(name).exists():
                files.write(_marks_path(name), ["\n".join(self.marks).encode()])
        return name

    def share_in(self, start: Start) -> float:
        """How much of it that sitting had."""
        if start.items_sha256 == self.items_sha256:
            return 1
        with contextlib.suppress(OSError, EchoError):
            return len(self.marks & _marks(start)) / len(self.marks)
        return 0


def sample_of(run: files.Run) -> Sample:
    return Sample.of(run.exam, run.read_items(), run.frozen.items_sha256)


@contextlib.contextmanager
def locked() -> Iterator[None]:
    """So that of two runs that start together, one is the second."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            config_dir().mkdir(parents=True, exist_ok=True, mode=0o700)
            fcntl.flock(stack.enter_context(_path().open("ab")), fcntl.LOCK_EX)
        yield


def note(start: Start) -> None:
    """The list must never cost a run: in a container, its folder is read-only."""
    with contextlib.suppress(OSError):
        config_dir().mkdir(parents=True, exist_ok=True, mode=0o700)
        with _path().open("a", encoding="utf-8") as file:
            file.write(f"{start.model_dump_json()}\n")


def runs() -> list[list[Start]]:
    """Oldest first, each with its sittings in one folder."""
    found: list[list[Start]] = []
    latest: dict[Path, list[Start]] = {}
    for start in _sittings():
        begun = latest.get(start.folder)
        if start.after and begun and begun[0].plan_sha256 == start.plan_sha256:
            begun.append(start)
        else:
            latest[start.folder] = [start]
            found.append(latest[start.folder])
    return found


def begun_on(sample: Sample) -> int:
    return sum(first.is_try and sample.share_in(first) > 0 for first, *_ in runs())


def latest_dev_run(plan: Plan) -> Path | None:
    """The folder of the plan's last complete run on the dev split, of those still in place."""
    for start, *_ in reversed(runs()):
        run = _open(start.folder) if (start.plan, start.split) == (plan.name, "dev") else None
        same = run and run.plan_sha256 == start.plan_sha256 and run.exam.plan.exam == plan.exam
        if run and same and _outcome(run).startswith("complete"):
            return start.folder
    return None


def others(run: files.Run) -> list[Other]:
    """The other runs of this run's plan or on its items, oldest first: those noted, and those of
    its plan in its folder."""
    starts = [sittings[0] for sittings in runs()]
    latest = {start.folder: start for start in starts}
    here, name, sample = run.folder.resolve(), run.exam.plan.name, sample_of(run)
    present = {
        folder: found for folder in {*latest, *here.parent.iterdir()} if (found := _open(folder))
    }
    listed = []
    for start in starts:
        there = present.get(start.folder) if latest[start.folder] is start else None
        if start.discarded:
            listed.append(Other(start, "refused before its first call"))
        elif not there or there.plan_sha256 != start.plan_sha256:
            listed.append(Other(start, "since moved or deleted"))
        elif present.pop(start.folder).folder != here:
            listed.append(Other(start, _outcome(there)))
    for folder, found in present.items():
        if folder.resolve() != here and found.exam.plan.name == name:
            began = next((one.at for one in openings(folder / files.RECEIPTS)), "")
            listed.append(Other(Start.of(found, at=began), _outcome(found)))
    own = [one for one in listed if one.start.plan == name or sample.share_in(one.start)]
    return sorted(own, key=lambda other: (other.start.at, other.start.folder))


def _path() -> Path:
    return config_dir() / "history.jsonl"


def _marks_path(name: str) -> Path:
    return config_dir() / "samples" / name


def _marks(start: Start) -> Set[str]:
    if start.marks_sha256:
        return set(_marks_path(start.marks_sha256).read_text().split())
    run = _open(start.folder)
    return sample_of(run).marks if run and run.plan_sha256 == start.plan_sha256 else set()


def _sittings() -> list[Start]:
    """Each as its last line has it. Without an id, a discard is about its folder's last start."""
    found: dict[object, Start] = {}
    begun = Counter[Path]()
    for line in _path().read_bytes().splitlines() if _path().exists() else ():
        with contextlib.suppress(ValidationError):  # a crash cut the line short
            start = Start.model_validate_json(line, extra="ignore")
            begun[start.folder] += not start.discarded
            found[start.sitting_id or (start.folder, begun[start.folder])] = start
    return list(found.values())


def _open(folder: Path) -> files.Run | None:
    try:
        return files.Run.open(folder)
    except (EchoError, OSError):
        return None


def _outcome(run: files.Run) -> str:
    try:
        report = run.read_report()
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return "no report: failed, or still running"
    return f"{report.summary.status}, {report.outcome}"
