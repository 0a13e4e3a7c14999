"""Prints a Markdown table. Each part's `main(data)` prints its own rows."""

import argparse
import importlib
from pathlib import Path

PARTS = ("search", "languages", "documents", "policies", "graders")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality")
    parser.add_argument("parts", nargs="*", choices=PARTS, help="default: all")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), metavar="DIR")
    options = parser.parse_args()
    if not options.data.is_dir():
        parser.error(f"{options.data} is no folder. Pass --data DIR.")
    print("| Measure | Baseline | Result |\n|---|---|---|")
    for part in options.parts or PARTS:
        importlib.import_module(f"benchmarks.quality.{part}").main(options.data)


if __name__ == "__main__":
    main()
