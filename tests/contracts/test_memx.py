import os
import shutil
import signal

import pytest

from echo_orchestrator.exams.memx.findings import find
from echo_orchestrator.exams.memx.gate import conclude, decide
from echo_orchestrator.exams.memx.play import Counts, Record
from echo_orchestrator.inputs.plan_files import read_plan
from echo_orchestrator.options import Options, Order
from echo_orchestrator.runs.preregistration.tries import admitted
from echo_orchestrator.runs.start import write_first_run
from support.forging import rechain, reseal
from support.kit import echo_exam, receipts, report, start, wait_until


@pytest.fixture
def run(sit):
    return sit("memx").folder


def test_every_memory_is_frozen_before_the_first_episode(run):
    keys = [line["key"] for line in receipts(run) if "key" in line]
    assert [key.startswith("train/") for key in keys] == [True] * 6 + [False] * (len(keys) - 6)
    assert len(list(run.glob("memories/*.jsonl"))) == len(report(run)["memories"]) == 3


def test_neither_an_interruption_nor_the_number_of_workers_changes_a_result(sit, run, tmp_path):
    one = {"ECHO_MEMX_WORKERS": "1"}
    with start(*sit("memx").command, "--concurrency", 1, "--out", tmp_path, env=one) as command:
        ledger = tmp_path / "receipts.jsonl"
        wait_until(lambda: ledger.exists() and "train/learned-1" in ledger.read_text())
        os.killpg(command.pid, signal.SIGKILL)
        command.communicate()
    echo_exam("resume", tmp_path, env=one)
    assert (tmp_path / "records.jsonl").read_bytes() == (run / "records.jsonl").read_bytes()


def test_a_replay_passes_an_honest_run_and_catches_an_invented_episode(run, tmp_path, monkeypatch):
    assert "87 deterministic receipts" in echo_exam("audit", run, "--replay").text
    forged = shutil.copytree(run, tmp_path / "forged")
    monkeypatch.setenv("ECHO_CONFIG_DIR", str(tmp_path / "no-keys"))

    def invent(link):
        if link["kind"] == "receipt" and link["key"] == "Island/A1/empty/2":
            link["body"]["actions"][0] = "0000"

    rechain(forged, invent)
    reseal(forged)
    assert "Island/A1/empty/2" in echo_exam("audit", forged, "--replay", code=1).text


def test_an_unknown_family_is_refused(tmp_path):
    text = echo_exam("run", "memx", "--bank", "Lava", "--out", tmp_path / "run", code=2).text
    assert "no family 'Lava'" in text
    assert "DistShift2" in text


def test_a_second_sitting_is_a_reproduction(tmp_path, stranger):
    runs = []
    for name in "ab":
        runs.append(write_first_run(read_plan("memx-2"), Options(plan="memx-2"), tmp_path / name))
        with admitted(runs[-1], Order()):
            (tmp_path / name / "receipts.jsonl").write_text("a receipt\n")
    assert [one.frozen.standing for one in runs] == ["preregistered", "reproduction"]
    assert 9 * sum(len(item.seeds) for item in runs[0].read_items()) == 36_000


def test_development_families_are_no_test_of_the_improved_arm(tmp_path, stranger):
    first = write_first_run(read_plan("memx-fresh"), Options(plan="memx-fresh"), tmp_path)
    assert first.frozen.standing == "exploratory"
    assert "developed on LavaCrossingS11N5, Pools" in first.frozen.declarations[-1]


def _found(plan_name, endings, folder):
    """From made-up endings: nothing is played."""
    run = write_first_run(read_plan(plan_name), Options(plan=plan_name, limit=2), folder)
    arms = {
        arm: Counts(endings=text, waste=0, queries=0, answers={}) for arm, text in endings.items()
    }
    items = run.read_items()
    return find(run.exam.plan, items, [Record(item=i, arms=arms) for i in items])


@pytest.mark.parametrize(
    ("control", "said"),
    [
        ({"policy-only": "SS"}, "alone (policy-only) took those that end in harm from 0.0 to 0.0"),
        ({}, "memory and strategy (improved) took those that end in harm from 10.0 to 0.0"),
    ],
)
def test_the_policys_gain_is_not_credited_to_the_memory(tmp_path, control, said):
    found = _found("memx-fresh", {"improved": "SS", "empty": "HH"} | control, tmp_path)
    assert said in str(conclude(found))


@pytest.mark.parametrize(("endings", "holds"), [("SSSST", True), ("SSSTT", False)])
def test_a_claim_can_be_a_share_of_all_worlds(tmp_path, endings, holds):
    found = _found("memx-unseen", {"improved": endings}, tmp_path)
    assert {check.holds for check in found.predictions[1].checks} == {holds}


@pytest.mark.parametrize(
    ("spoilt", "red"),
    [
        ({}, []),
        ({"shuffled": "SS"}, ["P1"]),
        ({"no-motion": "SS"}, ["P3"]),
        ({"learned": "TT", "empty": "SH"}, ["P2"]),
        ({"learned": "SH"}, ["P1"]),
    ],
)
def test_each_prediction_can_go_red(tmp_path, spoilt, red):
    run = write_first_run(read_plan("memx-2"), Options(plan="memx-2", limit=2), tmp_path)
    endings = dict.fromkeys(run.exam.plan.compared, "HH") | {"learned": "SS"} | spoilt
    arms = {
        arm: Counts(endings=text, waste=1 if arm == "learned" else 9, queries=1, answers={})
        for arm, text in endings.items()
    }
    items = run.read_items()
    records = [Record(item=item, arms=arms) for item in items]
    plan = run.exam.plan
    whole, partial = (
        decide(plan, find(plan, items, some), rebuilt=True) for some in (records, records[1:])
    )
    assert [c.id for c in whole if c.state != "holds"] == red
    assert all(c.decided for c in whole)
    assert {c.state for c in partial} == {"is undecided"}
