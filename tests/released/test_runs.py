"""What a release's users stored. When one of these fails, mend the kit and not the files."""

import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest
from pin_release import scripted

import echo_exam as kit
from echo_core.digests import digest, file_sha256
from echo_core.errors import AuditError
from echo_orchestrator.exam import EXAMS
from echo_orchestrator.runs.audit import audit
from echo_orchestrator.runs.folder import Run
from echo_orchestrator.runs.preregistration import frozen_file
from echo_orchestrator.runs.preregistration.releases import releases
from fakes.provider import DEFAULT_PRICE
from support.forging import edit_json, rechain, reseal, reword_requests
from support.kit import contents, echo_exam, receipts, report

HERE = Path(__file__).parent
RUNS = sorted(HERE.glob("format-*/*"))
PAID = ["--budget-usd", 1]

pytestmark = [pytest.mark.anyio, pytest.mark.usefixtures("stranger")]


@pytest.fixture(params=RUNS, ids=lambda run: f"{run.parent.name}-{run.name}")
def run(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "run")


@pytest.fixture(params=releases().commits.values())
def release(request, provider, tmp_path, monkeypatch):
    """Works in a copy of its files, with the model that made them."""
    provider.prices, provider.answer = {"test/scripted": DEFAULT_PRICE}, scripted
    monkeypatch.chdir(shutil.copytree(HERE / request.param, tmp_path / "release"))
    echo_exam("search", os.devnull, "--evidence", "study/pages.jsonl")  # the index was in its cache
    return request.param


def test_every_exam_has_one():
    assert {Run.open(run).exam.plan.exam for run in RUNS} == EXAMS.keys()


def test_it_loads_exports_and_resumes_as_it_was_stored(run, tmp_path):
    before = contents(run)
    assert kit.load(run).report == report(run)
    echo_exam("export", run, "--out", tmp_path / "rows.csv")
    table = (tmp_path / "rows.csv").read_text("utf-8-sig")
    assert all(f'"{row["arm"]}"' in table for row in report(run)["results"])
    assert "nothing to do" in echo_exam("resume", run).text
    assert contents(run) == before


def test_it_is_not_confirmed_and_a_rescore_seals_it_anew(run, tmp_path):
    assert "report.json lacks" in echo_exam("audit", run, code=4).text
    echo_exam("rescore", run, "--out", tmp_path / "anew")
    echo_exam("audit", tmp_path / "anew")
    then, now = report(run), report(tmp_path / "anew")
    assert now["models"] == then["models"]
    assert [row["n"] for row in now["results"]] == [row["n"] for row in then["results"]]


async def test_a_changed_count_fails_even_under_a_new_seal(run):
    row = report(run)["results"][0]
    name = next(name for name in ("correct", "levels", "resolved", "successes") if name in row)
    edit_json(run / "report.json", lambda r: r["results"][0].update({name: row[name] + 1}))
    with pytest.raises(AuditError, match=r"report\.json was changed after sealing"):
        await audit(run)
    reseal(run)
    with pytest.raises(AuditError, match="`results` does not add up"):
        await audit(run)


async def test_its_receipts_still_give_its_results(run):
    """A rule that is mended on purpose may change these. Nothing else may."""
    now = (await audit(run)).today.to_json()["results"]
    for stored, derived in zip(report(run)["results"], now, strict=True):
        assert stored.items() <= derived.items()


@pytest.mark.parametrize("reworded", [False, True])
def test_a_stopped_run_resumes_and_buys_nothing_twice(release, provider, reworded):
    stopped = Path("stopped")
    if reworded:
        reword_requests(stopped)
        reseal(stopped)
    said = echo_exam("audit", stopped, code=4).text
    assert ("requests otherwise than this one" in said) == reworded
    assert "cut short, at 2 of 4" in said
    before = len(receipts(stopped, "reserve"))
    echo_exam("resume", stopped, *PAID)
    bought = [line for line in receipts(stopped, "reserve")[before:] if line["worst_usd"] != "0"]
    assert len(bought) == len(provider.calls)
    assert {line["key"].partition("questions/")[2][0] for line in bought} == {"2", "3"}
    assert [row["n"] for row in report(stopped)["results"]] == [4] * 4
    echo_exam("audit", stopped, code=4 if reworded else 0)


