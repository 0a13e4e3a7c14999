import json
import re
import socket

import pytest

from echo_core.harness import Evaluation
from echo_grader.harness import logs, rules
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

    from echo_grader.harness.spec import make_spec, mended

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
        added = re.findall(r"(?m)^--- /dev/null\n\+\+\+ b/(\S+)", item.instance.test_patch)
        assert all(f"rm -rf -- {path}\n" in before for path in added), item.id
        assert not re.search(r"(?m)^git checkout \w+ *$", before), "it would reset every file"
        assert ("SETUPTOOLS_USE_DISTUTILS=stdlib" in before) == (item.id == "astropy__astropy-8872")
        dropped = len(item.instance.pass_to_pass) - len(mended(item.instance).pass_to_pass)
        assert dropped == {"astropy__astropy-7606": 1, "django__django-10097": 5}.get(item.id, 0)
        assert end_marker
        assert all(target in command for target in expected["test_targets"]), item.id
        assert MAP_REPO_TO_PARSER[spec.repo].__name__ == expected["log_parser"]
        assert spec.FAIL_TO_PASS


def log(*lines, code=0):
    end = [f"+ : '{rules.END_MARKER}'", f"{rules.EXIT_MARKER}: {code}"] if code is not None else []
    return "\n".join([f"+ : '{rules.START_MARKER}'", *lines, *end, ""])


def grade(evaluation, text, repo="a/b", new="t::new", old="t::old"):
    pytest.importorskip("swebench", reason="the `swebench` extra is not installed")
    from echo_grader.harness.spec import parser

    fields = {"repo": repo, "fail_to_pass": (new,), "pass_to_pass": (old,)}
    instance = evaluation.instance.model_copy(update=fields)
    return rules.grade(instance, text, parser(instance))


BOTH = ("PASSED t::new", "PASSED t::old")


@pytest.mark.parametrize(
    ("text", "resolved", "fault"),
    [
        (log(*BOTH), True, None),
        (log(*BOTH).replace("\n", "\r\n"), True, None),
        (log("XFAIL t::new", "SKIPPED t::old"), True, None),
        (log(*BOTH, "FAILED t::unlisted", code=1), True, None),
        (log("SKIPPED t::new", "PASSED t::old"), False, None),
        (log("PASSED t::new"), False, None),
        (log("collected 2 items"), False, None),
        (log("FAILED t::new", *BOTH, code=1), False, None),
        (log(*BOTH, f"{rules.EXIT_MARKER}: 0", code=1), False, None),
        (log(*BOTH, rules.END_MARKER, "FAILED t::new", code=1), False, None),
        (log(*BOTH, ">>>>> Tests Errored"), False, None),
        (log(*BOTH, code=None), False, "killed"),
        (log("PASSED t::old", code=137), False, "killed"),
    ],
)
def test_skips_and_forged_lines_resolve_nothing(evaluation, text, resolved, fault):
    report = grade(evaluation, text)
    assert (report.resolved, report.fault) == (resolved, fault)


@pytest.mark.parametrize(("ending", "resolved"), [("ok", True), ("skipped 'No support'", False)])
def test_django_15499_is_unresolved_if_its_new_test_is_skipped(evaluation, ending, resolved):
    new = "test_create_alter_model_managers (migrations.test_optimizer.OptimizerTests)"
    text = log(f"{new} ... {ending}", "test_old (a.B) ... ok")
    assert grade(evaluation, text, "django/django", new, "test_old (a.B)").resolved == resolved


@pytest.mark.parametrize(("other", "resolved"), [("PASSED", True), ("FAILED", False)])
def test_a_name_that_the_data_cut_off_stands_for_all_that_start_so(evaluation, other, resolved):
    text = log("PASSED t::new[a1]", f"{other} t::new[a2]", "PASSED t::old")
    assert grade(evaluation, text, new="t::new[a").resolved == resolved


def test_a_line_that_trips_a_parser_is_no_error(evaluation):
    assert grade(evaluation, log("FAILED", *BOTH), "mwaskom/seaborn").resolved
    assert not grade(evaluation, log("FAIL:", code=1), "django/django").resolved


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
