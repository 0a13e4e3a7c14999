"""Searches go ahead of a model that takes few calls at once."""

import asyncio
from types import SimpleNamespace

import pytest

from echo_core.errors import Unavailable
from echo_core.relay import Model, Price, Quote
from echo_orchestrator.runs.engine import Progress, play_all

MODEL = Model(spec="llama/tiny")


class Exam:
    """Its first answers wait until the searches can go no further."""

    plan = SimpleNamespace(name="toy", dev_models=())

    def __init__(self, fails_at=None):
        self.searched, self.seen_by_first, self.fails_at = [], None, fails_at

    def players(self):
        return [MODEL]

    def judges(self):
        return []

    async def look_ahead(self, item, context):
        self.searched.append(item)

    async def play(self, model, item, context):
        await asyncio.sleep(0)
        if item == 0:
            self.seen_by_first = len(self.searched)
        if item == self.fails_at:
            raise Unavailable("down")
        return item

    async def judge(self, plays, services):
        return plays

    def settle(self, records):
        pass


async def sit(exam, concurrency):
    quotes = {MODEL.spec: Quote(price=Price(), max_concurrency=2)}
    context = SimpleNamespace(quotes=quotes, services=None)
    return await asyncio.wait_for(play_all(exam, range(30), context, Progress(), concurrency), 30)


@pytest.mark.anyio
@pytest.mark.parametrize(("concurrency", "ahead"), [(1, 0), (8, 8)])
async def test_searches_go_ahead_as_far_as_the_concurrency(concurrency, ahead):
    exam = Exam()
    await sit(exam, concurrency)
    assert exam.seen_by_first == ahead
    assert exam.searched == (list(range(30)) if ahead else [])


@pytest.mark.anyio
async def test_a_failure_ends_the_searches_too():
    exam = Exam(fails_at=3)
    with pytest.raises(Unavailable):
        await sit(exam, 8)
    assert len(exam.searched) < 15
