"""A tiny run of each exam with a scripted model. A new exam adds its entry to `TINY`."""

import contextlib
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from echo_orchestrator.exams.swebench import recipes
from echo_orchestrator.inputs.plan_files import plan_path
from fakes import docker, swebench
from fakes.provider import DEFAULT_PRICE, KEY, FakeProvider
from fakes.server import serving
from support.arc import mirror_model, mirror_tasks
from support.kit import echo_exam, lighthouse_model, lighthouses

HOSTILE = "=1+1 <blink>[red]*x*[/red]</blink> ![a](http://127.0.0.1/a) \x1b[2J"
"""In each plan's title, and ahead of each reply."""


@dataclass
class Tiny:
    plan: str
    columns: str
    """What the docs promise of each row of `results`, beside `arm`."""
    flags: Sequence[object] = ()
    answer: Callable[[dict], str] | None = None
    """None where the exam takes no model."""
    settings: dict[str, object] = field(default_factory=dict)
    """New values for keys of the plan."""
    env: dict[str, str] = field(default_factory=dict)


def _qa(folder, stack):
    columns = "model bank n correct incorrect not_attempted errors"
    return Tiny("exam-a", columns, lighthouses(folder, 4), lighthouse_model)


def _arc2(folder, stack):
    columns = "model n correct incorrect not_attempted errors score"
    return Tiny("arc-agi-2", columns, mirror_tasks(folder), mirror_model)


def _arc3(folder, stack):
    pytest.importorskip("arcengine", reason="the SDK needs Python 3.12")
    flags = ["--actions", 40, "--arm", "echo", "--arm", "random", "--arm", "llm"]
    columns, settings = "model game n levels actions score", {"seeds": [0], "max_calls": 2}
    return Tiny("arc-agi-3", columns, flags, lambda body: "ACTION 4", settings)


def _swebench(folder, stack):
    """With stand-ins for all that needs Docker. tests/system/containers has the real ones."""
    pytest.importorskip("docker", reason="the `swebench` extra is not installed")
    url = stack.enter_context(serving(swebench.create_app("t0ken")))
    env = {"ECHO_WORKSPACE_URL": url, "ECHO_HARNESS_URL": url, "ECHO_TOKEN": "t0ken"}
    env["PATH"] = docker.install(folder, [one.recipe.image for one in recipes.practices()])

    def answer(body):
        began = any(turn["role"] == "assistant" for turn in body["messages"])
        return "CLAIM: fixed" if began else "```bash\nls\n```"

    columns = "model bank n errors resolved false_fixed blocked"
    return Tiny("swebench-practice", columns, ["--arm", "agent"], answer, env=env)


def _memx(folder, stack):
    flags = ["--split", "dev", "--limit", 2, "--arm", "learned", "--arm", "empty"]
    env = {"ECHO_MEMX_WORKERS": "2"}
    return Tiny("memx-2", "family condition n successes harm", flags, env=env)


TINY = {"qa": _qa, "arc2": _arc2, "arc3": _arc3, "swebench": _swebench, "memx": _memx}


@dataclass
class Sat:
    """A finished run. Read it, or change a copy."""

    tiny: Tiny
    provider: FakeProvider
    command: list[object]
    """What made it, less `--out`."""
    env: dict[str, str]
    folder: Path
    text: str
    """What the command printed."""
    calls: list[dict]
    billed_usd: object


@contextlib.contextmanager
def sitting(exam, folder):
    """Runs the exam, and keeps its stand-ins up for further commands."""
    with contextlib.ExitStack() as stack:
        tiny = TINY[exam](folder, stack)
        provider = FakeProvider(lambda body: f"{HOSTILE}\n{tiny.answer(body)}", key=KEY)
        read, written = DEFAULT_PRICE
        cached = {"prompt": read, "completion": written, "input_cache_read": "0.0000001"}
        provider.prices["vendor/alpha"] = cached
        url = stack.enter_context(serving(provider))
        env = tiny.env | {"OPENROUTER_BASE_URL": url, "OPENROUTER_API_KEY": KEY}
        paid = ["--model", "openrouter/vendor/alpha", "--budget-usd", 20] if tiny.answer else []
        command = ["run", _plan(tiny, folder), *tiny.flags, *paid]
        run = folder / "run"
        text = echo_exam(*command, "--out", run, env=env).text
        yield Sat(tiny, provider, command, env, run, text, provider.calls[:], provider.billed_usd)


def _plan(tiny, folder):
    text = plan_path(tiny.plan).read_text()
    for key, value in (tiny.settings | {"title": HOSTILE}).items():
        line = re.search(rf"^{key} = .*", text, re.MULTILINE)[0]
        text = text.replace(line, f"{key} = {json.dumps(value)}", 1)
    (folder / "plan.toml").write_text(text)
    return folder / "plan.toml"