def test_a_frozen_plan_runs_with_the_conditions_that_it_signed(release):
    signed = frozen_file.read(Path("study/study.frozen.json")).statement
    echo_exam("run", "study/study.frozen.json", *PAID, "--out", "run")
    found = report("run")
    assert [c["id"] for c in found["conditions"]] == signed.science.plan["thresholds"]["conditions"]
    assert found["standing"] == "exploratory"
    assert any(change.startswith("the kit's source") for change in found["changes"])
    assert not any(change.startswith("thresholds") for change in found["changes"])
    assert digest(signed) in echo_exam("audit", "run").text


def test_a_zip_is_checked_sat_again_and_published_again(release):
    shutil.unpack_archive("published.zip", "unpacked")
    posted = digest(frozen_file.read(Path("study/study.frozen.json")).statement)
    said = echo_exam("audit", "published.zip", "--frozen", posted, code=4).text
    assert f"git checkout {release}" in said
    assert "This run is preregistered" in " ".join(said.split())
    with pytest.raises(kit.NotConfirmed):
        kit.audit("published.zip")

    echo_exam("run", "unpacked/run", *PAID, "--out", "again")
    assert report("again")["results"] == report("unpacked/run")["results"]
    publish = ["publish", "unpacked/run", "--include-documents", "--out", "out"]
    assert "did NOT CONFIRM" in echo_exam(*publish).text
    (path,) = Path("out").iterdir()
    with zipfile.ZipFile(path) as published:
        page = published.read("README.md").decode()
    assert page.index("NOT CONFIRMED") < page.index("gate green") < page.index("report.html")
    echo_exam("audit", path, code=4)
    assert "D5" not in report("again")["gate"]


def test_an_old_run_on_own_questions_that_was_never_signed_gains_d5_when_made_anew(release):
    old = file_sha256(plan := Path("stopped/plan.json"))
    edit_json(plan, lambda p: p.update(standing="exploratory", preregistration=None))
    new = file_sha256(plan)
    rechain(
        plan.parent, lambda link: link.get("plan_sha256") == old and link.update(plan_sha256=new)
    )
    reseal(plan.parent)
    echo_exam("resume", "stopped", *PAID)
    echo_exam("rescore", "stopped", "--out", "rescored", "--check", code=1)
    echo_exam("run", "stopped", *PAID, "--out", "rerun", "--check", code=1)
    gates = [report(name)["gate"] for name in ("stopped", "rescored", "rerun")]
    assert [gate.get("D5") for gate in gates] == [None, False, False]
    echo_exam("audit", "rescored")


def test_a_try_in_the_history_of_0_1_0_still_counts(release):
    stopped = Run.open(Path("stopped"))
    line = {"at": receipts("stopped")[0]["at"], "folder": str(stopped.folder.absolute())}
    line |= {"plan": "study", "plan_sha256": stopped.plan_sha256, "split": "exam"}
    line |= {"standing": "preregistered", "models": ["openrouter/test/scripted"]}
    line |= {"items_sha256": stopped.frozen.items_sha256, "science_sha256": "0" * 64}
    dry = line | {"folder": "/nowhere/run"}
    history = Path(os.environ["ECHO_CONFIG_DIR"], "history.jsonl")
    history.parent.mkdir()
    history.write_text(
        "".join(f"{json.dumps(x)}\n" for x in (dry, dry | {"discarded": True}, line))
    )

    header, *rows = Path("study/questions.csv").read_text().splitlines()
    Path("study/questions.csv").write_text("\n".join([header, *reversed(rows)]))
    assert "had begun 1 run " in echo_exam("freeze", "study/study.toml").text
    assert "Standing: reproduction" in echo_exam("run", "study/study.toml", "--dry-run").text
