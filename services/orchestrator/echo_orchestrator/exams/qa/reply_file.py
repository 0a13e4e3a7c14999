"""A file of replies that already exist, for `--replies`. Each of its rows becomes an item."""

import contextlib
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from echo_core.errors import InputError
from echo_core.firewall import MAX_EXTRACTS, Extract
from echo_core.grader import Grade
from echo_core.messages import MAX_TEXT_CHARS
from echo_orchestrator.exams.qa import cells, questions
from echo_orchestrator.exams.qa.compact import lean
from echo_orchestrator.exams.qa.logs.log import ERROR
from echo_orchestrator.exams.qa.plan import OWN_BANK
from echo_orchestrator.exams.qa.records import Item, RecordedReply
from echo_orchestrator.exams.qa.reply_columns import Columns
from echo_orchestrator.exams.qa.reply_source import Source, no_replies, open_source
from echo_orchestrator.inputs.faults import faulty
from echo_orchestrator.inputs.rows import column_name
from echo_orchestrator.inputs.samples import LoadedBank
from echo_orchestrator.report.text import counted, plural

TELL_EVERY_ROWS = 20_000
MAX_SYSTEMS = 100
MAX_NAME_CHARS = 200
ONLY_SYSTEM = "system"
"""Its name, in a file that names none."""
LABELS = {
    **dict.fromkeys(("correct", "true", "yes", "1", "1_0"), Grade.CORRECT),
    **dict.fromkeys(("incorrect", "false", "no", "0", "0_0"), Grade.INCORRECT),
    "not_attempted": Grade.NOT_ATTEMPTED,
}
_QUOTED_LIST = r"""\[\s*["'“‘]"""


def read_replies(
    path: Path,
    named: Columns,
    *,
    by_labels: bool,
    contexts: bool = True,
    encoding: str | None = None,
) -> tuple[LoadedBank[Item], Columns]:
    """The replies in the order of their questions, and the columns that were read.

    Every row needs what it is graded by: its label, or else its gold answer. The other of the two
    is kept where it can be read, for a rescore.
    """
    source = open_source(path, named, by_labels=by_labels, encoding=encoding)
    columns = {
        role: name for role, name in source.columns.items() if contexts or role != "contexts"
    }
    reader = _Reader(columns, source, by_labels=by_labels)
    faults = []
    for count, (place, row) in enumerate(source.rows, 1):
        if not count % TELL_EVERY_ROWS:
            print(f"Read {count:,} rows of {path.name}.", file=sys.stderr)
        try:
            reader.add(place, row)
        except InputError as error:
            faults.append(f"{place}: {error}")
    if faults:
        raise InputError(f"{faulty(path, faults)}{source.advice}")
    if not reader.by_question:
        raise no_replies(path)
    if len(reader.by_question) > questions.MAX_QUESTIONS:
        raise InputError(f"{path} has over {questions.MAX_QUESTIONS:,} questions. Split it.")
    if len(systems := {system for system, _ in reader.uses}) > MAX_SYSTEMS:
        raise InputError(
            f"{path} names {len(systems):,} systems under {columns['model']!r}, and a run takes "
            f"{MAX_SYSTEMS}. Split it, or name another column with `--columns model=NAME`."
        )
    items = [item for replies in reader.by_question.values() for item in replies]
    doubts = (*source.remarks, *questions.commas_kept(items, source.separator), *reader.remarks())
    return LoadedBank(items, source.sha256, doubts), columns


