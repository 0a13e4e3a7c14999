"""A gate counts once, and only for what was fixed beforehand."""

import json
import os
import re
import shutil
import signal
import zipfile
from pathlib import Path

import pytest

from echo_core.digests import file_sha256
from fakes.server import serving
from fakes.wikipedia import FakeWikipedia
from support.forging import edit_json, rechain, replace, reseal
from support.kit import echo_exam, lighthouses, receipts, report, start, wait_until

PLAN = """name = "mine"
exam = "qa"
title = "Lighthouses"
questions = "questions.csv"
evidence = ["pages.jsonl"]
models = [{ spec = "openrouter/vendor/alpha" }]
limits = { concurrency = 1 }
"""
PAID = ["--budget-usd", 1]
TOLD = "not the only try"


@pytest.fixture(autouse=True)
def _study(stranger, provider, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lighthouses(Path(), 4)
    Path("mine.toml").write_text(PLAN)


def sit(out, *flags, plan="mine.toml", code=0):
    echo_exam("run", plan, *(flags or PAID), "--out", out, code=code)
    return story(out)


def story(folder):
    """Its standing, and whether it tells of another try."""
    found = report(folder)
    return found["standing"], TOLD in " ".join(found["declarations"])


def copy_unplayed(run, to):
    Path(to).mkdir()
    for name in ("plan.json", "items.jsonl"):
        shutil.copy(Path(run, name), to)


def type_preregistered(folder):
    edit_json(Path(folder, "plan.json"), lambda p: p.update(standing="preregistered", changes=[]))


def stop_half_way(out):
    echo_exam("freeze", "mine.toml")
    assert sit(out, "--budget-usd", "0.0046", code=3) == ("preregistered", False)
    assert 0 < report(out)["models"][0]["played"] < 4


@pytest.mark.parametrize("plan", ["mine.toml", "exam-a"])
def test_a_standing_typed_into_a_copy_is_not_earned(plan):
    flags = [*lighthouses(Path(), 4), "--model", "openrouter/vendor/alpha", *PAID]
    sit("first", *flags, plan=plan)
    copy_unplayed("first", "typed")
    type_preregistered("typed")
    assert "cannot stand as preregistered" in echo_exam("resume", "typed").text
    assert story("typed")[0] == receipts("typed", "open")[0]["standing"] == "exploratory"
    assert "exploratory" in echo_exam("audit", "typed").text


def test_a_standing_typed_into_every_file_fails_the_audit(monkeypatch):
    sit("run")
    old = file_sha256(Path("run/plan.json"))
    type_preregistered("run")
    new = file_sha256(Path("run/plan.json"))

    def claim(link):
        if link["kind"] == "open":
            link.update(plan_sha256=new, standing="preregistered")

    monkeypatch.setenv("ECHO_CONFIG_DIR", str(Path("forger").absolute()))
    rechain(Path("run"), claim)
    replace(Path("run/report.json"), old, new)
    edit_json(Path("run/report.json"), lambda found: found.update(standing="preregistered"))
    reseal(Path("run"))
    assert "`standing` is not" in echo_exam("audit", "run", code=1).text


def test_a_copy_of_a_frozen_run_tells_of_the_first_try():
    echo_exam("freeze", "mine.toml")
    assert sit("first") == ("preregistered", False)
    copy_unplayed("first", "second")
    echo_exam("resume", "second")
    assert story("second") == ("reproduction", True)
    assert [line["standing"] for line in receipts("second", "open")] == ["reproduction"]
    assert "reproduction" in echo_exam("audit", "second").text


def reverse_the_rows():
    header, *rows = Path("questions.csv").read_text().splitlines()
    Path("questions.csv").write_text("\n".join([header, *reversed(rows)]))


@pytest.mark.parametrize(
    ("change", "standing"),
    [
        (reverse_the_rows, "reproduction"),
        (lambda: replace(Path("questions.csv"), "x?", "x ?"), "reproduction"),
        (lambda: lighthouses(Path(), 5), "reproduction"),
        (lambda: replace(Path("mine.toml"), '"mine"', '"other"\nwrong_cost = 9'), "reproduction"),
        (lambda: replace(Path("mine.toml"), "alpha", "beta"), "preregistered"),
        (lambda: lighthouses(Path(), 8), "preregistered"),
    ],
    ids=["reversed", "respelt", "one more row", "renamed", "another model", "half new"],
)
def test_freezing_it_anew_hides_no_earlier_try(change, standing):
    echo_exam("freeze", "mine.toml")
    sit("first")
    change()
    assert "had begun 1 run" in echo_exam("freeze", "mine.toml").text
    assert sit("second") == (standing, True)


def test_a_shipped_plan_is_preregistered_once_and_only_on_its_own_sample(shared_data, provider):
    names = re.findall(r'"openrouter/(.*?)"', echo_exam("plans", "exam-a").text)
    provider.prices = dict.fromkeys(names, provider.prices["vendor/alpha"])
    provider.answer = lambda body: "Answer: 7"
    Path("picked.json").write_text(json.dumps({"simpleqa": {"exam": list(range(200))}}))
    flags = ["--data", shared_data, "--budget-usd", "0.005", "--concurrency", 1]
    with serving(FakeWikipedia([])) as url, pytest.MonkeyPatch.context() as patch:
        patch.setenv("ECHO_WIKIPEDIA_URL", f"{url}/w/api.php")
        assert sit("first", *flags, plan="exam-a", code=3) == ("preregistered", False)
        assert sit("second", *flags, plan="exam-a", code=3) == ("reproduction", True)
        sit("picked", *flags, "--sample", "picked.json", plan="exam-a", code=3)
        copy_unplayed("picked", "typed")
        type_preregistered("typed")
        echo_exam("resume", "typed", code=3)
    assert story("typed")[0] == "exploratory"
    assert "preregistered" in echo_exam("audit", "first").text


def test_a_dry_run_is_no_try():
    echo_exam("freeze", "mine.toml")
    assert "Standing: preregistered" in echo_exam("run", "mine.toml", "--dry-run").text
    assert sit("run") == ("preregistered", False)
    flags = re.findall("--include-documents", echo_exam("publish", "--help").text)
    echo_exam("publish", "run", "--out", "out", *flags)
    with zipfile.ZipFile(next(Path("out").iterdir())) as published:
        assert b"None is on record." in published.read("README.md")
    assert TOLD in echo_exam("run", "mine.toml", "--dry-run").text


def test_a_refused_start_is_no_try(monkeypatch):
    echo_exam("freeze", "mine.toml")
    echo_exam("run", "mine.toml", *PAID, env={"OPENROUTER_API_KEY": "another"}, code=2)
    assert sit("run") == ("preregistered", False)


def test_a_kill_before_the_first_receipt_is_no_try_and_one_after_it_is(provider):
    def kill(out, when):
        with start("run", "mine.toml", *PAID, "--out", out) as command:
            wait_until(when)
            os.killpg(command.pid, signal.SIGKILL)
            command.communicate()

    echo_exam("freeze", "mine.toml")
    history = Path(os.environ["ECHO_CONFIG_DIR"], "history.jsonl")
    kill("early", lambda: history.exists() and history.read_text())
    assert not provider.calls
    provider.faults += ["hang"]
    kill("run", lambda: provider.calls and '"until":1' in history.read_text())
    assert receipts("run", "open")[0]["standing"] == "preregistered"
    Path("run/receipts.jsonl").unlink()
    echo_exam("resume", "run")
    assert story("run") == ("reproduction", True)


def test_a_moved_run_resumes_as_the_first_try_and_its_twin_does_not():
    stop_half_way("first")
    shutil.copytree("first", "twin")
    echo_exam("rescore", "first", "--out", "rescored", code=3)
    shutil.move("first", "moved")
    for name in ("moved", "twin"):
        echo_exam("resume", name, *PAID)
    assert (story("moved"), story("twin")) == (("preregistered", False), ("reproduction", True))


def test_a_later_try_does_not_take_the_first_ones_standing():
    stop_half_way("first")
    assert sit("second") == ("reproduction", True)
    echo_exam("resume", "first", *PAID)
    assert story("first") == ("preregistered", True)


def test_receipts_that_were_cut_back_make_a_second_try():
    echo_exam("freeze", "mine.toml")
    sit("run")
    lines = Path("run/receipts.jsonl").read_bytes().splitlines(keepends=True)
    Path("run/receipts.jsonl").write_bytes(b"".join(lines[:3]))
    Path("run/seal.json").unlink()
    echo_exam("resume", "run")
    assert story("run") == ("reproduction", True)


def test_frozen_holds_a_run_to_the_posted_digest():
    posted = re.search(r"Digest +(\S+)", echo_exam("freeze", "mine.toml").text)[1]
    sit("kept")
    sit("departed", *PAID, "--limit", 2)
    echo_exam("audit", "kept", "--frozen", posted)
    assert posted in echo_exam("audit", "kept", "--frozen", "0" * 64, code=1).text
    assert "limit: 2" in echo_exam("audit", "departed", "--frozen", posted, code=1).text
