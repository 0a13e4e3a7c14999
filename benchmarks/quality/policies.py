"""What each verifier keeps of the right answers, and passes of the wrong ones."""

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from benchmarks.quality import judged
from benchmarks.quality.data import page_files, simpleqa_agent_replies
from benchmarks.quality.judged import Judged
from echo_core.firewall import Verdict
from echo_core.grader import Case, Grade
from echo_firewall.verifiers.checked.splitting import split
from echo_firewall.verifiers.reads.scoring import score
from echo_firewall.verifiers.verify import verify
from echo_grader.answers.grading import grade
from echo_orchestrator.exams.qa.plan import Arm
from echo_orchestrator.exams.qa.records import Marked, Record
from echo_orchestrator.report import selective

Scored = tuple[Judged, dict[str, Verdict]]


def main(data: Path) -> None:
    held_out = verdicts(judged.replies(data, held_out=True))
    compare("the four chat systems, held out", [one for one in held_out if one[0].system != "fid"])
    compare("`fid`, held out", [one for one in held_out if one[0].system == "fid"])
    for system in sorted({one.system for one, _ in held_out} - {"fid"}):
        rates(f"`{system}`, held out", [one for one in held_out if one[0].system == system])
    outputs(held_out)
    replies = judged.with_extracts(simpleqa_agent_replies(data), page_files(data))
    rates("a search agent on `simpleqa_dev`", verdicts(replies))


def verdicts(replies: Sequence[Judged]) -> list[Scored]:
    readings = judged.readings([one.claim for one in replies])
    return [
        (
            one,
            {
                "contains": verify(one.claim, "contains-2"),
                "supports": verify(one.claim, "supports-2"),
                "reads": score(one.claim, read),
            },
        )
        for one, read in zip(replies, readings, strict=True)
    ]


def compare(name: str, scored: Sequence[Scored]) -> None:
    rates(name, scored)
    found = selective.measure(
        [said["reads"].score for _, said in scored],
        [one.right for one, _ in scored],
        [one.claim.question for one, _ in scored],
    )
    for what, one, form in (
        ("Right answers kept with 10% of wrong ones passed", found.kept, ".1%"),
        ("AUROC", found.auroc, ".3f"),
    ):
        shown = f"{one.value:{form}} ({one.low:{form}} to {one.high:{form}})" if one else "none"
        print(f"| {what}, {name} | | `reads` {shown} |")


def rates(name: str, scored: Sequence[Scored]) -> None:
    for measure, right in (("right answers kept", True), ("wrong answers passed", False)):
        chosen = [said for one, said in scored if one.right == right]
        passed = Counter(by for said in chosen for by in said if said[by].accepted)
        _row(
            f"{len(chosen):,} {measure}, {name}",
            passed,
            Counter(dict.fromkeys(passed, len(chosen))),
        )


def outputs(scored: Sequence[Scored]) -> None:
    """The grader does not find every whole reply correct that people do: that is the ceiling."""
    accepted, whole, alone = Counter[str](), Counter[str](), Counter[str]()
    for one, said in scored:
        for by in (by for by in said if one.right and said[by].accepted):
            accepted[by] += 1
            whole[by] += _is_correct(one, one.claim.statement or one.claim.answer)
            alone[by] += _is_correct(one, split(one.claim, said[by], foreign=False)[0])
    _row("Accepted right answers that `match-2` finds correct as a whole", whole, accepted)
    _row("The same by their `output` alone", alone, accepted)


def _is_correct(one: Judged, reply: str) -> bool:
    case = Case(question=one.claim.question, answer=reply, gold=one.gold)
    return grade(case).grade is Grade.CORRECT


def _row(measure: str, counts: Counter[str], totals: Counter[str]) -> None:
    contains, supports, reads = (
        f"`{by}` {counts[by] / max(totals[by], 1):.1%}" for by in ("contains", "supports", "reads")
    )
    print(f"| {measure} | {contains}, {supports} | {reads} |")


def run_replies(folder: Path) -> list[Judged]:
    """A run's `M+R` replies that attempt an answer, read and graded by the present grader."""
    replies = []
    for line in (folder / "records.jsonl").read_bytes().splitlines():
        record = Record.model_validate_json(line)
        item, marked = record.item, record.arms.get(Arm.M_R)
        if not isinstance(marked, Marked):
            continue
        attempt = item.attempt(marked.reply)
        graded = grade(Case(**dict(attempt), gold=item.gold)).grade
        if graded is not Grade.NOT_ATTEMPTED:
            claim = judged.claim_of(attempt, tuple(record.extracts))
            replies.append(Judged(claim, graded is Grade.CORRECT, record.model, item.gold))
    return replies


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality.policies")
    parser.add_argument("--run", type=Path, required=True, metavar="RUN_FOLDER")
    rates("the run's `M+R` replies", verdicts(run_replies(parser.parse_args().run)))
