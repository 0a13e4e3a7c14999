"""A whole command's wall time, and the peak memory of all its processes together."""

import contextlib
import subprocess
import threading
import time
from dataclasses import dataclass
from statistics import median

import psutil

SAMPLE_EVERY_S = 0.05


@dataclass(frozen=True)
class Reading:
    wall_s: float
    peak_mib: float
    """Resident sets, added up. Pages that two processes share count twice."""


def middle(readings):
    return Reading(median(r.wall_s for r in readings), median(r.peak_mib for r in readings))


def measure(command, folder, env):
    log = folder / "output.txt"
    peaks, ended = [0], threading.Event()

    def sample(root):
        while not ended.wait(SAMPLE_EVERY_S):
            with contextlib.suppress(psutil.Error):
                family = [root, *root.children(recursive=True)]
                peaks.append(sum(process.memory_info().rss for process in family))

    with log.open("wb") as file:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
        )
        sampler = threading.Thread(target=sample, args=[psutil.Process(process.pid)])
        sampler.start()
        code = process.wait()
        wall_s = time.perf_counter() - started
        ended.set()
        sampler.join()
    if code:
        raise SystemExit(f"{command[0]} ended with {code}:\n{log.read_text()[-2000:]}")
    return Reading(wall_s, max(peaks) / 2**20)
