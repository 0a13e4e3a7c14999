import asyncio
import contextlib
import errno
import json
import os
from decimal import Decimal

import pytest

from echo_core.errors import InputError, Lost, Unavailable
from echo_core.messages import Failed
from echo_core.relay import Answered, Truncated
from echo_orchestrator.ledger.entries import Closed, now
from echo_orchestrator.ledger.journal import reading
from echo_orchestrator.ledger.ledger import Ledger, NotReached
from echo_orchestrator.ledger.outages import OUTAGE_STREAK
from support.ledgers import Script, chat, effect, sitting

pytestmark = pytest.mark.anyio

PARIS = Answered(text="Paris", cost_usd=Decimal("0.001"))
BUSY = Failed(cause="provider_error", message="busy", remedy="retry")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "receipts.jsonl"


@pytest.mark.parametrize(
    "other",
    [{"spec": "beta"}, {"temperature": 0.5}, {"max_tokens": 65}, {"system": "Be kind."}],
    ids=str,
)
async def test_a_stored_reply_belongs_to_one_exact_request(path, other):
    script = Script(PARIS)
    async with sitting(path) as ledger:
        for request in (chat(), chat(**other), chat(), chat(**other)):
            await ledger.once(effect(script, request=request))
    assert script.calls == 2
    assert path.read_text().count('"kind":"receipt"') == 2


async def test_the_reservation_is_on_disk_before_the_call(path):
    async def perform(_):
        return Answered(text=json.loads(path.read_bytes().splitlines()[-1])["kind"])

    async with sitting(path) as ledger:
        assert (await ledger.once(effect(perform))).outcome.text == "reserve"


async def test_after_any_failed_write_no_call_goes_out(path, monkeypatch):
    def fail(_):
        raise RuntimeError("can't start new thread")

    script = Script(PARIS, PARIS)
    async with sitting(path) as ledger:
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", fail)
            with pytest.raises(Unavailable, match="new thread"):
                await ledger.once(effect(script))
        with pytest.raises(Unavailable, match="Cannot write"):
            await ledger.journal.append(Closed(at=now(), stopped=None))
    assert script.calls == 0


async def test_callers_of_one_effect_share_one_call(path):
    script = Script(PARIS)
    async with sitting(path) as ledger:
        done = await asyncio.gather(*(ledger.once(effect(script)) for _ in range(5)))
    assert script.calls == 1
    assert {d.outcome for d in done} == {PARIS}


async def test_a_free_failure_is_tried_again_in_the_sitting_and_on_resume(path):
    script = Script(BUSY, BUSY, BUSY, PARIS)
    async with sitting(path) as ledger:
        assert (await ledger.once(effect(script))).outcome == BUSY
        assert (await ledger.once(effect(script))).attempts == 3
    async with sitting(path) as ledger:
        done = await ledger.once(effect(script))
    assert (done.outcome, done.attempts, done.cost_usd) == (PARIS, 4, Decimal("0.001"))


@pytest.mark.parametrize("remedy", ["retry", "stop"])
@pytest.mark.parametrize(("stated", "counted"), [(Decimal("0.002"), "0.002"), (None, "0.01")])
async def test_a_failure_that_may_be_billed_is_bought_again_only_on_order(
    path, remedy, stated, counted
):
    script = Script(Failed(cause="x", message="no", remedy=remedy, cost_usd=stated), PARIS)
    for _ in range(2):
        async with sitting(path) as ledger:
            done = await ledger.once(effect(script))
    assert (script.calls, done.cost_usd) == (1, Decimal(counted))
    async with sitting(path, retry_unknown=True) as ledger:
        assert (await ledger.once(effect(script))).outcome == PARIS


@pytest.mark.parametrize(("misses", "sittings"), [(0, 1), (3, 1), (4, 2)])
async def test_a_record_that_shows_a_failure_free_allows_another_try(path, misses, sittings):
    script, records = Script(BUSY.model_copy(update={"cost_usd": None}), PARIS), [None] * misses

    async def perform(on_generation):
        await on_generation("gen-1")
        return await script(on_generation)

    async def look_up_cost(account, generation_id):
        return records.pop() if records else Decimal(0)

    for _ in range(sittings):
        assert script.calls < 2
        async with sitting(path, look_up_cost=look_up_cost) as ledger:
            done = await ledger.once(effect(perform))
    assert (done.outcome, done.cost_usd) == (PARIS, PARIS.cost_usd)


