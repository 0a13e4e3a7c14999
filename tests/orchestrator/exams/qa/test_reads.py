"""`reads` in runs and rescores: its readings are receipts, and its scores are derived."""

import json
import shutil

import pytest

from support.forging import reseal
from support.kit import counts, echo_exam, lighthouses, receipts, report

BRIDGE = "Who designed the Aldbury bridge?"
PAGE = "The Aldbury bridge was designed by Mira Osei. Its first keeper was Tomas Lund."
ROWS = [
    (BRIDGE, "one", "It was designed by Mira Osei, who won a medal.", True, PAGE),
    (BRIDGE, "two", "Tomas Lund", False, PAGE),
    ("Wer baute die Brücke?", "one", "Mira Osei", True, "Die Brücke wurde von Mira Osei gebaut."),
    ("Who built the mill?", "two", "Per Holm", False, []),
]


def sit(folder, *flags):
    names = ("question", "model", "reply", "label", "contexts")
    lines = (json.dumps(dict(zip(names, row, strict=True))) for row in ROWS)
    (folder / "replies.jsonl").write_text("\n".join(lines))
    file = ["--replies", folder / "replies.jsonl", "--grader", "labels"]
    echo_exam("run", "own", *file, *flags, "--out", folder / "run")
    return folder / "run"


def screened(run):
    lines = (run / "records.jsonl").read_text().splitlines()
    return [json.loads(line)["arms"]["M+ECHO"] for line in lines]


def readings(run):
    return [line for line in receipts(run, "receipt") if line["key"].startswith("reading/")]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return sit(tmp_path_factory.mktemp("reads"))


@pytest.fixture
def no_weights(tmp_path):
    return {"ECHO_CACHE_DIR": str(tmp_path / "none"), "ECHO_READER_WEIGHTS": str(tmp_path)}


def test_replies_share_a_reading_and_an_accepted_one_is_graded_whole(run):
    assert counts(run, "M+ECHO") == (2, 0, 2, 0)
    assert len(readings(run)) == 2
    assert ROWS[0][2] in [arm["reply"] for arm in screened(run)]
    assert [arm["verdict"].get("checked_by") for arm in screened(run)].count("contains-2") == 1
    assert {curve["verifier"] for curve in report(run)["curves"]} == {"reads-1"}


def test_an_audit_and_another_threshold_need_no_weights(run, no_weights, tmp_path):
    assert "recorded, and not recomputed" not in echo_exam("audit", run, env=no_weights).text
    echo_exam("rescore", run, "--threshold", 0.001, "--out", tmp_path / "low", env=no_weights)
    assert counts(tmp_path / "low", "M+ECHO") == (2, 1, 1, 0)
    assert readings(tmp_path / "low") == readings(run)
    assert "threshold: 0.001" in report(tmp_path / "low")["changes"][-1]
    echo_exam("audit", tmp_path / "low", env=no_weights)


def test_a_forged_score_fails_the_audit(run, tmp_path):
    forged = shutil.copytree(run, tmp_path / "forged")
    score = json.dumps(screened(run)[0]["verdict"]["score"])
    text = (forged / "records.jsonl").read_text()
    (forged / "records.jsonl").write_text(text.replace(f'"score":{score}', '"score":0.9', 1))
    reseal(forged)
    assert "verdict.score" in echo_exam("audit", forged, code=1).text


def test_a_rescore_reads_what_the_run_never_read(run, no_weights, tmp_path):
    ruled, beside, deciding = sit(tmp_path, "--policy", "contains"), tmp_path / "b", tmp_path / "d"
    said = echo_exam("rescore", ruled, "--threshold", 0.5, code=2).text
    assert "--policy reads" in said
    flags = ["rescore", ruled, "--verifier", "reads", "--out", beside]
    assert "--policy supports" in echo_exam(*flags, env=no_weights, code=2).text
    assert not beside.exists()
    said = " ".join(echo_exam(*flags).text.split())
    assert "Scored beside it, reads-1 would leave 0 wrong and 2 right." in said
    assert counts(beside, "M+ECHO") == counts(ruled, "M+ECHO") == (2, 1, 1, 0)
    verdicts = [arm["other_verdicts"]["reads-1"] for arm in screened(beside)]
    assert verdicts == [arm["verdict"] for arm in screened(run)]
    echo_exam("rescore", beside, "--policy", "reads", "--out", deciding, env=no_weights)
    assert counts(deciding, "M+ECHO") == counts(run, "M+ECHO")
    echo_exam("audit", deciding, env=no_weights)


def test_a_rescore_of_a_paid_run_calls_no_model(provider, tmp_path):
    flags = [*lighthouses(tmp_path, 3), "--model", "openrouter/vendor/alpha", "--budget-usd", 1]
    echo_exam("run", "exam-a", *flags, "--out", tmp_path / "run")
    billed = provider.billed_usd
    echo_exam("rescore", tmp_path / "run", "--policy", "reads", "--out", tmp_path / "anew")
    assert counts(tmp_path / "anew", "M+R+ECHO") == (3, 0, 0, 0)
    assert (provider.billed_usd, report(tmp_path / "anew")["cost_usd"]) == (billed, "0")
    assert len(readings(tmp_path / "anew")) == 3
    echo_exam("audit", tmp_path / "anew")
