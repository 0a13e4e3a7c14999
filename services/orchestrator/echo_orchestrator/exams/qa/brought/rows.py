"""A user's table whose rows name replies of a run, by `model` and `id`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from echo_core.errors import InputError
from echo_orchestrator.exams.qa.plan import QaPlan
from echo_orchestrator.inputs.faults import located
from echo_orchestrator.inputs.rows import Row, column_name, no_column, read_table
from echo_orchestrator.report.text import folded, names_of, some

COMPARED_CHARS = 1000

Place = tuple[str, str]
"""A model's spec and an item's id."""


def read(path: Path, columns: Sequence[str]) -> Iterator[Row]:
    """Also a parquet file, which an export may be."""
    for line, row in _parquet(path) if path.suffix == ".parquet" else _table(path, columns):
        with located(path, line):
            if lacking := [name for name in columns[:-1] if name not in row]:
                raise InputError(no_column(lacking[0], row))
        yield line, row


def _table(path: Path, columns: Sequence[str]) -> Iterator[Row]:
    table = read_table(path, columns)
    names = table.header[1]
    if twice := [name for name in ("model", *columns) if names.count(name) > 1]:
        raise InputError(f"{path}: two columns are named {twice[0]!r}. Rename one.")
    return table.rows


def _parquet(path: Path) -> Iterator[Row]:
    import pyarrow.parquet

    try:
        rows = pyarrow.parquet.read_table(path).to_pylist()
    except (OSError, pyarrow.ArrowException) as error:
        raise InputError(f"Cannot read {path}: {error}. Check the path and the file.") from error
    return enumerate(({column_name(k): v for k, v in row.items()} for row in rows), 1)


def text(cell: object) -> str:
    return "" if cell is None else str(cell).strip()


def same(cell: str, text: str) -> bool:
    """As far as a spreadsheet keeps it, which may change its signs and cut it short."""
    ours, theirs = (re.sub(r"\W", "", folded(one))[:COMPARED_CHARS] for one in (cell, text))
    return ours == theirs


class Finder:
    """A model goes by its spec, short name or label, and an id may lack its bank."""

    def __init__(self, plan: QaPlan, places: Iterable[Place]) -> None:
        self._places = set(places)
        self._specs = [model.spec for model in plan.all_models]
        self._by_name = defaultdict(list)
        for model in plan.all_models:
            for name in names_of(model):
                self._by_name[name].append(model.spec)
        self._banks = [bank.name for bank in plan.banks]

    def find(self, row: Mapping[str, Any]) -> Place | None:
        """None where the run has no such reply."""
        given = text(row["id"])
        ids = [given, *(f"{bank}/{given}" for bank in self._banks)]
        found = [
            (spec, one)
            for spec in self._meant(text(row.get("model")))
            for one in ids
            if (spec, one) in self._places
        ]
        if found[1:] and found[0][1] != given:
            raise InputError(f"the id may mean {found[0][1]} or {found[1][1]}. Write it whole.")
        return found[0] if found else None

    def _meant(self, name: str) -> list[str]:
        # An export puts ' before what a spreadsheet would run.
        if exact := [spec for spec in self._specs if name in (spec, f"'{spec}")]:
            return exact[:1]
        meant = self._by_name.get(folded(name), []) if name else self._specs
        if meant[1:]:
            raise InputError(f"say under `model` which is meant: {some(meant, 10)}.")
        return meant

    def has_model(self, row: Mapping[str, Any]) -> bool:
        return bool(self._meant(text(row.get("model"))))

    def lacks(self, row: Mapping[str, Any]) -> str:
        """Why `find` gave None."""
        if not self._meant(name := text(row.get("model"))):
            return f"this run has no model {name[:60]!r}. It has: {some(self._specs, 10)}."
        example = min(self._places, default=("", ""))[1]
        return f"this run has no reply with the id {text(row['id'])[:60]!r}. One is {example}."
