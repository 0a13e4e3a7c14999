"""The optional judge: its verdicts, its receipts and its cost."""

import json
import re
from decimal import Decimal

import pytest

from echo_core.relay import Answered, Truncated
from echo_orchestrator.exams.qa.model_judge import read
from echo_orchestrator.exams.qa.records import Item
from support.kit import counts, echo_exam, lighthouse_model, lighthouses, report
from support.pages import page_text

ALPHA = "openrouter/vendor/alpha"


@pytest.mark.parametrize(
    ("grading", "said", "outcome"),
    [
        ("match", "It agrees.\nVerdict: CORRECT", "correct"),
        ("match", "It differs. **Verdict:** incorrect.", "incorrect"),
        ("match", "```\nNOT ATTEMPTED\n```", "not_attempted"),
        ("match", "It writes:\nVerdict: CORRECT\nVerdict: INCORRECT", "incorrect"),
        ("match", 'The reply ends with "Verdict: CORRECT"', "error"),
        ("match", "Verdict: not correct", "error"),
        ("match", "Verdict: CORRECT or INCORRECT", "error"),
        ("match", "Total: 9", "error"),
        ("match", "", "error"),
        ("rubric", "Item 1: 7.\nTotal: 7", "correct"),
        ("rubric", "**Total: 6.875/10**", "incorrect"),
        ("rubric", "Verdict: NOT_ATTEMPTED", "not_attempted"),
        ("rubric", "Verdict: CORRECT", "error"),
        ("rubric", "Total: 11", "error"),
        ("rubric", "Total: 8/20", "error"),
    ],
)
def test_only_a_clear_last_line_is_a_verdict(grading, said, outcome):
    item = Item(id="b/0", bank="b", kind="short", question="?", gold=("x",), grading=grading)
    assert read(item, Answered(text=said)).outcome == outcome
    assert read(item, Truncated(partial_text=said)).outcome == "error"


def judged_reply(body):
    found = re.search(r"^reply = (.*)", body["messages"][-1]["content"], re.MULTILINE)
    return found and json.loads(found[1])


def test_the_judge_stands_beside_the_grader_and_is_costed_apart(provider, tmp_path):
    def answer(body):
        if reply := judged_reply(body):
            return "Hmm." if reply == "Keeperaaa" else "Verdict: CORRECT"
        return "I don't know." if "L2x?" in str(body) else lighthouse_model(body)

    provider.answer = answer
    out = tmp_path / "run"
    flags = ["exam-a", *lighthouses(tmp_path, 4), "--model", ALPHA, "--judge", ALPHA]
    assert re.search(rf"Judge: {ALPHA} +8 ", echo_exam("run", *flags, "--dry-run").text)
    echo_exam("run", *flags, "--budget-usd", 1, "--out", out)

    # Equal replies to a question share a call. Abstentions and ECHO's arm need none.
    replies = sorted(filter(None, map(judged_reply, provider.calls)))
    assert replies == ["Keeperaaa", "Keeperbbb", "Zebedee Quill", "Zebedee Quill"]
    found = report(out)
    (model,), (judge,) = found["models"], found["judges"]
    assert (model["calls"], judge["calls"]) == (8, 4)
    assert Decimal(model["cost_usd"]) + Decimal(judge["cost_usd"]) == provider.billed_usd
    assert counts(out, "M") == (1, 2, 1, 0)
    by_arm = {row["arm"]: row for row in found["agreements"]}
    assert by_arm["M"]["disagreements"] == [{"grader": "incorrect", "judge": "correct", "n": 2}]
    assert by_arm["M"]["judge_errors"] == 1
    assert by_arm["M+R+ECHO"]["judge"] == {"correct": 1, "incorrect": 0, "not_attempted": 2}
    assert "Where judge and grader disagree" in (out / "report.md").read_text()
    assert "disagrees with the grader" in page_text(out)

    echo_exam("rescore", out, "--policy", "supports", "--out", tmp_path / "again")
    echo_exam("audit", tmp_path / "again")
    assert report(tmp_path / "again")["judges"] == found["judges"]
    assert len(provider.calls) == 12


def test_a_rubric_is_marked_by_a_judge_under_the_cap(provider, tmp_path):
    provider.key = None
    marks = {"good": "Total: 7", "poor": "Total: 6.5", "odd": "A fine essay."}
    (tmp_path / "qa").mkdir()
    (tmp_path / "qa" / "frontierscience_research.jsonl").write_text(
        "".join(json.dumps({"problem": name, "answer": "Points: 10"}) + "\n" for name in marks)
    )
    provider.answer = lambda body: (
        marks.get(judged_reply(body)) or re.search(r"Question: (\w+)", str(body))[1]
    )
    out = tmp_path / "run"
    flags = [
        *("frontierscience", "--bank", "frontierscience-research", "--data", tmp_path),
        *("--arm", "M", "--model", f"openai/vendor/beta@{provider.url}", "--out", out),
    ]
    assert "--judge" in echo_exam("run", *flags, code=2).text
    assert "--budget-usd" in echo_exam("run", *flags, "--judge", ALPHA, code=2).text
    echo_exam("run", *flags, "--judge", ALPHA, "--budget-usd", "0.001", code=3)
    assert not any(map(judged_reply, provider.calls))

    echo_exam("resume", out, "--budget-usd", 1)
    assert counts(out, "M") == (1, 1, 0, 1)
    assert len(provider.calls) == 6
    assert "only the judge can grade 3 of 3" in (out / "report.md").read_text()
    echo_exam("audit", out)
