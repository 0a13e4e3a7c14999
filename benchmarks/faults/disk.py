"""A disk that fills mid-run: a small tmpfs where one may be mounted, and a limit on file size."""

import contextlib
import errno
import random
import re
import subprocess

import psutil

from benchmarks.faults.bench import Tally, away_from_the_user
from benchmarks.faults.commands import ended, flags_for, subject, unbroken_run, wait_for

SIZE = 3
ITEMS = 40


def measure(folder, seed, size, ways=("tmpfs", "limit")):
    tally = Tally()
    rng = random.Random(seed)
    with away_from_the_user(folder):
        flags = flags_for(folder, ITEMS)
        unbroken, _ = unbroken_run(folder, flags)
        for way in ways:
            for number in range(size):
                place = folder / f"{way}-{number}"
                place.mkdir()
                with _tmpfs(place) if way == "tmpfs" else _can_limit() as possible:
                    tally.figures[f"{way}: {'runs' if possible else 'not possible here'}"] += 1
                    if possible:
                        with subject(place / "run", flags, 0.05) as run:
                            _fill_and_resume(rng, run, way, unbroken, tally)
    return tally


def _can_limit():
    return contextlib.nullcontext(hasattr(psutil, "RLIMIT_FSIZE"))


@contextlib.contextmanager
def _tmpfs(place):
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", place]
    mounted = subprocess.run(mount, capture_output=True, check=False).returncode == 0
    try:
        yield mounted
    finally:
        if mounted:
            subprocess.run(["umount", place], check=True)


def _fill(path):
    with path.open("wb", buffering=0) as file:
        try:
            while True:
                file.write(bytes(2**20))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise


def _fill_and_resume(rng, run, way, unbroken, tally):
    name, filler = run.out.parent.name, run.out.parent / "filler"
    command, calls = run.start(), rng.randint(1, ITEMS)
    wait_for(command, lambda: len(run.provider.calls) >= calls)
    if way == "tmpfs":
        _fill(filler)
    else:
        limit = run.receipts.stat().st_size + rng.randint(0, 8000)
        psutil.Process(command.pid).rlimit(psutil.RLIMIT_FSIZE, (limit, limit))
    code, text = ended(command)
    clear = re.search(r"disk|space", text) and f"echo-exam resume {run.out}" in text
    tally.expect(code == 3 and clear and "Traceback" not in text, f"{name}: exit {code}: {text}")
    lines, seen, (reserved, answered) = run.whole_lines(), run.seen(), run.on_record()
    tally.expect(seen.total() < 2 * ITEMS, f"{name}: the calls went on to the end")
    tally.expect(not seen - reserved, f"{name}: a call has no reservation")
    lost = seen - answered
    tally.expect(way != "tmpfs" or not lost, f"{name}: {lost.total()} calls have no receipt")
    filler.unlink(missing_ok=True)
    run.finish(tally, name, unbroken, retry_unknown=way != "tmpfs")
    tally.expect(run.whole_lines().startswith(lines), f"{name}: earlier lines changed")
    tally.expect((run.seen() - lost).total() == 2 * ITEMS, f"{name}: a call was paid twice")
    tally.figures[f"{way}: calls before the stop"] += seen.total()
    tally.figures[f"{way}: of those, with no receipt"] += lost.total()
