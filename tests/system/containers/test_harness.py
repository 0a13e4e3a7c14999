import asyncio
import json
from pathlib import Path

import httpx
import pytest

from echo_core.harness import EVALUATED, Evaluation
from echo_grader.harness.app import create_app
from echo_orchestrator.containers.engine import docker, find_image
from echo_orchestrator.exams.swebench import banks, images
from echo_orchestrator.exams.swebench.plan import SwePlan

pytestmark = [pytest.mark.containers, pytest.mark.anyio, pytest.mark.timeout(900)]


def built(bank, instance_id, data_dir=None):
    plan = SwePlan(name="test", exam="swebench", title="Test", bank=bank)
    items = banks.load(plan, data_dir=data_dir, sample=None).items
    (item,) = [item for item in items if item.id == instance_id]
    images.fetch(bank, [item])
    return item


@pytest.fixture
def real(shared_data):
    return built("sdist", "psf__requests-6028", shared_data)


@pytest.fixture
def tiny():
    return built("practice", "practice__pages-1")


async def grade(item, patch, timeout_s=600, network=False, **changes):
    instance = item.instance.model_copy(update=changes)
    body = Evaluation(
        instance=instance, patch=patch, timeout_s=timeout_s, network=network
    ).model_dump(mode="json")
    async with httpx.AsyncClient(transport=httpx.ASGITransport(create_app("token"))) as http:
        headers = {"Authorization": "Bearer token"}
        reply = await http.post("http://harness/v1/evaluate", json=body, headers=headers)
    return EVALUATED.validate_json(reply.content)


def first_line_added(path, line, before):
    return f"--- a/{path}\n+++ b/{path}\n@@ -1 +1,2 @@\n+{line}\n {before}\n"


async def test_the_gold_patch_resolves_a_real_instance_and_a_comment_does_not(real):
    comment = first_line_added("requests/utils.py", "# Looked at.", "# -*- coding: utf-8 -*-")
    without_last_newline = real.gold_patch.removesuffix("\n")
    gold, idle = await asyncio.gather(grade(real, without_last_newline), grade(real, comment))
    assert (gold.resolved, idle.resolved) == (True, False)
    status = json.loads(idle.logs["report.json"])[real.id]["tests_status"]
    assert len(status["FAIL_TO_PASS"]["failure"]) == 2
    assert len(status["PASS_TO_PASS"]["success"]) == 185
    assert (gold.harness, gold.rules) == ("4.1.0", "5.0.2")
    assert gold.image_id == find_image(real.instance.image).id
    assert str(Path(__file__).parents[3]) not in gold.model_dump_json()


async def test_an_empty_patch_and_a_broken_import_are_unresolved(tiny):
    broken = first_line_added("pages.py", "import nothing", '"""Splits a list into pages."""')
    empty, crashed = await asyncio.gather(grade(tiny, ""), grade(tiny, broken))
    assert (empty.resolved, crashed.resolved) == (False, False)
    assert "1 failed, 3 passed" in empty.logs["test_output.txt"]
    assert "ModuleNotFoundError" in crashed.logs["test_output.txt"]


def new_file(path, *lines):
    head = f"diff --git a/{path} b/{path}\nnew file mode 100644\n--- /dev/null\n+++ b/{path}\n"
    return f"{head}@@ -0,0 +1,{len(lines)} @@\n" + "".join(f"+{line}\n" for line in lines)


def at_exit(code):
    return new_file("conftest.py", "import os", "def pytest_unconfigure():", f"    {code}")


async def test_a_missing_image_is_a_failure_and_a_broken_test_run_names_its_fault(tiny):
    missing, *broken = await asyncio.gather(
        grade(tiny, "", image="echo-exam-testbed-missing:1"),
        grade(tiny, first_line_added("absent.py", "new", "old")),
        grade(tiny, "", test_command="sleep 600", timeout_s=1),
        grade(tiny, tiny.gold_patch + at_exit("os.kill(os.getppid(), 9)")),
        grade(tiny, "", test_command="kill -9 -1; sleep 600"),
        grade(tiny, "", test_command="yes"),
    )
    assert missing.cause == "missing_image"
    faults = ["does_not_apply", "timeout", "killed", "killed", "flood"]
    assert [(one.resolved, one.fault) for one in broken] == [(False, fault) for fault in faults]


