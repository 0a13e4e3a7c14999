"""Waiting and giving up, on a clock that skips ahead whenever all calls wait."""

import asyncio
import contextlib
import random
import threading
import time
from collections import Counter
from decimal import Decimal

import pytest

from echo_core.messages import Failed
from echo_core.relay import Answered
from echo_orchestrator.ledger import journal
from echo_orchestrator.ledger.ledger import NotReached
from support.ledgers import effect, sitting

PARIS = Answered(text="Paris", cost_usd=Decimal("0.001"))


def refusal(cause="rate_limited", remedy="retry", wait_s=None):
    return Failed(cause=cause, message="Their words.", remedy=remedy, retry_after_s=wait_s)


@pytest.fixture
def play(tmp_path, monkeypatch):
    """Makes `calls` calls, each answered by `reply(key, now_s)` after 0.1 s."""
    now_s, real, own = [0.0], time.monotonic, threading.get_ident()

    def monotonic():
        """A server in another thread would go to sleep until this clock's time came."""
        return now_s[0] if threading.get_ident() == own else real()

    async def at_once(work, *args):
        return work(*args)

    monkeypatch.setattr(journal.asyncio, "to_thread", at_once)
    monkeypatch.setattr(journal.os, "fsync", lambda _: None)

    async def sit(reply, calls, workers):
        keys, sent, outcomes, shown = iter(range(calls)), [], {}, set()

        async def perform(key):
            sent.append(now_s[0])
            outcome = reply(key, now_s[0])
            await asyncio.sleep(0.1)
            return outcome

        async def work():
            for key in keys:
                with contextlib.suppress(NotReached):
                    call = effect(lambda _, key=key: perform(key), key=str(key))
                    outcomes[key] = (await ledger.once(call)).outcome

        def skip(timeout_s):
            assert timeout_s is not None, "every call waits, and for nothing"
            shown.add(ledger.waiting())
            now_s[0] += timeout_s + 1e-9
            return []

        async with sitting(tmp_path / "receipts", cap="100", backoff_s=1, tries=5) as ledger:
            with monkeypatch.context() as patch:
                patch.setattr(time, "monotonic", monotonic)
                patch.setattr(asyncio.get_running_loop()._selector, "select", skip)
                await asyncio.gather(*(work() for _ in range(workers)))
        ledger.sent, ledger.outcomes, ledger.shown = sent, outcomes, shown
        return ledger

    return lambda reply, calls=100, workers=8: asyncio.run(sit(reply, calls, workers))


@pytest.mark.parametrize("workers", [1, 8, 100])
@pytest.mark.parametrize("states_wait", [True, False])
def test_twenty_calls_a_minute_pace_a_run_and_fail_no_call(play, workers, states_wait):
    used = Counter()

    def reply(key, now_s):
        used[now_s // 60] += 1
        wait_s = 60 - now_s % 60 if states_wait else None
        return PARIS if used[now_s // 60] <= 20 else refusal(wait_s=wait_s)

    ledger = play(reply, 130, workers)
    assert (ledger.stopped, list(ledger.outcomes.values())) == (None, [PARIS] * 130)
    assert ledger.sent[-1] < 7 * 60
    assert max(count for minute, count in used.items() if minute) <= 80
    assert any(line.endswith("s for alpha (rate limited)") for line in ledger.shown)


def test_refusals_at_random_leave_most_of_the_concurrency(play):
    dice = random.Random(0)
    ledger = play(lambda *_: refusal(wait_s=1) if dice.random() < 0.2 else PARIS, 1000, 100)
    assert list(ledger.outcomes.values()) == [PARIS] * 1000
    assert ledger.sent[-1] < 40  # a pause for each refusal would take 300 s


def test_nothing_is_sent_during_a_pause_of_two_minutes(play):
    ledger = play(lambda _, now_s: refusal(wait_s=125 - now_s) if now_s < 125 else PARIS)
    assert (ledger.stopped, len(ledger.sent)) == (None, 101)
    assert ledger.sent[1] >= 125


def test_a_pause_of_hours_stops_the_run_and_says_when_to_resume(play):
    ledger = play(lambda *_: refusal(wait_s=7200))
    assert "7,200 s" in ledger.stopped
    assert (len(ledger.sent), ledger.outcomes) == (1, {})


@pytest.mark.parametrize("workers", [1, 8, 100])
@pytest.mark.parametrize(
    "always",
    [refusal(), refusal("bad_request", "skip"), refusal("context_overflow", "skip")],
    ids=lambda failed: failed.cause,
)
def test_a_refusal_of_every_call_stops_the_run_within_a_dozen(play, always, workers):
    ledger = play(lambda *_: always, 240, workers)
    assert len(ledger.sent) <= 12
    assert "Their words." in ledger.stopped


def test_so_does_one_that_begins_in_mid_run(play):
    ledger = play(lambda key, _: PARIS if key < 50 else refusal("bad_request", "skip"), 240)
    assert len(ledger.sent) <= 50 + 12
    assert "Their words." in ledger.stopped


def test_a_stated_wait_that_never_helps_ends_too(play):
    assert "keep failing" in play(lambda *_: refusal(wait_s=1)).stopped


@pytest.mark.parametrize("workers", [1, 8])
@pytest.mark.parametrize("own", [refusal(wait_s=1), refusal("moderated", "skip")], ids=repr)
def test_prompts_that_are_always_refused_stop_no_other(play, own, workers):
    ledger = play(lambda key, _: own if 40 <= key < 43 or key == 70 else PARIS, workers=workers)
    assert (ledger.stopped, Counter(ledger.outcomes.values())) == (None, {PARIS: 96, own: 4})


@pytest.mark.parametrize(("cause", "sent"), [("context_overflow", 100), ("unfinished", 13)])
def test_once_a_call_has_worked_only_long_prompts_may_fail_without_end(play, cause, sent):
    ledger = play(lambda key, _: refusal(cause, "skip") if key else PARIS, workers=1)
    assert (len(ledger.sent), bool(ledger.stopped)) == (sent, sent < 100)


@pytest.mark.parametrize("passing", [refusal("overloaded"), refusal(wait_s=1)], ids=repr)
def test_fifty_bad_seconds_fail_no_call(play, passing):
    ledger = play(lambda _, now_s: passing if 0.5 < now_s < 50 else PARIS)
    assert list(ledger.outcomes.values()) == [PARIS] * 100


def test_calls_that_are_each_refused_twice_all_get_through(play):
    tries = Counter()

    def reply(key, _):
        tries[key] += 1
        return PARIS if tries[key] > 2 else refusal()

    assert list(play(reply, 40).outcomes.values()) == [PARIS] * 40
