import json
import subprocess
import sys

import pytest

from echo_core.errors import InputError
from echo_orchestrator.exams.swebench import banks, recipes
from echo_orchestrator.exams.swebench.plan import SwePlan

PAGES, TEMPERATURE = "practice__pages-1", "practice__temperature-1"


def load(bank, data_dir=None, sample=None, **more):
    plan = SwePlan(name="test", exam="swebench", title="Test", bank=bank, **more)
    return banks.load(plan, data_dir=data_dir, sample=sample)


def ids(loaded):
    return [item.id for item in loaded.items]


def test_the_draw_is_seeded_and_keeps_dev_apart(shared_data):
    exam = load("verified", shared_data)
    assert (len(exam.items), exam.sha256, exam.declarations) == (20, banks.VERIFIED.sha256, ())
    assert ids(load("verified", shared_data, exam_size=50))[:20] == ids(exam)
    assert ids(load("verified", shared_data, seed=1)) != ids(exam)
    assert len(set(ids(load("verified", shared_data, split="dev"))) - set(ids(exam))) == 5


def test_the_sdist_bank_has_the_usable_instances_with_their_pins(shared_data):
    listed = json.loads((shared_data / "swebench/sdist-pilot.json").read_text())
    usable = [row for row in listed if row["usable"]]
    items = load("sdist", shared_data).items
    assert len(items) == 6
    for item, row in zip(items, usable, strict=True):
        assert (item.id, item.instance.test_command) == (row["instance_id"], row["test_command"])
        recipe = recipes.by_image()[item.instance.image]
        assert recipe.release.endswith(row["sdist_sha256"])
        locked = [word for word in recipe.requirements.read_text().split() if "==" in word]
        assert locked == row["runs"][0]["pinned"]


@pytest.mark.parametrize("number", [0, 1])
def test_a_practice_bug_shows_only_in_its_hidden_test(number, tmp_path):
    item = load("practice").items[number]
    for name, text in recipes.by_image()[item.instance.image].files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)

    def passes(*patches):
        for patch in patches:
            subprocess.run(["git", "apply"], input=patch, text=True, cwd=tmp_path, check=True)
        (tests,) = tmp_path.glob("tests/*.py")
        script = tests.read_text() + "[f() for n, f in list(vars().items()) if 'test_' in n]"
        command = [sys.executable, "-B", "-c", script]
        return subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0

    outcomes = [passes(), passes(item.instance.test_patch), passes(item.gold_patch)]
    assert outcomes == [True, False, True]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([TEMPERATURE]),
        "\ufeff\r\n" + json.dumps([TEMPERATURE]),
        json.dumps({"practice": {"dev": [PAGES], "exam": [TEMPERATURE]}}),
    ],
)
def test_a_sample_chooses_the_instances(text, tmp_path):
    (tmp_path / "sample.json").write_text(text, "utf-8")
    assert ids(load("practice", sample=tmp_path / "sample.json")) == [TEMPERATURE]


@pytest.mark.parametrize(
    ("sample", "cause"),
    [
        (["nobody__nothing-1"], "does not have: nobody__nothing-1"),
        ([PAGES, PAGES], "more than once"),
        ({"practice": {"dev": [PAGES], "exam": [PAGES]}}, "more than once"),
        ({"verified": {"exam": [PAGES]}}, "no exam ids for practice"),
        ([1], "Write it as"),
        ([], "no instance"),
    ],
)
def test_a_bad_sample_is_refused_with_its_cause(sample, cause, tmp_path):
    (tmp_path / "sample.json").write_text(json.dumps(sample))
    with pytest.raises(InputError, match=cause):
        load("practice", sample=tmp_path / "sample.json")


def test_another_data_file_is_declared_or_refused(shared_data, tmp_path):
    import pyarrow.parquet

    table = pyarrow.parquet.read_table(shared_data / banks.VERIFIED.local).slice(0, 30)
    (tmp_path / "swebench").mkdir()
    pyarrow.parquet.write_table(table, tmp_path / banks.VERIFIED.local)
    assert "is not the pinned" in load("verified", tmp_path).declarations[0]
    with pytest.raises(InputError, match="lacks django__django-16485"):
        load("sdist", tmp_path)
    pyarrow.parquet.write_table(table.drop_columns("patch"), tmp_path / banks.VERIFIED.local)
    with pytest.raises(InputError, match="row 0: not a row"):
        load("verified", tmp_path)
