"""`rescore --labels FILE`: the grades that a user corrected in an export."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from echo_core.errors import InputError
from echo_core.grader import Grade
from echo_core.messages import Message
from echo_orchestrator.exams.qa.brought import rows
from echo_orchestrator.exams.qa.plan import SCREENS, Arm, QaPlan
from echo_orchestrator.exams.qa.records import Error, Marked, Record
from echo_orchestrator.inputs.faults import faulty
from echo_orchestrator.inputs.rows import column_name
from echo_orchestrator.report.text import counted

GRADES = {
    **dict.fromkeys(("correct", "right", "true", "yes", "1"), Grade.CORRECT),
    **dict.fromkeys(("incorrect", "wrong", "false", "no", "0"), Grade.INCORRECT),
    "not_attempted": Grade.NOT_ATTEMPTED,
}
_ARMS = {arm.casefold(): arm for arm in Arm}
Cell = tuple[str, str, Arm]


class Corrected(Message):
    """The replies whose grade is the user's, and not what the run's own grading gives."""

    to_correct: int
    to_incorrect: int
    to_not_attempted: int
    favour_echo: int
    """Withheld ones that became incorrect, and accepted ones that became correct."""

    @property
    def n(self) -> int:
        return self.to_correct + self.to_incorrect + self.to_not_attempted

    @property
    def remark(self) -> str:
        return (
            f"The user changed {counted(self.n, 'grade')} after seeing the results: "
            f"{self.to_correct:,} to correct, {self.to_incorrect:,} to incorrect and "
            f"{self.to_not_attempted:,} to not attempted. {self.favour_echo:,} of those changes "
            f"{'favours' if self.favour_echo == 1 else 'favour'} ECHO."
        )


def with_labels(plan: QaPlan, path: Path, records: Sequence[Record]) -> QaPlan:
    """Only a grade that differs from the run's is a correction. Earlier ones stay."""
    by_place = {(record.model, record.item.id): record for record in records}
    finder, edits, faults = rows.Finder(plan, by_place), dict[Cell, Grade](), []
    stale: dict[Cell, int] = {}
    affirmed: set[Cell] = set()
    for line, row in rows.read(path, ("id", "arm", "grade")):
        try:
            if not (place := finder.find(row)):
                raise InputError(finder.lacks(row))
            arm, said, grade = _read(by_place[place], row)
            cell = (*place, SCREENS.get(arm, arm))
            if not grade:
                continue
            if grade == said.outcome:
                affirmed |= {cell} if _gave_it(arm, said) else set()
            elif isinstance(said, Marked) and grade == said.corrected_from:
                stale.setdefault(cell, line)
            else:
                _require_editable(arm, said, row)
                if edits.setdefault(cell, grade) != grade:
                    raise InputError("another row gives the same reply another grade. Keep one.")
        except InputError as error:
            faults.append(f"line {line}: {error}")
    # It may be a row that nobody touched, in an export from before the correction.
    faults += [
        f"line {line}: this run has a correction of that grade. Write the corrected one, or remove "
        "the row. To take a correction back, rescore the original run."
        for cell, line in stale.items()
        if cell not in affirmed and cell not in edits
    ]
    if faults:
        raise faulty(path, faults)
    if not edits:
        raise InputError(
            f"{path} changes no grade of this run. Edit the column `grade` of its export, and save."
        )
    labels = plan.model_dump(include={"labels"}).get("labels", {})
    for (spec, item_id, arm), grade in sorted(edits.items()):
        labels.setdefault(spec, {}).setdefault(item_id, {})[arm] = grade
    return plan.model_copy(update={"labels": labels})


def _read(record: Record, row: Mapping[str, Any]) -> tuple[Arm, Marked | Error, Grade | None]:
    """The row's arm, what that said, and the row's grade if it has one."""
    arm = _ARMS.get(rows.text(row["arm"]).replace(" ", "").casefold())
    if not arm or arm not in record.arms:
        raise InputError(f"the arm is none of {', '.join(record.arms)}. Restore it.")
    said, written = record.arms[arm], rows.text(row.get("grade"))
    if not written or (isinstance(said, Error) and column_name(written) == said.outcome):
        return arm, said, None
    if not (grade := GRADES.get(column_name(written)) if written[0].isalnum() else None):
        raise InputError(
            f"{written[:40]!r} is no grade. Write correct, incorrect or not attempted."
        )
    if record.item.unanswerable and grade is Grade.CORRECT:  # the right reply is an abstention
        grade = Grade.NOT_ATTEMPTED
    return arm, said, grade


def _gave_it(arm: Arm, said: Marked | Error) -> bool:
    """Whether the arm said the model's reply. An ECHO arm then stands for its base."""
    passed = isinstance(said, Marked) and (not said.verdict or said.verdict.accepted)
    return passed and arm is not Arm.TRIVIAL


def _require_editable(arm: Arm, said: Marked | Error, row: Mapping[str, Any]) -> None:
    if not isinstance(said, Marked):
        raise InputError("this is an error, and has no reply to grade. Restore `error`.")
    if not _gave_it(arm, said):
        where = f" Correct the row of {SCREENS[arm]} instead." if arm in SCREENS else ""
        raise InputError(f"this arm abstained, so its grade stays.{where}")
    if "reply" in row and not rows.same(rows.text(row["reply"]), said.reply):
        raise InputError(
            "its reply is not this run's. Edit an export of this very run, or remove the column "
            "`reply` if a spreadsheet changed it."
        )


def apply(plan: QaPlan, records: list[Record]) -> None:
    for place, record in enumerate(records):
        if grades := plan.labels.get(record.model, {}).get(record.item.id):
            records[place] = _corrected(record, grades)


def _corrected(record: Record, grades: Mapping[Arm, Grade]) -> Record:
    arms = dict(record.arms)
    for arm, said in record.arms.items():
        grade = grades.get(SCREENS.get(arm, arm))
        if grade and _gave_it(arm, said) and grade != said.outcome:
            reason = f"The user changed this grade. It was {said.outcome}: {said.reason}"
            fields = {"outcome": grade, "reason": reason, "corrected_from": said.outcome}
            arms[arm] = said.model_copy(update=fields)
    return record.model_copy(update={"arms": arms})


def count(records: Sequence[Record]) -> Corrected | None:
    """Each reply once, in whichever arms it stands."""
    grades, favour = Counter[Grade](), 0
    for record in records:
        for screened, arm in SCREENS.items():
            base, echo = record.arms.get(arm), record.arms.get(screened)
            if isinstance(said := base or echo, Marked) and said.corrected_from:
                grades[said.outcome] += 1
                if isinstance(echo, Marked) and echo.verdict:
                    liked = Grade.CORRECT if echo.verdict.accepted else Grade.INCORRECT
                    disliked = Grade.INCORRECT if echo.verdict.accepted else Grade.CORRECT
                    favour += said.outcome == liked or said.corrected_from == disliked
    if not grades:
        return None
    return Corrected(**{f"to_{grade}": grades[grade] for grade in Grade}, favour_echo=favour)
