"""A user's own bank of questions, for `--questions` and a plan's `questions`."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from string import ascii_lowercase
from typing import Any, Literal, get_args

from echo_core.digests import file_sha256
from echo_core.errors import InputError
from echo_core.grader import UNANSWERABLE, Kind
from echo_core.suggestions import did_you_mean, nearest
from echo_orchestrator.exams.qa import cells, golds
from echo_orchestrator.exams.qa.records import Item
from echo_orchestrator.inputs.faults import faulty, located
from echo_orchestrator.inputs.rows import no_column, read_table
from echo_orchestrator.inputs.samples import LoadedBank

MAX_QUESTIONS = 100_000
MAX_GOLDS = 1000
REQUIRED = ("question", "answer")
_KINDS = get_args(Kind)
_OPTIONS = ("options", "choices")
_ALIASES = re.compile(r"alias(es)?|answers|(accepted|acceptable|alt|alternat(iv)?e|other)_answers")
GOLD = re.compile(
    r"golds?|ground_?truths?|(gold|golden|correct|expected|reference|true|right)_(answers?|output)"
)
_MARKS = {"unanswerable": True, "is_impossible": True, "answerable": False}
"""For each column, the value that marks a question as unanswerable."""
_CASELESS = re.compile(r"(?i)\w{3,}|^\w+|\b(?:is|of|in|to)\b")
_FURTHER = re.compile(r"(answer|alias)_?\d+|(accepted|alt|alternat(iv)?e)_answer(_?\d+)?")
_OPTION = re.compile(r"(?:(?:option|choice|answer)_?)?\(?([a-z])\)?|(?:option|choice)_?(\d{1,2})")

Golds = Literal["checked", "as written", "absent"]


@dataclass(frozen=True)
class _Layout:
    """The columns that hold more than the question and its first answer."""

    further: list[str]
    """An accepted form each."""
    aliases: list[str]
    """A list of accepted forms each."""
    lists: list[str]
    """All the options in one cell."""
    options: list[str]
    """An option each, in order."""


def read_questions(
    path: Path, *, bank: str = "questions", encoding: str | None = None
) -> LoadedBank[Item]:
    """Every row of a workbook, or of a CSV, TSV or JSON file. Items are numbered from 0."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a file. Give a CSV or JSON Lines file of questions.")
    table = read_table(path, REQUIRED, encoding)
    if table.separator:
        with located(path, table.header[0]):
            _layout(tuple(table.header[1]))
    rows = list(islice(table.rows, MAX_QUESTIONS + 1))
    for _, row in rows:  # JSON leaves out what a table leaves empty
        if any(row.get(name) is mark for name, mark in _MARKS.items()):
            row.setdefault("answer", None)
    if len(rows) > MAX_QUESTIONS:
        raise InputError(f"{path} has over {MAX_QUESTIONS:,} questions. Split it.")
    if not rows:
        raise InputError(f"{path} has no questions. Add a row with a question and its answer.")
    items: dict[int, Item] = {}
    faults: list[str] = []
    for number, (line, row) in enumerate(rows):
        try:
            items[number] = item_of(row, table.separator, bank, number)
        except InputError as error:
            faults.append(f"line {line}: {error}")
    lines = [line for line, _ in rows]
    if faults := faults + list(_repeats(items, lines)):
        raise faulty(path, faults)
    worked = [
        (line, items[n].gold[0]) for n, (line, row) in enumerate(rows) if _result(row) is not None
    ]
    doubts = (
        *table.doubts,
        *_results_taken(worked),
        *commas_kept(items.values(), table.separator),
    )
    return LoadedBank(list(items.values()), file_sha256(path), doubts)


def _repeats(items: dict[int, Item], lines: list[int]) -> Iterator[str]:
    """Case and a closing mark make no other question, but -v is not -V."""
    firsts: dict[tuple[str, ...], int] = {}
    exact: dict[tuple[str, ...], int] = {}
    for number, item in items.items():
        asked = unicodedata.normalize("NFC", " ".join(item.question.split()))
        loosely = _CASELESS.sub(lambda word: word[0].casefold(), asked).rstrip(" ?.!？")
        first = firsts.setdefault((loosely, *item.options), number)
        earlier = items[first]
        same = f"line {lines[number]}: the same question as line {lines[first]}"
        if {gold.casefold() for gold in earlier.gold} != {gold.casefold() for gold in item.gold}:
            yield (
                f"{same}, with the answer {item.gold[0][:40]!r} and not {earlier.gold[0][:40]!r}. "
                "Remove one, or give both answers in one row."
            )
        elif exact.setdefault((asked, *item.options), number) != number:
            yield f"{same}. Remove one."


def _result(row: dict[str, Any]) -> str | None:
    return golds.result(row["answer"].strip()) if isinstance(row["answer"], str) else None


def _results_taken(worked: list[tuple[int, str]]) -> Iterator[str]:
    if worked:
        yield (
            f"Where an answer is a worked solution ({len(worked):,} in all), its final result is "
            f"the gold, such as {worked[0][1][:40]!r} on line {worked[0][0]}."
        )


def commas_kept(items: Iterable[Item], separator: str | None) -> tuple[str, ...]:
    kept = [gold for item in items for gold in item.gold if cells.DECIMAL_COMMA.fullmatch(gold)]
    if not kept or separator != ";":
        return ()
    return (
        f"Answers such as {kept[0][:40]} ({len(kept)} in all) were kept as text. If the comma "
        "marks decimals, give their rows the kind `number`.",
    )


