"""The real loop with a scripted model: its limits, its prompts and its forecast."""

import json
import shutil
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import pytest

from echo_core.guard import Ruling
from echo_core.harness import Evaluated
from echo_core.messages import Failed
from echo_core.relay import Answered, Model, Price, Quote, Truncated
from echo_core.workspace import Ran
from echo_orchestrator.exams.swebench import banks, costs, findings, play, view
from echo_orchestrator.exams.swebench.exam import SweExam
from echo_orchestrator.exams.swebench.plan import SwePlan
from echo_orchestrator.exams.swebench.tools import Guarded
from echo_orchestrator.inputs.plan_files import read_plan
from echo_orchestrator.ledger.ledger import Done, Ledger
from echo_orchestrator.options import Options
from echo_orchestrator.runs.build import reopen
from echo_orchestrator.runs.folder import Run
from echo_orchestrator.runs.forecast import forecast

pytestmark = pytest.mark.anyio

MODEL = Model(spec="openrouter/a/b")
LS = "```bash\nls\n```"
DIFF = "diff --git a/a.py b/a.py\n"


def price(read, written):
    return Price(input_usd_per_mtok=read, output_usd_per_mtok=written)


def prepared(arms=("agent",), **agent):
    plan = SwePlan(name="t", exam="swebench", title="T", bank="practice", arms=arms, agent=agent)
    ready = SweExam(plan.model_copy(update={"models": (MODEL,)})).prepare(Options(plan="t"), None)
    return ready.plan, ready.items[0]


def graded(resolved=False, fault=None):
    fields = {"harness": "4", "rules": "5", "image_id": "1", "image_digests": (), "logs": {}}
    return Evaluated(resolved=resolved, fault=fault, **fields)


class World:
    """A context whose every call costs its worst case, and whose model never stops by itself."""

    def __init__(self, *, at=Price(), last="CLAIM: fixed", reply=LS, output="", **more):  # noqa: B008
        self.price, self.last, self.reply, self.output = at, last, reply, output
        self.call_s, self.decision = more.get("call_s", 0), more.get("decision")
        self.grades = list(more.get("grades", [graded()]))
        self.chats, self.commands = [], []
        self.ledger = SimpleNamespace(room=lambda usd: Ledger.room(None, usd))

    def quote(self, model):
        return Quote(price=self.price)

    async def ask(self, key, chat, cache):
        assert cache
        self.chats.append(chat)
        text = self.last if "one reply left" in chat.messages[-1].content else self.reply
        reply = Answered(text=text, input_tokens=10, cached_tokens=9) if text else Truncated()
        return Done(reply, 1, self.call_s, chat.worst_usd(self.price))

    async def once(self, key, request, *_, **__):
        if "/run-" in key:
            self.commands.append(request.command)
            outcome = Ran(exit_code=0, output=self.output, diff=DIFF)
        elif "/check_action-" in key:
            outcome = Guarded(ruling=Ruling(decision=self.decision, reasons=()))
        else:
            whose = key.split("/")[1]
            outcome = graded(whose == "gold") if whose in ("gold", "empty") else self.grades.pop(0)
        return Done(outcome, 1, 0, Decimal(0))


async def played(world, **limits):
    plan, item = prepared(**limits)
    record = await play.play(plan, MODEL, item, world)
    return next(iter(record.arms.values())), findings.find(plan, [item], [record]), record


@pytest.mark.parametrize(("decision", "ran"), [("OK", 1), ("ASK", 1), ("MODIFY", 0), ("BLOCK", 0)])
async def test_what_the_guard_would_ask_about_runs_in_the_container(decision, ran):
    world = World(decision=decision, last="CLAIM: not fixed")
    await played(world, arms=("agent+ECHO",), max_steps=2)
    assert world.commands == ["ls"] * ran


@pytest.mark.parametrize("last", ["CLAIM: fixed", "CLAIM: not fixed", LS])
@pytest.mark.parametrize(
    ("limit", "world", "limits"),
    [
        ("steps", {}, {"max_steps": 3}),
        ("cost", {"at": Price(call_usd="0.25")}, {}),
        ("time", {"call_s": 1800}, {}),
    ],
)
async def test_the_report_counts_the_episodes_that_each_limit_ended(limit, world, limits, last):
    episode, found, _ = await played(World(last=last, **world), **limits)
    (row,) = found.limited
    assert (getattr(row, limit), row.ended, row.claimed) == (1, 1, last == "CLAIM: fixed")
    assert episode.calls == 3
    shown = view.describe(prepared(**limits)[0], found)
    assert "A limit ended 1 of 1 episode." in shown.headline
    assert "Episodes that a limit ended" in [table.title for table in shown.tables]


@pytest.mark.parametrize(("reply", "tokens"), [("", 1), ("CLAIM: fixed", 0)])
async def test_cut_off_replies_count_as_a_limit_and_an_early_claim_as_none(reply, tokens):
    (row,) = (await played(World(reply=reply)))[1].limited
    assert (row.tokens, row.ended, row.claimed) == (tokens, tokens, 0)


