"""Ends a sitting: builds the report a second time from the disk, writes it, and seals the run."""

import shutil
from collections.abc import Sequence
from importlib import import_module
from pkgutil import resolve_name
from typing import Any

from echo_core.launcher import APPS
from echo_orchestrator.exam import AnyExam
from echo_orchestrator.ledger.journal import reading
from echo_orchestrator.ledger.ledger import Ledger
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs import seal
from echo_orchestrator.runs.build import kept_files, replay


def load_libraries(exam: AnyExam) -> None:
    """What `finish` needs, to be loaded while the calls are in flight."""
    for name in exam.pure_services:
        resolve_name(APPS[name])
    for library in ("jinja2", "scipy.special"):
        import_module(library)


async def finish(run: files.Run, items: Sequence[Any], live_sha256: str | None) -> None:
    """`live_sha256` is None where a service died before the sitting's own build was done."""
    with reading(run.folder / files.RECEIPTS) as journal:
        first_sha256 = live_sha256 or (await replay(run, items, Ledger(journal))).sha256
        built = await replay(run, items, Ledger(journal))
    report, own = built.report(rebuilt=built.sha256 == first_sha256), kept_files(journal.book)
    for name, chunks in built.files(report, journal.book):
        files.write(run.folder / name, chunks)
        own.add(name)
    seal.write(run.folder, receipts=journal.chain.length, only=own)


def reopen(run: files.Run) -> None:
    """Removes what new receipts would make stale. All of it is derived from what stays."""
    for name in (files.SEAL, *files.DERIVED):
        (run.folder / name).unlink(missing_ok=True)
    for name in (files.CHARTS, files.FILMS):
        shutil.rmtree(run.folder / name, ignore_errors=True)
