"""A run in one file: its rows for a spreadsheet or a data frame, or its tables or a chart."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from echo_core.errors import InputError
from echo_orchestrator.exam import Row
from echo_orchestrator.report import paste
from echo_orchestrator.report.text import counted
from echo_orchestrator.runs import excerpts
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs.sealed import SealedRun, require_new, require_outside

_RUNNABLE = re.compile(r"[\t\r]|\s*(?![-+]\d+(\.\d+)?\Z)[-+=@－＋＝＠]")
"""What a spreadsheet takes for a formula. A signed number is none."""


def rows(run: files.Run) -> Iterator[Row]:
    labels = run.exam.plan.model_labels
    for record in files.read_lines(run.folder / files.RECORDS, run.exam.record_type):
        for row in run.exam.rows(record):
            yield row | {"model_label": labels.get(str(row.get("model")))} if labels else row


def write(
    folder: Path,
    out: Path,
    *,
    table: str | None = None,
    chart: str | None = None,
    width: str | None = None,
    labels: Sequence[str] = (),
) -> str:
    """By the suffix of `out`. Returns what it wrote, in a few words."""
    writers = {".csv": _csv, ".parquet": _parquet, ".jsonl": _json_lines}
    suffix, known = out.suffix.lower(), [*writers, *paste.BY_SUFFIX, ".pdf"]
    if suffix not in known:
        raise InputError(f"{out} ends in none of {', '.join(known)}. Name another --out.")
    if table is not None and suffix not in paste.BY_SUFFIX:
        raise InputError("--table is for .tex and .md. Leave it out, or name another --out.")
    if (chart, width) != (None, None) and suffix != ".pdf":
        raise InputError("--chart and --width are for .pdf. Leave them out, or name another --out.")
    require_new(out)
    run = SealedRun.open(folder).run
    require_outside(out, folder)
    run = excerpts.labelled(run, labels)
    if not any(islice(rows(run), 1)):
        raise InputError(f"{folder} has no results yet. `echo-exam resume` it first.")
    if suffix in writers:
        found = list(rows(run))
        data, what = writers[suffix](found), counted(len(found), "row")
    elif suffix in paste.BY_SUFFIX:
        tables = excerpts.tables(run, table)
        data, what = paste.BY_SUFFIX[suffix](tables).encode(), counted(len(tables), "table")
    else:
        data, what = excerpts.chart(run, chart, width)
    files.write(out, [data])
    return what


def _json_lines(table: Sequence[Row]) -> bytes:
    """In ASCII, since some readers also break lines at U+2028."""
    return "".join(f"{json.dumps(row)}\n" for row in table).encode()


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
