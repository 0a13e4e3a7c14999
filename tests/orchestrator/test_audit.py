import json
import random

import pytest

from echo_core.errors import AuditError
from echo_orchestrator import seal
from echo_orchestrator.audit import audit
from support.forging import rechain, reseal
from support.kit import echo_exam, report

pytestmark = pytest.mark.anyio


@pytest.fixture
def stranger(tmp_path, monkeypatch):
    monkeypatch.setenv("ECHO_CONFIG_DIR", str(tmp_path / "no-keys"))
    monkeypatch.setenv("ECHO_CACHE_DIR", str(tmp_path / "no-cache"))


def test_a_stranger_audits_a_copy_and_sees_who_signed(run_copy, tmp_path):
    (run_copy / ".DS_Store").write_text("a file manager was here")
    bare = {"ECHO_CONFIG_DIR": str(tmp_path / "none"), "ECHO_CACHE_DIR": str(tmp_path / "none")}
    text = echo_exam("audit", run_copy, env=bare).text
    assert "The audit passed." in text
    assert seal.own_fingerprint() in text
    assert not (tmp_path / "none").exists()


async def test_one_changed_byte_in_any_file_fails_and_names_it(run_copy):
    rng = random.Random(1)
    paths = [path for path in run_copy.rglob("*") if path.is_file()]
    assert len(paths) == 12
    for path in paths:
        whole = path.read_bytes()
        for at in [0, len(whole) - 1, *rng.sample(range(len(whole)), 25)]:
            path.write_bytes(
                whole[:at] + bytes([whole[at] ^ rng.choice([1, 32, 128])]) + whole[at + 1 :]
            )
            with pytest.raises(AuditError, match=path.name):
                await audit(run_copy)
        path.write_bytes(whole)
    assert (await audit(run_copy)).recomputed


@pytest.mark.parametrize(
    ("change", "place"),
    [
        (lambda lines: lines[:4] + lines[5:], "line 5: entry 6 stands here"),
        (lambda lines: [*lines[:6], lines[7], lines[6], *lines[8:]], "line 7: entry 8"),
        (lambda lines: lines[:-3], "ends after line 63, but 66 were sealed"),
        (lambda lines: [*lines[:-1], lines[-1][:20]], "ends after line 65"),
    ],
    ids=["dropped", "reordered", "cut off", "torn"],
)
async def test_missing_or_moved_receipts_are_named_by_line(run_copy, change, place):
    path = run_copy / "receipts.jsonl"
    path.write_bytes(b"".join(change(path.read_bytes().splitlines(keepends=True))))
    with pytest.raises(AuditError, match=f"receipts.jsonl.*{place}"):
        await audit(run_copy)


def test_a_failed_audit_exits_1(run_copy):
    (run_copy / "extra.txt").write_text("x")
    assert "extra.txt was added" in echo_exam("audit", run_copy, code=1).text


@pytest.mark.parametrize(
    "name",
    ["report.html", "report.md", "records.jsonl", "provenance.json", "plan.json", "items.jsonl"],
)
async def test_no_file_can_tell_another_story_under_a_new_seal(run_copy, stranger, name):
    with (run_copy / name).open("a") as file:
        file.write(" ")
    reseal(run_copy)
    with pytest.raises(AuditError, match=name):
        await audit(run_copy)


async def test_a_rewritten_chain_is_caught_by_the_owners_hmacs(run_copy):
    rechain(run_copy, lambda link: None)
    reseal(run_copy)
    with pytest.raises(AuditError, match="line 1: its HMAC"):
        await audit(run_copy)


async def test_another_versions_run_is_checked_in_part_and_says_so(run_copy, stranger):
    def older(link):
        if link["kind"] == "open":
            link["host"] |= {"source_sha256": "a" * 64, "kit_version": "0.0.1"}

    rechain(run_copy, older)
    reseal(run_copy)
    text = echo_exam("audit", run_copy).text
    assert "IN PART" in text
    assert "echo-exam 0.0.1" in text
    assert "grades, counts, cost and gate were recomputed" in text
    for field, forge in (("gate", turn_the_gate), ("results", add_a_right_answer)):
        forged = report(run_copy)
        forge(forged)
        (run_copy / "report.json").write_text(json.dumps(forged))
        reseal(run_copy)
        with pytest.raises(AuditError, match=f"`{field}` does not add up"):
            await audit(run_copy)


def turn_the_gate(forged):
    first = forged["conditions"][0]
    first["holds"] = forged["gate"][first["id"]] = not first["holds"]
    forged["gate"]["green"] = all(condition["holds"] for condition in forged["conditions"])


def add_a_right_answer(forged):
    forged["results"][0]["correct"] += 1
