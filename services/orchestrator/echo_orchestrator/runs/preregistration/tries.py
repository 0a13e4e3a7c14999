"""Tells a first try from a second. Each sitting is admitted here, where the history is."""

import contextlib
import secrets
import threading
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

from echo_core.errors import InputError
from echo_orchestrator.ledger.entries import Opened
from echo_orchestrator.ledger.journal import openings, whole_lines
from echo_orchestrator.ledger.locks import lock
from echo_orchestrator.ledger.provenance import source_sha256
from echo_orchestrator.ledger.terms import Admission, Standing
from echo_orchestrator.options import Order
from echo_orchestrator.report.text import short_name
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs import history
from echo_orchestrator.runs.history import Sample, Start
from echo_orchestrator.runs.preregistration import standing

WATCH_EVERY_S = 0.05


def foreseen(run: files.Run) -> Admission:
    """How a new run would be admitted. It notes nothing, so a dry run is no try."""
    return _admission(run, None, [], 0)


@contextlib.contextmanager
def admitted(run: files.Run, order: Order) -> Iterator[Order]:
    """Notes a sitting's start and its end, and adds to the order what its receipts will record."""
    receipts, sample = run.folder / files.RECEIPTS, history.sample_of(run)
    sittings, lines = list(openings(receipts)), whole_lines(receipts)
    with history.locked():
        for old in (old for one in history.runs() for old in one if _never_opened(old, run)):
            history.note(old.model_copy(update={"discarded": True}))
        admission = _admission(run, sample, sittings, lines)
        known = admission.model_dump(include={"sitting_id", "standing"})
        start = Start.of(run, marks_sha256=sample.keep(), after=lines, **known)
        history.note(start)
    ended = threading.Event()
    watcher = threading.Thread(target=_note_opening, args=(start, receipts, ended), daemon=True)
    watcher.start()
    try:
        yield order.model_copy(update={"admission": admission})
    finally:
        ended.set()
        watcher.join()
        until = whole_lines(receipts)
        history.note(start.model_copy(update={"until": until, "discarded": until == lines}))


def _note_opening(start: Start, receipts: Path, ended: threading.Event) -> None:
    """A kill notes no end. The file is watched, since a container may be what writes it."""
    seen_bytes = 0
    while not ended.wait(WATCH_EVERY_S):
        with contextlib.suppress(OSError):
            changed = seen_bytes != (seen_bytes := receipts.stat().st_size)
            if changed and whole_lines(receipts) > start.after:
                history.note(start.model_copy(update={"until": start.after + 1}))
                return


def _admission(
    run: files.Run, sample: Sample | None, sittings: Sequence[Opened], lines: int
) -> Admission:
    earned, others = standing.of(run, sittings, source_sha256()), []
    if earned in standing.CLAIMS:
        sample = sample or history.sample_of(run)
        others = [one for one in _other_runs(run, sittings, lines) if sample.share_in(one[0])]
        players = _players(Start.of(run))
        if any(_is_the_same_exam(players, sample, start) for one in others for start in one):
            earned = Standing.REPRODUCTION
    return Admission(sitting_id=secrets.token_hex(8), standing=earned, other_tries=len(others))


def _players(start: Start) -> set[str]:
    return {short_name(spec).casefold() for spec in start.models}


def _is_the_same_exam(ours: set[str], sample: Sample, start: Start) -> bool:
    """A sitting whose gate counted, with most of these items and one of these models. So a new
    name, title, threshold or row does not buy a second first try."""
    theirs = _players(start)
    same_players = bool(ours & theirs) or ours == theirs
    return (
        start.standing == Standing.PREREGISTERED and same_players and sample.share_in(start) > 0.5
    )


def _other_runs(run: files.Run, sittings: Sequence[Opened], lines: int) -> list[list[Start]]:
    """The sittings that these receipts do not hold in full. So a copy that went its own way is
    another run, and so is what this one was before its receipts were cut back."""
    runs, ids = history.runs(), {sitting.sitting_id for sitting in sittings}
    own = [
        start
        for one in runs
        for start in one
        if start.sitting_id and start.sitting_id in ids and (start.until or 0) <= lines
    ]
    if None in ids:  # 0.1.0 began it, and noted that just before
        before = (first for first, *_ in runs if first.at <= sittings[0].at)
        own += [first for first in before if first.plan_sha256 == run.plan_sha256][-1:]
    others = (
        [s for s in one if s.is_try and s not in own and not _never_opened(s, run)] for one in runs
    )
    return [one for one in others if one]


def _never_opened(start: Start, run: files.Run) -> bool:
    """Whether it was killed before its first receipt: its folder is still as it found it."""
    if start.discarded or start.until is not None or not start.sitting_id:
        return False
    plan = start.folder / files.PLAN
    try:
        with plan.open("rb") as file:
            if start.folder != run.folder.resolve():
                lock(file)  # or it is still starting
        untouched = plan.stat().st_mtime <= datetime.fromisoformat(start.at).timestamp()
        return untouched and whole_lines(start.folder / files.RECEIPTS) == start.after
    except (OSError, InputError):
        return False
