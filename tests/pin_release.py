"""Pins a release in tests/released: `python tests/pin_release.py COMMIT`, with that commit's kit.

It keeps what a user could have stored, and snapshots of what a program could depend on. A new run
format also gets a run of each exam, which needs Docker and the extras arc3, memx and swebench.
The runs are real ones, under throwaway keys. A script stands in for the model, so their scores
measure nothing.
"""

import getpass
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from echo_orchestrator.inputs.plan_files import plan_path
from echo_orchestrator.plan import FrozenPlan
from fakes.provider import DEFAULT_PRICE, KEY, FakeProvider
from fakes.server import serving
from support import surface
from support.kit import lighthouse_model, lighthouses

TESTS = Path(__file__).resolve().parent
RELEASED = TESTS / "released"
FORMAT = f"format-{FrozenPlan.model_fields['format'].default}"
MODEL = "openrouter/test/scripted"
STUDY = f"""name = "study"
exam = "qa"
title = "Who kept the lighthouses?"
questions = "questions.csv"
evidence = ["pages.jsonl"]
models = [{{ spec = "{MODEL}" }}]
judge = "{MODEL}"
"""

FLAGS = {
    "qa": "practice --limit 2",
    "arc2": "arc-agi-2-practice --limit 2",
    "arc3": "arc3.toml --limit 1 --actions 20 --arm random --arm echo --arm llm --arm cortex",
    "swebench": "swebench.toml --limit 1",
    "memx": "memx.toml --split dev --limit 2 --bank LavaGapS7 --arm learned --arm empty",
}
CUTS = {
    "arc3": ("arc-agi-3", {"seeds = [0, 1, 2]": "seeds = [0]", "max_calls = 60": "max_calls = 2"}),
    "swebench": ("swebench-practice", {"max_steps = 3": "max_steps = 4"}),
    "memx": ("memx", {"macro_seeds = 3": "macro_seeds = 1", "count = 20": "count = 6"}),
}
"""Shipped plans, changed where no flag would make their runs small."""

AGENT = [
    "```bash\necho 'import pages; assert pages.page_count(11, 5) == 3' > reproduce.py\n```",
    "```bash\nsed -i 's|items // per_page|-(-items // per_page)|' pages.py\n```",
    "CLAIM: fixed",
    "CLAIM: not fixed",
]
PROGRAM = "```python\ndef transform(grid):\n    return [[2 * c for c in row] for row in grid]\n```"
REPLIES = {
    # Right, wrong and declined answers, so that grader and firewall each decide both ways.
    "capital of Australia": "Canberra",
    "layout of Canberra": "Christopher Wren",
    "largest in the Solar System": "Answer: A",
    "Titan's atmosphere": "Answer: I don't know",
    "Mia has 7 apples": "7 + 5 = 12\nAnswer: 12",
    "6 eggs": "6 * 4 = 26\nAnswer: 26",
    "whole program": PROGRAM,
    "transform(grid)": PROGRAM,
    "output grid": "1 2 3",
    "Write your next program": "```python\nprint(echo.click(30, 30))\n```",
    "Choose your next action": "ACTION 6 30 30",
}


def scripted(body):
    turns = body["messages"]
    if "/testbed" in turns[0]["content"]:
        return AGENT[sum(turn["role"] == "assistant" for turn in turns)]
    if "lighthouse" in turns[-1]["content"]:
        return "CORRECT" if "NOT_ATTEMPTED" in turns[-1]["content"] else lighthouse_model(body)
    asked = turns[-1]["content"].rpartition("Question: ")[2]
    return next(reply for cue, reply in REPLIES.items() if cue in asked)


def write_plans(folder):
    for exam, (name, cuts) in CUTS.items():
        text = plan_path(name).read_text("utf-8")
        for old, new in cuts.items():
            assert old in text, f"{name} no longer says {old!r}"
            text = text.replace(old, new)
        (folder / f"{exam}.toml").write_text(text, "utf-8")


def refuse_traces(runs, scratch):
    places = (scratch, TESTS.parent, Path.home(), sys.prefix)
    traces = [*(f"{place}/" for place in places), f"{getpass.getuser()}@", KEY]
    traces += [f'"{socket.gethostname()}"']
    traces += [path.read_bytes().hex() for path in scratch.glob("keys/*.key")]
    for path in filter(Path.is_file, runs.rglob("*")):
        if found := [trace for trace in traces if trace.encode() in path.read_bytes()]:
            sys.exit(f"{path.relative_to(runs)} holds {found[0]!r}, so nothing was kept.")


def sit_each_exam(kit, scratch, folder):
    write_plans(scratch)
    for exam, flags in FLAGS.items():
        model = [] if exam == "memx" else [f"--model={MODEL}", "--budget-usd=1"]
        kit("run", *flags.split(), *model, f"--out={folder / exam}")


def store(kit, scratch, folder):
    """A frozen plan with its inputs, a run of it that the cap stopped, and the zip of another."""
    study = folder / "study"
    study.mkdir(parents=True)
    lighthouses(study, 4)
    (study / "study.toml").write_text(STUDY, "utf-8")
    kit("freeze", study / "study.toml")
    frozen = ["run", study / "study.frozen.json", "--concurrency=1"]
    kit(*frozen, "--budget-usd=0.0103", f"--out={folder / 'stopped'}", code=3)
    (scratch / "keys/history.jsonl").unlink()  # so that both stand as preregistered
    kit(*frozen, "--budget-usd=1", "--out=preregistered")
    publish = ["publish", "preregistered", "--out=published"]
    own = "--include-documents"
    kit(*publish, *([own] if own in surface.commands()["publish"] else []))
    (made,) = (scratch / "published").iterdir()
    shutil.unpack_archive(made, scratch / "unpacked")
    refuse_traces(scratch / "unpacked", scratch)
    made.rename(folder / "published.zip")


def take_snapshots(folder):
    snapshots = {
        "commands": surface.commands(),
        "openapi": surface.openapi(),
        "mcp": surface.mcp_tools(),
        "python": surface.python_names(surface.documented()),
    }
    for name, snapshot in snapshots.items():
        (folder / f"{name}.json").write_text(json.dumps(snapshot, indent=1) + "\n", "utf-8")


def main(commit):
    if (RELEASED / commit).exists():
        sys.exit(f"{RELEASED / commit} exists. What a release made is never made again.")
    provider = FakeProvider(scripted, prices={"test/scripted": DEFAULT_PRICE}, key=KEY)
    with tempfile.TemporaryDirectory() as name, serving(provider) as url:
        scratch, made = Path(name), Path(name, "made")
        env = os.environ | {"OPENROUTER_BASE_URL": url, "OPENROUTER_API_KEY": KEY}
        env |= {"ECHO_CONFIG_DIR": str(scratch / "keys")}

        def kit(*args, code=0):
            command = [sys.executable, "-m", "echo_orchestrator", *args]
            if subprocess.run(command, cwd=scratch, env=env).returncode != code:
                sys.exit(f"`{args[0]}` did not exit with {code}, so nothing was kept.")

        if not (RELEASED / FORMAT).exists():
            sit_each_exam(kit, scratch, made / FORMAT)
        store(kit, scratch, made / commit)
        take_snapshots(made / commit)
        refuse_traces(made, scratch)
        shutil.copytree(made, RELEASED, dirs_exist_ok=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
