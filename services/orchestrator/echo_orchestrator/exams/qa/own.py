"""The bank that a plan reads from its own file of questions."""

from dataclasses import replace
from pathlib import Path

from echo_core.errors import InputError
from echo_orchestrator.exams.qa.plan import OWN_BANK, Bank, QaPlan, Thresholds
from echo_orchestrator.exams.qa.questions import read_questions
from echo_orchestrator.exams.qa.records import Item
from echo_orchestrator.inputs.datasets import draw
from echo_orchestrator.inputs.plan_files import SHIPPED
from echo_orchestrator.inputs.samples import LoadedBank
from echo_orchestrator.plan import Statement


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
    whole = read_questions(path, bank=bank.name)
    if bank.dev is None and bank.exam is None:
        return whole
    by_id = {item.id: item for item in whole.items}
    drawn = draw(by_id, seed=plan.seed, dev=bank.dev, exam=bank.exam)[plan.split]
    return replace(whole, items=[by_id[one] for one in drawn])
