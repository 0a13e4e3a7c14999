"""How busy llama-server stays in a whole run of the question exam, beside `--concurrency 1`.

Run it as `python -m benchmarks.busy`. It exits with 1 if the goal is missed or a reply differs.
"""

import argparse
import contextlib
import csv
import gzip
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from echo_relay.llama_build import choose_build, fetched
from echo_relay.prepare import prepare_model
from fakes.server import serving
from fakes.wikipedia import FakeWikipedia
from support.kit import COMMAND, receipts, report

GOAL = 0.95
DATA = Path(__file__).parents[2] / "shared" / "data"
PLAN = """
name = "busy"
exam = "qa"
title = "How busy the server stays"
practice = true
questions = "questions.csv"

[[banks]]
name = "questions"
role = "gate"
arms = ["M", "M+ECHO", "M+R", "M+R+ECHO", "trivial"]
max_tokens = {max_tokens}
"""
STAMP = r"^(\d+)\.(\d\d)\.(\d{3})\.\d{3} "
"""Minutes, seconds and milliseconds since the server's start."""


@dataclass
class Measured:
    working_s: float
    """The sum of the server's own `total time` for each call."""
    serving_s: float
    """From its first request to its last reply, by its own clock."""
    command_s: float
    replies: dict


def read_log(text, calls):
    def times_s(event):
        stamps = re.findall(STAMP + f".*{event}", text, re.MULTILINE)
        return [60 * int(m) + int(s) + int(ms) / 1000 for m, s, ms in stamps]

    worked_ms = re.findall(r"total time = +([\d.]+) ms", text)
    if len(worked_ms) != calls:
        sys.exit(f"The server's log times {len(worked_ms)} calls, and the run made {calls}.")
    first_s = times_s("(?:Chat format|processing task)")[0]
    return sum(map(float, worked_ms)) / 1000, times_s("stop processing")[-1] - first_s


def sit(folder, name, build, flags, env):
    """The real command, with a wrapper that only adds a log file to the server's arguments."""
    out, log, wrapper = (folder / f"{name}{suffix}" for suffix in ("", ".log", ".sh"))
    logged = ["--log-file", str(log), "--log-prefix", "--log-timestamps"]
    # The kit would give a program of the user's any GPU that it lists.
    hide = "" if build.gpus else '[ "$1" = --list-devices ] && exit'
    program = shlex.join([str(build.program), *logged])
    wrapper.write_text(f'#!/bin/sh\n{hide}\nexec {program} "$@"\n')
    wrapper.chmod(0o755)
    env = env | {"ECHO_LLAMA_SERVER": str(wrapper), "XDG_CONFIG_HOME": str(folder / "config")}
    command = [*COMMAND, "run", folder / "plan.toml", "--out", out, "--runtime", "local", *flags]
    started = time.monotonic()
    done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True)
    command_s = time.monotonic() - started
    if done.returncode or report(out)["status"] != "complete":
        sys.exit(f"The run failed:\n{done.stdout}{done.stderr}")
    bodies = {line["key"]: line["body"] for line in receipts(out, "receipt")}
    replies = {key: body for key, body in bodies.items() if not key.endswith("/search")}
    return Measured(*read_log(log.read_text(), len(replies)), command_s, replies)


@contextlib.contextmanager
def corpus(pages, _delay_s):
    yield ["--evidence", pages], {}


@contextlib.contextmanager
def wikipedia(pages, delay_s):
    with gzip.open(pages, "rt") as file:
        wiki = FakeWikipedia(map(json.loads, file), delay_s=delay_s, enforcing=True)
    with serving(wiki) as url:
        env = {"ECHO_WIKIPEDIA_URL": f"{url}/w/api.php", "ECHO_CONTACT": "bench@example.org"}
        yield ["--evidence", "wikipedia"], env
    if wiki.breaches:
        sys.exit(f"The run broke Wikipedia's limits: {', '.join(sorted(set(wiki.breaches)))}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="llama/HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--questions", type=int, default=6)
    parser.add_argument("--max-tokens", type=int, default=48)
    parser.add_argument("--delay-s", type=float, default=0.4, help="of each reply of Wikipedia's")
    parser.add_argument("--evidence", choices=["corpus", "wikipedia"], action="append")
    parser.add_argument("--data", type=Path, default=DATA)
    args = parser.parse_args()
    source = args.data / "wikipedia"
    if not source.is_dir():
        sys.exit(f"There is no {source}. Name the benchmark data with --data.")
    prepare_model(args.model, with_server=False)
    build = fetched(choose_build())
    print(f"{args.model}, {args.questions} questions, {build}\n")
    print("| Evidence | Concurrency | Working | Busy while serving | Command | Busy in it |")
    print("|---|---|---:|---:|---:|---:|")
    faults = []
    with tempfile.TemporaryDirectory() as made:
        folder = Path(made)
        (folder / "plan.toml").write_text(PLAN.format(max_tokens=args.max_tokens))
        with (
            (source / "simpleqa_dev.csv").open(newline="") as bank,
            (folder / "questions.csv").open("w", newline="") as file,
        ):
            csv.writer(file).writerows(islice(csv.reader(bank), args.questions + 1))
        for evidence in (corpus, wikipedia):
            name, runs = evidence.__name__, []
            if args.evidence and name not in args.evidence:
                continue
            for label, concurrency in (("1", ["--concurrency", "1"]), ("default", [])):
                with evidence(source / "pages.jsonl.gz", args.delay_s) as (flags, env):
                    flags = [*flags, "--model", args.model, *concurrency]
                    run = sit(folder, f"{name}-{label}", build, flags, env)
                runs.append(run)
                print(
                    f"| {name} | {label} | {run.working_s:.1f} s "
                    f"| {run.working_s / run.serving_s:.1%} | {run.command_s:.1f} s "
                    f"| {run.working_s / run.command_s:.1%} |",
                    flush=True,
                )
            baseline, overlapped = runs
            if overlapped.replies != baseline.replies:
                faults.append(f"{name}: the replies depend on the concurrency.")
            if overlapped.working_s < GOAL * overlapped.serving_s:
                faults.append(f"{name}: the goal of {GOAL:.0%} is missed.")
    print("", *faults or [f"The goal of {GOAL:.0%} is met, and every reply is the same."], sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