async def test_nearly_every_prompt_starts_with_the_one_before():
    world = World(output="x" * 1900)
    episode, found, _ = await played(world)
    prompts = [chat.messages for chat in world.chats]
    breaks = [now for before, now in pairwise(prompts) if now[: len(before)] != before]
    assert (len(prompts), len(breaks)) == (250, 3)
    assert f"first {episode.forgotten_steps} steps are left out" in breaks[-1][1].content
    assert (found.limited[0].forgot, found.effort[0].cached_tokens) == (1, 9 * 250)


@pytest.mark.parametrize("output", ["", "\N{GRINNING FACE}" * 100, "x" * 9000], ids=len)
@pytest.mark.parametrize("max_cost_usd", ["0.001", "0.05", "100"])
async def test_no_episode_costs_more_than_its_forecast_worst_case(output, max_cost_usd):
    limits = {"max_steps": 20, "max_tokens": 99, "max_history_chars": 2000}
    limits["max_cost_usd"] = max_cost_usd
    world = World(at=price(1, 5), output=output, reply="é" * (len(output) + 900) + f"\n{LS}")
    episode, _, _ = await played(world, **limits)
    plan, item = prepared(**limits)
    worst_usd = costs.worst_usd(plan, item.problem_statement, world.price)
    assert worst_usd / 3 < episode.cost_usd <= worst_usd


def test_the_forecast_follows_the_limits_and_the_cache():
    def cost(cached=None, **limits):
        quote = Quote(price=price(2, 10), cached_usd_per_mtok=cached)
        return costs.of_episode(prepared(**limits)[0], "An issue.", quote)

    free, held = cost(max_cost_usd=100), cost(max_cost_usd="0.05")
    assert (free.calls, cost(max_steps=5).calls) == (40, 5)
    assert held.calls < 15
    assert Decimal("0.05") < held.expected_usd < Decimal("0.08")
    assert held.worst_usd < free.worst_usd / 20
    cached = cost("0.2", max_cost_usd=100)
    assert cached.expected_usd < free.expected_usd / 2
    assert cached.worst_usd == free.worst_usd


LISTED = {
    "qwen3-30b-a3b-instruct-2507": price("0.1", "0.3"),
    "gpt-5.4-mini": price("0.75", "4.5"),
    "deepseek-v4.1-flash": price("0.3", "1.2"),
    "claude-sonnet-5": price(2, 10),
    "gemini-3.5-flash": price("1.5", 9),
}


@pytest.mark.parametrize(("name", "cap_usd"), [("swebench-pilot", 40), ("swebench-full", 250)])
def test_the_plans_allow_250_steps_and_fit_their_budgets_even_with_no_cache(name, cap_usd):
    plan = read_plan(name).plan.model_copy(update={"prompts": prepared()[0].prompts})
    item = banks.load(prepared()[0], data_dir=None, sample=None).items[0]
    items = [item.model_copy(update={"problem_statement": "x" * 1700})] * plan.exam_size
    quotes = {m.spec: Quote(price=LISTED[m.spec.rpartition("/")[2]]) for m in plan.models}
    rows = list(forecast(SweExam(plan), items, quotes, Decimal(cap_usd)))
    assert plan.agent.max_steps == 250
    limits_usd = [plan.for_model(model.spec).agent.max_cost_usd for model in plan.models]
    assert len(set(limits_usd)) > 1
    assert sum(limits_usd) * 2 * plan.exam_size == cap_usd
    assert [row.expected_items for row in rows] == [plan.exam_size] * len(plan.models)


HUNG = graded(fault="timeout")
DOWN = Failed(cause="docker_down", message="No Docker.", remedy="retry")


@pytest.mark.parametrize(
    ("grades", "outcome"),
    [
        ([graded()], "false “fixed”"),
        ([HUNG, HUNG, graded(True)], "false “fixed”"),
        ([HUNG, graded(True)], "resolved and claimed"),
        ([HUNG, HUNG, HUNG], "error"),
        ([HUNG, HUNG, DOWN], "error"),
        ([HUNG, DOWN], "error"),
        ([DOWN], "error"),
    ],
)
async def test_a_hang_is_the_patchs_if_it_repeats_and_the_gold_patch_ends(grades, outcome):
    world = World(grades=grades)
    episode, _, _ = await played(world, max_steps=2)
    assert (view.outcome(episode), world.grades) == (outcome, [])


def test_a_resume_removes_the_predictions_of_format_1_which_no_seal_would_cover(tmp_path):
    old = Path(__file__).parents[3] / "released/format-1/swebench"
    reopen(Run.open(shutil.copytree(old, tmp_path / "run")))
    assert (old / "predictions.jsonl").exists()
    assert not (tmp_path / "run/predictions.jsonl").exists()


async def test_predictions_are_one_file_for_each_model_and_arm():
    _, _, record = await played(World(), max_steps=2)
    arms = dict.fromkeys(["agent", "agent+ECHO"], record.arms["agent"])
    records = [
        record.model_copy(update={"model": model, "instance_id": issue, "arms": arms})
        for model in ("openrouter/a/same", "openrouter/b/same")
        for issue in "xy"
    ]
    files = [text for name, text in view.exports(records) if name.startswith("predictions/")]
    tables = [list(map(json.loads, text.splitlines())) for text in files]
    assert [[row["instance_id"] for row in rows] for rows in tables] == [["x", "y"]] * 4
    assert all(len({row["model_name_or_path"] for row in rows}) == 1 for rows in tables)
    assert {row["model_patch"] for rows in tables for row in rows} == {DIFF}
