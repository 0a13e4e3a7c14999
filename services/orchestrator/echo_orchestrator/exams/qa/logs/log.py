"""What each adapter makes of a tool's log."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from echo_core.errors import InputError
from echo_orchestrator.exams.qa.records import Error
from echo_orchestrator.inputs.rows import column_name
from echo_orchestrator.report.text import one_line

ERROR = "Error"
"""The key of a row's `Error`. No column has it, since their names are in lower case."""
MAX_REASON_CHARS = 300

Row = tuple[str, dict[str, Any]]
"""Its place, such as `line 3`, and its cells."""


class NoReplies(InputError):
    """A sound log that holds no text to check. Among others in a folder, it is passed over."""


@dataclass(frozen=True)
class Log:
    task: str
    rows: Sequence[Row]
    """With the roles' own names as columns, `options`, and others that `--columns` may name."""
    remarks: Sequence[str]
    attempt: str | None = None
    """Shared by a log and its retries, each of which holds all that came before."""


def failure(cause: str, reason: str) -> Error:
    return Error(cause=cause, reason=one_line(reason)[:MAX_REASON_CHARS])


def spread(prefix: str, value: object) -> Iterator[tuple[str, object]]:
    """A column for the value, or for each of an object's own values."""
    fields = value.items() if isinstance(value, dict) else [("", value)]
    return ((column_name(f"{prefix}_{key}"), one) for key, one in fields)


def add_labels(rows: Sequence[Row], verdicts: Mapping[str, str]) -> None:
    """Spells each score that is a verdict as a label. The only score, if all of it is verdicts,
    becomes the column `label`."""
    scores = {name for _, row in rows for name in row if name.startswith("score_")}
    for name in scores:
        given = [row for _, row in rows if row.get(name) is not None]
        labels = [verdicts.get(str(row[name])) for row in given]
        for row, label in zip(given, labels, strict=True) if all(labels) else ():
            row.update(dict.fromkeys([name] if len(scores) > 1 else [name, "label"], label))


BINARY = {
    **dict.fromkeys(("1", "1.0", "True"), "correct"),
    **dict.fromkeys(("0", "0.0", "False"), "incorrect"),
}
