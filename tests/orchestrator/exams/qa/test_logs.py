"""Other tools' files as replies. `python -m benchmarks.logs` tries those of the real tools."""

import csv
import gzip
import json
import warnings
import zipfile
import zlib

import pyarrow
import pytest

import echo_exam as kit
from echo_core.errors import AuditError, InputError
from echo_orchestrator.exams.qa.reply_columns import parse
from echo_orchestrator.exams.qa.reply_file import read_replies
from echo_orchestrator.runs.folder import RECORDS, Run, read_lines
from support.kit import echo_exam, report

HEADER = {
    "version": 2,
    "status": "success",
    "eval": {"task": "t", "task_id": "1", "task_args": {}, "model": "acme/alpha"},
}


def read(path, columns=None, labels=False):
    return read_replies(path, parse(columns), by_labels=labels)[0]


def said(bank):
    return [i.reply.error.cause if i.reply.error else i.reply.text for i in bank.items]


def sample(n, reply="Ann", stop="stop", score="C", **more):
    output = {"choices": [{"message": {"content": reply}, "stop_reason": stop}]}
    asked = {"id": n, "epoch": 1, "input": f"Who kept L{n}?", "target": "Ann"}
    return asked | {"output": output, "scores": {"match": {"value": score}}} | more


def as_json(path, *samples, header=HEADER):
    path.write_text(json.dumps(header | {"samples": samples}, indent=2))
    return path


def as_eval(path, *samples, header=HEADER, first="header.json", stated=None):
    """Each member is two frames of zstd."""
    members = [(f"samples/{one['id']}_epoch_{one['epoch']}.json", one) for one in samples]
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(path, "w") as archive:
        for name, value in [(first, header), *members]:
            data, part = json.dumps(value).encode(), zipfile.ZipInfo(name)
            frames = (pyarrow.compress(x, "zstd", asbytes=True) for x in (data[:9], data[9:]))
            archive.writestr(part, b"".join(frames))
            part.compress_type, part.file_size, part.CRC = 93, stated or len(data), zlib.crc32(data)
    return path


@pytest.fixture(params=[as_json, as_eval])
def log(request, tmp_path):
    path = tmp_path / f"log.{request.param.__name__[3:]}"
    return lambda *samples, **more: request.param(path, *samples, **more)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"stop": "max_tokens"}, "truncated"),
        ({"stop": "model_length"}, "truncated"),
        ({"limit": {"type": "token"}}, "truncated"),
        ({"limit": {"type": "time"}}, "failed"),
        ({"stop": "content_filter"}, "failed"),
        ({"error": {"message": "No."}, "output": {}, "scores": None}, "failed"),
        ({"invalidation": {"author": "a"}}, "failed"),
        ({"reply": " "}, "failed"),
    ],
)
def test_what_inspect_failed_at_is_an_error_whatever_its_score(log, fields, cause):
    bank = read(log(sample(1), sample(2, score="I", **fields)), labels=True)
    assert said(bank) == ["Ann", cause]
    assert [(i.reply.text, i.reply.label) for i in bank.items] == [("Ann", "correct"), ("", None)]


def test_inspect_gives_the_last_user_turn_and_the_text_of_the_reply(log):
    turns = [("system", "Be brief."), ("user", "Who ran?"), ("assistant", "Bo"), ("user", "Who?")]
    parts = [{"type": "reasoning", "reasoning": "Bo?"}, {"type": "text", "text": "attachment://a1"}]
    fields = {"input": [{"role": r, "content": c} for r, c in turns], "target": ["Ann", "N/A"]}
    fields |= {"attachments": {"a1": "Ann Lee"}, "metadata": {"Pages": ["P."], "x": float("nan")}}
    (item,) = read(log(sample("a", parts, **fields)), "contexts=metadata.pages").items
    assert (item.id, item.question, item.gold) == ("questions/a", "Who?", ("Ann", "N/A"))
    assert (item.reply.model, item.reply.text) == ("acme/alpha", "Ann Lee")
    assert [one.text for one in item.reply.extracts] == ["P."]
    with pytest.raises(InputError, match=r"sample 1, epoch 1: .*--resolve-attachments"):
        read(log(sample(1, parts)))


def test_each_epoch_counts_and_a_sample_written_twice_counts_once(log):
    bank = read(log(sample(10), sample(9, "Old"), sample(9, "Cy", epoch=2), sample(9, "Bo")))
    assert said(bank) == ["Bo", "Cy", "Ann"]
    assert [item.id[10:] for item in bank.items] == ["9", "9#2", "10"]


