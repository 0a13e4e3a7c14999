"""A run as one flat table, for a spreadsheet or a data frame."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from echo_core.errors import InputError
from echo_orchestrator.exam import Row
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs.sealed import SealedRun, require_outside

_RUNNABLE = re.compile(r"[\t\r]|\s*(?![-+]\d+(\.\d+)?\Z)[-+=@－＋＝＠]")
"""What a spreadsheet takes for a formula. A signed number is none."""


def rows(run: files.Run) -> Iterator[Row]:
    for record in files.read_lines(run.folder / files.RECORDS, run.exam.record_type):
        yield from run.exam.rows(record)


def write_table(folder: Path, out: Path) -> int:
    """Returns the number of rows."""
    writers = {".csv": _csv, ".parquet": _parquet}
    if out.suffix.lower() not in writers:
        raise InputError(f"{out} ends in neither .csv nor .parquet. Name another --out.")
    if out.exists():
        raise InputError(f"{out} exists already. Remove it, or name another --out.")
    run = SealedRun.open(folder).run
    require_outside(out, run)
    table = list(rows(run))
    if not table:
        raise InputError(f"{folder} has no results yet. `echo-exam resume` it first.")
    files.write(out, [writers[out.suffix.lower()](table)])
    return len(table)


def _csv(table: Sequence[Row]) -> bytes:
    """Every text is quoted, so that no other separator splits it. The BOM tells Excel of UTF-8."""
    file = io.StringIO()
    csv.writer(file).writerow(table[0])
    csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [f"'{cell}" if isinstance(cell, str) and _RUNNABLE.match(cell) else cell for cell in cells]
        for cells in (row.values() for row in table)
    )
    return file.getvalue().encode("utf-8-sig")


def _parquet(table: Sequence[Row]) -> bytes:
    import pyarrow.parquet

    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(table), file)
    return file.getvalue()
