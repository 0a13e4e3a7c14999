"""People's verdicts on five systems' replies, as claims over the extracts that search finds."""

import asyncio
import hashlib
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import resources
from pathlib import Path
from typing import NamedTuple

from benchmarks.quality.data import judged, nq_open_passages
from echo_core.digests import digest, sha256
from echo_core.firewall import Claim, Extract, Search
from echo_core.folders import cache_dir
from echo_core.grader import Attempt
from echo_core.reader import Inquiry, Read
from echo_firewall.reader import reading, weights
from echo_firewall.search import corpus
from echo_firewall.search.evidence import Evidence
from echo_grader.answers.grading import read

READERS = 2


class Judged(NamedTuple):
    claim: Claim
    right: bool
    system: str
    gold: tuple[str, ...]


def is_held_out(question: str) -> bool:
    return hashlib.sha256(question.encode()).digest()[0] % 2 == 1


def claim_of(attempt: Attempt, extracts: Sequence[Extract]) -> Claim:
    said = dict(read(attempt))
    said["answer"] = said["answer"] or ""
    return Claim(question=attempt.question, extracts=extracts, **said)


def replies(data: Path, *, held_out: bool) -> list[Judged]:
    """Those of `evouna_nq` to one half of the questions that have a passage."""
    wanted = {row["question"] for row in nq_open_passages(data)}
    rows = [
        row
        for row in judged(data, "evouna_nq")
        if row["question"] in wanted and is_held_out(row["question"]) == held_out
    ]
    passages = data / "wikipedia" / "nq_open_passages.jsonl.gz"
    return with_extracts(rows, [passages])


def with_extracts(rows: Sequence[dict], corpora: Sequence[Path]) -> list[Judged]:
    sources, evidence = tuple(map(corpus.prepare, corpora)), Evidence()

    async def search() -> dict[str, Sequence[Extract]]:
        return {
            question: (await evidence.search(Search(sources=sources, question=question))).extracts
            for question in dict.fromkeys(row["question"] for row in rows)
        }

    found = asyncio.run(search())
    return [
        Judged(
            claim_of(
                Attempt(question=row["question"], answer=row["answer"]), found[row["question"]]
            ),
            row["verdict"] == "correct",
            row["model"],
            tuple(row["gold"]),
        )
        for row in rows
    ]


def inquiry(claim: Claim) -> Inquiry:
    return Inquiry(question=claim.question, extracts=claim.extracts)


def readings(claims: Sequence[Claim]) -> list[Read]:
    """One for each claim. They are kept in the cache for as long as the reader's source stands."""
    weights.prepare()
    files = sorted(resources.files("echo_firewall.reader").glob("*.py"))
    source = sha256(b"".join(file.read_bytes() for file in files))
    folder = cache_dir() / "benchmarks" / f"readings-{source[:12]}"
    folder.mkdir(parents=True, exist_ok=True)

    def kept(one: Inquiry) -> Read:
        if not (path := folder / digest(one)).exists():
            path.with_suffix(".partial").write_text(reading.read(one).model_dump_json())
            path.with_suffix(".partial").rename(path)
        return Read.model_validate_json(path.read_bytes())

    inquiries, found = list(dict.fromkeys(map(inquiry, claims))), {}
    with ThreadPoolExecutor(READERS) as readers:
        for one, done in zip(inquiries, readers.map(kept, inquiries), strict=True):
            found[one] = done
            if len(found) % 100 == 0:
                print(f"Read {len(found)} of {len(inquiries)} questions.", file=sys.stderr)
    return [found[inquiry(claim)] for claim in claims]