def test_a_choice_keeps_its_letter_and_several_due_letters_are_not_any_one(log):
    (item,) = read(log(sample(1, choices=["B", "A"], target="A"))).items
    assert (item.kind, item.options, item.gold) == ("choice", ("B", "A"), ("A",))
    both = log(sample(1, choices=["x", "y"], target=["A", "B"]))
    with pytest.raises(InputError, match=r"(?s)'A, B' is no option.*--grader labels"):
        read(both)
    assert read(both, labels=True).items[0].gold == ()


def test_only_one_score_of_verdicts_is_a_label(log):
    def labels(path, columns=None):
        return [item.reply.label for item in read(path, columns).items]

    verdicts = [sample(n, score=v) for n, v in enumerate(["I", "N", 1.0, float("nan")])]
    assert labels(log(*verdicts)) == ["incorrect", "not_attempted", "correct", None]
    assert labels(log(sample(1, score=1), sample(2, score=5))) == [None, None]
    two = log(sample(1, score={"a": "C", "b": "I"}))
    assert (labels(two), labels(two, "label=score.match.b")) == ([None], ["incorrect"])
    with pytest.raises(InputError, match=r"(?s)label=NAME.*score_match_a, score_match_b"):
        read(two, labels=True)


def test_an_unfinished_log_says_what_it_lacks(tmp_path):
    planned = {"dataset": {"sample_ids": [1, 2, 3]}, "config": {"epochs": 2}}
    start = {"version": 2, "eval": HEADER["eval"] | planned}
    path = as_eval(tmp_path / "a.eval", sample(1), header=start, first="_journal/start.json")
    assert "UNFINISHED, with the status 'started'. It holds 1 of 6" in str(read(path).declarations)


def test_a_dump_is_read_gzipped_or_as_powershell_saves_it(tmp_path):
    text = as_json(tmp_path / "log.json", sample(1)).read_text()
    (tmp_path / "log.json").write_text(text, "utf-16")
    (tmp_path / "log.json.gz").write_bytes(gzip.compress(text.encode("utf-8-sig")))
    assert [said(read(path)) for path in tmp_path.iterdir()] == [["Ann"], ["Ann"]]


def test_a_damaged_or_oversized_log_is_refused(tmp_path):
    path = tmp_path / "log.eval"
    for stated, message in ((2**30, "unpacks to over"), (20, "fails its checksum")):
        with pytest.raises(InputError, match=message):
            read(as_eval(path, sample(1), stated=stated))
    with pytest.raises(InputError, match="holds no samples"):
        read(as_eval(path))
    with pytest.raises(InputError, match=r"1_epoch_1.json is not as Inspect writes it \(input"):
        read(as_eval(path, sample(1, input=None)))
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="not a whole log"):
        read(path)


def line(n, reply="It is Ann", doc=None, settings=None, **more):
    doc = doc or {"question": f"Who kept L{n}?"}
    prompt = f"Q: Who ran?\nA: Bo\n\nQ: {next(iter(doc.values()))}\nA:"
    arguments = {"gen_args_0": {"arg_0": prompt, "arg_1": settings or {"until": []}}}
    fields = {"doc_id": n, "doc": doc, "target": "['Ann', \"O'Lee\"]", "arguments": arguments}
    fields |= {"resps": [[reply]], "filtered_resps": [reply[-3:]], "filter": "last"}
    return fields | {"metrics": ["exact_match"], "exact_match": 1.0} | more


def as_samples(folder, *lines, task="t"):
    path = folder / "acme__beta" / f"samples_{task}_2026-01-02T03-04-05.678.jsonl"
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{json.dumps(one)}\n" for one in lines))
    return path


def test_the_harness_gives_each_question_once_without_its_examples(tmp_path):
    lines = [line(0), line(1, "")]
    path = as_samples(tmp_path, *lines, *(x | {"filter": "all", "exact_match": 0} for x in lines))
    bank = read(path)
    assert said(bank) == ["It is Ann", "failed"]
    first = bank.items[0]
    assert (first.question, first.gold) == ("Who kept L0?", ("Ann", "O'Lee"))
    assert (first.reply.model, first.reply.label) == ("acme/beta", None)
    first = read(path, "reply=filtered.last,label=score.exact_match.all").items[0]
    assert (first.reply.text, first.reply.label) == ("Ann", "incorrect")
    with pytest.raises(InputError, match="line 3: its doc_id and filter came before"):
        read(as_samples(tmp_path, *lines, *lines))
    assert read(as_samples(tmp_path, *lines)).items[0].reply.label == "correct"
    assert read(as_samples(tmp_path, line(0, resps=[["a", "b"]]))).items[0].reply.label is None


