"""Forgeries by someone who rebuilds the chain, and seals with a key of their own."""

import base64
import shutil

import pytest

from support.forging import (
    add_to_zip,
    claim_another_release,
    cover_records,
    edit_json,
    replace,
    reseal,
)
from support.kit import echo_exam, lighthouses

pytestmark = pytest.mark.usefixtures("stranger")

APPLE_DOUBLE = bytes.fromhex("0005160700020000")
PAGE = b"<!doctype html><h1>The gate is green</h1>"


def not_a_pass(path, code):
    said = echo_exam("audit", path, code=code).text
    assert "passed" not in said
    return said


@pytest.mark.parametrize(
    ("change", "code", "named"),
    [
        (lambda r: r.update(standing="preregistered"), 4, 'standing is "preregistered", not "expl'),
        (lambda r: r.update(finding="helps"), 4, 'finding is "helps", not "no clear effect"'),
        (lambda r: r["gate"].update(green=True, D5=True), 4, "gate.green is true, not false"),
        (lambda r: r["results"][0]["precision"].update(value=0.99), 4, "precision.value is 0.99"),
        (lambda r: r["comparisons"][1]["incorrect"].update(base_only=7), 1, "`comparisons`"),
        (lambda r: r["results"][0].update(correct=8), 1, "`results`"),
        (lambda r: r.update(cost_usd="0.01"), 1, "`cost_usd`"),
        (lambda r: r["models"][0].update(cost_usd="0"), 1, "`models`"),
    ],
    ids=["standing", "finding", "gate", "precision", "pairs", "count", "cost", "bill"],
)
def test_another_releases_name_excuses_no_edit_to_the_report(run_copy, change, code, named):
    claim_another_release(run_copy)
    edit_json(run_copy / "report.json", change)
    reseal(run_copy)
    assert named in not_a_pass(run_copy, code)


def test_what_is_not_confirmed_shows_todays_result_and_the_ways_on(run_copy):
    claim_another_release(run_copy)
    replace(run_copy / "report.md", "The gate is", "The gate was")
    reseal(run_copy)
    said = not_a_pass(run_copy, 4)
    for words in ("NOT CONFIRMED", "What holds", "report.md", "M+R+ECHO", "The gate is red"):
        assert words in said
    assert f"echo-exam rescore {run_copy}" in said
    assert "source aaaaaaaaaaaa" in said


def test_another_runs_grades_are_not_its_receipts(run_copy, provider, tmp_path):
    provider.answer = lambda body: "Keeperaaa"
    flags = [*lighthouses(tmp_path, 8), "--model", "openrouter/vendor/alpha", "--budget-usd", 1]
    echo_exam("run", "exam-a", *flags, "--out", tmp_path / "other")
    claim_another_release(run_copy)
    shutil.copy(tmp_path / "other/records.jsonl", run_copy)
    cover_records(run_copy)
    reseal(run_copy)
    assert "is not its receipt's" in not_a_pass(run_copy, 1)


@pytest.mark.parametrize(("another", "code"), [(False, 1), (True, 4)])
def test_a_chart_is_drawn_again(run_copy, another, code):
    chart = run_copy / "charts/outcomes.svg"
    old, new = chart.read_bytes(), (run_copy / "charts/effort.svg").read_bytes()
    chart.write_bytes(new)
    replace(run_copy / "report.html", *(base64.b64encode(svg).decode() for svg in (old, new)))
    if another:
        claim_another_release(run_copy)
    reseal(run_copy)
    assert "charts/outcomes.svg" in not_a_pass(run_copy, code)


@pytest.mark.parametrize("another", [False, True])
@pytest.mark.parametrize(
    "name", ["summary.html", "charts/summary.html", "receipts.torn-1", "plan.original.json"]
)
def test_a_file_that_the_kit_does_not_derive_fails_under_any_seal(run_copy, name, another):
    (run_copy / name).write_bytes(PAGE)
    if another:
        claim_another_release(run_copy)
    reseal(run_copy)
    assert f"derives no such file: {name}" in not_a_pass(run_copy, 1)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("Thumbs.db.report.html", PAGE),
        (".DS_Store.txt", b"The gate is green"),
        ("desktop.ini", PAGE),
        ("._report.html", b"The gate is green"),
        ("._report.html", APPLE_DOUBLE + b"<h2>The gate is green</h2>"),
    ],
)
def test_a_name_like_a_file_managers_hides_nothing(run_copy, name, data):
    (run_copy / name).write_bytes(data)
    assert f"{name} was added" in not_a_pass(run_copy, 1)


def test_a_link_to_a_folder_is_an_added_file(run_copy, tmp_path):
    (tmp_path / "pages").mkdir()
    (run_copy / "pages").symlink_to(tmp_path / "pages")
    assert "pages was added" in not_a_pass(run_copy, 1)


@pytest.mark.parametrize("name", ["._report.html", "copy/._report.html", "__MACOSX/report.html"])
def test_a_page_added_to_a_zip_fails_wherever_it_lies(run_copy, tmp_path, name):
    path = shutil.make_archive(tmp_path / "run", "zip", tmp_path, run_copy.name)
    add_to_zip(path, "__MACOSX/copy/._report.md", APPLE_DOUBLE + bytes(99))
    echo_exam("audit", path)
    add_to_zip(path, name, PAGE)
    assert name.removeprefix("copy/") in not_a_pass(path, 1)


def test_a_plan_of_no_known_exam_fails(run_copy):
    edit_json(run_copy / "plan.json", lambda frozen: frozen["plan"].update(exam="quiz"))
    reseal(run_copy)
    assert "plan.json is damaged" in not_a_pass(run_copy, 1)
