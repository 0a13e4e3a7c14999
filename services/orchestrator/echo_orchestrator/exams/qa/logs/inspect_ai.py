"""Inspect AI's logs: a row for each sample and epoch."""

import codecs
import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from echo_core.errors import InputError
from echo_core.messages import describe
from echo_orchestrator.exams.qa.logs import eval_zip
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
from echo_orchestrator.exams.qa.records import Error
from echo_orchestrator.inputs import texts
from echo_orchestrator.inputs.faults import located
from echo_orchestrator.report.text import plural

VERDICTS = BINARY | {"C": "correct", "I": "incorrect", "N": "not attempted"}
_ATTACHED = re.compile(r"(?:attachment|tc)://(\w+)")

M = TypeVar("M", bound=BaseModel)


class _Part(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    role: str = "assistant"
    content: str | list[_Part]

    @property
    def parts(self) -> list[_Part]:
        content = self.content
        return [_Part(type="text", text=content)] if isinstance(content, str) else content


class _Choice(BaseModel):
    message: _Message
    stop_reason: str = "unknown"


class _Output(BaseModel):
    choices: list[_Choice] = []
    completion: str = ""
    error: str | None = None


class _Fault(BaseModel):
    message: str = ""
    type: str = ""


class _Score(BaseModel):
    value: Any = None


class _Sample(BaseModel):
    id: int | str
    epoch: int = 1
    input: str | list[_Message]
    choices: list[str] | None = None
    target: str | list[str] = ""
    output: _Output = _Output()
    scores: dict[str, _Score] | None = None
    metadata: dict[str, Any] | None = None
    attachments: dict[str, str] = {}
    error: _Fault | None = None
    limit: _Fault | None = None
    invalidation: Any = None

    @property
    def asked(self) -> list[_Part]:
        """What came before the user's last message is instructions and examples."""
        given = self.input
        chat = [_Message(role="user", content=given)] if isinstance(given, str) else given
        return next((one.parts for one in reversed(chat) if one.role == "user"), [])

    @property
    def said(self) -> list[_Part]:
        if self.output.completion or not self.output.choices:
            return [_Part(type="text", text=self.output.completion)]
        return self.output.choices[0].message.parts


class _Dataset(BaseModel):
    samples: int | None = None
    sample_ids: list[int | str] | None = None


class _Config(BaseModel):
    epochs: int | None = None


class _Eval(BaseModel):
    task: str
    task_id: str | None = None
    model: str
    dataset: _Dataset = _Dataset()
    config: _Config = _Config()


class _Header(BaseModel):
    status: str = "started"
    eval: _Eval
    samples: list[_Sample] | None = None


def is_zip(path: Path, start: bytes) -> bool:
    return path.suffix.lower() == ".eval" or b"_journal/start.json" in start[:64]


def is_json(start: bytes) -> bool:
    return bool(re.search(rb'"eval"\s*:\s*\{', start)) and b'"task_args"' in start


def read_zip(path: Path) -> Log:
    members = eval_zip.members(path)
    header = _parsed(_Header, path, *next(members))
    return _log(path, header, (_parsed(_Sample, path, *member) for member in members))


def read_json(path: Path) -> Log:
    data, _ = texts.as_utf8(path, texts.read_bytes(path), texts.UNICODE)
    header = _parsed(_Header, path, "it", data.removeprefix(codecs.BOM_UTF8))
    return _log(path, header, header.samples or ())


def _parsed(shape: type[M], path: Path, name: str, data: bytes) -> M:
    try:
        return shape.model_validate_json(data)
    except ValidationError as error:
        raise InputError(
            f"{path}: {name[:80]} is not as Inspect writes it ({describe(error)}). Give the log as "
            "Inspect left it, or what `inspect log dump` prints."
        ) from error


def _log(path: Path, header: _Header, samples: Iterable[_Sample]) -> Log:
    spec, pictured = header.eval, 0
    found: dict[tuple[int, int, str], Row] = {}
    for sample in samples:
        name = str(sample.id)  # its length puts 9 before 10
        place = f"sample {name[:40]}, epoch {sample.epoch}"
        pictured += any(part.type != "text" for part in sample.asked)
        with located(f"{path}, {place}"):
            found[sample.epoch, len(name), name] = place, _row(spec.model, sample)
    if not found:
        raise NoReplies(f"{path.name} holds no samples. Let Inspect finish, and log its samples.")
    rows = [found[key] for key in sorted(found)]
    add_labels(rows, VERDICTS)
    return Log(spec.task, rows, list(_remarks(path, header, len(rows), pictured)), spec.task_id)


def _remarks(path: Path, header: _Header, held: int, pictured: int) -> Iterator[str]:
    yield "Inspect AI recorded the replies. A question is a sample's input, or its last user turn."
    dataset, epochs = header.eval.dataset, header.eval.config.epochs or 1
    planned = len(dataset.sample_ids or ()) or dataset.samples
    if header.status != "success":
        yield (
            f"{path.name} is UNFINISHED, with the status {header.status[:20]!r}. It holds {held:,} "
            f"of {f'{planned * epochs:,}' if planned else 'its'} samples, and only those count."
        )
    if pictured:
        have = plural("has", pictured)
        yield f"{path.name}: ECHO sees no media, which {pictured:,} of its questions {have}."


def _row(model: str, sample: _Sample) -> dict[str, Any]:
    reply = _text(sample, sample.said)
    row = {
        "id": sample.id,
        "model": model,
        "question": _text(sample, sample.asked),
        "options": sample.choices,
        "gold": _gold(sample),
        "reply": reply,
        ERROR: _error(sample, reply),
        **dict(spread("metadata", sample.metadata or {})),
    }
    for scorer, score in ({} if row[ERROR] else sample.scores or {}).items():
        for name, value in spread(f"score_{scorer}", score.value):
            row[name] = None if isinstance(value, float) and math.isnan(value) else value
    return row


def _text(sample: _Sample, parts: Iterable[_Part]) -> str:
    def resolved(text: str) -> str:
        if not (reference := _ATTACHED.fullmatch(text)):
            return text
        if reference[1] not in sample.attachments:
            raise InputError(
                "its text is in an attachment that is kept elsewhere. Give what "
                "`inspect log dump --resolve-attachments full` prints."
            )
        return sample.attachments[reference[1]]

    return "\n".join(resolved(part.text) for part in parts if part.type == "text")


def _gold(sample: _Sample) -> str | list[str]:
    if not sample.choices:
        return sample.target
    # Several letters must all be chosen, where the kit's lists mean any one. So none is taken.
    target = sample.target if isinstance(sample.target, str) else ", ".join(sample.target)
    return f"({target})" if re.fullmatch("[A-Z]", target) else target


def _error(sample: _Sample, reply: str) -> Error | None:
    """Inspect scores most of these as wrong answers."""
    stop = sample.output.choices[0].stop_reason if sample.output.choices else None
    if sample.error:
        return failure("failed", f"Inspect logged an error: {sample.error.message}")
    if stop in ("max_tokens", "model_length"):
        return failure("truncated", f"The token limit cut the reply off ({stop}).")
    if sample.limit:
        cause = "truncated" if sample.limit.type in ("token", "context") else "failed"
        return failure(cause, f"Inspect stopped the sample at its {sample.limit.type} limit.")
    if sample.output.error or stop == "content_filter":
        return failure("failed", f"The provider gave no reply: {sample.output.error or stop}")
    if sample.invalidation:
        return failure("failed", "The sample is marked as invalid in Inspect's log.")
    return None if reply.strip() else failure("failed", "Inspect logged no text for the reply.")
