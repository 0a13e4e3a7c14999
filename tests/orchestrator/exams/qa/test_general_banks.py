"""MMLU, Humanity's Last Exam and FrontierScience, from their files to a plan's questions."""

import json

import pyarrow
import pyarrow.parquet
import pytest
from fastapi import FastAPI, Response

from echo_core.errors import InputError
from echo_orchestrator.exams.qa.banks import load_bank
from echo_orchestrator.exams.qa.exam import QaExam
from echo_orchestrator.exams.qa.plan import Bank
from echo_orchestrator.exams.qa.published import matchable
from echo_orchestrator.inputs.plan_files import read_plan
from echo_orchestrator.options import Options
from fakes.server import serving

CHOICES = "Which is wet?\nA. is a decoy\n\nAnswer Choices:\nA. Sand\nB. Rain,\nor snow\nC. Ash"
HLE = [
    {"id": id_, "question": question, "image": image, "answer": answer, "answer_type": kind}
    for id_, question, image, answer, kind in [
        ("choice", CHOICES, "", "B", "multipleChoice"),
        ("exact", "How many legs has a crab?", "", "$10$", "exactMatch"),
        ("formula", "Sum the first n integers.", "", r"$\frac{n(n+1)}{2}$", "exactMatch"),
        ("picture", "What is this?", "data:image/png;base64,AAAA", "A crab", "exactMatch"),
        ("run-on", "Is it (A) red or (B) blue?", "", "B", "multipleChoice"),
    ]
]


def prepared(name, data, **changes):
    source = read_plan(name)
    plan = type(source.plan).model_validate(dict(source.plan) | changes)
    return QaExam(plan).prepare(Options(plan=name, data=data), source.path.parent)


def save(rows, path):
    path.parent.mkdir()
    if path.suffix == ".parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)
    else:
        with pyarrow.output_stream(path) as file:
            file.write("".join(json.dumps(row) + "\n" for row in rows).encode())


@pytest.mark.parametrize(
    ("answer", "gold"),
    [
        (r"\\(r = 19\\)", "19"),
        (r"\-8", "-8"),
        ("1.06 mg", "1.06 mg"),
        ("3/4", "3/4"),
        ("Ada Lovelace.", "Ada Lovelace"),
        ("cGAS-STING", "cGAS-STING"),
        ("C5H12O2", "C5H12O2"),
        *((free, None) for free in ("n-1", "2n", "(1, 2)", "1 2 3", r"$\sqrt{2}$", "U = CT")),
        *((free, None) for free in ("red; blue", "It rises and then falls", "")),
    ],
)
def test_a_match_grades_only_one_number_or_a_short_name(answer, gold):
    assert matchable(answer) == gold


@pytest.mark.parametrize("suffix", ["jsonl", "jsonl.gz", "parquet"])
def test_hle_declares_what_it_leaves_out(tmp_path, suffix):
    save(HLE, tmp_path / "qa" / f"hle_test.{suffix}")
    alone = prepared("hle", tmp_path)
    items = {item.id: item for item in alone.items}
    assert items.keys() == {"hle/choice", "hle/exact"}
    choice = items["hle/choice"]
    assert choice.question == "Which is wet?\nA. is a decoy"
    assert (choice.options, choice.gold) == (("Sand", "Rain,\nor snow", "Ash"), ("B",))
    said = " ".join(alone.declarations)
    for part in ("1 of the file's 5", "only 4 usable", "2 of the sample's 4"):
        assert part in said

    judged = prepared("hle", tmp_path, judge="openrouter/vendor/beta")
    assert sorted(item.grading for item in judged.items) == ["judge", "judge", "match", "match"]
    assert "no judge" not in " ".join(judged.declarations)


@pytest.mark.parametrize(
    ("token", "status", "cause"),
    [("", 401, "no Hub token"), ("hf_secret", 401, "refused"), ("hf_secret", 403, "refused")],
)
def test_a_gated_bank_says_how_to_get_in(tmp_path, monkeypatch, caplog, token, status, cause):
    hub = FastAPI()

    @hub.api_route("/{path:path}", methods=["GET", "HEAD"])
    def refuse(path):
        return Response(status_code=status, headers={"x-error-message": f"Not with {token}."})

    monkeypatch.setenv("HF_TOKEN", token)
    monkeypatch.setattr("huggingface_hub.constants.HF_TOKEN_PATH", str(tmp_path / "none"))
    with serving(hub) as url:
        monkeypatch.setenv("HF_ENDPOINT", url)
        with pytest.raises(InputError, match=f"gated.*{cause}.*terms.*HF_TOKEN") as raised:
            prepared("hle", None)
    assert "hf_secret" not in str(raised.value) + caplog.text


def test_only_hle_is_gated():
    names = ("exam-a", "mmlu", "hle", "frontierscience")
    assert [name for name in names if QaExam(read_plan(name).plan).gated] == ["hle"]


def test_mmlu_tells_equal_questions_apart_by_their_options(tmp_path):
    rows = [
        {"question": "Which is true?", "choices": list(choices), "answer": 2}
        for choices in ("abcd", "efgh", "abcd")
    ]
    save(rows, tmp_path / "qa" / "mmlu_test.parquet")
    items = load_bank(Bank(name="mmlu"), split="exam", seed=1, data_dir=tmp_path).items
    assert sorted((item.options[0], item.gold) for item in items) == [("a", ("C",)), ("e", ("C",))]


def test_frontierscience_is_whole_only_with_a_judge(shared_data):
    judged = prepared("frontierscience", shared_data, judge="openrouter/vendor/beta")
    assert len({item.id for item in judged.items}) == 160
    assert sum(item.grading == "rubric" for item in judged.items) == 60
    assert not any("Think step by step and solve" in item.question for item in judged.items)

    alone = prepared("frontierscience", shared_data)
    assert list(alone.items) == [item for item in judged.items if item.grading == "match"]
    assert [bank.name for bank in alone.plan.banks] == ["frontierscience-olympiad"]
    assert "60 of the sample's 60" in " ".join(alone.declarations)
    assert not alone.changes
