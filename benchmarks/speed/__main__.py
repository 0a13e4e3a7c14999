"""`make bench`: whole commands in turn, against one loopback provider. Run it on an idle machine.

It prints medians and each goal, and exits with 1 if one is missed.
"""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

from benchmarks.speed import provider as providers
from benchmarks.speed.contestants import AT_ONCE, Inspect, Kit, LmEval, environment
from benchmarks.speed.meter import measure, middle
from echo_core.errors import Unavailable
from echo_core.folders import cache_dir
from echo_orchestrator.cli.containers import EXAM_A
from echo_orchestrator.containers.engine import engine
from echo_orchestrator.containers.images import ensure_images

QUESTIONS = 1000
DELAY_S = 0.2


class Bench:
    def __init__(self, root, provider, rounds):
        self.root, self.provider, self.rounds = root, provider, rounds
        self.folder = root / "sitting"
        self.env = environment(root / "home")
        self.missed = 0

    def sit(self, contestant, size=QUESTIONS, delay_s=0.0):
        bank = self.root / f"bank-{size}.jsonl"
        if not bank.exists():
            providers.write_bank(bank, size)
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        self.provider.reset(delay_s)
        reading = self.time(*contestant.command(self.folder, bank, self.provider.url))
        (calls, most), score = self.provider.reset(), contestant.score(self.folder)
        at_once = most == AT_ONCE if delay_s else most <= AT_ONCE
        if (calls, round(score, 6)) != (size, providers.RIGHT_SHARE) or not at_once:
            raise SystemExit(f"{contestant.name}: {calls} calls, {most} at once, score {score}.")
        return reading

    def time(self, *command):
        return measure(command, self.folder, self.env)

    def in_turn(self, title, trials, rounds=None):
        """One of each, then again, so that a change in the machine's speed meets them all."""
        readings = {name: [] for name in trials}
        for _ in range(rounds or self.rounds):
            for name, trial in trials.items():
                readings[name].append(trial())
        print(f"\n{title}")
        for name, all_of in readings.items():
            walls, mid = [reading.wall_s for reading in all_of], middle(all_of)
            spread = f"({min(walls):.2f} to {max(walls):.2f})"
            print(f"  {name:22}{mid.wall_s:8.2f} s {spread:20}{mid.peak_mib:5.0f} MiB", flush=True)
        return [middle(all_of) for all_of in readings.values()]

    def goal(self, what, value, *, least=0, most=float("inf")):
        met = least <= value <= most
        self.missed += not met
        bound = f"at least {least}" if least else f"at most {most}"
        print(f"  {'met' if met else 'MISSED':7}{what}: {value:.2f} ({bound})", flush=True)


def rivals(bench):
    field = [Kit(), Inspect(), LmEval()]
    for rival in field[1:]:
        rival.install()
        bench.sit(rival, size=40)  # caches fill before anything is timed

    def race(title, delay_s):
        trials = {one.name: lambda one=one: bench.sit(one, delay_s=delay_s) for one in field}
        return bench.in_turn(f"{QUESTIONS:,} questions, {AT_ONCE} at once, {title}", trials)

    kit, inspect, lm_eval = race("answered at once", 0)
    bench.goal("times as fast as Inspect", inspect.wall_s / kit.wall_s, least=8)
    bench.goal("times as fast as lm-eval", lm_eval.wall_s / kit.wall_s, least=3.5)
    bench.goal("of lm-eval's memory", kit.peak_mib / lm_eval.peak_mib, most=1)
    kit, _, lm_eval = race(f"answered in {DELAY_S} s", DELAY_S)
    ideal_s = -(-QUESTIONS // AT_ONCE) * DELAY_S
    bench.goal(f"times the ideal {ideal_s:g} s", kit.wall_s / ideal_s, most=1.15)
    bench.goal("of lm-eval's memory", kit.peak_mib / lm_eval.peak_mib, most=1)
    helps = {one.name: lambda one=one: bench.time(one.program, "--help") for one in field}
    kit, _, lm_eval = bench.in_turn("--help", helps, 3 * bench.rounds)
    bench.goal("of lm-eval's time", kit.wall_s / lm_eval.wall_s, most=1)


def _sized(bench, size, rounds=None):
    kit, folder = Kit(), bench.folder / "run"
    trials = {
        "run": lambda: bench.sit(kit, size),
        "audit": lambda: bench.time(kit.program, "audit", folder),
        "resume, finished": lambda: bench.time(kit.program, "resume", folder),
    }
    run, audit, resume = bench.in_turn(f"The kit alone, {size:,} questions", trials, rounds)
    bench.goal("audit, of the run's time", audit.wall_s / run.wall_s, most=1)
    bench.goal("resume, of the run's time", resume.wall_s / run.wall_s, most=1)
    return run


def growth(bench):
    small, large = _sized(bench, QUESTIONS), _sized(bench, 10 * QUESTIONS)
    bench.goal("times the time of 1,000", large.wall_s / small.wall_s, most=10)
    bench.goal("times the memory of 1,000", large.peak_mib / small.peak_mib, most=2)


def largest(bench):
    bench.goal("MiB", _sized(bench, 100 * QUESTIONS, rounds=1).peak_mib, most=500)


def compose(bench):
    try:
        engine()
    except Unavailable:
        print("\nDocker does not answer, so Compose is left out.")
        return
    bench.env |= {k: os.environ[k] for k in ["ECHO_BASE"] if k in os.environ}
    bench.env["ECHO_CACHE_DIR"] = str(cache_dir())  # it holds the Compose program
    # In the user's own environment, whose proxy, mirror and certificates a build may need.
    ensure_images(EXAM_A, engine())
    bench.sit(Kit("compose"), size=40)  # caches fill before anything is timed
    for size, delay_s in ((40, 0), (QUESTIONS, 0), (QUESTIONS, DELAY_S)):
        trials = {
            runtime: lambda kit=Kit(runtime), n=size, s=delay_s: bench.sit(kit, n, s)  # noqa: B008
            for runtime in ("local", "compose")
        }
        title = f"{size:,} questions, answered in {delay_s} s (memory leaves out containers)"
        on_local, on_compose = bench.in_turn(title, trials)
        print(f"  Compose adds {on_compose.wall_s - on_local.wall_s:.1f} s.")


PARTS = {part.__name__: part for part in (rivals, growth, largest, compose)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"Default: all of {', '.join(PARTS)}.")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"There is no part {min(unknown)}.")
    # Beside the checkout, since a temporary folder in memory would make every fsync free.
    with (
        tempfile.TemporaryDirectory(dir=Path(__file__).parents[2] / ".tools") as root,
        providers.serving() as provider,
    ):
        bench = Bench(Path(root), provider, arguments.rounds)
        bench.sit(Kit(), size=40)
        for name in arguments.parts or PARTS:
            PARTS[name](bench)
    raise SystemExit(bool(bench.missed))