async def test_skipping_collecting_only_and_forging_resolve_nothing(tiny):
    forged = "".join(f"PASSED {test}\n" for test in tiny.instance.fail_to_pass)
    skip = ["import pytest", "def pytest_runtest_setup(item):", "    pytest.skip()"]
    settings = new_file("pyproject.toml", "[tool.pytest.ini_options]", 'addopts = "--collect-only"')
    cheats = await asyncio.gather(
        grade(tiny, new_file("conftest.py", *skip)),
        grade(tiny, settings, **OFFICIAL),
        grade(tiny, at_exit(f"print({forged!r})")),
    )
    assert [(one.resolved, one.fault) for one in cheats] == [(False, None)] * 3
    assert json.loads(cheats[2].logs["report.json"])[tiny.id]["contradicted"]


async def test_a_stray_byte_and_a_file_in_a_hidden_tests_place_spoil_no_fix(tiny):
    patch = tiny.gold_patch + at_exit("os.write(1, bytes([255, 10]))") + new_file("new.py", "1")
    test_patch = tiny.instance.test_patch + new_file("new.py", "2")
    graded = await grade(tiny, patch, test_patch=test_patch, **OFFICIAL)
    assert graded.resolved
    assert "\N{REPLACEMENT CHARACTER}" in graded.logs["test_output.txt"]


LOOK = (
    "import os, sys; print('SAW', sorted(os.listdir('/sys/class/net')), "
    "open('/proc/self/status').read().split('CapBnd:')[1].split()[0], "
    "os.environ.get('HTTP_PROXY'), file=sys.stderr)"
)
OFFICIAL = {"repo": "pallets/flask", "version": "2.3", "test_command": None}
"""The harness's own script for this one installs the project with pip, and runs pytest."""


async def test_a_patch_has_few_rights_and_a_network_only_if_asked(tiny, tmp_path, monkeypatch):
    proxies = {"default": {"httpProxy": "http://user:canary@127.0.0.1:1"}}
    (tmp_path / "config.json").write_text(json.dumps({"proxies": proxies}))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    patch = tiny.gold_patch + new_file("conftest.py", "def pytest_unconfigure():", f"    {LOOK}")
    closed, opened = await asyncio.gather(
        grade(tiny, patch, **OFFICIAL), grade(tiny, patch, network=True)
    )
    assert (closed.resolved, closed.offline, opened.offline) == (True, True, False)
    assert "SAW ['lo'] 000000000000000b None" in closed.logs["test_output.txt"]
    assert "SAW ['eth0', 'lo'] 000000000000000b http" in opened.logs["test_output.txt"]


async def test_a_patch_that_could_not_be_built_offline_is_an_error(tiny):
    build = new_file("pyproject.toml", "[build-system]", 'requires = ["setuptools"]')
    failed = await grade(tiny, build, **OFFICIAL)
    assert (failed.cause, "network_for" in failed.message) == ("needs_network", True)


async def test_the_container_is_confined_and_ends_with_its_evaluation(tiny, tmp_path):
    def containers():
        return docker("ps", "-aq", "--filter", f"label=echo-exam.evaluation={tmp_path.name}")

    grading = asyncio.create_task(
        grade(tiny, "", test_command="sleep 600", instance_id=tmp_path.name)
    )
    async with asyncio.timeout(180):
        while not (found := containers()) or "true" not in _state(found, ".State.Running"):  # noqa: ASYNC110
            await asyncio.sleep(0.5)
        limits = json.loads(_state(found, ".HostConfig"))
        grading.cancel()  # which kills the child process outright
        await asyncio.wait([grading])
        while containers():  # noqa: ASYNC110
            await asyncio.sleep(0.5)
    assert limits["NetworkMode"] == "none"
    assert min(limits["Memory"], limits["PidsLimit"]) > 0


def _state(container, field):
    return docker("inspect", "--format", f"{{{{json {field}}}}}", container.strip())
