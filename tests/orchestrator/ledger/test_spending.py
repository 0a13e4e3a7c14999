import re
from decimal import Decimal

import pytest

from support.kit import counts, echo_exam, lighthouses, receipts, report

ALPHA, BETA = "openrouter/vendor/alpha", "openrouter/vendor/beta"


@pytest.fixture
def exam(provider, tmp_path):
    """Output is free for alpha, so that its worst case is near its bill. Beta is dearer."""
    provider.prices = {"vendor/alpha": ("0.00001", "0"), "vendor/beta": ("0.0001", "0")}
    return ["run", "exam-a", *lighthouses(tmp_path, 20), "--out", tmp_path / "run"]


def test_a_small_budget_buys_whole_pairs_of_the_cheapest_model(exam, provider, tmp_path):
    out = tmp_path / "run"
    flags = ["--model", BETA, "--model", ALPHA, "--concurrency", 32]
    text = echo_exam(*exam, *flags, "--budget-usd", "0.03", code=3).text
    beta, alpha = report(out)["models"]
    assert (beta["state"], alpha["state"]) == ("not_run", "cut_short")
    assert len(provider.calls) - 2 * alpha["played"] in (0, 1)
    assert sum(counts(out, "M")) == sum(counts(out, "M+R+ECHO")) == alpha["played"] > 0
    assert Decimal(report(out)["cost_usd"]) == provider.billed_usd <= Decimal("0.03")
    assert "--budget-usd MORE" in text
    assert not report(out)["gate"]["green"]

    echo_exam("resume", out, "--budget-usd", 2)
    assert len(provider.calls) == 2 * 2 * 20
    assert "A resume moved the cap from 0.03 to 2 USD." in report(out)["declarations"]


def test_the_floor_holds_on_a_balance_that_the_key_can_read(exam, provider):
    provider.credits_usd = "5.03"
    text = echo_exam(*exam, "--model", ALPHA, "--budget-usd", 1, "--floor-usd", 5, code=3).text
    assert "down to its floor" in text
    assert 0 < provider.billed_usd <= Decimal("0.03")


def test_an_unreadable_balance_must_be_declared_and_holds_across_resumes(exam, provider, tmp_path):
    flags = ["--model", ALPHA, "--budget-usd", 1, "--floor-usd", 5]
    assert "--balance-usd" in echo_exam(*exam, *flags, code=2).text
    assert not provider.calls
    echo_exam(*exam, *flags, "--balance-usd", "5.03", code=3)
    echo_exam("resume", tmp_path / "run", code=3)
    assert 0 < provider.billed_usd <= Decimal("0.03")
    assert receipts(tmp_path / "run")[0]["funds"] == {"balance_usd": "5.03", "declared": True}
    assert any("declared by the user" in line for line in report(tmp_path / "run")["declarations"])


def test_a_dry_run_spends_nothing_and_its_worst_case_covers_the_bill(exam, provider, tmp_path):
    flags = ["--model", BETA, "--model", ALPHA, "--budget-usd", "0.6"]
    text = echo_exam(*exam, *flags, "--dry-run").stdout
    assert not provider.calls
    assert not (tmp_path / "run").exists()
    alpha, beta = (line.split() for line in text.splitlines() if line.startswith("openrouter/"))
    assert (alpha[0], alpha[1], alpha[4]) == (ALPHA, "40", "20")
    assert 0 < int(beta[4]) < 20
    assert "ECHO must change the outcome of 40% of them" in text
    echo_exam(*exam, "--model", ALPHA, "--budget-usd", 1)
    assert len(provider.calls) == int(alpha[1])
    assert provider.billed_usd <= Decimal(alpha[3])


def test_a_dry_run_names_everything_that_would_stop_the_run(provider, tmp_path):
    flags = ["--data", tmp_path, "--model", "openrouter/vendor/alpa", "--dry-run"]
    text = echo_exam("run", "exam-a", *flags, env={"ECHO_CONTACT": "é"}, code=2).stdout
    problems = re.findall("^- .*", text, re.MULTILINE)
    for problem, words in zip(problems, ["simple_qa", "ECHO_CONTACT", "vendor/alpha"], strict=True):
        assert words in problem


def test_a_dev_run_projects_the_exams_cost(provider, shared_data, tmp_path):
    provider.answer = lambda body: "Answer: 1"
    flags = ["--split", "dev", "--bank", "gsm8k", "--data", shared_data, "--model", ALPHA]
    echo_exam("run", "exam-a", *flags, "--budget-usd", 1, "--out", tmp_path / "run")
    projected = (tmp_path / "run" / "report.md").read_text().partition("Projected cost")[2]
    assert f"{provider.billed_usd * 50 / 10:.4f}" in projected
