"""An exam on replies that already exist."""

import gzip
import json
import shutil
from collections import Counter

import pytest

import echo_exam as kit
from support.forging import claim_another_release, cover_records, replace, reseal
from support.kit import echo_exam, receipts, report
from support.packages import install

RAG, OTHER = "My <b>RAG</b> v2", "openrouter/vendor/alpha"
BRIDGE, TOWER = "Who designed the Aldbury bridge?", "Who designed the Corvane tower?"
PAGES = [
    {"title": "Aldbury bridge", "text": "The Aldbury bridge was designed by Mira Osei."},
    {"title": "Corvane tower", "text": "The Corvane tower was designed by Ines Varga."},
]
NAMES = ("question", "gold", "model", "reply", "label", "contexts")
ROWS = [
    (BRIDGE, "Mira Osei", RAG, "Mira Osei", "correct", PAGES[:1]),
    (TOWER, "Ines Varga", RAG, "Tomas Lund", "incorrect", PAGES[1:]),
    (BRIDGE, "Mira Osei", OTHER, "Mira Osei", "correct", PAGES[1:]),
    (TOWER, "Ines Varga", RAG, "The city's chief architect", "correct", []),
]
YES = """
from echo_core.firewall import Verdict

class It:
    async def verify(self, claim, context):
        return Verdict(accepted=bool(claim.extracts), score=0.5)
"""


def write(folder, without=""):
    rows = ({k: v for k, v in zip(NAMES, row, strict=True) if k != without} for row in ROWS)
    (folder / "replies.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return ["own", "--replies", folder / "replies.jsonl", "--policy", "supports"]


def tallies(folder):
    names = ("correct", "incorrect", "not_attempted", "errors")
    return {(r["model"], r["arm"]): tuple(map(r.get, names)) for r in report(folder)["results"]}


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labelled")
    echo_exam("run", *write(folder), "--grader", "labels", "--out", folder / "run")
    return folder / "run"


def test_each_system_is_held_to_its_own_replies_labels_and_contexts(labelled):
    assert tallies(labelled) == {
        (RAG, "M"): (2, 1, 0, 0),
        (RAG, "M+ECHO"): (1, 0, 2, 0),
        (OTHER, "M"): (1, 0, 0, 0),
        (OTHER, "M+ECHO"): (0, 0, 1, 0),
    }
    run = kit.load(labelled)
    assert (run.status, run.standing) == ("complete", "exploratory")
    assert [one["left_out"] for one in run.report["comparisons"]] == [0, 0]
    assert "left out" not in json.dumps(run.report["conditions"])
    assert {row["extract"] for row in run.rows() if row["accepted"]} == {PAGES[0]["text"]}
    assert kit.audit(labelled).recomputed


def test_the_report_names_its_sources_and_shows_no_effort(labelled):
    page = (labelled / "report.html").read_text()
    assert "recorded elsewhere, in replies.jsonl, and the grades are that file&#39;s labels" in page
    assert not any(words in page for words in ("Model time", "normalised match", RAG))
    assert not (labelled / "charts" / "effort.svg").exists()
    assert {row["cost_usd"] for row in kit.load(labelled).rows()} == {None}


def test_a_rescore_moves_to_the_kits_grader(labelled, tmp_path):
    echo_exam("rescore", labelled, "--grader", "match", "--out", tmp_path / "match")
    assert tallies(tmp_path / "match")[RAG, "M"] == (1, 2, 0, 0)
    assert "the grades come from match-2" in (tmp_path / "match" / "report.md").read_text()
    assert kit.audit(tmp_path / "match").recomputed


def test_contexts_are_published_only_on_request(labelled, tmp_path):
    refused = echo_exam("publish", labelled, "--out", tmp_path, code=2)
    assert "your own documents (replies.jsonl)" in refused.text


def test_no_release_may_change_a_recorded_reply(labelled, tmp_path, stranger):
    forged = shutil.copytree(labelled, tmp_path / "forged")
    claim_another_release(forged)
    replace(forged / "records.jsonl", '"reply":"Tomas Lund"', '"reply":"Ines Varga"')
    cover_records(forged)
    reseal(forged)
    with pytest.raises(kit.AuditError, match=r"not the one in items\.jsonl"):
        kit.audit(forged)


def test_evidence_is_searched_once_a_question_for_any_verifier(tmp_path):
    install(tmp_path / "site", "yes", YES)
    (tmp_path / "pages.jsonl").write_text("\n".join(map(json.dumps, PAGES)))
    flags = [*write(tmp_path, without="gold"), "--grader", "labels", "--policy", "yes"]
    env, out = {"PYTHONPATH": str(tmp_path / "site")}, tmp_path / "run"
    echo_exam("run", *flags, "--evidence", tmp_path / "pages.jsonl", "--out", out, env=env)
    keys = [line["key"] for line in receipts(out, "reserve")]
    assert sorted(key for key in keys if "search" in key) == [
        f"questions/{n}/search" for n in (0, 1)
    ]
    assert (tallies(out)[RAG, "M+ECHO"], tallies(out)[OTHER, "M+ECHO"]) == (
        (2, 1, 0, 0),
        (1, 0, 0, 0),
    )
    assert "needs a gold answer" in echo_exam("rescore", out, "--grader", "match", code=2).text


def test_a_judge_is_capped_and_a_resume_finishes_its_work(tmp_path, provider):
    provider.answer, out = lambda _: "Verdict: CORRECT", tmp_path / "run"
    flags = [*write(tmp_path), "--judge", OTHER, "--out", out]
    echo_exam("run", *flags, "--budget-usd", "0.000001", code=3)
    echo_exam("resume", out, "--budget-usd", 1)
    assert len(provider.calls) == len({(row[0], row[3]) for row in ROWS})
    assert sum(a["judge"]["correct"] for a in report(out)["agreements"] if a["arm"] == "M") == 4


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ({"models": OTHER}, "Drop --model"),
        ({"questions": "q.csv"}, "Drop --questions"),
        ({"columns": "contexts="}, "no evidence"),
        ({"judge": OTHER}, "--budget-usd"),
        ({"replies": None, "grader": "labels"}, "Only recorded replies have labels"),
    ],
)
def test_flags_that_do_not_fit_are_refused(tmp_path, flags, said):
    with pytest.raises(kit.InputError, match=said):
        kit.run("own", out=tmp_path / "run", **{"replies": write(tmp_path)[2]} | flags)


def test_recorded_replies_cannot_be_frozen(tmp_path):
    refused = echo_exam("freeze", *write(tmp_path), cwd=tmp_path, code=2)
    assert "no exam on them can be preregistered" in refused.text


@pytest.mark.thorough
def test_each_system_has_the_right_answers_that_people_gave_it(shared_data, tmp_path):
    path = shared_data / "judged" / "evouna_nq.jsonl.gz"
    with gzip.open(path) as file:
        right = Counter(r["model"] for r in map(json.loads, file) if r["verdict"] == "correct")
    flags = {"columns": "reply=answer", "grader": "labels", "arms": "M", "policy": "supports"}
    run = kit.run("own", replies=path, out=tmp_path / "run", **flags)
    assert {row["model"]: row["correct"] for row in run.results} == right
