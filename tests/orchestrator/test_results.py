import asyncio
import csv

import pyarrow.parquet
import pytest

import echo_exam as kit
from support.kit import echo_exam, keeper, lighthouses

MODEL = "openrouter/vendor/alpha"
FORMULAS = ["=HYPERLINK(1)", "+cmd|x", " @SUM(A1)", "-2+3"]


def test_the_public_names_are_the_documented_ones():
    errors = {"EchoError", "InputError", "Unavailable", "AuditError", "NotConfirmed"}
    verifying = {"Verifier", "Claim", "Extract", "Context", "Verdict", "Failed"}
    calls = {"run", "load", "audit", "Run", "Audit", "ask", "verify", "Checked"}
    assert set(kit.__all__) == calls | errors | verifying


@pytest.mark.parametrize("flags", [{}, {"budget_usd": 1, "limt": 2}, {"runtime": "cloud"}])
def test_python_spends_nothing_without_an_order_or_on_a_slip(provider, flags):
    with pytest.raises(kit.InputError):
        kit.run("exam-a", models=MODEL, **flags)
    assert not provider.requests


def test_a_notebook_runs_loads_and_audits_and_the_export_is_safe(provider, tmp_path):
    _, questions, _, pages = lighthouses(tmp_path, 6)
    replies = iter([*FORMULAS, "-3", "007"])
    provider.answer = lambda body: next(replies)
    flags = {"questions": questions, "evidence": pages, "arms": ["M", "trivial"], "concurrency": 1}

    async def cell():
        run = kit.run("exam-a", models=MODEL, budget_usd=0.5, out=tmp_path / "run", **flags)
        return run, kit.audit(run.folder)

    run, audited = asyncio.run(cell())
    assert (run.status, run.cost_usd, audited.recomputed) == ("complete", provider.billed_usd, True)
    assert kit.load(run.folder) == run
    assert run.finding == "no clear effect"
    with pytest.raises(kit.AuditError, match="signed by"):
        kit.audit(run.folder, signer="0" * 64)

    for name in ("rows.csv", "rows.parquet"):
        assert "12 rows" in echo_exam("export", run.folder, "--out", tmp_path / name).text
    assert pyarrow.parquet.read_table(tmp_path / "rows.parquet").to_pylist() == run.rows()
    with (tmp_path / "rows.csv").open(encoding="utf-8-sig", newline="") as file:
        said = [row["reply"] for row in csv.DictReader(file) if row["arm"] == "M"]
    assert said == [*(f"'{text}" for text in FORMULAS), "-3", "007"]
    for out in (questions, run.folder / "rows.csv", tmp_path / "rows.xlsx"):
        assert "--out" in echo_exam("export", run.folder, "--out", out, code=2).text

    (run.folder / "report.md").write_text("Green.")
    for function in (kit.load, kit.audit):
        with pytest.raises(kit.AuditError, match=r"report\.md"):
            function(run.folder)


def test_ask_prints_a_checked_answer_and_never_a_refused_one(provider, tmp_path):
    flags = ["--model", MODEL, *lighthouses(tmp_path, 4)[2:]]
    question = "Who kept lighthouse L1x?"
    assert "--budget-usd" in echo_exam("ask", question, *flags, code=2).text
    flags += ["--budget-usd", "0.05"]
    shown = echo_exam("ask", question, *flags).stdout
    assert shown.startswith(f"{keeper(1)}\n")
    assert f"Lighthouse L1x was kept by {keeper(1)}." in shown

    refused = echo_exam("ask", "Who kept lighthouse L3x?", *flags).text
    assert refused.startswith("I don't know")
    assert "Zebedee" not in refused
    provider.faults += ["moderated"]
    assert "I don't know" not in echo_exam("ask", question, *flags, code=3).text
