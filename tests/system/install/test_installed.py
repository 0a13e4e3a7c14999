"""The kit as someone without a checkout has it."""

import json
import tarfile
import zipfile
from pathlib import Path

import pytest

from echo_orchestrator.ledger.provenance import package_dirs, source_files, source_sha256
from support.kit import counts, report

pytestmark = [pytest.mark.install, pytest.mark.timeout(1200)]

ROOT = Path(__file__).parents[3]
FIXTURES = sorted(ROOT.glob("tests/released/format-*/*"))
SMALL_MEMX = ["run", "memx", "--split=dev", "--limit=1", "--bank=LavaGapS7", "--arm=empty"]


def test_the_wheel_holds_the_source_and_the_files_for_compose_and_nothing_else(built):
    source = {p.relative_to(d.parent) for d in package_dirs().values() for p in source_files(d)}
    for_compose = [ROOT / "compose.yaml", *source_files(ROOT / "images")]
    expected = source | {"echo_exam_files" / path.relative_to(ROOT) for path in for_compose}
    with zipfile.ZipFile(built[1]) as wheel:
        held = {Path(name) for name in wheel.namelist() if ".dist-info/" not in name}
    assert held - expected == {
        Path("echo_exam", name) for name in ("__init__.py", "_answers.py", "_runs.py", "py.typed")
    }
    assert expected <= held


def test_the_sdist_holds_nothing_that_was_made_in_the_checkout(built):
    with tarfile.open(built[0]) as sdist:
        parts = [Path(name).parts[1:] for name in sdist.getnames()]
    assert {"pyproject.toml", "Makefile", "tests"} <= {part[0] for part in parts}
    assert not {".venv", ".tools", "runs", "dist"} & {part[0] for part in parts}
    assert not [part for part in parts if any(name.endswith("cache__") for name in part)]


def test_the_wheel_has_the_source_digest_of_the_checkout(wheel):
    assert f"source {source_sha256()[:12]}" in wheel("doctor")


def test_practice_runs_and_its_audit_passes(kit, runtime, provider, tmp_path):
    provider.answer = lambda body: "Canberra"
    flags = ["--bank=practice-facts", "--limit=2", "--model=openrouter/vendor/alpha"]
    kit("run", "practice", *flags, "--budget-usd=1", f"--runtime={runtime}", "--out", tmp_path)
    assert counts(tmp_path, "M") == (1, 1, 0, 0)
    assert "recomputed from plan, items and receipts" in kit("audit", tmp_path)
    host = json.loads((tmp_path / "provenance.json").read_bytes())
    assert host["runtime"]["name"] == runtime
    assert runtime == "compose" or host["python"].startswith(f"{kit.python}.")


@pytest.mark.thorough
def test_practice_runs_on_the_real_model(kit, runtime, tmp_path):
    flags = ["--bank=practice-facts", "--limit=2", f"--runtime={runtime}"]
    kit("run", "practice", *flags, "--out", tmp_path)
    assert sum(counts(tmp_path, "M")[:3]) == 2
    assert "The audit passed." in kit("audit", tmp_path)


@pytest.mark.parametrize("run", FIXTURES, ids=lambda run: run.name)
def test_no_audit_needs_an_extra(wheel, run):
    assert "What this release makes of the same receipts" in wheel("audit", run, code=4)


def test_a_missing_extra_stops_the_run_and_names_a_command(wheel, built, tmp_path):
    said = wheel(*SMALL_MEMX, "--out", tmp_path / "run", code=2)
    assert f"-m uv pip install 'echo-exam[memx] @ {built[1].as_uri()}'" in said
    assert not (tmp_path / "run").exists()


@pytest.mark.thorough
def test_that_command_installs_the_extra(kit, tmp_path):
    """It changes the environment, so it stands last."""
    said = kit(*SMALL_MEMX, "--out", tmp_path, code=2)
    kit.shell(said.partition("Install it with:\n")[2].splitlines()[0])
    kit(*SMALL_MEMX, "--out", tmp_path)
    assert report(tmp_path)["status"] == "complete"