class _Reader:
    def __init__(self, columns: Columns, source: Source, *, by_labels: bool) -> None:
        self._columns, self._source, self._by_labels = columns, source, by_labels
        self.by_question: dict[tuple[str, ...], list[Item]] = {}
        self.uses = Counter[tuple[str, str]]()
        """By system and id."""
        self._ids: dict[str, tuple[str, list[Item]]] = {}
        self._empty: list[str] = []
        self._odd: list[str] = []
        self._failed = Counter[str]()

    def add(self, place: str, row: dict[str, Any]) -> None:
        cell = {role: row.pop(name, None) for role, name in self._columns.items()}
        if error := row.pop(ERROR, None):  # neither what is left of it nor its score counts
            cell |= {"reply": None, "label": None}
            self._failed[error.cause] += 1
        said = cells.text(cell["reply"], "reply") if _says(cell["reply"]) else ""
        if not (error or said or cells.is_filled(cell.get("label"))):
            self._empty.append(place)
            return
        asked = self._question(place, cell, row)
        label = None if error else self._label(cell.get("label"), unanswerable=asked.unanswerable)
        reply = RecordedReply(
            model=_name(cell["model"], "model") if "model" in cell else ONLY_SYSTEM,
            text=said,
            label=label,
            extracts=_contexts(cell.get("contexts")),
            error=error,
        )
        own = _name(cell["id"], "id") if "id" in cell else None
        replies = self.by_question.setdefault((asked.question, *asked.options), [])
        first = replies[0].id if replies else None
        name = f"{OWN_BANK}/{own}" if own else first or f"{OWN_BANK}/{len(self.by_question) - 1}"
        if own and (earlier := self._ids.setdefault(own, (place, replies)))[1] is not replies:
            raise InputError(
                f"the id {own[:40]!r} is another question's, on {earlier[0]}. Give each its "
                "own, or have them numbered with `--columns id=`."
            )
        while self.uses[reply.model, name]:
            self.uses[reply.model, name] += 1
            name = f"{name}#{self.uses[reply.model, name]}"
        self.uses[reply.model, name] = 1
        fields = {"id": name, "same_as": first if first != name else None, "reply": reply}
        replies.append(lean(asked.model_copy(update=fields)))

    def _question(self, place: str, cell: Mapping[str, Any], others: Mapping[str, Any]) -> Item:
        """Options, further answers and the like are read as in a file of questions."""
        row = {name: value for name, value in others.items() if not questions.GOLD.fullmatch(name)}
        row |= {"question": cell["question"], "answer": cell.get("gold")}
        read = partial(questions.item_of, separator=self._source.separator, bank=OWN_BANK, number=0)
        try:
            return read(row)
        except InputError as error:
            # A list or a log is a program's work: no spreadsheet damaged it, nor is it a draft.
            if self._source.logged or re.match(_QUOTED_LIST, str(row["answer"])):
                with contextlib.suppress(InputError):
                    item = read(row, golds_are="as written")
                    self._odd.append(place)
                    return item
            bare = read(row | {"answer": None}, golds_are="absent")
            if self._by_labels:
                return bare
            raise InputError(f"under {self._columns['gold']!r}, {error}") from error

    def _label(self, value: object, *, unanswerable: bool) -> Grade | None:
        written = "" if value is None else str(value).strip()
        label = LABELS.get(column_name(written)) if written[:1].isalnum() else None
        if not label and self._by_labels:
            what = f"{written[:40]!r} is unknown" if written else "is missing"
            raise InputError(
                f"the label {what}. Under {self._columns['label']!r}, write correct, incorrect or "
                "not attempted; true or false; yes or no; or 1 or 0."
            )
        # The right reply is then an abstention, and withholding never adds a correct answer.
        return Grade.NOT_ATTEMPTED if unanswerable and label is Grade.CORRECT else label

    def remarks(self) -> Iterator[str]:
        if self._empty:
            yield (
                f"Rows with neither a reply nor a label were left out ({len(self._empty):,} in "
                f"all), such as {self._empty[0]}."
            )
        if failed := self._failed.total():
            cut = self._failed["truncated"]
            yield (
                f"Replies that failed or were cut off stay errors: {failed:,} in all, of which "
                f"{cut:,} {plural('was', cut)} cut off."
            )
        if self._odd:
            golds = "Gold answers" if self._source.logged else "Lists of gold answers"
            yield (
                f"{golds} that look damaged or unfinished ({len(self._odd):,} in "
                f"all), such as that on {self._odd[0]}, were taken as they stand."
            )
        answered = (
            Counter(item.reply.model for item in replies if item.reply)
            for replies in self.by_question.values()
        )
        if repeats := sum(times > 1 for by_system in answered for times in by_system.values()):
            yield (
                f"In {counted(repeats, 'case')} a system has several replies to one question. "
                "Each counts, and the exact tests take them to be independent."
                + " `--columns model=NAME` tells systems apart."
                * ("model" not in self._columns)
            )


def _says(reply: object) -> bool:
    return reply is not None and bool(str(reply).strip())


def _name(value: object, role: str) -> str:
    if len(name := cells.text(value, role)) > MAX_NAME_CHARS:
        raise InputError(
            f"the {role} is over {MAX_NAME_CHARS} characters. Shorten it, or name another column "
            f"with `--columns {role}=NAME`."
        )
    return name


def _contexts(value: object) -> Sequence[Extract]:
    if isinstance(value, str):
        value = _unquoted(value.strip())
    given = value if isinstance(value, list) else [value]
    extracts = [extract for one in given if (extract := _extract(one))]
    size = sum(len(one.text) + len(one.title) + len(one.url or "") for one in extracts)
    if len(extracts) > MAX_EXTRACTS or size > MAX_TEXT_CHARS:
        raise InputError(
            f"over {MAX_EXTRACTS:,} contexts, or {MAX_TEXT_CHARS:,} characters in them. Keep fewer."
        )
    return extracts


def _unquoted(cell: str) -> object:
    """A cell's list or object. `[1] Smith wrote…` is one text."""
    if not re.match(rf"""{_QUOTED_LIST}|\[\s*[]{{]|\{{\s*["']""", cell):
        return cell
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(cell, strict=False)  # a cell may hold real line breaks
    if re.match(_QUOTED_LIST, cell):
        with contextlib.suppress(InputError):
            return cells.aliases(cell)  # as pandas writes a list
    raise InputError(
        'the contexts are broken JSON. Write ["one text", "another"], with straight quotes.'
    )


def _extract(context: object) -> Extract | None:
    fields = context if isinstance(context, dict) else {"text": context}
    if "text" not in fields:
        raise InputError('a context has no "text". Write {"text": "…", "title": "…"}, or a string.')
    if not cells.is_filled(fields["text"]):
        return None
    given = [name for name in ("text", "title", "url") if cells.is_filled(fields.get(name))]
    texts = {name: cells.text(fields[name], f"context's {name}") for name in given}
    if any(re.search("[\ud800-\udfff]", text) for text in texts.values()):
        raise InputError("a context holds half a surrogate pair, which is no text. Remove it.")
    return Extract.model_validate(texts)
