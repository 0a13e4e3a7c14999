"""What a run would cost, from its prompts and its models' prices."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from echo_core.relay import Quote
from echo_orchestrator.exam import AnyExam
from echo_orchestrator.runs.engine import in_turn


@dataclass(frozen=True)
class Forecast:
    model: str
    items: int
    calls: int
    expected_usd: Decimal
    worst_usd: Decimal
    expected_items: int
    """Whole items that the cap buys at the expected cost, after the models before this one."""
    worst_items: int


class _Cost(NamedTuple):
    expected_usd: Decimal
    worst_usd: Decimal


class _Purse:
    """Buys items in the run's own order, and stops for good as the run does."""

    def __init__(self, cap_usd: Decimal | None) -> None:
        self._left_usd = Decimal("Infinity") if cap_usd is None else cap_usd
        self._stopped = False

    def buy(self, cost_usd: Decimal, reserve_usd: Decimal) -> bool:
        self._stopped |= reserve_usd > self._left_usd
        self._left_usd -= cost_usd
        return not self._stopped


def forecast(
    exam: AnyExam, items: Sequence[Any], quotes: Mapping[str, Quote], cap_usd: Decimal | None
) -> Iterator[Forecast]:
    """A row for each player, and then for each judge. A judge plays no item."""
    usual, worst = _Purse(cap_usd), _Purse(cap_usd)
    judging: dict[str, list[_Cost]] = {judge.spec: [] for judge in exam.judges()}
    if not judging.keys() <= quotes.keys():
        return  # without the judge's price, every figure would be too low
    for call in (call for item in items for call in exam.foresee_judges(item)):
        assert call.judge
        price = quotes[call.judge.spec].price
        judging[call.judge.spec].append(_Cost(call.expected_usd(price), call.worst_usd(price)))
    for model in filter(None, in_turn(exam, quotes)):
        if model.spec not in quotes:
            continue
        own: list[_Cost] = []
        expected_items = worst_items = 0
        for item in items:
            costs = []
            for call in exam.foresee(model, item):
                price = quotes[(call.judge or model).spec].price
                costs.append(_Cost(call.expected_usd(price), call.worst_usd(price)))
                (judging[call.judge.spec] if call.judge else own).append(costs[-1])
            whole = _total(costs)
            reserve_usd = max((cost.worst_usd for cost in costs), default=0)
            peak_usd = _total(costs[:-1]).expected_usd + reserve_usd
            expected_items += usual.buy(whole.expected_usd, peak_usd)
            worst_items += worst.buy(whole.worst_usd, whole.worst_usd)
        yield Forecast(model.spec, len(items), len(own), *_total(own), expected_items, worst_items)
    for spec, costs in judging.items():
        yield Forecast(f"Judge: {spec}", 0, len(costs), *_total(costs), 0, 0)


def _total(costs: Sequence[_Cost]) -> _Cost:
    return _Cost(
        sum((cost.expected_usd for cost in costs), Decimal(0)),
        sum((cost.worst_usd for cost in costs), Decimal(0)),
    )