@lru_cache(maxsize=64)
def _layout(names: tuple[str, ...]) -> _Layout:
    for column in REQUIRED:
        if column not in names:
            raise InputError(no_column(column, set(names) - set(REQUIRED)))
    layout = _Layout(
        further=list(filter(_FURTHER.fullmatch, names)),
        aliases=list(filter(_ALIASES.fullmatch, names)),
        lists=[name for name in names if name in _OPTIONS],
        options=_option_columns(names),
    )
    if gold := next(filter(GOLD.fullmatch, names), None):
        raise InputError(
            f"beside {gold!r}, the column 'answer' may be the gold or a model's reply. Keep the "
            "gold under 'answer' alone. To grade replies that you have, pass the file as --replies."
        )
    used = {*REQUIRED, *_MARKS, "kind", *layout.further, *layout.aliases, *layout.lists}
    used |= set(layout.options)
    for name in names:
        if name in used and names.count(name) > 1:
            raise InputError(f"two columns are named {name!r}. Rename one.")
        if re.fullmatch(r"answer_?[01]", name):
            raise InputError(
                f"{name!r} beside 'answer' may be an option or an accepted form. Name options "
                "option_1, option_2…, and further forms answer_2, answer_3…"
            )
        unused = {*_OPTIONS, "aliases", "kind", "unanswerable"} - set(names)
        if name not in used and (near := nearest(name, unused, cutoff=0.83)):
            raise InputError(
                f"the column {name[:40]!r} would be ignored. Did you mean {near!r}? "
                "Rename it to that, or to something unlike it."
            )
    return layout


def _option_columns(names: Sequence[str]) -> list[str]:
    places: dict[int, list[str]] = {}
    for name in names:
        if found := _OPTION.fullmatch(name):
            place = ascii_lowercase.index(found[1]) + 1 if found[1] else int(found[2])
            places.setdefault(place, []).append(name)
    count = next(place for place in range(1, len(places) + 2) if place not in places) - 1
    if count < 2 and not any(len(name) > 1 for name in places.get(2, []) + places.get(3, [])):
        return []
    repeated = any(len(set(places[place])) > 1 for place in range(1, count + 1))
    if count < 2 or repeated or 0 in places or count + 2 in places:
        raise InputError(
            "the options' columns skip or repeat one. Name them A, B, C… or option_1, option_2…"
        )
    return [places[place][0] for place in range(1, count + 1)]


def item_of(
    row: dict[str, Any],
    separator: str | None,
    bank: str,
    number: int,
    *,
    golds_are: Golds = "checked",
) -> Item:
    layout = _layout(tuple(row))
    question = cells.text(row["question"], "question")
    options = _options(row, layout)
    result = _result(row)
    usual = "choice" if options else "number" if result and cells.is_number(result) else "short"
    named = str(row.get("kind") or "").strip().lower() or usual
    if named not in _KINDS:
        raise InputError(
            f"unknown kind {named[:40]!r}.{did_you_mean(named, _KINDS)} Use one of: "
            f"{', '.join(_KINDS)}. If the column means something else, rename it."
        )
    if (named == "choice") != bool(options):
        raise InputError("options go with the kind `choice`. Give both, or neither.")
    item = partial(Item, id=f"{bank}/{number}", bank=bank, question=question, options=options)
    if any(cells.truth(row.get(name), name) is mark for name, mark in _MARKS.items()):
        if cells.is_filled(row["answer"]) and not golds.says_nothing(str(row["answer"]).strip()):
            raise InputError("the question is unanswerable, and has an answer. Remove one of them.")
        return item(kind=named, gold=(UNANSWERABLE,), unanswerable=True)
    if golds_are == "absent":
        return item(kind=named, gold=())
    row = row | {"answer": result} if result else row
    answers = _answers(row, layout, in_table=bool(separator and not result))
    offered = [option for option in options if not golds.says_nothing(option)]  # N/A may be one
    texts = offered if options else [cells.text(one, "answer") for one in answers]
    for written in texts if golds_are == "checked" else ():
        if cause := golds.fault(question, written):
            raise InputError(
                f"{written[:40]!r} looks like {cause}. "
                "If it is meant as it stands, put it between `backticks`."
            )
    if options:
        numbered = bool(layout.options) and layout.options[0].endswith("1")
        gold = [cells.letter(one, options, numbered=numbered) for one in answers]
    else:
        gold = [written.removesuffix(" 00:00:00") for written in texts]
    if named == "number":
        gold = [cells.number(one, semicolons=separator == ";") for one in gold]
    return item(
        kind=named, gold=tuple(dict.fromkeys(gold)), worked=bool(result) and named == "short"
    )


def _answers(row: dict[str, Any], layout: _Layout, *, in_table: bool) -> list[object]:
    answers: list[object] = []
    for value in (row["answer"], *filter(cells.is_filled, map(row.get, layout.further))):
        if not cells.is_filled(value):
            answers.append(None)
        elif in_table:
            answers += cells.answers(str(value))
        else:
            answers += value if isinstance(value, list) else [value]
    for value in filter(cells.is_filled, map(row.get, layout.aliases)):
        answers += cells.aliases(value)
    if len(answers) > MAX_GOLDS:
        raise InputError(f"over {MAX_GOLDS} answers. Keep fewer.")
    return answers


def _options(row: dict[str, Any], layout: _Layout) -> tuple[str, ...]:
    spread = [row[name] for name in layout.options]
    while spread and not cells.is_filled(spread[-1]):
        spread.pop()
    given = list(filter(cells.is_filled, (spread, *map(row.get, layout.lists))))
    if len(given) > 1:
        raise InputError("the options are given twice. Keep one column, or one column for each.")
    return cells.options(given[0]) if given else ()
