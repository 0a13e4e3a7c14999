"""A run folder, and the frozen plan and items in it."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from echo_core.digests import file_sha256
from echo_core.errors import AuditError, InputError
from echo_core.messages import Message, describe
from echo_orchestrator.exam import AnyExam, exam_type
from echo_orchestrator.ledger.locks import lock
from echo_orchestrator.plan import FrozenPlan
from echo_orchestrator.report.stored import Report

PLAN = "plan.json"
ORIGINAL_PLAN = "plan.original.json"
ITEMS = "items.jsonl"
RECEIPTS = "receipts.jsonl"
TORN = "receipts.torn-{}"
"""What a crash left of that line, which the next sitting's opening then took."""
RECORDS = "records.jsonl"
REPORT_JSON = "report.json"
REPORT_MD = "report.md"
REPORT_HTML = "report.html"
CHARTS = "charts"
FILMS = "films"
PROVENANCE = "provenance.json"
SEAL = "seal.json"
DERIVED = (REPORT_JSON, REPORT_MD, REPORT_HTML, RECORDS, PROVENANCE)
"""By every exam, with its charts."""

M = TypeVar("M", bound=Message)


@dataclass(frozen=True)
class Run:
    folder: Path
    frozen: FrozenPlan
    plan_sha256: str
    exam: AnyExam

    @classmethod
    def open(cls, folder: Path, name: str = PLAN) -> "Run":
        if not (folder / name).is_file():
            raise InputError(f"{folder} is not a run: it has no {name}. Name a folder under runs/.")
        try:
            frozen = FrozenPlan.model_validate_json((folder / name).read_bytes())
            exam = exam_type(frozen.plan.get("exam"))
            plan = exam.plan_type.model_validate(frozen.plan)
        except ValidationError as error:
            raise AuditError(
                f"{name} is damaged, or a newer kit wrote it: {describe(error)}."
            ) from error
        except InputError as error:
            raise AuditError(f"{name} is damaged, or a newer kit wrote it. {error}") from error
        return cls(folder, frozen, file_sha256(folder / name), exam(plan))

    @contextlib.contextmanager
    def locked(self) -> Iterator[int]:
        """Keeps a second command off this run, from before its services start until they end."""
        with (self.folder / PLAN).open("rb") as file:
            lock(file)
            yield file.fileno()

    def read_report(self) -> Report:
        return Report.from_json((self.folder / REPORT_JSON).read_bytes(), self.exam.findings_type)

    def read_items(self) -> Sequence[Any]:
        if file_sha256(self.folder / ITEMS) != self.frozen.items_sha256:
            raise AuditError(f"{ITEMS} is not the sample that {PLAN} froze.")
        return list(read_lines(self.folder / ITEMS, self.exam.item_type))


def read_lines(path: Path, row_type: type[M]) -> Iterator[M]:
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                yield row_type.model_validate_json(line)
            except ValidationError as error:
                raise AuditError(f"{path.name}, line {number}: {describe(error)}.") from error


def as_lines(rows: Iterable[Message]) -> Iterator[bytes]:
    return (row.model_dump_json().encode() + b"\n" for row in rows)


def write_plan(folder: Path, frozen: FrozenPlan) -> None:
    write(folder / PLAN, [frozen.model_dump_json(indent=2).encode(), b"\n"])


def write(path: Path, chunks: Iterable[bytes]) -> None:
    """Leaves the whole file or none."""
    draft = path.with_name(f"{path.name}.draft")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with draft.open("wb") as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
