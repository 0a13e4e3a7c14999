"""Ends a sitting: builds the report a second time from the disk, writes it, and seals the run."""

import shutil
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from echo_core.launcher import APPS, load
from echo_orchestrator import folder as files
from echo_orchestrator import seal
from echo_orchestrator.exam import AnyExam
from echo_orchestrator.ledger.journal import reading
from echo_orchestrator.report.build import provenance, replay
from echo_orchestrator.report.charts import to_svg

DERIVED = (files.REPORT_JSON, files.REPORT_MD, files.REPORT_HTML, files.RECORDS, files.PROVENANCE)


def load_libraries(exam: AnyExam) -> None:
    """What `finish` needs, to be loaded while the calls are in flight."""
    for name in exam.pure_services:
        load(APPS[name])
    for library in ("jinja2", "scipy.special"):
        import_module(library)


async def finish(run: files.Run, items: Sequence[Any], live_sha256: str | None) -> None:
    """`live_sha256` is None where a service died before the sitting's own build was done."""
    with reading(run.folder / files.RECEIPTS) as journal:
        first_sha256 = live_sha256 or (await replay(run, items, journal)).sha256
        built = await replay(run, items, journal)
    rebuilt = built.sha256 == first_sha256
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