async def test_a_truncated_reply_is_paid_once(path):
    script = Script(Truncated(cost_usd=Decimal("0.01")))
    for _ in range(2):
        async with sitting(path) as ledger:
            done = await ledger.once(effect(script))
    assert (script.calls, done.outcome.outcome, done.cost_usd) == (1, "truncated", Decimal("0.01"))


@pytest.mark.parametrize("crash", [Lost("gone"), asyncio.CancelledError()], ids=repr)
async def test_an_unknown_call_costs_its_worst_and_is_repeated_only_on_order(path, crash):
    script = Script(crash, PARIS)
    async with sitting(path) as ledger:
        with contextlib.suppress(asyncio.CancelledError):
            await ledger.once(effect(script))
    async with sitting(path) as ledger:
        done = await ledger.once(effect(script))
    assert (script.calls, done.outcome.remedy, done.cost_usd) == (1, "ask", Decimal("0.01"))
    async with sitting(path, retry_unknown=True) as ledger:
        done = await ledger.once(effect(script))
    assert (done.outcome, done.cost_usd) == (PARIS, Decimal("0.011"))


@pytest.mark.parametrize("workers", [1, 32])
async def test_spend_never_passes_the_cap_and_stops_only_when_no_call_fits(path, workers):
    keys = iter(range(1000))
    script = Script(PARIS)

    async def work():
        for key in keys:
            with contextlib.suppress(NotReached):
                await ledger.once(effect(script, key=str(key)))

    async with sitting(path, cap="0.05") as ledger:
        await asyncio.gather(*(work() for _ in range(workers)))
    assert script.calls == 41  # the 42nd could cost 0.01, and 0.009 is left
    assert "cap is reached" in ledger.stopped


async def test_a_bill_above_the_reservation_stops_the_run(path):
    async with sitting(path) as ledger:
        await ledger.once(effect(Script(PARIS), worst="0.0005"))
        with pytest.raises(NotReached):
            await ledger.once(effect(Script(PARIS), key="next"))
    assert "more than the 0.0005 reserved" in ledger.stopped


async def test_an_outage_stops_the_run_after_bounded_retries(path):
    script = Script(BUSY)
    async with sitting(path) as ledger:
        for key in range(50):
            with contextlib.suppress(NotReached):
                await ledger.once(effect(script, key=str(key)))
    assert script.calls == 3 * OUTAGE_STREAK
    assert "keep failing" in ledger.stopped


async def test_a_replay_performs_nothing(path):
    script = Script(PARIS)
    async with sitting(path) as ledger:
        live = await ledger.once(effect(script))
    with reading(path) as journal:
        assert await Ledger(journal).once(effect(script)) == live
        with pytest.raises(NotReached):
            await Ledger(journal).once(effect(script, key="new"))
    assert script.calls == 1


async def test_a_second_writer_is_refused(path):
    async with sitting(path):
        with pytest.raises(InputError, match="Another process"):
            async with sitting(path):
                pass


async def test_a_disk_that_fills_has_room_for_the_longest_replies_in_flight(path, monkeypatch):
    write, calls, disk = os.write, 8, {}
    all_out = asyncio.Barrier(calls)

    def used():
        return path.stat().st_size + os.fstat(disk["spare"]).st_size

    def write_while_there_is_room(fd, data):
        if "size" in disk and used() + len(data) > disk["size"]:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(fd, data)

    async def perform(_):
        await all_out.wait()
        disk.setdefault("size", used())
        return Answered(text="слово " * 16_384)

    monkeypatch.setattr(os, "write", write_while_there_is_room)
    async with sitting(path) as ledger:
        await ledger.once(effect(Script(PARIS), key="first"))
        with ledger.journal.keeping_room():
            disk["spare"] = ledger.journal._ballast.fileno()
            long = chat(max_tokens=16_384)
            await asyncio.gather(
                *(ledger.once(effect(perform, str(n), long)) for n in range(calls))
            )
    assert "disk is full" in ledger.stopped
    with reading(path) as journal:
        assert journal.book.count("done") == calls + 1
