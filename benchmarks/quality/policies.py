"""What each policy keeps of the right answers, and passes of the wrong ones."""

import argparse
import asyncio
import hashlib
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.quality.data import judged, nq_open_passages
from echo_core.firewall import Claim, Extract, Policy, Search
from echo_core.grader import Attempt, Case, Grade
from echo_firewall.search import corpus
from echo_firewall.search.evidence import Evidence
from echo_firewall.verifiers.verify import verify
from echo_grader.answers.grading import grade, read
from echo_orchestrator.exams.qa.plan import Arm
from echo_orchestrator.exams.qa.records import Marked, Record

POLICIES: tuple[Policy, ...] = ("contains-2", "supports-2")
Labelled = tuple[Claim, bool]
"""A claim, and whether its answer is right."""


def main(data: Path) -> None:
    for name, claims in asyncio.run(judged_claims(data)).items():
        compare(f"`evouna_nq`, {name}", claims)
        compare("the half not tuned on", [one for one in claims if is_held_out(one[0].question)])
    usual = [_cpu_ms(policy, [claim for claim, _ in claims]) for policy in POLICIES]
    hostile = [_cpu_ms(policy, [_hostile(policy)]) for policy in POLICIES]
    for measure, (contains, supports) in (("a claim", usual), ("200,000 characters", hostile)):
        print(f"| CPU ms, {measure} | `contains` {contains:.1f} | `supports` {supports:.1f} |")


def _hostile(policy: Policy) -> Claim:
    """The policy's name in each text keeps one policy from finding the other's words cached."""
    extract = Extract(text="Per, 1 May " * 18000 + policy)
    return Claim(question="Who won in 1990? " * 11700 + policy, answer="Per", extracts=(extract,))


def is_held_out(question: str) -> bool:
    return hashlib.sha256(question.encode()).digest()[0] % 2 == 1


def _claim(attempt: Attempt, extracts: Sequence[Extract]) -> Claim:
    said = read(attempt)
    return Claim(
        question=attempt.question,
        answer=said.answer or "",
        sentence=said.sentence,
        extracts=extracts,
    )


async def judged_claims(data: Path) -> dict[str, list[Labelled]]:
    """Of the retrieval model `fid`, and of the four chat systems together."""
    answerable = {row["question"] for row in nq_open_passages(data)}
    source = corpus.prepare(data / "wikipedia" / "nq_open_passages.jsonl.gz")
    evidence, found, claims = Evidence(), {}, {"`fid`": [], "chat systems": []}
    for row in judged(data, "evouna_nq"):
        if (question := row["question"]) in answerable:
            if question not in found:
                found[question] = await evidence.search(
                    Search(sources=(source,), question=question)
                )
            claim = _claim(
                Attempt(question=question, answer=row["answer"]), found[question].extracts
            )
            system = "`fid`" if row["model"] == "fid" else "chat systems"
            claims[system].append((claim, row["verdict"] == "correct"))
    return claims


def run_claims(folder: Path) -> list[Labelled]:
    """A run's `M+R` replies that attempt an answer, read and graded by the present grader."""
    claims = []
    for line in (folder / "records.jsonl").read_bytes().splitlines():
        record = Record.model_validate_json(line)
        item, marked = record.item, record.arms.get(Arm.M_R)
        if not isinstance(marked, Marked):
            continue
        attempt = Attempt(
            question=item.question, answer=marked.reply, kind=item.kind, options=item.options
        )
        graded = grade(Case(**dict(attempt), gold=item.gold)).grade
        if graded is not Grade.NOT_ATTEMPTED:
            claims.append((_claim(attempt, record.extracts), graded is Grade.CORRECT))
    return claims


def compare(name: str, claims: Sequence[Labelled]) -> None:
    for measure, right in (("Right answers kept", True), ("Wrong answers passed", False)):
        chosen = [claim for claim, is_right in claims if is_right == right]
        contains, supports = (_passed(policy, chosen) for policy in POLICIES)
        print(f"| {measure}, {name} | `contains` {contains} | `supports` {supports} |")


def _passed(policy: Policy, claims: Sequence[Claim]) -> str:
    passed = sum(verify(claim, policy).accepted for claim in claims)
    return f"{passed / len(claims):.1%} ({passed} of {len(claims)})" if claims else "none"


def _cpu_ms(policy: Policy, claims: Sequence[Claim]) -> float:
    started = time.process_time()
    for claim in claims:
        verify.__wrapped__(claim, policy)
    return (time.process_time() - started) * 1000 / len(claims)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality.policies")
    parser.add_argument("--run", type=Path, required=True, metavar="RUN_FOLDER")
    compare("the run's `M+R` replies", run_claims(parser.parse_args().run))
