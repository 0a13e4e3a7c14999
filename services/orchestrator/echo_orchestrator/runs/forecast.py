"""What a run would cost, from its prompts and its models' prices."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from echo_core.messages import format_usd
from echo_core.relay import Model, Quote
from echo_orchestrator.exam import AnyExam, Cost, Foreseen
from echo_orchestrator.report.text import counted
from echo_orchestrator.runs import probing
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
    """A row for each player, and then for each verifier and judge. Those play no item."""
    usual, worst = _Purse(cap_usd), _Purse(cap_usd)
    judging: dict[str, list[Cost]] = {judge.spec: [] for judge in exam.judges()}
    if not judging.keys() <= quotes.keys():
        return  # without the judge's price, every figure would be too low

    def cost(call: Foreseen, model: Model) -> Cost:
        quote = quotes[model.spec]
        return Cost(call.expected_usd(quote.expected_price), call.worst_usd(quote.price))

    for call in (call for item in items for call in exam.foresee_judges(item)):
        assert call.judge
        judging[call.judge.spec].append(cost(call, call.judge))
    own: dict[str, list[Cost]] = {}
    apart: dict[str, list[Cost]] = {}
    for tried in probing.due(exam, quotes):
        apart[f"Trial call: {tried.spec}"] = [trial := cost(probing.FORESEEN, tried)]
        usual.buy(trial.expected_usd, trial.worst_usd)
        worst.buy(trial.worst_usd, trial.worst_usd)
    expected_items: Counter[str] = Counter()
    worst_items: Counter[str] = Counter()
    for model, part in in_turn(exam, items, quotes):
        if not model or model.spec not in quotes:
            continue
        playing = own.setdefault(model.spec, [])
        for item in part.values():
            costs = list(exam.foresee_episodes(model, item, quotes[model.spec]))
            playing += costs
            for call in exam.foresee(model, item):
                costs.append(cost(call, call.judge or model))
                if call.verifier:
                    apart.setdefault(f"{call.verifier}: {model.spec}", []).append(costs[-1])
                else:
                    (judging[call.judge.spec] if call.judge else playing).append(costs[-1])
            whole = _total(costs)
            reserve_usd = max((one.worst_usd for one in costs), default=0)
            peak_usd = _total(costs[:-1]).expected_usd + reserve_usd
            expected_items[model.spec] += usual.buy(whole.expected_usd, peak_usd)
            worst_items[model.spec] += worst.buy(whole.worst_usd, whole.worst_usd)
    for spec, costs in own.items():
        expected_usd, worst_usd, calls = _total(costs)
        bought = expected_items[spec], worst_items[spec]
        yield Forecast(spec, len(items), calls, expected_usd, worst_usd, *bought)
    apart |= {f"Judge: {spec}": costs for spec, costs in judging.items()}
    for name, costs in apart.items():
        expected_usd, worst_usd, calls = _total(costs)
        yield Forecast(name, 0, calls, expected_usd, worst_usd, 0, 0)


def shortfall(
    exam: AnyExam, items: Sequence[Any], rows: Sequence[Forecast], cap_usd: Decimal
) -> str | None:
    """What to say if the cap is not expected to buy the whole run."""
    expected_usd = sum(row.expected_usd for row in rows)
    bought, planned = sum(row.expected_items for row in rows), sum(row.items for row in rows)
    if expected_usd <= cap_usd and bought == planned:
        return None
    mixed = len({exam.decides(item) for item in items}) > 1
    return (
        f"The budget of {format_usd(cap_usd)} USD is likely too small: the forecast is "
        f"{expected_usd:.4f} USD, and each call must fit at its worst case."
        + (
            f" Expect a stop after about {bought:,} of {counted(planned, 'item')}."
            if planned
            else ""
        )
        + (" Those that decide the gate are sat first." if mixed else "")
        + " `resume --budget-usd MORE` carries on from a stop."
    )


def _total(costs: Sequence[Cost]) -> Cost:
    return Cost(
        sum((cost.expected_usd for cost in costs), Decimal(0)),
        sum((cost.worst_usd for cost in costs), Decimal(0)),
        sum(cost.calls for cost in costs),
    )
