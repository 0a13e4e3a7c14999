"""A run on a gated bank, in two parts: a public one without its text, and a private one."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from echo_core.chain import without_body
from echo_core.errors import AuditError, InputError
from echo_core.grader import Grade
from echo_core.messages import Message
from echo_orchestrator.ledger.journal import reading
from echo_orchestrator.runs import audit as audits
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs import invariants
from echo_orchestrator.runs import seal as seals
from echo_orchestrator.runs.preregistration import standing

FOLDER = "gated"
"""Beside `run/`: what stands in for the files that are withheld from it."""
OUTCOMES = "outcomes.jsonl"
STAND_INS = {f"{FOLDER}/{OUTCOMES}", f"{FOLDER}/{files.RECEIPTS}"}
NEEDED = (files.PLAN, files.REPORT_JSON, files.PROVENANCE)
PUBLIC = (*NEEDED, files.ORIGINAL_PLAN, files.REPORT_MD, files.SEAL)
"""With the charts. Any other file, also one that a later kit adds, is withheld."""
COLUMNS = {grade.value: grade.value for grade in Grade} | {"error": "errors"}
"""For each outcome, the field of the results that counts it."""
QUOTE_WORDS = 12
MIN_QUOTE_CHARACTERS = 30
"""Shorter texts, such as `None of the above`, turn up anywhere by chance."""


class Outcome(Message):
    """A record's arm, with no question, reply or reason."""

    model: str
    bank: str
    id: str
    arm: str
    grade: str


def is_public(name: str) -> bool:
    return name in PUBLIC or name.startswith(f"{files.CHARTS}/")


def is_split(outer: seals.Seal) -> bool:
    return outer.files.keys() >= STAND_INS


def split(folder: Path, private: Path) -> None:
    """Moves the text out of a copy of a run, and writes what stands in for it."""
    for name, lines in _stand_ins(files.Run.open(folder)).items():
        files.write(folder.parent / FOLDER / name, lines)
    for name in seals.read(folder).files:
        if not is_public(name):
            (private / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).replace(private / name)


def refuse_quotes(stage: Path, run: files.Run) -> None:
    """A plan's prompt, or a provider's error that stopped the run, could still quote an item."""
    quotes: dict[int, set[tuple[str, ...]]] = defaultdict(set)
    for item in run.read_items():
        for text in (item.question, *item.options, *item.gold):
            if len(" ".join(words := _words(text))) >= MIN_QUOTE_CHARACTERS:
                size = min(len(words), QUOTE_WORDS)
                quotes[size].update(_stretches(words, size))
    # Charts show only what report.json holds, and their coordinates would pass for a matrix.
    for path in sorted(p for p in stage.rglob("*") if p.is_file() and p.suffix != ".svg"):
        words = _words(path.read_text("utf-8"))
        if any(not known.isdisjoint(_stretches(words, size)) for size, known in quotes.items()):
            raise InputError(
                f"{path.relative_to(stage)} quotes the gated bank, so nothing was published. A "
                "sealed run cannot be edited: keep it private, and run again without the quotation."
            )


async def audit(folder: Path, outer: seals.Seal | None) -> audits.Audit:
    """Audits any run that `archive.opened` gave, as far as what is there allows."""
    if not outer or not is_split(outer):
        return await audits.audit(folder)
    seal = seals.read(folder)
    if not any((folder / name).exists() for name in seal.files if not is_public(name)):
        return _audit_public_part(folder, seal)
    audited = await audits.audit(folder)
    for name, lines in _stand_ins(audited.run).items():
        if b"".join(lines) != (folder.parent / FOLDER / name).read_bytes():
            raise AuditError(f"{FOLDER}/{name} is not what the withheld part gives.")
    return audited


def _audit_public_part(folder: Path, seal: seals.Seal) -> audits.Audit:
    withheld = tuple(name for name in seal.files if not is_public(name))
    changes = {k: v for k, v in seals.differences(folder, seal).items() if k not in withheld}
    if changes := changes | {name: "is missing" for name in NEEDED if name not in seal.files}:
        raise AuditError(seals.describe_changes(changes))
    run, bare = files.Run.open(folder), folder.parent / FOLDER / files.RECEIPTS
    if not run.exam.gated:
        raise AuditError(f"{files.RECEIPTS} is missing.")
    with reading(bare, bare=True) as journal:
        audits.check_receipts(run, journal, seal)
    report, book = audits.load_report(run), journal.book
    invariants.check_summary(run, book, seal, report.summary)
    invariants.check_sums(
        results=_counted(bare.with_name(OUTCOMES)) == _reported(report.to_json()["results"])
    )
    audited = audits.Audit(run, report, seal, book.hosts, journal.hmacs_checked, withheld=withheld)
    claimed, earned = report.summary.standing, standing.of(run, book.sittings)
    if claimed != earned:
        return audited.differing(f"{files.REPORT_JSON}: `standing` is {claimed}, not {earned}.")
    return audited


def _stand_ins(run: files.Run) -> dict[str, Iterator[bytes]]:
    def bare() -> Iterator[bytes]:
        with (run.folder / files.RECEIPTS).open("rb") as file:
            yield from map(without_body, file)

    outcomes = (
        Outcome.model_validate({name: row[name] for name in Outcome.model_fields})
        for record in files.read_lines(run.folder / files.RECORDS, run.exam.record_type)
        for row in run.exam.rows(record)
    )
    return {files.RECEIPTS: bare(), OUTCOMES: files.as_lines(outcomes)}


def _counted(path: Path) -> Counter[tuple[str, ...]]:
    outcomes = files.read_lines(path, Outcome)
    return Counter((one.model, one.bank, one.arm, one.grade) for one in outcomes)


def _reported(results: list[dict[str, Any]]) -> Counter[tuple[str, ...]]:
    return Counter(
        {
            (row["model"], row["bank"], row["arm"], grade): row[column]
            for row in results
            for grade, column in COLUMNS.items()
        }
    )


def _words(text: str) -> list[str]:
    """Alike for a text and for its form in JSON, where a line's end is a backslash and an n."""
    return re.findall(r"[^\W_]+", re.sub(r"\\+[nrt]", " ", text).casefold())


def _stretches(words: list[str], size: int) -> Iterator[tuple[str, ...]]:
    return zip(*(words[start:] for start in range(size)), strict=False)
