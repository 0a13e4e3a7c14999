import json
import shutil
from decimal import Decimal

import pytest

from echo_orchestrator.runs import seal
from support import checkers
from support.kit import counts, echo_exam, report

ROWS = [
    ("Who designed the Aldbury bridge?", "Mira Osei", "Mira Osei"),
    ("Who designed the Corvane tower?", "Ines Varga", "Tomas Lund"),
]
PAGES = [
    {"title": "Aldbury bridge", "text": "The Aldbury bridge was designed by Mira Osei."},
    {"title": "Corvane tower", "text": "The Corvane tower was not designed by Tomas Lund."},
]


@pytest.fixture
def paid(tmp_path, provider):
    (tmp_path / "q.csv").write_text("question,answer\n" + "".join(f"{q},{a}\n" for q, a, _ in ROWS))
    (tmp_path / "pages.jsonl").write_text("\n".join(map(json.dumps, PAGES)))
    provider.answer = lambda body: next(
        r for q, _, r in ROWS if q in body["messages"][-1]["content"]
    )
    flags = ["--questions", "q.csv", "--evidence", "pages.jsonl", "--budget-usd", 1, "--out", "run"]
    echo_exam("run", "exam-a", "--model", "openrouter/vendor/alpha", *flags, cwd=tmp_path)
    return tmp_path / "run"


def test_a_rescore_is_free_marked_and_audits_and_may_change_nothing_else(paid, provider):
    calls, again = len(provider.calls), paid.with_name("again")
    echo_exam("rescore", paid, "--policy", "supports", "--out", again)
    assert len(provider.calls) == calls
    assert (counts(paid, "M+R+ECHO"), counts(again, "M+R+ECHO")) == ((1, 1, 0, 0), (1, 0, 1, 0))
    before, after = report(paid), report(again)
    assert (after["cost_usd"], after["standing"]) == ("0", "exploratory")
    assert "AFTER THE FACT" in " ".join(after["declarations"])
    assert before["cost_usd"] in " ".join(after["declarations"])
    assert before["policies"] == after["policies"]
    assert {p["policy"]: p["after"]["incorrect"] for p in before["policies"]} == {
        "contains-2": 1,
        "supports-2": 0,
    }
    echo_exam("audit", again)

    forged = shutil.copytree(again, paid.with_name("forged"))
    original = forged / "plan.original.json"
    original.write_text(
        original.read_text().replace('"max_error_share": 0.05', '"max_error_share": 0.5')
    )
    seal.write(forged, receipts=seal.read(again).receipts)
    assert "more than a rescore may" in echo_exam("audit", forged, code=1).text


def test_a_rescore_pays_only_its_judge_under_a_cap_of_its_own_and_resumes(paid, provider):
    judged, before = paid.with_name("judged"), provider.billed_usd
    provider.answer, calls = lambda body: "Verdict: CORRECT", len(provider.calls)
    flags = ["rescore", paid, "--judge", "openrouter/vendor/beta", "--out", judged]
    assert "--budget-usd" in echo_exam(*flags, code=2).text
    assert not judged.exists()

    assert "echo-exam resume" in echo_exam(*flags, "--budget-usd", "0.000001", code=3).text
    assert provider.billed_usd == before
    echo_exam("resume", judged, "--budget-usd", 1)
    assert [call["model"] for call in provider.calls[calls:]] == ["vendor/beta"] * 2
    found = report(judged)
    assert (found["status"], Decimal(found["cost_usd"])) == (
        "complete",
        provider.billed_usd - before,
    )
    assert {row["judge"]["correct"] for row in found["agreements"]} == {2}
    assert "It paid only its judge" in " ".join(found["declarations"])
    echo_exam("audit", judged)

    echo_exam("rescore", judged, "--policy", "supports", "--out", paid.with_name("free"))
    assert (report(paid.with_name("free"))["cost_usd"], len(provider.calls)) == ("0", calls + 2)


def test_a_judge_finishes_what_only_a_judge_had_left_undone(tmp_path, provider):
    provider.answer, judge = lambda body: "Hm.", ["--judge", "openrouter/vendor/beta"]
    flags = [*checkers.replies(tmp_path, range(2)), "--policy", "contains", *judge]
    echo_exam("run", "own", *flags, "--budget-usd", "0.000001", "--out", tmp_path / "cut", code=3)
    said = echo_exam("rescore", tmp_path / "cut", "--out", tmp_path / "free", code=3).text
    assert "resume that and rescore it again" in " ".join(said.split())
    flags = [*judge, "--budget-usd", 1, "--out", tmp_path / "whole"]
    said = echo_exam("rescore", tmp_path / "cut", *flags).text
    assert "the judge failed on 4 of 4" in " ".join(said.split())
