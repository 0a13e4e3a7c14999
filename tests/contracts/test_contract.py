"""What every exam promises. One that is in `EXAMS` fails here until `TINY` has a run of it."""

import contextlib
import csv
import json
import os
import random
import shutil
from collections import defaultdict
from decimal import Decimal

import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from echo_core.digests import canonical
from echo_core.errors import AuditError, InputError
from echo_orchestrator.exam import EXAMS
from echo_orchestrator.inputs.plan_files import read_plan
from echo_orchestrator.options import Options
from echo_orchestrator.runs.audit import audit
from echo_orchestrator.runs.export import rows, write
from echo_orchestrator.runs.folder import Run, read_lines
from echo_orchestrator.runs.start import prepare
from fakes.provider import KEY
from support.exams import HOSTILE
from support.forging import claim_another_release, reseal
from support.kit import contents, echo_exam, receipts, report
from support.pages import page_text

SHOWN = HOSTILE.replace("\x1b", "\N{REPLACEMENT CHARACTER}")


@pytest.fixture(params=EXAMS)
def sat(request, sit):
    return sit(request.param)


@pytest.fixture
def copy(sat, tmp_path):
    return shutil.copytree(sat.folder, tmp_path / "copy")


def test_the_report_has_the_promised_fields_and_the_providers_bill(sat):
    found = report(sat.folder)
    assert found["status"] == "complete"
    assert found["standing"] in ("exploratory", "practice")
    assert isinstance(found["cost_usd"], str)
    assert Decimal(found["cost_usd"]) == sat.billed_usd
    assert bool(sat.billed_usd) == bool(sat.tiny.answer)
    green = found["gate"].pop("green")
    assert set(map(type, found["gate"].values())) == {bool}
    assert green is all(found["gate"].values())
    assert found["finding"] in ("helps", "no clear effect", "hurts")
    assert found["finding"] in found["finding_text"]
    assert found["finding_text"] in " ".join(sat.text.split())
    assert found["results"]
    for row in found["results"]:
        assert row.keys() >= {"arm", *sat.tiny.columns.split()}
        assert not row.get("errors")
    assert list(sat.folder.glob("charts/*.svg"))


def test_no_key_and_no_path_of_the_runner_enters_the_run(sat):
    for path, content in contents(sat.folder).items():
        assert KEY.encode() not in content, path
        assert bytes(sat.folder.parent) not in content, path


def timeless(folder, name):
    """Without times, and the digests of files that hold times or the concurrency."""

    def keep(fields):
        aside = ("_s", "records_sha256", "plan_sha256")
        return {key: value for key, value in fields.items() if not key.endswith(aside)}

    return [
        json.loads(line, object_hook=keep) for line in (folder / name).read_bytes().splitlines()
    ]


def test_one_item_at_a_time_gives_the_same_report(sat, tmp_path):
    assert Run.open(sat.folder).frozen.limits.concurrency > 1
    echo_exam(*sat.command, "--concurrency", 1, "--out", tmp_path, env=sat.env)
    for name in ("report.json", "records.jsonl"):
        assert timeless(tmp_path, name) == timeless(sat.folder, name)


@pytest.mark.anyio
async def test_a_stranger_audits_it_and_catches_a_better_story(copy, tmp_path, monkeypatch):
    monkeypatch.setenv("ECHO_CONFIG_DIR", str(tmp_path / "no-keys"))
    monkeypatch.setenv("ECHO_CACHE_DIR", str(tmp_path / "no-cache"))
    assert (await audit(copy)).confirmed
    for path, whole in contents(copy).items():
        path.write_bytes(b"#" + whole)
        with pytest.raises(AuditError, match=path.name):
            await audit(copy)
        path.write_bytes(whole)

    forged = report(copy)
    forged["results"][0]["n"] += 1
    (copy / "report.json").write_bytes(canonical(forged))
    reseal(copy)
    with pytest.raises(AuditError, match="`results` is not what the receipts give"):
        await audit(copy)


def change_one_value(path, draw):
    """A digit, or in a picture or a text with none any byte."""
    data = bytearray(path.read_bytes())
    digits = [at for at, byte in enumerate(data) if chr(byte) in "0123456789"]
    if digits and path.suffix not in (".png", ".gif"):
        at = draw.choice(digits)
        data[at] = ord(draw.choice("123456789".replace(chr(data[at]), "")))
    elif data:
        data[draw.randrange(len(data))] ^= 1
    path.write_bytes(data or b"1")


