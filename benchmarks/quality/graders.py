"""How often the grader agrees with people and with a model judge, beside plain baselines.

The rules were written from the first half of each file, split by a hash of the question. The
second half and all of nq301 were only scored. Of MMLU-Pro, the odd rows were only scored.
"""

import hashlib
import random
import re
import string
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from benchmarks.quality.data import Row, judged
from echo_core.grader import LATEST_GRADER, Case, Grade
from echo_grader.answers.grading import grade
from echo_grader.answers.statements import refuses
from echo_orchestrator.inputs.datasets import stream_rows

SHORT_CHARS = 40
OVERLAP_SHARE = 0.75


def main(data: Path) -> None:
    for name in ("evouna_nq", "evouna_triviaqa", "nq301"):
        _compare(name, judged(data, name), _containment, "containment")
    name = "simpleqa_search_agent"
    _compare(name, judged(data, name), _overlap, "word overlap")
    _distractors(data)
    _speed(judged(data, "evouna_nq"))


def _held_out(row: Row) -> bool:
    return hashlib.sha256(row["question"].encode()).digest()[0] % 2 == 1


def _compare(name: str, rows: list[Row], baseline: Callable[[Row], Grade], method: str) -> None:
    three = any(row["verdict"] == Grade.NOT_ATTEMPTED for row in rows)
    judge = "a model judge (three grades)" if three else "people (correct or not)"
    graded = [(row, baseline(row), grade(_case(row)).grade) for row in rows]
    parts = {"all": graded}
    if name != "nq301":
        parts["tuning half"] = [one for one in graded if not _held_out(one[0])]
        parts["held-out half"] = [one for one in graded if _held_out(one[0])]
    for part, some in parts.items():
        verdicts = [Grade(row["verdict"]) for row, _, _ in some]
        before = _agreement(verdicts, [one[1] for one in some], three=three)
        after = _agreement(verdicts, [one[2] for one in some], three=three)
        measure = f"Grader agrees with {judge}: `{name}`, {part}, {len(some):,} replies"
        print(f"| {measure} | {before}, by {method} | {after} |", flush=True)


def _distractors(data: Path) -> None:
    """Near misses written by others: wrong options as replies, the right one as a short gold."""
    rows = list(stream_rows(data / "qa" / "mmlu_pro_test.jsonl.gz"))[1::2]
    cases = [
        Case(question=row["question"], answer=f"Answer: {option}", gold=(gold,))
        for row in rows
        if len(gold := row["options"][row["answer_index"]]) <= SHORT_CHARS
        for option in row["options"]
        if option != gold
    ]
    passed = [
        f"{sum(grade(case, name).grade == Grade.CORRECT for case in cases) / len(cases):.1%}"
        f" by `{name}`"
        for name in (LATEST_GRADER["includes"], LATEST_GRADER["match"])
    ]
    print(f"| MMLU-Pro's wrong options accepted, held out, {len(cases):,} | {' | '.join(passed)} |")


def _speed(rows: list[Row]) -> None:
    cases = [_case(row) for row in rows if len(row["answer"]) <= SHORT_CHARS]
    # Shuffled, so that replies to one question do not share the work on it.
    random.Random(0).shuffle(cases)
    taken = []
    for grader in (LATEST_GRADER["includes"], LATEST_GRADER["match"]):
        start_s = time.process_time()
        for case in cases:
            grade(case, grader)
        taken.append(f"{(time.process_time() - start_s) / len(cases) * 1000:.2f} ms by `{grader}`")
    print(f"| CPU time to grade a short reply, over {len(cases):,} | {' | '.join(taken)} |")


def _agreement(verdicts: Sequence[Grade], grades: Sequence[Grade], *, three: bool) -> str:
    pairs = list(zip(verdicts, grades, strict=True))
    agreed = sum(a == b or not (three or Grade.CORRECT in (a, b)) for a, b in pairs)
    accepted = [b == Grade.CORRECT for a, b in pairs if a == Grade.INCORRECT]
    share = sum(accepted) / len(accepted)
    return f"{agreed / len(pairs):.1%}, accepting {share:.1%} of wrong answers"


def _case(row: Row) -> Case:
    return Case(question=row["question"], answer=row["answer"], gold=tuple(row["gold"]))


def _tokens(text: str) -> list[str]:
    bare = text.lower().translate(str.maketrans("", "", string.punctuation))
    return re.sub(r"\b(?:a|an|the)\b", " ", bare).split()


def _containment(row: Row) -> Grade:
    reply = " ".join(_tokens(row["answer"]))
    golds = (" ".join(_tokens(gold)) for gold in row["gold"])
    return Grade.CORRECT if any(gold and gold in reply for gold in golds) else Grade.INCORRECT


def _overlap(row: Row) -> Grade:
    texts = (row["answer"], *row["gold"])
    reply, *golds = (set(_tokens(re.sub(r"\W", " ", text))) for text in texts)
    if any(gold and len(gold & reply) >= OVERLAP_SHARE * len(gold) for gold in golds):
        return Grade.CORRECT
    return Grade.NOT_ATTEMPTED if refuses(row["answer"]) else Grade.INCORRECT
