"""A stand-in for the `claude` program. `install` puts it first on PATH, and it logs each call."""

import json
import os
import sys

VERSION = "2.1.358 (Claude Code)"
RESULT = {
    "type": "result",
    "subtype": "success",
    "is_error": False,
    "result": "Answer: Paris",
    "stop_reason": "end_turn",
    "num_turns": 1,
    "total_cost_usd": 0.00024,
    "api_error_status": None,
    "usage": {
        "input_tokens": 100,
        "output_tokens": 4,
        "cache_creation_input_tokens": 20,
        "cache_read_input_tokens": 3,
    },
    "modelUsage": {"full-model-id": {"costUSD": 0.00024}},
}
SPENT = {"is_error": True, "api_error_status": 429, "result": "You have hit your limit"}

PROGRAM = """
import json, os, subprocess, sys, time
home = os.path.dirname(sys.argv[0])
if sys.argv[1:] == ["--version"]:
    print(VERSION)
    sys.exit()
with open(home + "/script.json") as file:
    script = json.load(file)
with open(home + "/calls.jsonl") as file:
    number = len(file.readlines())
change = script[number] if number < len(script) else {}
pids = [os.getpid()]
if change == "hang":
    pids.append(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"]).pid)
call = dict(args=sys.argv[1:], stdin=sys.stdin.read(), env=dict(os.environ), pids=pids)
with open(home + "/calls.jsonl", "a") as file:
    print(json.dumps(call | dict(cwd=os.getcwd(), files=os.listdir())), file=file)
if change == "hang":
    time.sleep(60)
if isinstance(change, str):
    sys.exit(change)
print(json.dumps(RESULT | change))
sys.exit(int(change.get("is_error", False)))
"""


class FakeClaude:
    def __init__(self, folder):
        self.folder = folder

    def script(self, *changes):
        """For the first calls: fields to change in the result, "hang", or words to die with."""
        (self.folder / "script.json").write_text(json.dumps(changes))

    @property
    def calls(self):
        return list(map(json.loads, (self.folder / "calls.jsonl").read_text().splitlines()))


def install(folder, monkeypatch):
    folder.mkdir()
    program = folder / "claude"
    program.write_text(f"#!{sys.executable} -S\n{VERSION = }\n{RESULT = }\n{PROGRAM}")
    program.chmod(0o755)
    (folder / "calls.jsonl").touch()
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(folder))
    claude = FakeClaude(folder)
    claude.script()
    return claude
