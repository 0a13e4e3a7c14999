"""A user's own bank of questions, for `--questions`."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase
from typing import Any, get_args

from echo_core.digests import file_sha256
from echo_core.errors import InputError
from echo_core.grader import Kind
from echo_core.messages import MAX_TEXT_CHARS
from echo_orchestrator.exams.qa.records import Item
from echo_orchestrator.rows import table_rows

MAX_GOLDS = 1000
_KINDS: dict[str, Kind] = {kind: kind for kind in get_args(Kind)}
_NUMBER = re.compile(r"[-−+]?[$€£]?(?:\d{1,3}(?:,\d{3})+|\d+|(?=\.\d))(?:\.\d+|/[1-9]\d*)?%?")


@dataclass(frozen=True)
class LoadedBank:
    items: list[Item]
    sha256: str
    """Of the file that the items came from."""
    declarations: tuple[str, ...] = ()


def read_questions(path: Path, *, bank: str = "questions") -> LoadedBank:
    """Every row of a CSV, TSV or JSON Lines file. Items are numbered from 0."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a file. Give a CSV or JSON Lines file of questions.")
    items: list[Item] = []
    lines: dict[tuple[str, ...], int] = {}
    for line, row in table_rows(path, ("question", "answer")):
        try:
            item = _item(row, bank, len(items))
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from error
        first = lines.setdefault((" ".join(item.question.split()), *item.options), line)
        if first != line:
            raise InputError(f"{path}, line {line}: the same question as line {first}. Remove one.")
        items.append(item)
    if not items:
        raise InputError(f"{path} has no questions. Add a row with a question and its answer.")
    return LoadedBank(items, file_sha256(path))


def _item(row: dict[str, Any], bank: str, number: int) -> Item:
    question = _text(row.get("question"), "question")
    answer = row.get("answer")
    answers = answer if isinstance(answer, list) and answer else [answer]
    if len(answers) > MAX_GOLDS:
        raise InputError(f"over {MAX_GOLDS} answers. Keep fewer.")
    gold = tuple(_text(one, "answer") for one in answers)
    options = _options(row.get("options"))
    named = str(row.get("kind") or ("choice" if options else "short")).strip().lower()
    if named not in _KINDS:
        raise InputError(f"unknown kind {named[:40]!r}. Use one of: {', '.join(_KINDS)}.")
    if (named == "choice") != bool(options):
        raise InputError("options go with the kind `choice`. Give both, or neither.")
    if options:
        gold = tuple(_letter(one, options) for one in gold)
    if named == "number" and not all(map(_NUMBER.fullmatch, gold)):
        raise InputError("the answer is no number. Write it like 1234.5, or use the kind `short`.")
    return Item(
        id=f"{bank}/{number}",
        bank=bank,
        kind=_KINDS[named],
        question=question,
        options=options,
        gold=gold,
    )


def _text(value: object, column: str) -> str:
    if isinstance(value, list | dict):
        raise InputError(f"the {column} is not text. Write it as one string.")
    text = "" if value is None else str(value).strip()
    if not text:
        raise InputError(f"the {column} is missing or empty. Fill it in, or remove the row.")
    if len(text) > MAX_TEXT_CHARS:
        raise InputError(f"the {column} is over {MAX_TEXT_CHARS:,} characters. Shorten it.")
    return text


def _options(value: object) -> tuple[str, ...]:
    if not value:
        return ()
    advice = 'Give 2 to 26 options, as red|green or ["red", "green"].'
    if isinstance(value, str):
        try:
            value = json.loads(value) if value.startswith('["') else value.split("|")
        except (ValueError, RecursionError) as error:
            raise InputError(f"the options are broken JSON. {advice}") from error
    if not isinstance(value, list) or not 2 <= len(value) <= len(ascii_uppercase):
        raise InputError(f"the options are no list of that size. {advice}")
    return tuple(_text(option, "option") for option in value)


def _letter(answer: str, options: tuple[str, ...]) -> str:
    letters = list(ascii_uppercase[: len(options)])
    if answer.upper() in letters:
        return answer.upper()
    for same in (str, str.casefold):
        if same(answer) in (texts := [same(option) for option in options]):
            return letters[texts.index(same(answer))]
    raise InputError(f"the answer {answer[:40]!r} is no option. Give an option's letter or text.")
