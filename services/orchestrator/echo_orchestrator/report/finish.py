"""Ends a sitting: builds the report a second time from the disk, writes it, and seals the run."""

import shutil
from collections.abc import Sequence
from typing import Any

from echo_orchestrator import folder as files
from echo_orchestrator import seal
from echo_orchestrator.ledger.journal import reading
from echo_orchestrator.report.build import Build, provenance, replay

DERIVED = (files.REPORT_JSON, files.REPORT_MD, files.REPORT_HTML, files.RECORDS, files.PROVENANCE)


async def finish(run: files.Run, items: Sequence[Any], live: Build | None) -> None:
    """`live` is None where a service died before the sitting's own build was done."""
    from echo_orchestrator.report.charts import to_svg

    with reading(run.folder / files.RECEIPTS) as journal:
        built = live or await replay(run, items, journal)
        rebuilt = (await replay(run, items, journal)).sha256 == built.sha256
    charts = {name: to_svg(figure) for name, figure in run.exam.draw(built.findings).items()}
    for name, svg in charts.items():
        files.write(run.folder / files.CHARTS / f"{name}.svg", [svg])
    for name, chunks in built.files(built.report(rebuilt=rebuilt), dict(sorted(charts.items()))):
        files.write(run.folder / name, chunks)
    for name, picture in run.exam.films(built.records):
        files.write(run.folder / files.FILMS / name, [picture])
    files.write(run.folder / files.PROVENANCE, [provenance(run, journal.book)])
    seal.write(run.folder, receipts=journal.chain.length)


def reopen(run: files.Run) -> None:
    """Removes what new receipts would make stale. All of it is derived from what stays."""
    for name in (files.SEAL, *DERIVED):
        (run.folder / name).unlink(missing_ok=True)
    for name in (files.CHARTS, files.FILMS):
        shutil.rmtree(run.folder / name, ignore_errors=True)
