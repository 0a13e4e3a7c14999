"""The question banks that a plan can name, its own file among them, and their samples."""

from dataclasses import replace
from pathlib import Path

from pydantic import StrictInt, StrictStr, TypeAdapter, ValidationError

from echo_core.errors import InputError
from echo_core.messages import describe
from echo_core.suggestions import did_you_mean
from echo_orchestrator.exams.qa.plan import OWN_BANK, Bank, QaPlan, Thresholds
from echo_orchestrator.exams.qa.published import PUBLISHED
from echo_orchestrator.exams.qa.questions import read_questions
from echo_orchestrator.exams.qa.records import Item
from echo_orchestrator.inputs.datasets import draw, obtain, stream_rows
from echo_orchestrator.inputs.faults import located
from echo_orchestrator.inputs.plan_files import SHIPPED
from echo_orchestrator.inputs.samples import LoadedBank
from echo_orchestrator.inputs.texts import read_text
from echo_orchestrator.plan import Split, Statement
from echo_orchestrator.report.text import counted, plural

Sample = dict[str, dict[Split, list[StrictInt | StrictStr]]]
"""Row ids by bank and split."""

PRACTICE_CORPUS = Path(__file__).with_name("practice") / "corpus.jsonl"
_PRACTICE = ("practice-facts", "practice-choices", "practice-sums")


def load_bank(
    bank: Bank,
    *,
    split: Split,
    seed: int,
    data_dir: Path | None = None,
    sample: Sample | None = None,
) -> LoadedBank[Item]:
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
        dev, exam, size = bank.dev, bank.exam, len(by_id)
        copy = bool(whole.declarations) and PUBLISHED[bank.name].shrinks
        if copy and (dev or 0) + (exam or 0) > size:
            exam = min(exam or 0, size)
            dev = size - exam
            declarations += (
                f"{bank.name}: this copy has only {counted(size, 'usable question')}, fewer than "
                f"the plan's sample, so the exam has {exam:,} and dev {dev:,}.",
            )
        with located(f"Bank {bank.name}"):
            items = [by_id[one] for one in draw(by_id, seed=seed, dev=dev, exam=exam)[split]]
    return replace(whole, items=items, declarations=declarations)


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
    known = [*PUBLISHED, *_PRACTICE]
    if name not in known:
        near = did_you_mean(name, [*known, "questions"])
        raise InputError(f"There is no bank {name[:80]!r}.{near} Use one of: {', '.join(known)}.")


def _whole(name: str, data_dir: Path | None) -> tuple[LoadedBank[Item], dict[str, Item]]:
    """Every item of a bank, and the same items by row number or native id."""
    if name in _PRACTICE:
        file_name = f"{name.removeprefix('practice-')}.csv"
        bundled = read_questions(PRACTICE_CORPUS.with_name(file_name), bank=name)
        by_number = {str(number): item for number, item in enumerate(bundled.items)}
        return LoadedBank(bundled.items, bundled.sha256), by_number
    published = PUBLISHED[name]
    file = obtain(published.pin, data_dir)
    by_row, images = {}, 0
    for number, row in enumerate(stream_rows(file.path, published.columns)):
        try:
            if (fields := published.fields(row)) is None:
                images += 1
                continue
            native = str(row[published.native_id]) if published.native_id else None
            own = native or published.own_id(fields, number)
            by_row[native or str(number)] = Item(id=f"{name}/{own}", bank=name, **fields)
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            raise InputError(
                f"{file.path}, row {number}: not a row of {published.pin.repo} ({error!r:.80}). "
                "Pass `--data DIR` with the published file."
            ) from error
    items = sorted({item.id: item for item in by_row.values()}.values(), key=lambda item: item.id)
    left_out = (
        f"{name}: {images:,} of the file's {counted(images + len(by_row), 'question')} "
        f"{plural('was', images)} left out before the draw, because "
        f"{'it has' if images == 1 else 'they have'} an image."
    )
    return LoadedBank(items, file.sha256, file.declarations, (left_out,) if images else ()), by_row


def _listed(
    name: str, splits: dict[Split, list[int | str]], split: Split, by_row: dict[str, Item]
) -> list[Item]:
    known = by_row | {item.id: item for item in by_row.values()}
    seen: dict[str, Split] = {}
    for part, ids in splits.items():
        if unknown := [str(one)[:40] for one in ids if str(one) not in known]:
            raise InputError(
                f"The sample lists ids that {name} does not have: {', '.join(unknown[:10])}. "
                "Use row numbers from 0 (for mmlu-pro and hle, the bank's own ids) or item ids."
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


def check_banks(plan: QaPlan) -> None:
    names = [bank.name for bank in plan.banks]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"The plan has two banks named {repeated[0][:80]!r}. Keep one.")
    if plan.questions and OWN_BANK not in names:
        raise InputError(f'No bank reads the plan\'s `questions`. Give one name = "{OWN_BANK}".')


def with_due_conditions(plan: QaPlan, signed: Statement | None = None) -> QaPlan:
    """Contract D was written for exam A's banks. On others, dropping nearly all would pass it, so
    they add D5. A plan that was frozen without D5 keeps its conditions."""
    if all(bank.name != OWN_BANK for bank in plan.banks):
        return plan
    others = [name for name in plan.thresholds.conditions if name != "D5"]
    without = plan.thresholds.model_dump() | {"conditions": others}
    kept = signed and signed.science.plan.get("thresholds") == without
    thresholds = without if kept else without | {"conditions": [*others, "D5"]}
    return plan.model_copy(update={"thresholds": Thresholds(**thresholds)})


def load_own(plan: QaPlan, bank: Bank, plan_dir: Path) -> LoadedBank[Item]:
    """Every row, or the seeded draw where the bank has sizes."""
    if not plan.questions:
        raise InputError('The plan names no questions. Add questions = "FILE.csv" at its top.')
    if plan_dir == SHIPPED:
        raise InputError(
            "This plan is one to start from. Save it with `echo-exam plans own > plan.toml`, put "
            f"{plan.questions} and a folder documents/ beside it, then `echo-exam run plan.toml`."
        )
    path = plan_dir / Path(plan.questions).expanduser()
    if not path.exists():
        raise InputError(
            f"The plan's questions are not at {path}. Save them there, under the header "
            "`question,answer`, or change `questions` in the plan."
        )
    whole = read_questions(path, bank=bank.name, encoding=plan.encoding)
    if bank.dev is None and bank.exam is None:
        return whole
    by_id = {item.id: item for item in whole.items}
    drawn = draw(by_id, seed=plan.seed, dev=bank.dev, exam=bank.exam)[plan.split]
    return replace(whole, items=[by_id[one] for one in drawn])
