import json
import socket

import pytest

from echo_core.harness import Evaluation
from echo_grader.harness import logs
from echo_grader.harness.evaluating import evaluate
from echo_orchestrator.exams.swebench import banks
from echo_orchestrator.exams.swebench.plan import SwePlan


def items_of(bank, data_dir=None):
    plan = SwePlan(name="all", exam="swebench", title="All", bank=bank, dev_size=0, exam_size=500)
    return banks.load(plan, data_dir=data_dir, sample=None).items


@pytest.fixture
def evaluation():
    return Evaluation(instance=items_of("practice")[0].instance, patch="", timeout_s=9)


def test_all_500_rows_are_valid_inputs_for_the_harness_offline(shared_data, monkeypatch):
    pytest.importorskip("swebench", reason="the `swebench` extra is not installed")
    from swebench.harness.log_parsers import MAP_REPO_TO_PARSER

    from echo_grader.harness.spec import make_spec

    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("it used the network"))
    lines = (shared_data / "swebench/instance-settings.jsonl").read_text().splitlines()
    settings = {row["instance_id"]: row for row in map(json.loads, lines)}
    items = items_of("verified", shared_data)
    assert len(items) == 500
    for item in items:
        expected = settings[item.id]
        spec = make_spec(Evaluation(instance=item.instance, patch=item.gold_patch).instance)
        assert item.instance.image == spec.instance_image_key == expected["image"]
        before, _, rest = spec.eval_script.partition(">>>>> Start Test Output")
        command, end_marker, _ = rest.partition(">>>>> End Test Output")
        assert item.instance.test_patch in before
        assert end_marker
        assert all(target in command for target in expected["test_targets"]), item.id
        assert MAP_REPO_TO_PARSER[spec.repo].__name__ == expected["log_parser"]
        assert spec.FAIL_TO_PASS


@pytest.mark.anyio
async def test_without_docker_there_is_no_grade(evaluation, tmp_path, monkeypatch):
    pytest.importorskip("docker", reason="the `swebench` extra is not installed")
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")
    failed = await evaluate(evaluation)
    assert (failed.cause, failed.remedy) == ("docker_down", "retry")


@pytest.mark.parametrize(
    ("written", "remedy", "quoted"),
    [
        (logs.Logs(), "skip", "nothing"),
        (logs.Logs(child="Traceback\nInputError: unknown repo\n"), "skip", "unknown repo"),
        (logs.Logs(harness="12:00 - ERROR - Connection reset\n"), "retry", "Connection reset"),
    ],
)
def test_a_run_without_a_report_is_a_failure(evaluation, written, remedy, quoted):
    failed = logs.verdict(evaluation, written)
    assert failed.remedy == remedy
    assert quoted in failed.message


def test_a_long_log_keeps_its_head_and_tail():
    kept = logs.bounded("head" + "x" * 10**6 + "tail")
    assert (kept[:4], kept[-4:]) == ("head", "tail")
    assert len(kept) < 301_000


def test_logs_hold_no_path_of_the_host(tmp_path):
    said = f'  File "/home/someone/lib/run.py", line 1\nOSError: {tmp_path}/patch.diff'
    (tmp_path / "run_instance.log").write_text(said)
    assert logs.read(tmp_path).harness == '  File "run.py", line 1\nOSError: patch.diff'
