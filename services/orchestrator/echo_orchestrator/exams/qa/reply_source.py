"""What `--replies` names, as rows whose columns have their roles: a table, or a tool's logs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from echo_core.digests import file_sha256
from echo_core.errors import InputError
from echo_orchestrator.exams.qa import cells, reply_columns
from echo_orchestrator.exams.qa.logs import rag
from echo_orchestrator.exams.qa.logs.log import ERROR, Row
from echo_orchestrator.exams.qa.logs.reading import Logs, read_logs
from echo_orchestrator.exams.qa.reply_columns import Columns
from echo_orchestrator.inputs.faults import located
from echo_orchestrator.inputs.rows import NoHeader, Table, read_table
from echo_orchestrator.report.text import some

ONE_REPLY = "Another tool's file has one reply a row. Name one reply in --columns."
HEADING = "its heading"
"""Names the system, where each has a column of replies. No column can have this name."""


@dataclass(frozen=True)
class Source:
    rows: Iterable[Row]
    columns: Columns
    remarks: Sequence[str]
    sha256: str
    separator: str | None = None
    logged: bool = False
    advice: str = ""
    """Follows the faults of its rows."""


def open_source(path: Path, named: Columns, *, by_labels: bool, encoding: str | None) -> Source:
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} is not a file. Give a CSV or JSON Lines file of replies.")
    systems = named.get("reply", "").split(",")
    if logs := read_logs(path):
        if systems[1:]:
            raise InputError(ONE_REPLY)
        return _logged(path, logs, named, by_labels=by_labels)
    table = _table(path, named, encoding)
    line, names = table.header
    if not table.separator:  # JSON leaves out what a table leaves empty
        names = list({name: None for _, row in table.rows for name in row})
        table = _table(path, named, encoding)
    if not names:
        raise no_replies(path)
    if (tool := rag.tool_of(names)) and systems[1:]:
        raise InputError(ONE_REPLY)
    with located(path, line or 1):
        columns = reply_columns.resolve(names, tool.roles(names, named) if tool else named)
        _require_grades(columns, named, by_labels=by_labels)
    rows: Iterable[Row] = ((f"line {line}", row) for line, row in table.rows)
    remarks = list(table.doubts)
    if tool:
        rows = tool.rows(rows, columns)
        remarks.append(
            f"The columns are those of {tool.name}, which does not mark a cut-off reply."
        )
    if systems[1:]:
        if clash := columns.keys() & {"model", "label"}:
            raise InputError(
                f"With a reply column for each system, one column cannot hold the {min(clash)}. "
                f"Add `{min(clash)}=` to --columns, or give each reply a row of its own."
            )
        rows = _one_reply_a_row(rows, systems, columns["reply"])
        columns = {**columns, "model": HEADING}
    return Source(rows, columns, remarks, file_sha256(path), table.separator)


def _one_reply_a_row(rows: Iterable[Row], systems: Sequence[str], key: str) -> Iterator[Row]:
    for place, row in rows:
        replies = {name: row.pop(name, None) for name in systems}
        for name, reply in replies.items():
            yield place, row | {key: reply, HEADING: name}


def no_replies(path: Path) -> InputError:
    return InputError(f"{path} has no replies. Add a row with a question and a system's reply.")


def _table(path: Path, named: Columns, encoding: str | None) -> Table:
    try:
        return read_table(path, reply_columns.sought(named), encoding)
    except NoHeader as error:
        way = "`--columns question=NAME,reply=NAME,gold=NAME` takes your own names."
        raise InputError(f"{error} {way}") from error


def _logged(path: Path, logs: Logs, named: Columns, *, by_labels: bool) -> Source:
    filled = (name for _, row in logs.rows for name, cell in row.items() if cells.is_filled(cell))
    names = [name for name in dict.fromkeys(("reply", *filled)) if name != ERROR]
    has = f"\nThe log has the columns: {some([name[:60] for name in names], 30)}."
    with located(path):
        columns = reply_columns.resolve(names, named)
    try:
        _require_grades(columns, named, by_labels=by_labels)
    except InputError as error:
        raise InputError(f"{path}: {error}{has}") from error
    kept = (*columns.values(), "options", ERROR)
    rows = ((place, {name: row.get(name) for name in kept}) for place, row in logs.rows)
    advice = f"{has} `--columns ROLE=NAME` takes another, and `--grader labels` needs no gold."
    return Source(rows, columns, logs.remarks, logs.sha256, logged=True, advice=advice)


def _require_grades(columns: Columns, named: Columns, *, by_labels: bool) -> None:
    role = "label" if by_labels else "gold"
    if role not in columns:
        other = "leave out `--grader labels`" if by_labels else "add `--grader labels`"
        instead = f", or {other}" if columns.keys() & {"label", "gold"} else ""
        raise InputError(
            f"no column holds the {role}, so nothing can grade the replies. Name one with "
            f"{reply_columns.flag({**named, role: 'NAME'})}{instead}."
        )
