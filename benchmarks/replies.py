"""The time and peak memory of a run on many recorded replies: `python -m benchmarks.replies`."""

import argparse
import json
import os
import random
import sys
import tempfile
from pathlib import Path

from benchmarks.speed.meter import measure

SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]
PAGES = 2000
CONTEXTS = 3
EVIDENCE = {"contexts": [], "corpus": ["--evidence", "pages.jsonl"]}


def write(folder: Path, replies: int, systems: int, *, contexts: bool) -> None:
    """Made-up lighthouses, on pages of 100 words. A third of the replies are wrong."""
    draw = random.Random(0)
    words = ["".join(draw.choices(SYLLABLES, k=draw.choice((2, 3)))) for _ in range(20_000)]

    def prose(sentences: int) -> str:
        return " ".join(f"The {' '.join(draw.choices(words, k=9))}." for _ in range(sentences))

    def page(n: int) -> dict[str, str]:
        fact = f"Lighthouse L{n}x was kept by {words[n].title()}."
        return {"title": f"L{n}x", "text": f"{fact} {prose(9)}"}

    (folder / "pages.jsonl").write_text("".join(f"{json.dumps(page(n))}\n" for n in range(PAGES)))
    with (folder / "replies.jsonl").open("w") as file:
        for number in range(replies):
            asked, right = number // systems, number % 3 > 0
            n = asked % PAGES
            row = {
                "question": f"Who kept lighthouse L{n}x, by the {words[asked // PAGES]} list?",
                "gold": words[n].title(),
                "reply": f"It was kept by {words[n if right else n + 1].title()}. {prose(2)}",
                "label": right,
                "model": f"system {number % systems}",
                "contexts": [page(n + 2 * more) for more in range(CONTEXTS * contexts)],
            }
            file.write(f"{json.dumps(row)}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replies", type=int, default=100_000)
    parser.add_argument("--systems", type=int, default=1, help="how many answer each question")
    parser.add_argument("--evidence", choices=EVIDENCE, nargs="+", default=list(EVIDENCE))
    options = parser.parse_args()
    print(
        "| Evidence | Replies | Systems | File (MiB) | Seconds | Peak (MiB) |",
        "|---" * 6 + "|",
        sep="\n",
    )
    for evidence in options.evidence:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write(folder, options.replies, options.systems, contexts=evidence == "contexts")
            flags = ["--replies", "replies.jsonl", "--grader", "labels", "--policy", "supports"]
            command = [sys.executable, "-m", "echo_orchestrator", "run", "own", "--out", "run"]
            home = {"ECHO_CACHE_DIR": f"{scratch}/cache", "ECHO_CONFIG_DIR": f"{scratch}/config"}
            reading = measure([*command, *flags, *EVIDENCE[evidence]], folder, os.environ | home)
            results = json.loads((folder / "run" / "report.json").read_bytes())["results"]
            graded = sum(row["n"] - row["errors"] for row in results if row["arm"] == "M+ECHO")
            size_mib = (folder / "replies.jsonl").stat().st_size / 2**20
        print(
            f"| {evidence} | {graded:,} | {options.systems} | {size_mib:.0f} "
            f"| {reading.wall_s:.0f} | {reading.peak_mib:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
