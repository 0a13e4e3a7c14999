"""Makes the runs that every later version must audit: `python tests/make_fixture_runs.py`.

They are real runs on the kit's own items, under throwaway keys. A script stands in for the model,
so their scores measure nothing. It needs Docker and the extras arc3, memx and swebench.
"""

import getpass
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from echo_orchestrator.plan import FrozenPlan
from echo_orchestrator.plan_files import plan_path
from fakes.provider import DEFAULT_PRICE, KEY, FakeProvider
from fakes.server import serving

TESTS = Path(__file__).resolve().parent
FOLDER = TESTS / "fixtures" / "runs" / f"format-{FrozenPlan.model_fields['format'].default}"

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


def main():
    if FOLDER.exists():
        sys.exit(f"{FOLDER} exists. A released format's runs are never made again.")
    provider = FakeProvider(scripted, prices={"test/scripted": DEFAULT_PRICE}, key=KEY)
    with tempfile.TemporaryDirectory() as name, serving(provider) as url:
        scratch = Path(name)
        write_plans(scratch)
        env = {"OPENROUTER_BASE_URL": url, "OPENROUTER_API_KEY": KEY}
        env |= {"ECHO_CONFIG_DIR": str(scratch / "keys")}
        for exam, flags in FLAGS.items():
            model = [] if exam == "memx" else ["--model=openrouter/test/scripted", "--budget-usd=1"]
            run = [sys.executable, "-m", "echo_orchestrator", "run", *flags.split(), *model]
            subprocess.run(
                [*run, f"--out=runs/{exam}"], cwd=scratch, env=os.environ | env, check=True
            )
        refuse_traces(scratch / "runs", scratch)
        shutil.copytree(scratch / "runs", FOLDER)


if __name__ == "__main__":
    main()
