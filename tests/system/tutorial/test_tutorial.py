"""The tutorial's own commands, in order and in one shell, on the real local model."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.kit import report

ROOT = Path(__file__).parents[3]
NEEDED = ("Makefile", "pyproject.toml", "requirements", ".venv")
NEXT = "=== the next block ==="
TIMEOUT_S = 1800

pytestmark = [pytest.mark.tutorial, pytest.mark.timeout(TIMEOUT_S + 60)]


def steps():
    """Each `sh` block, with the lines of the `text` blocks that follow it."""
    found = []
    page = (ROOT / "docs" / "tutorial.md").read_text()
    for language, text in re.findall(r"^```(\w*)\n(.*?)^```$", page, re.M | re.S):
        if language == "sh":
            found.append((text, []))
        else:
            assert language == "text", f"nothing would check this block: {text}"
            found[-1][1].extend(text.splitlines())
    return found


def flat(text):
    return " ".join(text.split())


def docker_answers():
    docker = shutil.which("docker")
    return bool(docker) and not subprocess.run([docker, "info"], capture_output=True).returncode


def test_the_tutorial_runs_as_written(tmp_path):
    for name in NEEDED:
        (tmp_path / name).symlink_to(ROOT / name)
    # The variables of an outer `make`, such as its ARGS, are not the reader's.
    outer = ("MAKEFLAGS", "MAKELEVEL", "MFLAGS", "ARGS", "MODEL", "BUDGET", "SPLIT", "RUNTIME")
    env = {name: value for name, value in os.environ.items() if name not in outer}
    commands, shown = zip(*steps(), strict=True)
    assert commands[0] == "make exam-a\n"

    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", f"echo '{NEXT}'\n".join(commands)],
        cwd=tmp_path,
        env=env | {"ECHO_BASE": "debian"},  # so that no outside registry is asked
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=TIMEOUT_S,
    )
    print(done.stdout)
    assert done.returncode == 0
    outputs = done.stdout.split(NEXT)
    for command, lines, output in zip(commands, shown, outputs, strict=True):
        assert [line for line in lines if flat(line) not in flat(output)] == [], command
    assert "audit runs/practice-" in commands[1]
    assert "The audit passed." in outputs[1]

    (practice,) = (tmp_path / "runs").glob("practice-*")
    own = tmp_path / "runs" / "mine" / "first"
    for run, standing in ((practice, "practice"), (own, "preregistered")):
        found = report(run)
        assert (found["status"], found["standing"]) == ("complete", standing)
        assert {row["errors"] for row in found["results"]} == {0}
        assert "reads-1" in {curve["verifier"] for curve in found["curves"]}
    assert (report(own)["finding"], report(own)["gate"]["green"]) == ("no clear effect", False)
    provenance = json.loads((practice / "provenance.json").read_bytes())
    runtimes = {sitting["runtime"]["name"] for sitting in provenance["sittings"]}
    assert runtimes == {"compose" if docker_answers() else "local"}
