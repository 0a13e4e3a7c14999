"""What a run would cost, from its prompts and its models' prices."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from echo_core.relay import Quote
from echo_orchestrator.engine import in_turn
from echo_orchestrator.exam import AnyExam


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
    usual, worst = _Purse(cap_usd), _Purse(cap_usd)
    for model in filter(None, in_turn(exam, quotes)):
        if model.spec not in quotes:
            continue
        price = quotes[model.spec].price
        calls = expected_items = worst_items = 0
        expected_usd = worst_usd = Decimal(0)
        for item in items:
            foreseen = exam.foresee(model, item)
            usual_usd = sum((call.expected_usd(price) for call in foreseen), Decimal(0))
            reserves = [call.worst_usd(price) for call in foreseen]
            most_usd = sum(reserves, Decimal(0))
            calls += len(foreseen)
            expected_usd += usual_usd
            worst_usd += most_usd
            last_usd = foreseen[-1].expected_usd(price) if foreseen else 0
            peak_usd = usual_usd - last_usd + max(reserves, default=0)
            expected_items += usual.buy(usual_usd, peak_usd)
            worst_items += worst.buy(most_usd, most_usd)
        yield Forecast(
            model.spec, len(items), calls, expected_usd, worst_usd, expected_items, worst_items
        )
