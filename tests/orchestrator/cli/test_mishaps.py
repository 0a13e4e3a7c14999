"""What befalls a run on its machine, and what it says before it spends."""

import os
import re
import shutil
import signal
import subprocess
from decimal import Decimal
from pathlib import Path

import pytest

from echo_orchestrator.inputs.plan_files import plan_path
from fakes.provider import Raw, in_flight
from support.kit import COMMAND, counts, echo_exam, lighthouses, receipts, report

ALPHA, BETA = "openrouter/vendor/alpha", "openrouter/vendor/beta"


@pytest.fixture
def exam(provider, tmp_path):
    flags = ["--model", ALPHA, "--arm", "M", "--budget-usd", 1, "--out", tmp_path / "run"]
    return ["run", "exam-a", *lighthouses(tmp_path, 30), *flags]


def to_another_disk(folder, target):
    shutil.copytree(folder, target)
    shutil.rmtree(folder)


@pytest.mark.parametrize("move", [os.rename, to_another_disk])
def test_a_folder_that_moves_stops_the_run_and_loses_no_reply(exam, provider, tmp_path, move):
    old, new = tmp_path / "run", tmp_path / "moved"
    provider.fault = lambda _: move(old, new) if len(provider.calls) == 5 else None
    text = echo_exam(*exam, code=3).text
    assert "moved" in text
    assert "nothing was spent" not in text
    assert len(provider.calls) < 30
    if move is os.rename:
        assert f"echo-exam resume {new}" in text
    else:
        shutil.copy(re.search(r"saved as (\S+):", text)[1], new)
    echo_exam("resume", new)
    assert (len(provider.calls), Decimal(report(new)["cost_usd"])) == (30, provider.billed_usd)


def test_a_closed_pipe_a_full_log_and_a_hang_up_under_nohup_change_nothing(
    exam, provider, tmp_path
):
    reader, writer = os.pipe()
    os.close(reader)
    provider.fault = lambda _: command.send_signal(signal.SIGHUP)
    # Where there is no /dev/full, standard error is the closed pipe too.
    full = os.open("/dev/full", os.O_WRONLY) if Path("/dev/full").exists() else os.dup(writer)
    command = subprocess.Popen(["nohup", *COMMAND, *map(str, exam)], stdout=writer, stderr=full)
    os.close(writer)
    os.close(full)
    assert (command.wait(), report(tmp_path / "run")["status"]) == (0, "complete")


def test_the_progress_line_says_what_it_waits_for(exam, provider):
    provider.faults = [None, in_flight(1)]
    assert re.search(r"spent, waiting \d s \(rate limited\)", echo_exam(*exam).stderr)


def test_first_replies_that_prove_to_be_a_fallbacks_lose_their_grades(exam, provider, tmp_path):
    choice = {"finish_reason": "stop", "message": {"content": "Keeperaaa"}}
    provider.faults = [
        Raw({"model": "vendor/alpha-mini", "choices": [choice], "usage": {"cost": 0}})
    ]
    echo_exam(*exam)
    assert counts(tmp_path / "run", "M") == (14, 15, 0, 1)
    assert report(tmp_path / "run")["gate"]["D4"]
    echo_exam("audit", tmp_path / "run")


def test_a_budget_that_is_too_small_is_said_first_and_buys_the_gates_bank(provider, tmp_path):
    provider.answer = lambda _: "Answer: A"
    provider.prices = {
        name: {"prompt": 0, "completion": 0, "request": 1} for name in provider.prices
    }
    plan, out = tmp_path / "plan.toml", tmp_path / "run"
    plan.write_text(plan_path("practice").read_text().replace('verifiers = ["reads"]', ""))
    flags = ["--model", ALPHA, "--model", BETA, "--limit", 2, "--arm", "M", "--out", out]
    text = echo_exam("run", plan, *flags, "--budget-usd", 4, code=3).stdout
    warning = text.index("The budget of 4 USD is likely too small: the forecast is 12.0000 USD")
    assert "about 4 of 12 items" in text[warning : text.index("The gate")]
    assert [line["key"].partition("/")[0] for line in receipts(out, "reserve")] == [
        "practice-facts"
    ] * 4
    assert "too small" not in echo_exam("resume", out, "--budget-usd", 12).text
