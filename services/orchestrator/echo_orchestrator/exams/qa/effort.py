"""What an arm or a verifier needed: calls, searches, time and money."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from math import fsum

from echo_core.messages import Message, Usd
from echo_orchestrator.exams.qa.plan import Arm
from echo_orchestrator.exams.qa.records import Record
from echo_orchestrator.statistics import Estimate, mean, rounded


class ArmEffort(Message):
    """Totals over `n` questions. Arms share calls, so rows do not add up to the run's cost."""

    model: str
    bank: str
    arm: Arm
    n: int
    calls: int
    searches: int
    model_s: float
    search_s: float
    cost_usd: Usd
    mean_s: Estimate | None = None
    mean_calls: Estimate | None = None
    """For a question, with its searches."""


class VerifierEffort(Message):
    """A verifier's own calls, over `n` questions. They come on top of the arms'."""

    model: str
    bank: str
    verifier: str
    n: int
    calls: int
    model_s: float
    cost_usd: Usd


def by_verifier(group: Sequence[Record]) -> Iterator[VerifierEffort]:
    for name in sorted({name for record in group for name in record.verifier_effort}):
        efforts = [one for record in group if (one := record.verifier_effort.get(name))]
        yield VerifierEffort(
            model=group[0].model,
            bank=group[0].item.bank,
            verifier=name,
            n=len(group),
            calls=sum(effort.calls for effort in efforts),
            model_s=rounded(fsum(effort.model_s for effort in efforts)),
            cost_usd=sum((effort.cost_usd for effort in efforts), Decimal(0)),
        )


def add_up(group: Sequence[Record], arm: Arm) -> ArmEffort:
    efforts = [record.effort[arm] for record in group if arm in record.effort]
    return ArmEffort(
        model=group[0].model,
        bank=group[0].item.bank,
        arm=arm,
        n=sum(arm in record.arms for record in group),
        calls=sum(effort.calls for effort in efforts),
        searches=sum(effort.searches for effort in efforts),
        # fsum, unlike sum, gives the same total in any order.
        model_s=rounded(fsum(effort.model_s for effort in efforts)),
        search_s=rounded(fsum(effort.search_s for effort in efforts)),
        mean_s=mean([effort.model_s + effort.search_s for effort in efforts]),
        mean_calls=mean([effort.calls + effort.searches for effort in efforts]),
        cost_usd=sum((effort.cost_usd for effort in efforts), Decimal(0)),
    )
