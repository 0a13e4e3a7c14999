"""The bank that a plan reads from its own file of questions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from echo_core.errors import InputError
from echo_orchestrator.datasets import draw
from echo_orchestrator.exams.qa.plan import OWN_BANK, Bank, QaPlan, Thresholds
from echo_orchestrator.exams.qa.questions import read_questions
from echo_orchestrator.exams.qa.records import Item
from echo_orchestrator.plan_files import SHIPPED
from echo_orchestrator.samples import LoadedBank


def check_banks(plan: QaPlan) -> None:
    names = [bank.name for bank in plan.banks]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"The plan has two banks named {repeated[0][:80]!r}. Keep one.")
    if plan.questions and OWN_BANK not in names:
        raise InputError(f'No bank reads the plan\'s `questions`. Give one name = "{OWN_BANK}".')


def thresholds_for(plan: QaPlan, banks: Sequence[Bank]) -> Thresholds:
    """Contract D was written for exam A's banks. On others, dropping nearly all would pass it."""
    conditions = plan.thresholds.conditions
    if "D5" in conditions or all(bank.name != OWN_BANK for bank in banks):
        return plan.thresholds
    return plan.thresholds.model_copy(update={"conditions": (*conditions, "D5")})


def with_signed_conditions(plan: QaPlan, signed: Mapping[str, Any]) -> QaPlan:
    """A plan that was frozen without D5 keeps its conditions."""
    without = [name for name in plan.thresholds.conditions if name != "D5"]
    if signed.get("thresholds") != plan.thresholds.model_dump() | {"conditions": without}:
        return plan
    return plan.model_copy(update={"thresholds": Thresholds(**signed["thresholds"])})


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
