"""Recognises a tool's log, or the logs in a folder, and joins their rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from echo_core.digests import digest, file_sha256
from echo_core.errors import InputError
from echo_orchestrator.exams.qa.logs import harness, inspect_ai
from echo_orchestrator.exams.qa.logs.log import Log, NoReplies, Row
from echo_orchestrator.inputs import texts
from echo_orchestrator.inputs.rows import MAX_ROWS
from echo_orchestrator.report.text import counted

MAX_ENTRIES = 10_000
"""Files and folders under a folder of logs."""
START_BYTES = 2**20
SUFFIXES = (".eval", ".json", ".jsonl", ".json.gz", ".jsonl.gz")


@dataclass(frozen=True)
class Logs:
    rows: Sequence[Row]
    remarks: Sequence[str]
    sha256: str


def read_logs(path: Path) -> Logs | None:
    """None for a file that is no tool's log."""
    if path.is_dir():
        return _folder(path)
    log = _log(path)
    return Logs(log.rows, log.remarks, file_sha256(path)) if log else None


def _log(path: Path) -> Log | None:
    start = texts.read_start(path, START_BYTES)
    if inspect_ai.is_zip(path, start):
        return inspect_ai.read_zip(path)
    start = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")  # in any Unicode
    if not start.startswith((b"{", b"[")):
        return None
    if harness.is_summary(path, start):
        raise NoReplies(
            f"{path.name} is lm-evaluation-harness's summary. Give the samples_*.jsonl that "
            "--log_samples writes beside it, or their folder."
        )
    if harness.is_samples(start):
        return harness.read(path)
    return inspect_ai.read_json(path) if inspect_ai.is_json(start) else None


def _folder(folder: Path) -> Logs:
    entries = sorted(islice(folder.rglob("*"), MAX_ENTRIES + 1))
    if len(entries) > MAX_ENTRIES:
        raise InputError(f"{folder} holds over {MAX_ENTRIES:,} files. Name the folder of the logs.")
    logs: dict[str | Path, tuple[Path, Log]] = {}
    passed, retried = list[str](), 0
    for path in (one for one in entries if one.name.lower().endswith(SUFFIXES) and one.is_file()):
        if path.name.startswith(("results_", "._")):  # the harness's summaries, and macOS's litter
            continue
        try:
            log = _log(path)
        except NoReplies as error:
            passed.append(f"Left out: {error}")
            continue
        if log:
            retried += (log.attempt or path) in logs
            logs[log.attempt or path] = path, log  # Inspect's names start with their time
            if sum(len(one.rows) for _, one in logs.values()) > MAX_ROWS:
                raise InputError(f"{folder} has over {MAX_ROWS:,} replies. Name fewer logs.")
    if not logs:
        why = passed[0] if passed else "Give one of those, or a CSV or JSON Lines file of replies."
        raise InputError(
            f"{folder} has no log of Inspect's or lm-evaluation-harness's with replies. {why}"
        )
    several, rows = len({log.task for _, log in logs.values()}) > 1, []
    sources: dict[tuple[str, str, str], Path] = {}
    for path, log in logs.values():
        for place, row in log.rows:
            if (
                first := sources.setdefault((log.task, row["model"], str(row["id"])), path)
            ) != path:
                raise InputError(
                    f"{first} and {path} both have {row['model']} on the same questions of "
                    f"{log.task}, so one may replace the other. Name one, or move one away."
                )
            row["id"] = f"{log.task}/{row['id']}" if several else row["id"]
            rows.append((f"{path.relative_to(folder)}, {place}", row))
    remarks = [f"The folder gave {counted(len(logs), 'log')}.", *passed]
    remarks += [f"Left out: {counted(retried, 'log')} that a later one repeats."] * bool(retried)
    remarks += dict.fromkeys(remark for _, log in logs.values() for remark in log.remarks)
    return Logs(rows, remarks, digest([file_sha256(path) for path, _ in logs.values()]))
