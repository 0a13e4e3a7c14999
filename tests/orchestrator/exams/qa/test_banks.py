import dataclasses
import hashlib
import json

import pyarrow
import pyarrow.parquet
import pytest
from fastapi import FastAPI, Response

from echo_core.errors import InputError
from echo_orchestrator.exams.qa.banks import PRACTICE_CORPUS, load_bank, read_sample
from echo_orchestrator.exams.qa.plan import Bank
from echo_orchestrator.inputs.datasets import Pin, draw, obtain, stream_rows
from fakes.server import serving

ROWS = [{"question": f"Sum {n}?", "answer": f"So\n#### 1,{n:03}"} for n in range(30)]


def sums(folder, rows=ROWS, split="exam", dev=5, sample=None):
    (folder / "qa").mkdir(exist_ok=True)
    (folder / "qa/gsm8k_test.jsonl").write_text("\n".join(map(json.dumps, rows)))
    if sample:
        (folder / "sample.json").write_text(json.dumps(sample))
        sample = read_sample(folder / "sample.json")
    bank = Bank(name="gsm8k", dev=dev, exam=10)
    return load_bank(bank, split=split, seed=1, data_dir=folder, sample=sample)


def test_the_exam_sample_depends_on_neither_row_order_nor_dev_size(tmp_path):
    exam = sums(tmp_path).items
    assert len(exam) == 10
    assert exam == sums(tmp_path, ROWS[::-1]).items == sums(tmp_path, dev=20).items
    assert len({*exam, *sums(tmp_path, split="dev", dev=20).items}) == 30


def test_the_draw_ranks_by_the_documented_hash():
    ranked = sorted("abcdef", key=lambda one: hashlib.sha256(f"7:{one}".encode()).digest())
    assert draw("abcdef", seed=7, dev=1, exam=3) == {"exam": ranked[:3], "dev": ranked[-1:]}


def test_a_sample_file_replaces_the_draw_and_both_changes_are_declared(tmp_path):
    drawn = sums(tmp_path).items[0]
    loaded = sums(tmp_path, sample={"gsm8k": {"exam": [7]}})
    assert [(item.question, item.gold) for item in loaded.items] == [("Sum 7?", ("1007",))]
    assert "not the pinned" in loaded.declarations[0]
    assert "sample file" in loaded.declarations[1]
    assert sums(tmp_path, sample={"gsm8k": {"exam": [drawn.id]}}).items == [drawn]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sample": {"gsm8k": {"exam": [30]}}}, "does not have: 30"),
        ({"sample": {"gsm8k": {"exam": [1, 1]}}}, "id 1 twice"),
        ({"sample": {"gsm8k": {"exam": [1], "dev": [1]}}}, "id 1 in both"),
        ({"sample": {"gsm8k": {"dev": [1]}}}, "no exam ids"),
        ({"sample": {"gsm8k": [1]}}, "Write it as"),
        ({"sample": {"gsm": {}}}, "simpleqa, mmlu-pro, gsm8k"),
        ({"dev": 21}, "the data has 30"),
        ({"rows": [{"text": "?"}]}, "row 0"),
    ],
)
def test_a_sample_that_cannot_be_taken_is_explained(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        sums(tmp_path, **changes)


def test_a_missing_file_says_to_pass_data(tmp_path):
    with pytest.raises(InputError, match="--data DIR"):
        load_bank(Bank(name="simpleqa"), split="dev", seed=1, data_dir=tmp_path)


def test_the_hub_gives_the_pinned_file_or_an_error(tmp_path, monkeypatch):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS), tmp_path / "t.parquet")
    body = (tmp_path / "t.parquet").read_bytes()
    pin = Pin("some/sums", "a" * 40, "t.parquet", hashlib.sha256(body).hexdigest(), "t.jsonl")
    hub = FastAPI()

    @hub.api_route(f"/datasets/some/sums/resolve/{pin.revision}/t.parquet", methods=["GET", "HEAD"])
    def resolve():
        return Response(body, headers={"etag": pin.sha256, "x-repo-commit": pin.revision})

    with serving(hub) as url:
        monkeypatch.setenv("HF_ENDPOINT", url)
        file = obtain(pin, None)
        assert (list(stream_rows(file.path)), file.declarations) == (ROWS, ())
        with pytest.raises(InputError, match="not the pinned"):
            obtain(dataclasses.replace(pin, sha256="0" * 64), None)
        with pytest.raises(InputError, match=r"Cannot fetch.*--data DIR"):
            obtain(dataclasses.replace(pin, file="absent.parquet"), None)


@pytest.mark.parametrize(("name", "n"), [("simpleqa", 4326), ("mmlu-pro", 12032), ("gsm8k", 1319)])
def test_published_banks_load_whole_and_without_source_urls(shared_data, name, n):
    loaded = load_bank(Bank(name=name), split="exam", seed=1, data_dir=shared_data)
    assert len(loaded.items) == n
    assert bool(loaded.declarations) == (name != "simpleqa")
    assert not any("'urls'" in item.model_dump_json() for item in loaded.items)


@pytest.mark.parametrize(("name", "unanswerable"), [("practice-facts", 4), ("practice-choices", 2)])
def test_the_practice_corpus_leaves_some_questions_unanswered(name, unanswerable):
    corpus = PRACTICE_CORPUS.read_text(encoding="utf-8")
    items = load_bank(Bank(name=name), split="exam", seed=1).items
    golds = [i.options[ord(i.gold[0]) - ord("A")] if i.options else i.gold[0] for i in items]
    assert sum(gold.lower() not in corpus.lower() for gold in golds) == unanswerable
