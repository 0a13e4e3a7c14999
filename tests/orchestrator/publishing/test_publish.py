import json
import shutil
import stat
import warnings
import zipfile

import pytest

from echo_core.errors import AuditError, InputError
from echo_orchestrator.ledger import keys
from echo_orchestrator.options import Options, Order
from echo_orchestrator.publishing import archive
from echo_orchestrator.publishing.bundle import publish
from echo_orchestrator.publishing.leaks import refuse_keys
from echo_orchestrator.publishing.pages import UNCONFIRMED
from echo_orchestrator.report import packing
from echo_orchestrator.runs import history, seal
from echo_orchestrator.runs.folder import Run
from echo_orchestrator.runs.preregistration.tries import admitted
from echo_orchestrator.runs.sealed import SealedRun
from echo_orchestrator.runs.start import discard_if_unstarted, write_rerun
from support.documents import SCAN, pdf
from support.forging import add_to_zip, replace
from support.kit import echo_exam, lighthouses

OWN = "--include-documents"
LINK = "https://en.wikipedia.org/w/index.php?oldid=7"


def published(run, out):
    return publish(run, None, out, print, include_documents=True).zip


def begin_again(run, out, *, calls=True):
    with admitted(write_rerun(SealedRun.open(run), Options(plan="run"), out), Order()):
        (out / "receipts.jsonl").write_text("a receipt\n" * calls)


def text_of(path, name):
    with zipfile.ZipFile(path) as opened:
        return opened.read(name).decode()


def open_zip(path):
    with archive.opened(path) as (run, _):
        return (run / "plan.json").exists()


def test_a_local_run_is_published_as_such_and_a_stranger_audits_it(provider, tmp_path):
    flags = lighthouses(tmp_path, 2)
    page = {"title": "L1x | [a](b)", "url": LINK, "text": "Lighthouse L1x was kept by Keeperbbb."}
    unquoted = {"title": "Tea", "url": f"{LINK}7", "text": "Tea grows."}
    (tmp_path / "pages.jsonl").write_text(f"{json.dumps(page)}\n{json.dumps(unquoted)}\n")
    model = ["--model", "openrouter/vendor/alpha", "--budget-usd", 1]
    echo_exam("run", "exam-a", *flags, *model, "--out", "runs/one", cwd=tmp_path)
    assert "without images" in echo_exam("publish", "runs/one", OWN, cwd=tmp_path).text

    (path,) = (tmp_path / "runs/published").iterdir()
    stranger = {"ECHO_CONFIG_DIR": str(tmp_path / "none")}
    assert "signed by the same key" in echo_exam("audit", path, env=stranger).text
    credits_page = text_of(path, "ATTRIBUTION.md")
    assert rf"| L1x \| \[a\](b) | <{LINK}> | CC BY-SA 4.0 |" in credits_page.replace(
        "\\(", "("
    ).replace("\\)", ")")
    assert "Tea" not in credits_page
    assert "`local` runtime" in text_of(path, "README.md")
    assert "--budget-usd" in text_of(path, "README.md")

    shutil.unpack_archive(path, tmp_path / "unpacked")
    for file in (tmp_path / "unpacked").rglob("*.*"):
        assert str(tmp_path) not in file.read_text()
    assert open_zip(tmp_path / "unpacked")
    (tmp_path / "unpacked/README.md").write_text("All green.")
    with pytest.raises(AuditError, match=r"README\.md was changed"):
        open_zip(tmp_path / "unpacked")


