import random

import pytest

from echo_core.errors import AuditError
from echo_orchestrator.runs import seal
from echo_orchestrator.runs.audit import audit
from support.forging import claim_another_release, rechain, reseal
from support.kit import echo_exam, lighthouses

pytestmark = pytest.mark.anyio


def test_a_stranger_audits_a_copy_and_sees_who_signed(run_copy, tmp_path):
    (run_copy / ".DS_Store").write_text("a file manager was here")
    (run_copy / "charts/Thumbs.db").write_bytes(bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504))
    (run_copy / "._report.html").write_bytes(seal.APPLE_DOUBLE + b"Mac OS X" + bytes(99))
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
    assert (await audit(run_copy)).confirmed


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


@pytest.mark.parametrize(
    ("kind", "change", "fault"),
    [
        ("reserve", lambda link: link["body"].update(hint="It is B."), "not the request"),
        ("receipt", lambda link: link["body"].update(cost_usd="9"), "not its outcome's"),
    ],
)
async def test_a_body_must_fit_its_line(run_copy, stranger, kind, change, fault):
    rechain(run_copy, lambda link: link["kind"] == kind and change(link))
    reseal(run_copy)
    with pytest.raises(AuditError, match=fault):
        await audit(run_copy)


def test_a_claim_to_another_release_alone_changes_nothing(run_copy, stranger):
    claim_another_release(run_copy)
    reseal(run_copy)
    assert "The audit passed." in echo_exam("audit", run_copy).text


def test_other_libraries_are_another_release_and_are_named(run_copy, stranger):
    def older(link):
        if link["kind"] == "open":
            link["host"]["libraries"]["matplotlib"] = "3.0.1"

    rechain(run_copy, older)
    reseal(run_copy)
    assert "pip install matplotlib==3.0.1\n" in echo_exam("audit", run_copy, code=4).text


def test_a_signer_is_checked_in_any_spelling_and_never_by_a_part(run_copy):
    own = seal.own_fingerprint()
    for same in (own, f" {own.upper()} ", own.removeprefix("SHA256:")):
        assert "--signer" not in echo_exam("audit", run_copy, "--signer", same).text
    for other in (f"SHA256:{'0' * 64}", own[:-1], ""):
        assert own in echo_exam("audit", run_copy, "--signer", other, code=1).text
    assert "keeps none" in echo_exam("audit", run_copy, "--frozen", "0" * 64, code=1).text


def test_a_file_that_strays_into_a_running_run_is_not_sealed_with_it(provider, tmp_path):
    out = tmp_path / "run"
    provider.fault = lambda body: (out / "notes.txt").touch()
    model = ["--model", "openrouter/vendor/alpha", "--budget-usd", 1]
    echo_exam("run", "exam-a", *lighthouses(tmp_path, 1), *model, "--out", out)
    assert "notes.txt was added" in echo_exam("audit", out, code=1).text
    (out / "notes.txt").unlink()
    echo_exam("audit", out)
