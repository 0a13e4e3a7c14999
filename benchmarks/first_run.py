"""`make exam-a BUDGET=2` as a new account meets it, on loopback and a faster clock."""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from decimal import Decimal
from pathlib import Path

from benchmarks.faults.bench import Tally, away_from_the_user
from benchmarks.quality.data import page_files
from fakes.provider import KEY, FakeProvider, in_flight
from fakes.refusals import upstream
from fakes.server import serving
from fakes.wikipedia import FakeWikipedia
from support.kit import report

ROOT = Path(__file__).parents[1]
CLOCK = ROOT / "tests" / "support" / "clock"
BUDGET_USD = 2
PER_MINUTE = 20
PRICES = {
    "qwen/qwen3-30b-a3b-instruct-2507": ("0.00000005", "0.0000002"),
    "openai/gpt-5.4-mini": ("0.00000075", "0.0000045"),
    "deepseek/deepseek-v4.1-flash": ("0.00000015", "0.0000006"),
    "anthropic/claude-sonnet-5": ("0.000002", "0.00001"),
}
"""Invented, in USD a token."""
MISHAPS = {100: in_flight(125), 700: upstream(429, "The model is rate-limited upstream.")}
"""By the number of the call that would have been billed next."""


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.first_run", description=__doc__)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    parser.add_argument("--factor", type=float, default=20, help="how much faster the clock goes")
    parser.add_argument("--limit", type=int, help="questions of each bank; default: all")
    args = parser.parse_args()
    if "SCALED_CLOCK" not in os.environ:  # the fakes need the same clock as the kit
        clock = {"SCALED_CLOCK": f"{args.factor},{time.time()}", "PYTHONPATH": str(CLOCK)}
        return subprocess.call([sys.executable, *sys.orig_argv[1:]], env=os.environ | clock)
    with tempfile.TemporaryDirectory(prefix="echo-first-") as folder:
        tally = measure(Path(folder), args.data.absolute(), args.limit)
    for figure, number in tally.figures.items():
        print(f"{figure}: {number:,}")
    for line in tally.broken:
        print(f"BROKEN {line}")
    return int(bool(tally.broken))


def measure(folder, data, limit):
    due = dict(MISHAPS)
    provider = FakeProvider(
        lambda body: "Let me think. " * 8 + "Answer: B",
        prices=PRICES,
        key=KEY,
        delay_s=1.5,
        per_minute=PER_MINUTE,
        fault=lambda body: due.pop(len(provider.bought), None),
    )
    wiki = FakeWikipedia(_pages(data), delay_s=0.2, enforcing=True)
    flags = f"--data '{data}' --out '{folder}/run'" + (f" --limit {limit}" if limit else "")
    began_s = time.monotonic()
    with away_from_the_user(folder), serving(provider) as url, serving(wiki) as wiki_url:
        os.environ |= {"OPENROUTER_BASE_URL": url, "ECHO_WIKIPEDIA_URL": f"{wiki_url}/w/api.php"}
        os.environ["ECHO_CONTACT"] = "operator@example.org"
        make = ["make", "exam-a", f"BUDGET={BUDGET_USD}", "RUNTIME=local", f"ARGS={flags}"]
        code = subprocess.call(make, cwd=ROOT)
    found, tally = report(folder / "run"), Tally()
    errors = sum(row["errors"] for row in found["results"])
    tally.expect((code, found["status"]) == (0, "complete"), f"exit {code}: {found['stopped']}")
    tally.expect(not errors, f"{errors} errors")
    tally.expect(Decimal(found["cost_usd"]) == provider.billed_usd <= BUDGET_USD, "the bill")
    tally.expect(not wiki.breaches, f"Wikipedia's policy: {sorted(set(map(str, wiki.breaches)))}")
    tally.figures["minutes on its clock"] = round((time.monotonic() - began_s) / 60)
    tally.figures["calls answered"] = len(provider.bought)
    tally.figures["calls refused"] = provider.refused
    tally.figures["USD billed"] = round(provider.billed_usd, 4)
    tally.figures["requests to Wikipedia"] = len(wiki.requests)
    return tally


def _pages(data):
    for path in page_files(data):
        with gzip.open(path, "rt") as file:
            yield from map(json.loads, file)


if __name__ == "__main__":
    sys.exit(main())