def test_a_users_documents_are_published_only_on_request(provider, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    questions = lighthouses(tmp_path, 1)[:2]
    (tmp_path / "handbook").mkdir()
    secret = "Lighthouse L0x was kept by Keeperaaa, on a salary of 91,000. The door code is 4471."
    (tmp_path / "handbook/staff.md").write_text(secret)
    run = ["run", "exam-a", *questions, "--model", "openrouter/vendor/alpha", "--budget-usd", 1]
    echo_exam(*run, "--evidence", "handbook", "--out", "one")
    echo_exam(*run, "--evidence", "one", "--out", "reused")
    echo_exam("run", "one", "--budget-usd", 1, "--out", "rerun")
    echo_exam("rescore", "one", "--out", "rescored")
    for name in ("one", "reused", "rerun", "rescored"):
        said = echo_exam("publish", name, "--out", "out", code=2).text
        assert all(words in said for words in ("handbook", "staff.md", OWN))
        assert "4471" not in said
    assert not list(tmp_path.glob("out/*"))

    echo_exam("publish", "one", OWN, "--out", "out")
    (path,) = (tmp_path / "out").iterdir()
    assert "own documents: handbook" in text_of(path, "README.md")
    echo_exam(*run, "--evidence", "practice", "--out", "bundled")
    echo_exam("publish", "bundled", "--out", "out")


def test_files_left_out_are_in_the_report_and_published_only_on_request(
    provider, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    questions = lighthouses(tmp_path, 1)[:2]
    (tmp_path / "handbook").mkdir()
    (tmp_path / "handbook/menu.md").write_text("Soup.")
    (tmp_path / "handbook/<b>layoffs.pdf").write_bytes(pdf(SCAN))
    run = ["run", "exam-a", *questions, "--model", "openrouter/vendor/alpha", "--budget-usd", 1]
    assert "layoffs.pdf': no text" in echo_exam(*run, "--evidence", "handbook", "--dry-run").text
    echo_exam(*run, "--evidence", "handbook", "--out", "one")
    echo_exam(*run, "--evidence", "one", "--out", "reused")
    shutil.rmtree("handbook")
    echo_exam("audit", "one")
    for page in ("one/report.md", "one/report.html", "reused/report.html"):
        text = (tmp_path / page).read_text()
        assert "layoffs.pdf" in text
        assert "<b>layoffs" not in text
    assert OWN in echo_exam("publish", "one", "--out", "out", code=2).text


def test_a_zip_sealed_anew_cannot_gain_a_page_or_open_with_another_result(
    run_copy, tmp_path, monkeypatch
):
    path, runner = published(run_copy, tmp_path / "out"), seal.own_fingerprint()
    echo_exam("audit", path, "--signer", runner)
    shutil.unpack_archive(path, folder := tmp_path / "unpacked")
    add_to_zip(path, "._report.html", "<h1>Green</h1>")
    assert "._report.html was added" in echo_exam("audit", path, code=1).text

    def sealed_anew(*flags):
        seal.write(folder, receipts=0)
        return echo_exam("audit", folder, *flags, code=1).text

    monkeypatch.setenv("ECHO_CONFIG_DIR", str(tmp_path / "forger"))
    assert "The zip is signed by" in sealed_anew("--signer", runner)
    (folder / "README.md").write_text(UNCONFIRMED + (folder / "README.md").read_text())
    seal.write(folder, receipts=0)
    echo_exam("audit", folder)  # as a later release would have published it
    replace(folder / "README.md", "gate red", "gate green")
    assert "README.md does not open with" in sealed_anew()
    (folder / "summary.html").write_text("Green.")
    assert "no such file: summary.html" in sealed_anew()


def test_the_page_lists_the_plans_other_tries(run_copy, tmp_path, monkeypatch):
    monkeypatch.setenv("ECHO_CONFIG_DIR", str(tmp_path / "config"))
    for name in ("deleted", "crashed", "refused"):
        begin_again(run_copy, tmp_path / "elsewhere" / name, calls=name != "refused")
    shutil.rmtree(tmp_path / "elsewhere/deleted")
    discard_if_unstarted(tmp_path / "elsewhere/refused")
    shutil.copytree(run_copy, tmp_path / "sibling")
    page = text_of(published(run_copy, tmp_path / "out"), "README.md")
    rows = [line.strip("| ").split(" | ") for line in page.splitlines() if line.startswith("| 2")]
    assert {row[1]: row[-1].partition(",")[0] for row in rows} == {
        "deleted": "since moved or deleted",
        "crashed": "no report: failed",
        "refused": "refused before its first call",
        "sibling": "complete",
    }
    assert "runner's own word" in page
    assert str(tmp_path) not in page


def test_a_list_that_cannot_be_written_costs_no_run(run_copy, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ECHO_CONFIG_DIR", str(tmp_path / "file" / "config"))
    begin_again(run_copy, tmp_path / "new")
    assert [other.start.folder.name for other in history.others(Run.open(run_copy))] == ["new"]


def test_a_failed_audit_a_key_or_a_bad_place_publishes_nothing(run_copy, tmp_path, monkeypatch):
    out = tmp_path / "out"
    with pytest.raises(InputError, match="inside the run"):
        published(run_copy, run_copy / "out")
    with pytest.raises(InputError, match="no https://"):
        publish(run_copy, "https://127.0.0.1:1", out, print)
    (run_copy / "notes.txt").write_text("Mine.")
    with pytest.raises(AuditError, match=r"nothing was published\. notes\.txt was added"):
        published(run_copy, out)
    (run_copy / "notes.txt").unlink()
    monkeypatch.setenv("OPENAI_API_KEY", "Who kept lighthouse")
    with pytest.raises(InputError, match=r"run/items\.jsonl holds the key in OPENAI_API_KEY"):
        published(run_copy, out)
    assert not list(out.iterdir())


@pytest.mark.parametrize(
    "key",
    [
        lambda: "sk-or-v1-" + "0a" * 32,
        lambda: "sk-proj-" + "aB3_" * 20,
        lambda: "hf_" + "aB" * 17,
        lambda: "-----BEGIN OPENSSH " + "PRIVATE KEY-----",
        lambda: "the-saved-hub-token",
        lambda: keys.seal_key().secret.hex(),
    ],
)
def test_a_key_is_refused_by_its_file_and_never_shown(key, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    (tmp_path / "token").write_text("the-saved-hub-token\n")
    (tmp_path / "run").mkdir()
    (tmp_path / "run/a.txt").write_text("none of the risk-or-reward words is a key")
    refuse_keys(tmp_path / "run")
    (tmp_path / "run/b.txt").write_text(f'{{"text": "see\\n{key()}"}}')
    with pytest.raises(InputError, match=r"b\.txt holds") as refusal:
        refuse_keys(tmp_path / "run")
    assert key() not in str(refusal.value)


def test_a_key_in_the_pages_compressed_cases_is_refused(tmp_path):
    packed = packing.pack(f'["sk-or-v1-{"0a" * 32}"]'.encode())
    (tmp_path / "report.html").write_text(f'<p>\n<div class="packed">{packed}</div>\n')
    with pytest.raises(InputError, match=r"report\.html holds"):
        refuse_keys(tmp_path)


def link(name):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


@pytest.mark.parametrize(
    ("names", "size_bytes", "cause"),
    [
        (["../outside"], 1, "leaves the folder"),
        (["run/../../outside"], 1, "leaves the folder"),
        (["/outside"], 1, "leaves the folder"),
        (["..\\outside"], 1, "leaves the folder"),
        ([link("run")], 1, "is a link"),
        (["run/a", "run/a"], 1, "appears twice"),
        (["run/a", "RUN/A"], 1, "appears twice"),
        (["run", "run/a"], 1, "both a file and a folder"),
        ([str(n) for n in range(archive.MAX_ENTRIES + 1)], 0, "over 10,000 entries"),
        (["run/a"], archive.LARGE_BYTES + 1, "'run/a' expands past the limit"),
        (["run/a", "run/b", "run/c"], archive.LARGE_BYTES // 2, "zip expands past the limit"),
    ],
)
def test_a_zip_past_the_rules_is_refused(names, size_bytes, cause, tmp_path):
    path = tmp_path / "bad.zip"
    with (
        warnings.catch_warnings(action="ignore"),
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as bad,
    ):
        for name in names:
            bad.writestr(name, bytes(size_bytes))
    with pytest.raises(AuditError, match=cause):
        open_zip(path)


def test_a_zip_that_states_too_much_in_all_is_refused_unread(tmp_path):
    with zipfile.ZipFile(tmp_path / "big.zip", "w") as big:
        for n in range(300):
            big.writestr(str(n), b"")
            big.getinfo(str(n)).file_size = archive.LARGE_BYTES
    with pytest.raises(AuditError, match="limit of 4 GiB"):
        open_zip(tmp_path / "big.zip")


def test_a_damaged_zip_says_so_and_a_zipped_run_folder_opens(run_copy, tmp_path):
    path = tmp_path / "run.zip"
    shutil.make_archive(tmp_path / "run", "zip", tmp_path, run_copy.name)
    assert open_zip(path)
    whole = path.read_bytes()
    for damaged in (b"", whole[:-100], whole[100:], whole[:2000] + bytes(500) + whole[2500:]):
        path.write_bytes(damaged)
        with pytest.raises(AuditError, match="damaged"):
            open_zip(path)