@pytest.mark.anyio
@pytest.mark.parametrize("release", ["this", "another"])
async def test_no_changed_value_in_a_derived_file_passes(copy, stranger, release, request):
    """FORGERIES sets how many files of each kind are changed, one at a time."""
    if release == "another":
        claim_another_release(copy)
    reseal(copy)
    assert (await audit(copy)).confirmed
    draw, kinds = random.Random(request.node.name), defaultdict(list)
    for path in sorted(contents(copy)):
        top = path.relative_to(copy).parts[0]
        if top not in ("plan.json", "items.jsonl", "receipts.jsonl", "seal.json"):
            kinds[top, path.suffix].append(path)
    for paths in kinds.values():
        for path in draw.choices(paths, k=int(os.environ.get("FORGERIES", "1"))):
            whole = path.read_bytes()
            change_one_value(path, draw)
            reseal(copy)
            with contextlib.suppress(AuditError):
                assert not (await audit(copy)).confirmed, path
                assert release == "another", f"{path} must fail, and not only go unconfirmed"
            path.write_bytes(whole)


@pytest.mark.parametrize("exam", ["qa", "arc2", "arc3", "swebench"])
def test_every_reply_in_its_records_is_named_with_its_key(sit, exam):
    sat = sit(exam)
    run = Run.open(sat.folder)
    records = read_lines(sat.folder / "records.jsonl", run.exam.record_type)
    paid = [line for line in receipts(sat.folder, "receipt") if "text" in line["body"]]
    named = {pair for record in records for pair in run.exam.replies(record)}
    assert named == {(line["key"], line["body"]["text"]) for line in paid}
    assert len(named) == len(sat.calls)


def test_only_an_exam_that_caches_has_the_cache_in_its_receipts(sat):
    text = (sat.folder / "receipts.jsonl").read_text()
    caches = Run.open(sat.folder).exam.caches
    assert ("cached_usd_per_mtok" in text, "cached_tokens" in text) == (caches, caches)


def test_resuming_it_changes_nothing_and_pays_nothing(sat, copy):
    before = contents(copy), len(sat.provider.requests)
    assert "nothing to do" in echo_exam("resume", copy, env=sat.env).text
    assert (contents(copy), len(sat.provider.requests)) == before


def test_a_dry_run_calls_no_model_and_its_worst_case_covers_the_bill(sat, tmp_path):
    calls = len(sat.provider.calls)
    text = echo_exam(*sat.command, "--dry-run", env=sat.env, cwd=tmp_path).text
    assert "Nothing found that would stop the run." in text
    assert len(sat.provider.calls) == calls
    assert not list(tmp_path.iterdir())
    if sat.calls:
        (total,) = (line.split() for line in text.splitlines() if line.startswith("Total"))
        assert len(sat.calls) <= int(total[1])
        assert sat.billed_usd <= Decimal(total[3])


def test_an_unknown_arm_is_refused_and_the_real_ones_are_named(sat):
    options = Options(plan=sat.tiny.plan, arms=("nonesuch",))
    with pytest.raises(InputError, match="no arm 'nonesuch'") as refusal:
        prepare(read_plan(options.plan), options)
    assert all(row["arm"] in str(refusal.value) for row in report(sat.folder)["results"])


def test_the_export_is_one_flat_table_of_all_arms_with_no_formula(sat, tmp_path):
    said = write(sat.folder, tmp_path / "rows.csv")
    with (tmp_path / "rows.csv").open(encoding="utf-8-sig", newline="") as file:
        table = list(csv.DictReader(file))
    assert said == f"{len(table):,} rows"
    assert {tuple(row) for row in rows(Run.open(sat.folder))} == {tuple(table[0])}
    assert {row["arm"] for row in table} == {row["arm"] for row in report(sat.folder)["results"]}
    assert not [cell for row in table for cell in row.values() if cell.startswith("=")]


def test_hostile_text_stays_text(sat):
    markdown = MarkdownIt().enable("table").render((sat.folder / "report.md").read_text())
    html = (sat.folder / "report.html").read_text()
    for page in map(LexborHTMLParser, (markdown, html)):
        assert SHOWN in page.css_first("h1").text()
        assert not page.css("blink, img[src^=http]")
    assert ("<blink>" in page_text(sat.folder)) == bool(sat.calls), "the cases show the replies"
    assert SHOWN in sat.text
    assert "\x1b" not in sat.text