def test_the_harness_question_is_found_in_the_prompt_or_asked_for(tmp_path):
    doc = {"Frage": "Ann, Bo?", "topic": "lights", "choices": ["Ann", "Bo"]}
    (item,) = read(as_samples(tmp_path, line(0, doc=doc, target="(B)"))).items
    assert (item.question, item.options, item.gold) == ("Ann, Bo?", ("Ann", "Bo"), ("B",))
    assert not read(as_samples(tmp_path, line(0, doc=doc | {"Frage": "Wer?"}))).items[0].options
    with pytest.raises(InputError, match="may count from 0"):
        read(as_samples(tmp_path, line(0, doc=doc, target="1")))
    unclear = as_samples(tmp_path, line(0, doc={"a": "Wer?", "b": "Who ran?"}))
    with pytest.raises(InputError, match=r"doc_a, doc_b.*question=NAME"):
        read(unclear)
    assert read(unclear, "question=doc.a").items[0].question == "Wer?"


def test_a_folder_joins_models_and_passes_over_retries_and_likelihoods(tmp_path):
    likelihoods = as_samples(tmp_path, line(0, "-1.5", settings=" Ann"), task="mc")
    for path in (likelihoods, tmp_path):
        with pytest.raises(InputError, match=r"log-likelihood task.*generate_until"):
            read(path)
    as_samples(tmp_path, line(1), task="other")
    as_eval(tmp_path / "1.eval", sample(1, error={"message": "No."}))
    as_json(tmp_path / "2.json", sample(1))
    (tmp_path / "logs.json").write_text("{}")
    bank = read(tmp_path)
    assert [(i.reply.model, i.id, i.question_id, i.reply.text) for i in bank.items] == [
        ("acme/alpha", "questions/t/1", "questions/t/1", "Ann"),
        ("acme/beta", "questions/other/1", "questions/t/1", "It is Ann"),
    ]
    assert sum(one.startswith("Left out") for one in bank.declarations) == 2
    (first,) = tmp_path.rglob("samples_other_*")
    first.with_name("samples_other_2031-01-01T00-00-00.jsonl").write_bytes(first.read_bytes())
    with pytest.raises(InputError, match="both have acme/beta on the same questions of other"):
        read(tmp_path)


PAGES = ['Ann\'s\xa0"light".\r\nHers.', "Two."]


@pytest.mark.parametrize(
    ("names", "contexts"),
    [
        ("user_input response reference retrieved_contexts reference_contexts", repr(PAGES)),
        ("question answer ground_truth contexts reference_contexts", repr(PAGES)),
        ("question answer ground_truths contexts answer_relevancy", "[{!r}\n {!r}]".format(*PAGES)),
        ("input actual_output expected_output retrieval_context context", "|".join(PAGES)),
    ],
)
def test_ragas_and_deepeval_are_known_by_their_columns(tmp_path, names, contexts):
    rows = [names.split(), ["Who?", "Bo", "Ann", contexts, "Ideal."], ["Why?", "", "So", "", "I."]]

    def saved(rows):
        with (tmp_path / "rows.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)
        return read(tmp_path / "rows.csv")

    bank = saved(rows)
    assert (said(bank), bank.items[0].gold) == (["Bo", "failed"], ("Ann",))
    assert [one.text.split() for one in bank.items[0].reply.extracts] == [p.split() for p in PAGES]
    if "question" not in rows[0]:
        assert not saved(row[:3] + row[4:] for row in rows).items[0].reply.extracts


def test_a_run_keeps_the_errors_and_its_audit_holds_it_to_them(tmp_path):
    pages = {"metadata": {"pages": ["L1 was kept by Ann."]}}
    samples = sample(1, **pages), sample(2, stop="max_tokens"), sample(3, error={"message": "No."})
    flags = ["--columns", "contexts=metadata.pages", "--policy", "supports", "--grader", "labels"]
    log, out = as_eval(tmp_path / "log.eval", *samples), tmp_path / "run"
    echo_exam("run", "own", "--replies", log, *flags, "--out", out)
    results = report(out)["results"]
    assert [(r["n"], r["incorrect"], r["errors"], r["truncated"]) for r in results] == [
        (3, 0, 2, 1)
    ] * 2
    assert kit.audit(out).recomputed

    run = Run.open(out)
    assert run.exam.plan.replies.without_label == 0
    good, cut, _ = read_lines(out / RECORDS, run.exam.record_type)
    for record, other in ((good, cut), (cut, good)):
        with pytest.raises(AuditError, match="whether the reply is an error"):
            run.exam.check_records(
                run.read_items(), [record.model_copy(update={"arms": other.arms})]
            )
