import gzip
import io
import json
import tarfile

import pytest
from starlette.applications import Starlette
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from echo_core.digests import digest
from echo_core.errors import InputError
from echo_orchestrator.exams.arc2 import task_files, tasks
from echo_orchestrator.exams.arc2.plan import ArcPlan
from fakes.server import serving

PAIR = {"input": [[0, 1]], "output": [[1, 0]]}
TASK = {"train": [PAIR, PAIR], "test": [PAIR]}
TEXT = json.dumps(TASK)


@pytest.fixture(autouse=True)
def _offline(monkeypatch, tmp_path):
    monkeypatch.setenv("ECHO_ARC_URL", "http://127.0.0.1:1/tasks.tar.gz")
    monkeypatch.setenv("ECHO_CACHE_DIR", str(tmp_path / "cache"))


def load(data_dir=None, sample=None, questions=None, **more):
    plan = ArcPlan(name="test", exam="arc2", title="Test", **more)
    return tasks.load(plan, data_dir=data_dir, sample=sample, questions=questions)


def ids(bank):
    return [task.id for task in bank.items]


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def packed(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


@pytest.fixture
def github(monkeypatch):
    """The replies that the archive's address will give, each one once."""
    replies = []
    routes = [
        Route("/archive", lambda _: RedirectResponse("/moved")),
        Route("/moved", lambda _: replies.pop(0)),
    ]
    with serving(Starlette(routes=routes)) as url:
        monkeypatch.setenv("ECHO_ARC_URL", f"{url}/archive")
        yield replies


@pytest.mark.parametrize(("split", "count", "outputs"), [("exam", 120, 167), ("dev", 1000, 1076)])
def test_the_published_tasks_match_their_pins(split, count, outputs, shared_data):
    bank = load(shared_data, split=split, dev_size=None)
    assert (len(bank.items), sum(len(task.test) for task in bank.items)) == (count, outputs)
    assert bank.declarations == ()


def test_the_repository_is_downloaded_once(github, shared_data):
    with tarfile.open(shared_data / "arc-agi-2/evaluation.tar.gz") as archive:
        files = {
            f"ARC-AGI-2-{tasks.COMMIT}/data/{one.name}": archive.extractfile(one).read().decode()
            for one in archive
            if one.isfile()
        }
    github.append(Response(packed(files)))
    first = load()
    assert len(first.items) == 120
    assert load() == first


def test_a_bad_download_is_refused_and_not_kept(github, tmp_path, monkeypatch):
    monkeypatch.setattr(tasks, "MAX_DOWNLOAD_BYTES", 1000)
    for reply, cause in [
        (Response(status_code=404), "HTTP 404"),
        (Response("<html>Sign in</html>"), "damaged"),
        (Response("x" * 1001), "over"),
        (Response(packed({"r/data/evaluation/a.json": TEXT})), "not the pinned"),
    ]:
        github.append(reply)
        with pytest.raises(InputError, match=f"{cause}.*--data DIR"):
            load()
        assert not list((tmp_path / "cache/datasets").iterdir())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "Cannot fetch.*--data DIR"),
        ({"bank": "own"}, "--questions DIR"),
    ],
)
def test_tasks_out_of_reach_name_the_next_step(arguments, cause):
    with pytest.raises(InputError, match=cause):
        load(**arguments)


