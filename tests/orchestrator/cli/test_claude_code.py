from decimal import Decimal
from types import SimpleNamespace

import psutil
import pytest

from echo_orchestrator.runs.folder import Run
from echo_orchestrator.runtimes.compose import obstacle
from fakes.claude import SPENT, install
from support.kit import counts, echo_exam, lighthouses, receipts, report, start, wait_until


@pytest.fixture
def claude(tmp_path, monkeypatch):
    return install(tmp_path / "bin", monkeypatch)


@pytest.fixture
def command(claude, tmp_path):
    flags = ["--model", "claude-code/opus", "--arm", "M", "--concurrency", 1]
    return ["run", "exam-a", *lighthouses(tmp_path, 4), *flags, "--out", tmp_path / "run"]


def test_calls_are_capped_in_place_of_money(claude, command, tmp_path):
    out = tmp_path / "run"
    assert "--max-calls" in echo_exam(*command, "--max-calls", 3, code=3).text
    assert len(claude.calls) == len({call["cwd"] for call in claude.calls}) == 3
    assert (report(out)["status"], Decimal(report(out)["cost_usd"])) == ("partial", 0)
    assert [line["estimate_usd"] for line in receipts(out, "receipt")] == ["0.00024"] * 3
    assert "adds its own prompt and environment" in (out / "report.md").read_text()


def test_a_spent_quota_is_a_partial_run_that_resumes(claude, command, tmp_path):
    out = tmp_path / "run"
    claude.script({}, {}, SPENT)
    assert "quota" in echo_exam(*command, code=3).text
    assert (report(out)["status"], counts(out, "M")[:3]) == ("partial", (0, 2, 0))
    echo_exam("resume", out)
    assert (report(out)["status"], counts(out, "M")) == ("complete", (0, 4, 0, 0))
    assert len(claude.calls) == 5


def test_a_killed_run_leaves_no_program_and_compose_needs_a_relay_on_the_host(
    claude, command, tmp_path, monkeypatch
):
    claude.script("hang")
    with start(*command) as running:
        programs = list(map(psutil.Process, wait_until(lambda: claude.calls)[0]["pids"]))
        running.kill()
    wait_until(lambda: not any(p.is_running() and p.status() != "zombie" for p in programs), 20)

    run = Run.open(tmp_path / "run")
    engine = SimpleNamespace(rootless=False, shares_kernel=True, machine="x86_64", podman=False)
    monkeypatch.setattr("echo_orchestrator.containers.engine.engine", lambda: engine)
    assert "echo-exam serve llm-relay" in obstacle(run)
    monkeypatch.setenv("ECHO_RELAY_URL", "http://127.0.0.1:1")
    monkeypatch.setenv("ECHO_TOKEN", "t")
    assert obstacle(run) is None
