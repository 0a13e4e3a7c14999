"""Plays every item with every player. A run, a resume and an audit all go through here."""

import asyncio
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import product
from typing import Any

from echo_core.client import call_id
from echo_core.relay import Model, Quote
from echo_orchestrator.exam import AnyExam, Context
from echo_orchestrator.ledger.ledger import NotReached

JUDGED_TOGETHER = 100
"""Plays are judged while later calls are in flight, and only their records are kept."""


@dataclass
class Progress:
    """Where a run stands, for whoever watches it."""

    step: str = "starting"
    done: int = 0
    total: int = 0
    cost_usd: Callable[[], Decimal] = Decimal
    waiting: Callable[[], str] = str
    """What a pause is for, while there is one."""
    tell: Callable[[str], None] = lambda _: None
    """Takes a line that the user should see at once."""


@dataclass
class Played:
    records: list[Any] = field(default_factory=list)
    """In the plan's order, whatever order the calls finished in."""
    counts: dict[str | None, int] = field(default_factory=dict)
    """Whole items, by model."""


async def play_all(
    exam: AnyExam, items: Sequence[Any], context: Context, progress: Progress, concurrency: int = 1
) -> Played:
    players = list(exam.players())
    progress.total = len(players) * len(items)
    records: dict[Model | None, dict[int, Any]] = {model: {} for model in players}
    for model, part in in_turn(exam, items, context.quotes):
        progress.step = model.spec if model else exam.plan.name
        records[model] |= await _play(exam, model, part, context, progress, concurrency)
    played = Played(
        [records[model][index] for model in players for index in sorted(records[model])],
        {model.spec if model else None: len(records[model]) for model in players},
    )
    records.clear()  # so that a record which is replaced is freed
    exam.settle(played.records)
    return played


def in_turn(
    exam: AnyExam, items: Sequence[Any], quotes: Mapping[str, Quote]
) -> Iterator[tuple[Model | None, dict[int, Any]]]:
    """Players with their items by index: cheapest first, and the optional models last.

    Where money can run out, all sit what decides the gate before any sits the rest.
    """

    def price_usd(model: Model | None) -> Decimal:
        quote = quotes.get(model.spec) if model else None
        return quote.expected_price.cost_usd(1000, 1000) if quote else Decimal(0)

    paid = any(not quote.price.free for quote in quotes.values())
    parts: tuple[dict[int, Any], ...] = ({}, {})
    for index, item in enumerate(items):
        parts[paid and not exam.decides(item)][index] = item
    for optional in (False, True):
        players = (one for one in exam.players() if (one in exam.plan.dev_models) == optional)
        for part, model in product(filter(None, parts), sorted(players, key=price_usd)):
            yield model, part


async def _play(
    exam: AnyExam,
    model: Model | None,
    items: Mapping[int, Any],
    context: Context,
    progress: Progress,
    concurrency: int,
) -> dict[int, Any]:
    waiting = iter(items.items())
    plays: dict[int, Any] = {}
    records: dict[int, Any] = {}
    failures: list[Exception] = []
    in_view = asyncio.Semaphore(concurrency)

    async def look_ahead() -> None:
        for item in items.values():
            await in_view.acquire()
            if failures:
                return
            try:
                await exam.look_ahead(item, context)
            except NotReached:
                continue
            except Exception as error:
                failures.append(error)

    async def judge() -> None:
        batch = dict(sorted(plays.items()))
        plays.clear()
        call_id.set(f"judge/{progress.step}:{min(batch)}")
        judged = await exam.judge(list(batch.values()), context.services)
        records.update(zip(batch, judged, strict=True))

    async def work() -> None:
        for index, item in waiting:
            if failures:
                return
            try:
                plays[index] = await exam.play(model, item, context)
                if len(plays) >= JUDGED_TOGETHER:
                    await judge()
            except NotReached:
                continue
            except Exception as error:  # held back, so that the calls in flight get their receipts
                failures.append(error)
                return
            finally:
                in_view.release()
            progress.done += 1

    quotes = [context.quotes.get(one.spec) for one in (model, *exam.judges()) if one]
    workers = min([concurrency, *(q.max_concurrency for q in quotes if q and q.max_concurrency)])
    # A model that takes few calls at once would stand idle while its few workers search.
    ahead = [look_ahead()] if workers < concurrency else []
    await asyncio.gather(*(work() for _ in range(workers)), *ahead)
    if failures:
        raise failures[0]
    if plays:
        await judge()
    return records
