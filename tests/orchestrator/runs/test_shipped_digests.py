"""`releases.toml` must know each shipped plan as it is today, or none of its runs would count."""

import os
from dataclasses import replace
from pathlib import Path

import pytest

from echo_orchestrator.exam import exam_type
from echo_orchestrator.inputs.plan_files import read_plan
from echo_orchestrator.options import Options
from echo_orchestrator.runs.preregistration import standing
from echo_orchestrator.runs.preregistration.releases import releases
from echo_orchestrator.runs.start import write_first_run

pytestmark = pytest.mark.usefixtures("stranger")


@pytest.mark.parametrize("name", [name for name, known in releases().exams.items() if known])
def test_the_table_has_todays_digest(name, tmp_path, request):
    source, inputs = read_plan(name), {}
    if "data" in exam_type(source.plan.exam).flags:
        inputs["data"] = request.getfixturevalue("shared_data")
    if getattr(source.plan, "public_sha256", None):
        if not (games := os.environ.get("PUBLIC_GAMES")):
            pytest.skip("PUBLIC_GAMES does not name the folder of ARC-AGI-3's public games")
        inputs["games"] = Path(games)
    run = write_first_run(source, Options(plan=name, **inputs), tmp_path / "run")
    if source.plan.not_held_out:  # its digests serve the runs of earlier releases alone
        assert run.frozen.standing == "exploratory"
        return
    assert standing.exam_sha256(run) in releases().exams[name]
    assert run.frozen.standing == "preregistered" or "not the pinned" in run.frozen.changes[0]


def test_a_plan_that_the_table_lacks_is_held_to_the_shipped_file(tmp_path, monkeypatch):
    monkeypatch.delitem(releases().exams, "memx-2")
    run = write_first_run(read_plan("memx-2"), Options(plan="memx-2"), tmp_path / "whole")
    cut = write_first_run(read_plan("memx-2"), Options(plan="memx-2", limit=1), tmp_path / "cut")
    typed = replace(cut, frozen=cut.frozen.model_copy(update={"standing": run.frozen.standing}))
    assert [standing.of(one, []) for one in (run, typed)] == ["preregistered", "exploratory"]


def test_a_plan_whose_sample_is_unknown_must_be_frozen(tmp_path, monkeypatch):
    monkeypatch.setitem(releases().exams, "memx-2", ())
    frozen = write_first_run(read_plan("memx-2"), Options(plan="memx-2"), tmp_path / "run").frozen
    assert frozen.standing == "exploratory"
    assert "must be frozen first" in frozen.declarations[-1]
