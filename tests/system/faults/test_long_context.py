"""An ARC-AGI-3 episode in a wide window, killed in mid-program and stopped by its cap."""

import os
import signal
from decimal import Decimal

import pytest

from support.kit import echo_exam, report, start, wait_until
from support.tables import fenced

PLAN = """
name = "room"
exam = "arc3"
title = "Room"
games = ["mz01"]
seeds = [0]
arms = ["cortex"]
quotas = { max_calls = 30 }
"""


def usual_model(body):
    """Writes and prints about as much as the forecast assumes. Turn 3 takes its time."""
    turn = body["messages"][1]["content"].count("Result of turn") + 1
    acts = "[echo.act(0) and echo.delta() for _ in range(40)]" if turn == 3 else ""
    program = f"# {'plan ' * 200}\n{acts}\nprint('turn {turn} saw', len(echo.history()), '.' * 700)"
    return f"<think>{'hm ' * 150}</think>{fenced(program)[0]}"


def test_turn_30_holds_turn_1_at_the_foreseen_cost_through_a_kill_and_a_cap(provider, tmp_path):
    provider.answer, provider.listed_window = usual_model, 200_000
    (plan := tmp_path / "plan.toml").write_text(PLAN)
    run, order = tmp_path / "run", ["run", plan, "--model", "openrouter/vendor/alpha"]
    said = echo_exam(*order, "--dry-run").text
    assert "a window of 200,000 tokens" in said
    calls, expected_usd, worst_usd = map(Decimal, said.partition("\nTotal")[2].split()[:3])

    with start(*order, "--budget-usd", "0.15", "--out", run) as process:
        journal = run / "receipts.jsonl"
        wait_until(lambda: journal.exists() and b"/program/3/5" in journal.read_bytes())
        os.killpg(process.pid, signal.SIGKILL)
    assert b"/program/3/81" not in journal.read_bytes()

    provider.listed_window = 16_000
    assert "cap is reached" in echo_exam("resume", run, code=3).text
    assert 3 < len(provider.calls) < 30
    assert provider.billed_usd <= Decimal("0.15")
    echo_exam("resume", run, "--budget-usd", 1)

    assert len(provider.calls) == calls == 30
    last = provider.calls[-1]["messages"][1]["content"]
    assert "turn 1 saw 0 " in last
    assert "turn 29 saw 40 " in last
    assert "hm hm" not in last
    assert Decimal(report(run)["cost_usd"]) == provider.billed_usd < worst_usd
    assert provider.billed_usd == pytest.approx(expected_usd, rel=Decimal("0.2"))
    assert "a window of 200,000 tokens" in (run / "report.md").read_text()
    echo_exam("audit", run, "--replay")
