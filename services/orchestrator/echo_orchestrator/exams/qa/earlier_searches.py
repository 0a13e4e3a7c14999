"""An earlier run's searches, frozen into a new run's items so that none is made again."""

from collections.abc import Sequence

from echo_core.errors import InputError
from echo_orchestrator.exam import Context
from echo_orchestrator.exams.qa.echo import Echo
from echo_orchestrator.exams.qa.plan import QaPlan
from echo_orchestrator.exams.qa.records import Item
from echo_orchestrator.ledger.ledger import NotReached
from echo_orchestrator.report.text import counted


async def attach(
    plan: QaPlan,
    items: Sequence[Item],
    earlier_plan: QaPlan,
    earlier: Sequence[Item],
    past: Context,
) -> list[Item]:
    """The same item's search where there is one, or else that of any item with its question."""
    by_id, by_question, echo = {}, {}, Echo(earlier_plan)
    for item in _searching(earlier_plan, earlier):
        try:
            outcome = (await echo.search(item, past)).outcome
        except NotReached:
            continue
        by_id[item.id, item.question] = by_question[item.question] = outcome
    wanted = _searching(plan, items)
    if missing := [item for item in wanted if item.question not in by_question]:
        raise InputError(
            f"The earlier run never searched {len(missing)} of {counted(len(wanted), 'question')}, "
            f"such as {missing[0].id}. Resume it if it is partial, or keep to the questions that "
            "it had."
        )
    found = {i.id: by_id.get((i.id, i.question), by_question[i.question]) for i in wanted}
    return [item.model_copy(update={"recorded": found.get(item.id)}) for item in items]


def _searching(plan: QaPlan, items: Sequence[Item]) -> list[Item]:
    banks = {bank.name for bank in plan.banks if plan.searches(bank)}
    return [item for item in items if item.bank in banks]
