"""One handbook in every format: its answers, and the time and memory that indexing it takes.

pandoc and LibreOffice write the files, from the passages of `nq_open`.
"""

import re
import subprocess
import sys
from pathlib import Path

from benchmarks.quality.data import Row, nq_open_passages
from benchmarks.quality.indexes import scratch_cache
from benchmarks.quality.search import shows
from echo_firewall.search import corpus
from echo_firewall.search.ranking import choose

SECTIONS = 250
FORMATS = ("md", "docx", "pdf", "rst", "html")

_INDEX = """
import resource, sys
from pathlib import Path
from echo_firewall.search import corpus, pdf, rst

def used():
    return [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]

started_s = sum(one.ru_utime + one.ru_stime for one in used())
corpus.prepare(Path(sys.argv[1]))
peak = [line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")]
print(sum(one.ru_utime + one.ru_stime for one in used()) - started_s, int(peak[0]) / 1024)
"""


def main(data: Path) -> None:
    rows = nq_open_passages(data)[: 10 * SECTIONS]
    with scratch_cache() as scratch:
        small = _handbook(rows[:SECTIONS], Path(scratch, "small"))
        large = _handbook(rows, Path(scratch, "large"))
        for kind in FORMATS:
            (small_s, small_mb), (large_s, large_mb) = _cost(small[kind]), _cost(large[kind])
            print(
                f"| Indexing {kind}, at ten times {SECTIONS} sections | {small_s:.2f} s, "
                f"{small_mb:.0f} MB | {large_s:.2f} s ({large_s / small_s:.1f} times), "
                f"{large_mb:.0f} MB |"
            )
        found = {kind: _answered(small[kind], rows[:SECTIONS]) for kind in FORMATS}
        for kind, answered in found.items():
            alike = sum(a == b for a, b in zip(answered, found["md"], strict=True))
            print(
                f"| The answer is in the extracts: {kind}, {SECTIONS} questions | "
                f"| {sum(answered)}; {alike} as in Markdown |"
            )


def _handbook(rows: list[Row], folder: Path) -> dict[str, Path]:
    def escaped(text: str) -> str:
        return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(text.split()))

    folder.mkdir()
    files = {kind: folder / f"handbook.{kind}" for kind in FORMATS}
    sections = (f"## {escaped(row['title'])}\n\n{escaped(row['text'])}\n\n" for row in rows)
    files["md"].write_text("# Handbook\n\n" + "".join(sections), "utf-8")
    for kind in ("docx", "rst", "html"):
        subprocess.run(["pandoc", "-f", "commonmark", files["md"], "-o", files[kind]], check=True)
    convert = ["soffice", "--headless", "--convert-to", "pdf", files["docx"]]
    subprocess.run(convert, cwd=folder, check=True, capture_output=True)
    return files


def _cost(path: Path) -> list[float]:
    """Processor time, a PDF's own process included, and the main process's peak memory."""
    done = subprocess.run([sys.executable, "-c", _INDEX, path], check=True, capture_output=True)
    return [float(figure) for figure in done.stdout.split()]


def _answered(path: Path, rows: list[Row]) -> list[bool]:
    source = corpus.prepare(path)
    extracts = (choose(row["question"], corpus.find(source, row["question"])) for row in rows)
    return [
        shows((extract.text for extract in found), row["gold"])
        for found, row in zip(extracts, rows, strict=True)
    ]
