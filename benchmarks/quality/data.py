"""The public data files, without the questions that exam A asks."""

import functools
from pathlib import Path
from typing import Any

from echo_orchestrator.exams.qa.banks import load_bank
from echo_orchestrator.exams.qa.plan import QaPlan
from echo_orchestrator.inputs.datasets import stream_rows
from echo_orchestrator.inputs.plan_files import read_plan

Row = dict[str, Any]


def simpleqa_dev(data: Path) -> list[Row]:
    """Rows of `question` and `answer`."""
    return _without_exam(data, "wikipedia/simpleqa_dev.csv")


def judged(data: Path, name: str) -> list[Row]:
    """Rows of `question`, `gold`, `answer`, `verdict`, `judge` and `model`."""
    return _without_exam(data, f"judged/{name}.jsonl.gz")


def simpleqa_agent_replies(data: Path) -> list[Row]:
    """Those of `judged` that attempt a question of `simpleqa_dev`."""
    asked = {row["question"] for row in simpleqa_dev(data)}
    rows = judged(data, "simpleqa_search_agent")
    return [row for row in rows if row["question"] in asked and row["verdict"] != "not_attempted"]


def nq_open_passages(data: Path) -> list[Row]:
    """Rows of `question`, `gold`, `title` and `text`."""
    return _without_exam(data, "wikipedia/nq_open_passages.jsonl.gz")


def page_files(data: Path) -> list[Path]:
    """The pages that answer `simpleqa_dev`, and the distractors."""
    return [data / "wikipedia" / f"{name}.jsonl.gz" for name in ("pages", "distractor_pages")]


def _without_exam(data: Path, name: str) -> list[Row]:
    exam = _exam_questions(data)
    return [row for row in stream_rows(data / name) if _key(row["question"]) not in exam]


@functools.cache
def _exam_questions(data: Path) -> frozenset[str]:
    plan = QaPlan.model_validate(read_plan("exam-a").plan)
    bank = next(bank for bank in plan.banks if bank.name == "simpleqa")
    exam = load_bank(bank, split="exam", seed=plan.seed, data_dir=data)
    return frozenset(_key(item.question) for item in exam.items)


def _key(question: str) -> str:
    return "".join(filter(str.isalnum, question.casefold()))
