"""`python -m benchmarks.faults [PART ...]` exits with 1 if a promise is broken."""

import argparse
import logging
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

PARTS = ("caps", "kills", "disk", "failures")


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.faults")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--size", type=int, help="mixes, kills, fillings, or questions a way")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)!r}. Choose from: {', '.join(PARTS)}")
    # The fakes break replies off on purpose, and their server would log each one.
    logging.getLogger("uvicorn.error").addFilter(lambda line: "without completing" not in line.msg)
    broken = False
    for name in args.parts or PARTS:
        part = import_module(f"benchmarks.faults.{name}")
        started = time.monotonic()
        with tempfile.TemporaryDirectory(prefix="echo-faults-") as folder:
            tally = part.measure(Path(folder), args.seed, args.size or part.SIZE)
        print(f"{name}: {len(tally.broken)} broken promises, {time.monotonic() - started:.0f} s")
        for figure, number in sorted(tally.figures.items()):
            print(f"  {figure}: {number:,}")
        for line in tally.broken:
            print(f"  BROKEN {line}")
        broken = broken or bool(tally.broken)
    return int(broken)


if __name__ == "__main__":
    sys.exit(main())
