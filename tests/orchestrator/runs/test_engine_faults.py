"""What Docker says when it fails, and what the user is told. No daemon is needed."""

import os

import pytest

from echo_orchestrator.containers.engine import failure
from support.kit import echo_exam, lighthouses, report


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ("write /var/lib/docker/tmp/x: no space left on device", "disk is full"),
        ("Bind for 127.0.0.1:8702 failed: port is already allocated", "port is taken"),
        ('Get "http://127.0.0.1:1/v2/": dial tcp 127.0.0.1:1: connect', "cannot be reached"),
        ("permission denied while trying to connect to the Docker daemon", "`docker` group"),
        ("denied: requested access to the resource is denied", "docker login"),
    ],
)
def test_a_failure_names_its_cause_and_keeps_dockers_words(said, cause):
    message = str(failure("Doing it", f"noise\n{said}\n"))
    assert cause in message
    assert said in message


@pytest.fixture
def stopped_daemon(tmp_path):
    program = tmp_path / "bin" / "docker"
    program.parent.mkdir()
    program.write_text("#!/bin/sh\necho 'Cannot connect to the Docker daemon.' >&2\nexit 1\n")
    program.chmod(0o755)
    return {"PATH": f"{program.parent}:{os.environ['PATH']}"}


def test_with_a_stopped_daemon_compose_refuses_and_auto_runs_locally(
    stopped_daemon, provider, tmp_path
):
    paid = ["--model", "openrouter/vendor/alpha", "--budget-usd", 1, "--out", tmp_path / "run"]
    exam = ["run", "exam-a", *lighthouses(tmp_path, 1), *paid, "--runtime"]
    assert "daemon is not running" in echo_exam(*exam, "compose", env=stopped_daemon, code=2).text
    assert "Runtime: local, because Docker" in echo_exam(*exam, "auto", env=stopped_daemon).text
    assert report(tmp_path / "run")["status"] == "complete"
