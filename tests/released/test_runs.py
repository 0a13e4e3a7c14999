"""Runs that an earlier version sealed. When one of these fails, mend the kit and not the run."""

import json
import shutil
from pathlib import Path

import pytest

from echo_core.digests import canonical
from echo_core.errors import AuditError
from echo_orchestrator.audit import audit
from echo_orchestrator.exam import EXAMS
from echo_orchestrator.folder import RECEIPTS, Run
from echo_orchestrator.ledger.journal import reading
from echo_orchestrator.report.build import replay
from support.forging import reseal
from support.kit import echo_exam, report

RUNS = sorted(Path(__file__).parent.glob("format-*/*"))

pytestmark = pytest.mark.anyio


@pytest.fixture(params=RUNS, ids=lambda run: f"{run.parent.name}-{run.name}")
def run(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "run")


def as_far_as(stored, now):
    """`now`, without the fields that were added since."""
    if isinstance(stored, dict) and isinstance(now, dict):
        return {name: as_far_as(stored[name], now[name]) for name in stored.keys() & now.keys()}
    if isinstance(stored, list) and isinstance(now, list) and len(stored) == len(now):
        return list(map(as_far_as, stored, now))
    return now


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_every_exam_has_one():
    assert {Run.open(run).exam.plan.exam for run in RUNS} == EXAMS.keys()


def test_it_can_be_audited_exported_and_resumed(run, tmp_path):
    before = contents(run)
    assert "The audit passed" in echo_exam("audit", run).text
    echo_exam("export", run, "--out", tmp_path / "rows.csv")
    table = (tmp_path / "rows.csv").read_text("utf-8-sig")
    assert all(f'"{row["arm"]}"' in table for row in report(run)["results"])
    assert "nothing to do" in echo_exam("resume", run).text
    assert contents(run) == before


async def test_its_receipts_still_give_its_results(run):
    """An audit falls back on counting once a page looks different. The science may not drift."""
    opened = Run.open(run)
    with reading(run / RECEIPTS) as journal:
        built = await replay(opened, opened.read_items(), journal)
    now = built.report(rebuilt=True).to_json()
    now["records"] = [record.model_dump(mode="json") for record in built.records]
    stored = {name: report(run)[name] for name in ("status", "cost_usd", "gate", "results")}
    stored["records"] = list(map(json.loads, (run / "records.jsonl").read_bytes().splitlines()))
    assert as_far_as(stored, now) == stored


async def test_a_changed_count_is_caught_even_under_a_new_seal(run):
    forged = report(run)
    row = forged["results"][0]
    row[next(name for name in ("correct", "levels", "resolved", "successes") if name in row)] += 1
    (run / "report.json").write_bytes(canonical(forged))
    with pytest.raises(AuditError, match=r"report\.json was changed after sealing"):
        await audit(run)
    reseal(run)
    with pytest.raises(AuditError, match="`results`"):
        await audit(run)
