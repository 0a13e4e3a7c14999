"""What is graded without a network is never unresolved for the want of one."""

import json
from types import SimpleNamespace

import pytest

from echo_core.harness import Evaluated, Evaluation
from echo_core.relay import Model
from echo_grader.harness import logs
from echo_orchestrator.exams.swebench import banks, findings, play, view
from echo_orchestrator.exams.swebench.plan import SwePlan
from echo_orchestrator.exams.swebench.records import Episode

PLAN = SwePlan(name="test", exam="swebench", title="Test", bank="practice", arms=("agent",))
NO_INDEX = "  ERROR: No matching distribution found for setuptools>=40.8.0\n"


@pytest.fixture
def item():
    """As an official one."""
    first = banks.load(PLAN, data_dir=None, sample=None).items[0]
    instance = first.instance.model_copy(update={"test_command": None})
    return first.model_copy(update={"instance": instance})


def graded(resolved, offline):
    return Evaluated(
        resolved=resolved, harness="0", image_id="1", image_digests=(), logs={}, offline=offline
    )


class NeedsNetwork:
    """A context whose harness has tests that pass only with a patch and a network."""

    async def once(self, key, request, *_, **__):
        outcome = graded(bool(request.patch) and request.network, request.offline)
        return SimpleNamespace(outcome=outcome)


@pytest.mark.anyio
async def test_tests_that_need_a_network_are_an_error_until_the_plan_allows_one(item):
    record = await play.play(PLAN, Model(spec="openrouter/a/b"), item, NeedsNetwork())
    assert "network_for" in record.arms["agent"].error
    for pattern, sound in [("practice__*", True), ("psf__requests-*", False)]:
        plan = PLAN.model_copy(update={"network_for": (pattern,)})
        record = await play.play(plan, None, item, NeedsNetwork())
        assert (record.unsound is None) == sound
        assert pattern in " ".join(view.describe(plan, findings.find(plan, [item], [])).caveats)


@pytest.mark.anyio
@pytest.mark.parametrize("gold_offline", [True, False])
async def test_an_offline_failure_counts_only_beside_an_offline_control(
    item, monkeypatch, gold_offline
):
    async def work_on(*_):
        return Episode(steps=(), ending="fixed", patch=item.gold_patch)

    monkeypatch.setattr(play.Agent, "work_on", work_on)
    model, gold = Model(spec="openrouter/a/b"), graded(True, gold_offline)
    episode = await play._episode(PLAN, model, "agent", item, gold, NeedsNetwork())
    assert (episode.error is None) == gold_offline


@pytest.mark.parametrize(
    ("path", "before", "network", "graded", "scored"),
    [
        ("src/_path.cpp", NO_INDEX, False, {}, False),
        ("setup.cfg", NO_INDEX, False, {}, False),
        ("setup.cfg", NO_INDEX, False, {"exit_code": 0}, True),  # as after --collect-only
        ("setup.cfg", NO_INDEX, False, {"contradicted": True}, True),
        ("lib/axes.py", NO_INDEX, False, {}, True),
        ("src/_path.cpp", "Successfully installed\n", False, {}, True),
        ("src/_path.cpp", NO_INDEX, True, {}, True),
    ],
)
def test_a_patch_that_was_never_built_is_not_scored(item, path, before, network, graded, scored):
    patch = f"diff --git a/{path} b/{path}\n"
    written = logs.Logs(
        tests=f"{before}+ : '{logs.START_MARKER}'\n{NO_INDEX}",
        report=json.dumps({item.id: {"exit_code": 1, "tests_status": {}} | graded}),
    )
    verdict = logs.verdict(
        Evaluation(instance=item.instance, patch=patch, network=network), written
    )
    assert verdict.resolved is False if scored else verdict.cause == "needs_network"
