"""What lm-evaluation-harness writes with `--log_samples`: a row for each question."""

import contextlib
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from echo_core.errors import InputError
from echo_core.messages import describe
from echo_orchestrator.exams.qa import cells
from echo_orchestrator.exams.qa.logs.log import (
    BINARY,
    ERROR,
    Log,
    NoReplies,
    Row,
    add_labels,
    failure,
    spread,
)
from echo_orchestrator.inputs.rows import column_name, read_table

QUESTIONS = ("doc_question", "doc_problem", "doc_query")
EMPTY = failure(
    "failed", "The harness logged an empty reply, as it does where the provider sent no text."
)


class _Request(BaseModel):
    arg_0: Any
    """The prompt, with its examples. A chat is JSON, in a list of one."""
    arg_1: Any = None
    """The settings of a generation, or the text whose likelihood was asked."""


class _Sample(BaseModel):
    doc_id: int | str
    doc: dict[str, Any]
    target: str
    arguments: dict[str, _Request] = Field(min_length=1)
    resps: list[list[Any]] = Field(min_length=1)
    filtered_resps: list[Any] = Field(min_length=1)
    filter: str = "none"
    metrics: list[str] = []

    @property
    def request(self) -> _Request:
        return next(iter(self.arguments.values()))


def is_samples(start: bytes) -> bool:
    return all(key in start for key in (b'"doc_id"', b'"arguments"', b'"filtered_resps"'))


def is_summary(path: Path, start: bytes) -> bool:
    return path.name.startswith("results") and b'"results"' in start[:100] and b'"alias"' in start


def read(path: Path) -> Log:
    model = path.absolute().parent.name.replace("__", "/")
    found: dict[int | str, Row] = {}
    repeated = False
    for line, sample, fields in _samples(path):
        if sample.doc_id not in found:  # it comes again for each filter
            found[sample.doc_id] = f"line {line}", _row(model, sample)
        row = found[sample.doc_id][1]
        if (filtered := column_name(f"filtered_{sample.filter}")) in row:
            raise InputError(
                f"{path}, line {line}: its doc_id and filter came before. If files were joined, "
                "give the folder that holds them instead."
            )
        row[filtered] = sample.filtered_resps[0]
        for metric in () if row[ERROR] else sample.metrics:
            row[column_name(f"score_{metric}_{sample.filter}")] = fields.get(column_name(metric))
        repeated |= len(sample.resps[0]) > 1
    rows = list(found.values())
    remarks = [
        "lm-evaluation-harness recorded the replies, and the model's name is their folder's. It "
        "does not record whether a reply was cut off, so such a reply is graded as it stands."
    ]
    if repeated:
        remarks.append(
            f"{path.name} has several replies to a question. Only the first counts, and the "
            "harness's scores, which may be of them all, are no labels."
        )
    else:
        add_labels(rows, BINARY)
    if source := _question([row for _, row in rows]):
        remarks.append(f"A question is the harness's {source}, without examples or instructions.")
        for _, row in rows:
            row["question"] = row.get(source)
    return Log(re.sub(r"^samples_|(_\d{4}-\d\d-\d\dT.*)?\.json.*", "", path.name), rows, remarks)


def _samples(path: Path) -> Iterator[tuple[int, _Sample, dict[str, Any]]]:
    for line, fields in read_table(path, ()).rows:
        try:
            sample = _Sample.model_validate(fields)
        except ValidationError as error:
            raise InputError(
                f"{path}, line {line}: this is not as lm-evaluation-harness writes it "
                f"({describe(error)}). Give the samples_*.jsonl of a recent version, unchanged."
            ) from error
        if not isinstance(sample.request.arg_1, dict):
            raise NoReplies(
                f"{path.name} is of a log-likelihood task: the model scored given texts, and wrote "
                "no reply to check. Run a `generate_until` task, such as mmlu_generative."
            )
        yield line, sample, fields


def _row(model: str, sample: _Sample) -> dict[str, Any]:
    reply = next(iter(sample.resps[0]), None)
    doc, prompt = dict(spread("doc", sample.doc)), _prompt(sample.request.arg_0)
    gold: object = sample.target
    with contextlib.suppress(InputError):  # then it is one text that starts like a list
        gold = cells.quoted_list(sample.target, "target") or gold
    options = doc.get("doc_choices") or doc.get("doc_options")
    if not (isinstance(options, list) and all(_is_shown(one, prompt) for one in options)):
        options = None
    elif letter := re.fullmatch(r"\(?([A-Z])\)?", sample.target.strip()):
        gold = f"({letter[1]})"
    elif re.fullmatch(r"\d\d?", sample.target):
        gold = int(sample.target)  # to be refused, where it may be an option's place
    return doc | {
        "id": sample.doc_id,
        "model": model,
        "options": options,
        "gold": gold,
        "reply": reply,
        "full_prompt": prompt,
        ERROR: None if cells.is_filled(reply) else EMPTY,
    }


def _prompt(given: object) -> str:
    if isinstance(given, list):
        with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
            return "\n\n".join(message["content"] for message in json.loads(given[0]))
    return str(given)


def _question(rows: Sequence[dict[str, Any]]) -> str | None:
    """The data set's column that bears a question's name, or else the only one that varies and is
    in each prompt."""
    if named := [name for name in QUESTIONS if any(row.get(name) for row in rows)]:
        return named[0]
    shown = [
        name
        for name in (rows[0] if rows else ())
        if name.startswith("doc_")
        and all(_is_shown(row.get(name), row["full_prompt"]) for row in rows)
        and 2 * len({row[name] for row in rows}) > len(rows)
    ]
    return shown[0] if len(shown) == 1 else None


def _is_shown(value: object, prompt: str) -> bool:
    return isinstance(value, str) and bool(value.strip()) and value.strip() in prompt
