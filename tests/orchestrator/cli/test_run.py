import os
import signal
from decimal import Decimal

import psutil
import pytest

from echo_orchestrator.inputs.plan_files import plan_path
from support.kit import counts, echo_exam, lighthouses, receipts, report, start, wait_until

PAID = ["--model", "openrouter/vendor/alpha", "--budget-usd", "1"]


def test_the_arms_get_the_counts_that_the_replies_deserve(finished_run):
    assert counts(finished_run, "M") == (4, 4, 0, 0)
    assert counts(finished_run, "M+R") == (6, 2, 0, 0)
    assert counts(finished_run, "M+R+ECHO") == (6, 0, 2, 0)
    assert counts(finished_run, "trivial") == (0, 0, 8, 0)
    found = report(finished_run)
    assert [name for name, holds in found["gate"].items() if holds] == ["D1", "D2", "D3", "D4"]
    assert (found["finding"], found["gate"]["D5"]) == ("no clear effect", False)
    assert (found["status"], found["standing"]) == ("complete", "exploratory")
    assert any(change.startswith("models:") for change in found["changes"])


def test_a_resume_counts_each_question_once_and_every_attempts_cost(provider, tmp_path):
    plan = tmp_path / "plan.toml"
    plan.write_text(plan_path("exam-a").read_text() + "tries = 1\n")
    provider.faults += [None, None, None, 500, "finish_error"]
    out = tmp_path / "run"
    flags = [*lighthouses(tmp_path, 6), *PAID, "--arm", "M", "--concurrency", 1, "--out", out]
    echo_exam("run", plan, *flags, "--check", code=1)
    assert counts(out, "M") == (2, 2, 0, 2)
    assert "only `resume --retry-unknown`" in echo_exam("resume", out).text
    assert counts(out, "M") == (2, 3, 0, 1)
    echo_exam("resume", out, "--retry-unknown")
    assert counts(out, "M") == (3, 3, 0, 0)
    assert len(provider.calls) == len(receipts(out, "receipt")) == 8
    assert Decimal(report(out)["cost_usd"]) == provider.billed_usd


def test_errors_in_a_success_and_spent_token_limits_are_never_graded(provider, tmp_path):
    provider.faults += ["waived_in_200", None, "truncated"]
    out = tmp_path / "run"
    flags = [*lighthouses(tmp_path, 2), *PAID, "--arm", "M", "--concurrency", 1, "--out", out]
    echo_exam("run", "exam-a", *flags)
    assert counts(out, "M") == (1, 0, 0, 1)
    assert report(out)["results"][0]["truncated"] == 1
    assert Decimal(report(out)["cost_usd"]) == provider.billed_usd


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=lambda how: how.name)
def test_nothing_is_left_running(provider, tmp_path, how):
    provider.delay_s = 0.3
    out = tmp_path / "run"
    with start("run", "exam-a", *lighthouses(tmp_path, 60), *PAID, "--out", out) as command:
        wait_until(lambda: len(provider.calls) > 10)
        children = psutil.Process(command.pid).children(recursive=True)
        os.killpg(command.pid, how)
        text = command.communicate()[0]
    assert children
    wait_until(lambda: not any(c.is_running() and c.status() != "zombie" for c in children), 10)
    if how == signal.SIGINT:
        assert command.returncode == 3
        assert f"echo-exam resume {out}" in text
        assert report(out)["status"] == "partial"
        assert Decimal(report(out)["cost_usd"]) == provider.billed_usd


@pytest.mark.parametrize(
    ("flags", "env", "said"),
    [
        (PAID[:2], {}, ["--budget-usd"]),
        (["--model", "openrouter/vendor/alpa", *PAID[2:]], {}, ["vendor/alpha"]),
        ([*PAID, "--evidence", "wikipedia"], {"OPENROUTER_API_KEY": ""}, ["key", "Wikipedia"]),
        (["--model", "openai/x@http://127.0.0.1:1/v1"], {}, ["127.0.0.1:1"]),
        (PAID, {"ECHO_GRADER_URL": "http://127.0.0.1:1", "ECHO_TOKEN": "t"}, ["grader", "answer"]),
        ([*PAID, "--arm", "N"], {}, ["M+R+ECHO"]),
        ([*PAID[:3], "two"], {}, ["--budget-usd two"]),
    ],
    ids=["budget", "model id", "key and Wikipedia", "server", "service", "arm", "amount"],
)
def test_what_would_stop_a_run_is_named_before_any_call(provider, tmp_path, flags, env, said):
    out = tmp_path / "run"
    flags = [*lighthouses(tmp_path, 2), *flags, "--out", out]
    text = echo_exam("run", "exam-a", *flags, env=env, code=2).text
    assert all(words in text for words in said), text
    assert not provider.calls
    assert not out.exists()


def test_a_folder_that_holds_files_is_refused(tmp_path):
    (tmp_path / "mine.txt").write_text("keep")
    assert "already holds" in echo_exam("run", "practice", "--out", tmp_path, code=2).text
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]


def test_practice_says_what_it_is_and_what_comes_next(provider, tmp_path):
    provider.answer = lambda body: "Answer: I don't know"
    provider.key = None
    model = f"openai/vendor/alpha@{provider.url}"
    text = echo_exam("run", "practice", "--model", model, cwd=tmp_path).stdout
    (out,) = (tmp_path / "runs").iterdir()
    assert "practice, not exam A" in "".join(text.splitlines()[:3])
    assert "practice, not exam A" in (out / "report.md").read_text()
    assert "BUDGET=2" in "".join(text.splitlines()[-2:])
    assert report(out)["standing"] == "practice"