@pytest.mark.parametrize(
    "files",
    [
        {"arc-agi-2/evaluation.tar.gz": packed({"evaluation/a.json": TEXT, "../b.json": TEXT})},
        {"arc-agi-2/evaluation/a.json": TEXT},
        {"ARC-AGI-2/data/evaluation/a.json": TEXT},
        {"data/evaluation/a.json": TEXT, "data/training/b.json": TEXT},
    ],
)
def test_other_tasks_under_data_are_used_and_declared(files, tmp_path):
    bank = load(write(tmp_path, files))
    assert bank.sha256 == digest([{"id": "a", **TASK}])
    assert "not the pinned" in bank.declarations[0]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "is missing"),
        ({"evaluation.tar.gz": packed({"evaluation/a.json": TEXT})[:-20]}, "whole copy"),
        ({"evaluation.tar.gz": gzip.compress(bytes(2**20 + 1))}, "unpacks to over"),
        ({"evaluation.tar.gz": packed({"training/a.json": TEXT})}, "no task file"),
    ],
)
def test_bad_data_is_refused_with_its_cause(files, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(task_files, "MAX_TOTAL_BYTES", 2**20)
    with pytest.raises(InputError, match=cause):
        load(write(tmp_path, files))


@pytest.fixture
def data(tmp_path):
    names = [f"{part}/{part[0]}{n}.json" for part in ("evaluation", "training") for n in range(9)]
    return write(tmp_path / "data", dict.fromkeys(names, TEXT))


def test_each_split_is_drawn_from_its_own_tasks_by_the_seed(data):
    exam, dev = ids(load(data, exam_size=4, limit=1)), ids(load(data, split="dev", dev_size=3))
    assert [one[0] for one in exam + dev] == list("eeeettt")
    assert exam == ids(load(data))[:4] != ids(load(data, exam_size=4, seed=1))


@pytest.mark.parametrize(
    "sample", [["e7", "e2"], {"arc-agi-2": {"exam": ["e7", "e2"], "dev": ["t1"]}}]
)
def test_a_sample_chooses_the_tasks(sample, data):
    write(data, {"sample": json.dumps(sample)})
    assert ids(load(data, data / "sample")) == ["e7", "e2"]


@pytest.mark.parametrize(
    ("sample", "cause"),
    [(["t1"], "does not have: t1"), (["e1", "e1"], "more than once"), ([], "no exam task")],
)
def test_a_bad_sample_is_refused_with_its_cause(sample, cause, data):
    write(data, {"sample": json.dumps(sample)})
    with pytest.raises(InputError, match=cause):
        load(data, data / "sample")


def test_each_practice_task_follows_one_rule():
    rules = {
        "blue-to-red": lambda grid: tuple(tuple(2 * cell for cell in row) for row in grid),
        "top-row": lambda grid: grid[:1],
        "upside-down": lambda grid: grid[::-1],
    }
    bank = load(bank="practice")
    assert ids(bank) == list(rules)
    for task in bank.items:
        assert all(rules[task.id](pair.input) == pair.output for pair in task.train + task.test)


@pytest.mark.parametrize(
    "files",
    [
        {"a.json": "\ufeff" + json.dumps(TASK, indent=2).replace("\n", "\r\n")},
        {"a.JSON": TEXT.upper()},
        {"a.json": json.dumps({"name": "x", "Name": "y", **TASK})},
        {"a.json": TEXT, "._a.json": b"\0\5", "README.md": "Mine."},
    ],
)
def test_a_task_as_people_save_it_reads_as_a_clean_one(files, tmp_path):
    assert load(questions=write(tmp_path, files)).sha256 == digest([{"id": "a", **TASK}])


def test_all_of_a_folder_is_used_in_order_or_one_file(tmp_path):
    write(tmp_path, dict.fromkeys(["b.json", "a-1.json", "a.json"], TEXT))
    assert ids(load(questions=tmp_path, exam_size=1)) == ["a", "a-1", "b"]
    assert ids(load(questions=tmp_path / "b.json")) == ["b"]


def with_output(grid):
    return json.dumps({**TASK, "train": [PAIR, {**PAIR, "output": grid}]})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (with_output([[1, 2], [3]]), "train example 2's output is ragged"),
        (with_output([]), "train example 2's output is empty"),
        (with_output([[0] * 31]), "train example 2's output is oversized"),
        (with_output([[1.5]]), "train example 2's output has a non-integer"),
        (with_output([[True]]), "non-integer"),
        (with_output([[10]]), "colours are 0 to 9"),
        (json.dumps({**TASK, "test": [{"input": [[1]]}]}), "test example 1 has no output"),
        (json.dumps({**TASK, "test": [3]}), "test example 1 is not an object"),
        (json.dumps({**TASK, "train": []}), 'no "train" list'),
        (json.dumps({**TASK, "train": [PAIR] * 21}), "21 train examples"),
        (json.dumps({**TASK, "Test": []}), 'two keys named "test"'),
        (TEXT[:-1], "line 1.*broken JSON"),
        ("[" * 100_000, "broken JSON"),
        ("[]", "not a JSON object"),
        (b'{"\xe9": 1}', "not UTF-8"),
        (" " * (task_files.MAX_FILE_BYTES + 1), "over 4 MiB"),
    ],
    ids=lambda value: ascii(value[-24:]),
)
def test_a_bad_task_names_its_file_place_and_fault(text, cause, tmp_path):
    with pytest.raises(InputError, match=rf"bad\.json.*{cause}"):
        load(questions=write(tmp_path, {"a.json": TEXT, "bad.json": text}))


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ([], "No such file"),
        (["inner/a.json"], "no task file"),
        (["a.json/b.json"], "not a plain file"),
        (["a\n.json"], "Rename the file"),
        (["a.json", "b.json", "c.json"], "over 2 task files"),
    ],
)
def test_a_bad_folder_is_refused_with_its_cause(names, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(task_files, "MAX_TASKS", 2)
    with pytest.raises(InputError, match=cause):
        load(questions=write(tmp_path / "mine", dict.fromkeys(names, TEXT)))


def test_two_tasks_cannot_share_an_id(tmp_path):
    archive = packed({"evaluation/a.json": TEXT, "evaluation/a.JSON": TEXT})
    with pytest.raises(InputError, match="same id"):
        load(write(tmp_path, {"evaluation.tar.gz": archive}))
