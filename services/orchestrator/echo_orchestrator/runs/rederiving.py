"""Derives every file of a run again, and says where the sealed ones differ."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from echo_core.errors import EchoError
from echo_core.messages import describe
from echo_orchestrator.ledger.ledger import Ledger
from echo_orchestrator.report import packing
from echo_orchestrator.report.stored import Report
from echo_orchestrator.report.text import counted, some
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs.build import Build, kept_files, replay, sha256_of
from echo_orchestrator.runs.differences import Difference, between
from echo_orchestrator.runs.seal import Seal

NAMED = 6
"""Files, or places in one field. The rest are counted."""
UNDERIVABLE = (EchoError, ValueError, LookupError, ArithmeticError, TypeError, AssertionError)
"""What an exam's code can raise on data that no run of it wrote."""


async def compare(
    run: files.Run, items: Sequence[Any], ledger: Ledger, seal: Seal
) -> tuple[Report | None, list[str]]:
    """Today's report, and a sentence for each difference. With none, all files hold the same."""
    book = ledger.journal.book
    try:
        built = await replay(run, items, ledger)
        report = built.report(rebuilt=True)
        derived = {
            name: _same_page(run, chunks)
            if name == files.REPORT_HTML and name in seal.files
            else sha256_of(chunks) == seal.files.get(name)
            for name, chunks in built.files(report, book)
        }
    except UNDERIVABLE as error:
        return None, [f"The report cannot be derived from {files.RECEIPTS}: {cause(error)}."]
    said: list[str] = []
    if differing := [name for name, same in derived.items() if not same]:
        said += _in_the_report(run, report) if files.REPORT_JSON in differing else ()
        said += _in_the_records(built) if files.RECORDS in differing else ()
        said.append(f"These files are not what the receipts give: {some(differing, NAMED)}.")
    if added := sorted(seal.files.keys() - derived.keys() - kept_files(book)):
        said.append(f"The kit derives no such file: {some(added, NAMED)}.")
    return report, said


def _same_page(run: files.Run, chunks: Iterable[bytes]) -> bool:
    with (run.folder / files.REPORT_HTML).open("rb") as stored:
        return packing.same_page(chunks, stored)


def cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return describe(error)
    return (str(error) if isinstance(error, EchoError) else repr(error))[:300].rstrip(".")


def _in_the_report(run: files.Run, report: Report) -> Iterator[str]:
    stored = from_json((run.folder / files.REPORT_JSON).read_bytes())
    found = list(between(report.to_json(), stored))
    by_field = defaultdict(list)
    for one in found:
        if not one.added:
            by_field[re.split(r"[.\[]", one.place)[0]].append(one)
    for field, changed in by_field.items():
        yield f"{files.REPORT_JSON}: `{field}` is not what the receipts give: {_values(changed)}."
    yield from _lacking(files.REPORT_JSON, found)


def _in_the_records(built: Build) -> Iterator[str]:
    added: list[Difference] = []
    first, count = "", 0
    with (built.run.folder / files.RECORDS).open("rb") as file:
        for number, (record, line) in enumerate(zip_longest(built.records, file), 1):
            try:
                found = list(between(record and record.model_dump(mode="json"), from_json(line)))
            except (ValueError, TypeError):
                found = [Difference("", "a record", "no record")]
            added = added or [one for one in found if one.added]
            if changed := [one for one in found if not one.added]:
                first, count = first or f"line {number}: {_values(changed)}", count + 1
    if count:
        yield f"{files.RECORDS} differs in {counted(count, 'line')}, first in {first}."
    yield from _lacking(files.RECORDS, added)


def _values(found: Sequence[Difference]) -> str:
    return some([f"{one.place or 'it'} is {one.old}, not {one.new}" for one in found], NAMED, "; ")


def _lacking(name: str, found: Sequence[Difference]) -> Iterator[str]:
    if places := dict.fromkeys(re.sub(r"\[\d+]", "", one.place) for one in found if one.added):
        yield f"{name} lacks what this release writes: {some(list(places), NAMED)}."
