"""A run stops only when it must."""

import asyncio
import contextlib
from decimal import Decimal

import pytest

from echo_core.messages import Failed
from echo_core.relay import Answered
from echo_orchestrator.ledger.ledger import NotReached
from echo_orchestrator.ledger.outages import OUTAGE_STREAK
from support.ledgers import Script, effect, sitting

pytestmark = pytest.mark.anyio

PARIS = Answered(text="Paris", cost_usd=Decimal("0.001"))


async def test_a_call_waits_for_the_providers_record_of_an_unknown_cost(tmp_path):
    async def no_cost(on_generation):
        await on_generation("gen-1")
        return Answered(text="Paris", cost_usd=None)

    async def look_up_cost(account, generation_id):
        await asyncio.sleep(0.01)
        return Decimal("0.001")

    async with sitting(tmp_path / "receipts", cap="0.015", look_up_cost=look_up_cost) as ledger:
        effects = (effect(no_cost), effect(Script(PARIS), key="next"))
        await asyncio.gather(*map(ledger.once, effects))
    assert (ledger.stopped, ledger.budget.spent_usd) == (None, Decimal("0.002"))


async def test_a_resume_gets_past_calls_that_are_always_told_to_wait(tmp_path):
    busy = Script(Failed(cause="rate_limited", message="no", remedy="retry"))
    for _ in range(2):
        async with sitting(tmp_path / "receipts") as ledger:
            for key in range(4):
                await ledger.once(effect(busy, key=f"busy-{key}"))
                await ledger.once(effect(Script(PARIS), key=str(key)))
        assert not ledger.stopped


async def test_a_resume_gets_past_calls_that_always_fail(tmp_path):
    failing = Script(Failed(cause="provider_error", message="no", remedy="retry"))
    for _ in range(2):
        script = Script(PARIS)
        async with sitting(tmp_path / "receipts") as ledger:
            for key in range(OUTAGE_STREAK):
                await ledger.once(effect(failing, key=str(key)))
            with contextlib.suppress(NotReached):
                await ledger.once(effect(script, key="new"))
    assert (script.calls, ledger.stopped) == (1, None)
