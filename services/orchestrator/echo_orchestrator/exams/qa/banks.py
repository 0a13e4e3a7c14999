"""The question banks that a plan can name, and the samples taken from them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from pydantic import StrictInt, StrictStr, TypeAdapter, ValidationError

from echo_core.digests import digest
from echo_core.errors import InputError
from echo_core.messages import describe
from echo_orchestrator.datasets import Pin, draw, obtain, read_rows
from echo_orchestrator.exams.qa.plan import Bank
from echo_orchestrator.exams.qa.questions import LoadedBank, read_questions
from echo_orchestrator.exams.qa.records import Item
from echo_orchestrator.rows import read_text

__all__ = ["PRACTICE_CORPUS", "LoadedBank", "Sample", "load_bank", "read_sample"]

Split = Literal["dev", "exam"]
Sample = dict[str, dict[Split, list[StrictInt | StrictStr]]]
"""Row ids by bank and split."""

PRACTICE_CORPUS = Path(__file__).with_name("practice") / "corpus.jsonl"
_PRACTICE = ("practice-facts", "practice-choices", "practice-sums")


def _simpleqa(row: dict[str, Any]) -> dict[str, Any]:
    return {"kind": "short", "question": row["problem"].strip(), "gold": [row["answer"].strip()]}


def _mmlu_pro(row: dict[str, Any]) -> dict[str, Any]:
    question, options = row["question"].strip(), row["options"]
    return {"kind": "choice", "question": question, "options": options, "gold": [row["answer"]]}


def _gsm8k(row: dict[str, Any]) -> dict[str, Any]:
    number = row["answer"].rpartition("####")[2].strip().replace(",", "")
    return {"kind": "number", "question": row["question"].strip(), "gold": [number]}


_PUBLISHED: dict[str, tuple[Pin, Callable[[dict[str, Any]], dict[str, Any]]]] = {
    "simpleqa": (
        Pin(
            repo="basicv8vc/SimpleQA",
            revision="e319282ab125c3dbd0c7fd00be2e4dd54e7e8f94",
            file="simple_qa_test_set.csv",
            sha256="feee3f7e7db3617e94e8fcf1977b756ec420ef8568f4e0fcbbe0e92e9d5fc032",
            local="qa/simple_qa_test_set.csv",
        ),
        _simpleqa,
    ),
    "mmlu-pro": (
        Pin(
            repo="TIGER-Lab/MMLU-Pro",
            revision="b189ec765aa7ed75c8acfea42df31fdae71f97be",
            file="data/test-00000-of-00001.parquet",
            sha256="0e24a191921c2f453518a537a8b2117bd137e7714d4ef1565e9ba06c1ecb9ad8",
            local="qa/mmlu_pro_test.jsonl.gz",
        ),
        _mmlu_pro,
    ),
    "gsm8k": (
        Pin(
            repo="openai/gsm8k",
            revision="740312add88f781978c0658806c59bc2815b9866",
            file="main/test-00000-of-00001.parquet",
            sha256="ee7b8da9e381df27b9e3f7758a159ab2bdaa4dbaa910546cbbc47e0cb44e4f59",
            local="qa/gsm8k_test.jsonl",
        ),
        _gsm8k,
    ),
}


def load_bank(
    bank: Bank,
    *,
    split: Split,
    seed: int,
    data_dir: Path | None = None,
    sample: Sample | None = None,
) -> LoadedBank:
    """One split of a bank: the rows that `sample` lists for it, or else the seeded draw."""
    _check_name(bank.name)
    whole, by_row = _whole(bank.name, data_dir)
    declarations = whole.declarations
    if sample and bank.name in sample:
        items = _listed(bank.name, sample[bank.name], split, by_row)
        declarations += (f"The {bank.name} questions come from a sample file, not from the draw.",)
    elif bank.dev is None and bank.exam is None:
        items = whole.items
    else:
        by_id = {item.id: item for item in whole.items}
        try:
            items = [
                by_id[one] for one in draw(by_id, seed=seed, dev=bank.dev, exam=bank.exam)[split]
            ]
        except InputError as error:
            raise InputError(f"Bank {bank.name}: {error}") from error
    return LoadedBank(items, whole.sha256, declarations)


def read_sample(path: Path) -> Sample:
    """Reads `--sample FILE`. Its ids are checked when their bank is loaded."""
    try:
        sample: Sample = TypeAdapter(Sample).validate_json(read_text(path))
    except ValidationError as error:
        raise InputError(
            f'{path}: {describe(error)}. Write it as {{"simpleqa": {{"dev": [0], "exam": [1]}}}}.'
        ) from error
    for name in sample:
        _check_name(name)
    return sample


def _check_name(name: str) -> None:
    known = [*_PUBLISHED, *_PRACTICE]
    if name not in known:
        raise InputError(f"There is no bank {name[:80]!r}. Use one of: {', '.join(known)}.")


def _whole(name: str, data_dir: Path | None) -> tuple[LoadedBank, dict[str, Item]]:
    """Every item of a bank, and the same items by row number or native id."""
    if name in _PRACTICE:
        file_name = f"{name.removeprefix('practice-')}.csv"
        bundled = read_questions(PRACTICE_CORPUS.with_name(file_name), bank=name)
        return bundled, {str(number): item for number, item in enumerate(bundled.items)}
    pin, fields_of = _PUBLISHED[name]
    file = obtain(pin, data_dir)
    by_row = {}
    for number, row in enumerate(read_rows(file.path)):
        try:
            fields = fields_of(row)
            native = str(row["question_id"]) if name == "mmlu-pro" else None
            # An id from the content keeps the draw the same in any row order.
            own = native or digest(fields["question"])[:12]
            by_row[native or str(number)] = Item(id=f"{name}/{own}", bank=name, **fields)
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            raise InputError(
                f"{file.path}, row {number}: not a row of {pin.repo} ({error!r:.80}). "
                "Pass `--data DIR` with the published file."
            ) from error
    items = sorted({item.id: item for item in by_row.values()}.values(), key=lambda item: item.id)
    return LoadedBank(items, file.sha256, file.declarations), by_row


def _listed(
    name: str, splits: dict[Split, list[int | str]], split: Split, by_row: dict[str, Item]
) -> list[Item]:
    known = by_row | {item.id: item for item in by_row.values()}
    seen: dict[str, Split] = {}
    for part, ids in splits.items():
        if unknown := [str(one)[:40] for one in ids if str(one) not in known]:
            raise InputError(
                f"The sample lists ids that {name} does not have: {', '.join(unknown[:10])}. "
                "Use row numbers from 0 (for mmlu-pro, its question_id) or item ids."
            )
        for one in ids:
            item_id = known[str(one)].id
            if item_id in seen:
                where = f"twice in {part}" if seen[item_id] == part else "in both dev and exam"
                raise InputError(f"The sample lists {name} id {one} {where}. Remove one.")
            seen[item_id] = part
    if split not in splits:
        raise InputError(f"The sample has no {split} ids for {name}. Add them, or change --split.")
    return [known[str(one)] for one in splits[split]]
