"""Times the guard's hook as an agent calls it, beside a Python that does nothing.

    python -m benchmarks.hooks [--files N]

It makes a repository of N files, and exits 1 if a median is over 150 ms.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

GOAL_MS = 150
CALLS = 21
KIT = Path(sys.executable).with_name("echo-exam")
GIT = "git -c user.name=bench -c user.email=bench@example.invalid"
COMMANDS = ["pytest -q tests | tail -5", "git checkout src/0/0.py"]


def shell(command, root, stdin=""):
    return subprocess.run(
        command, shell=True, cwd=root, input=stdin, text=True, capture_output=True, check=True
    ).stdout


def median_ms(command, root, stdin=""):
    times = []
    for _ in range(CALLS):
        started = time.perf_counter()
        shell(command, root, stdin)
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times)


def make_project(root, files):
    for number in range(files):
        path = root / f"src/{number // 20}/{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"number = {number}\n" * 300)
    (root / ".echo").mkdir()
    (root / ".echo/policy.toml").write_text('checks.unit = ["true"]\n')
    time.sleep(2)  # as in a real checkout, the files are not of this very moment
    shell(f"git init -q && git add -A && {GIT} commit -qm Start", root)
    shell(f"'{KIT}' guard init --agent claude-code", root)
    hooks = json.loads((root / ".claude/settings.json").read_text())["hooks"]
    return hooks["Stop"][0]["hooks"][0]["command"]


def measure(root, files):
    hook = make_project(root, files)

    def event(name, **fields):
        return median_ms(
            hook, root, json.dumps({"hook_event_name": name, "cwd": str(root), **fields})
        )

    yield "Python alone", median_ms(f"'{sys.executable}' -c pass", root)
    for command in COMMANDS:
        yield f"`{command}`", event("PreToolUse", tool_name="Bash", tool_input={"command": command})
    yield "A stop, nothing changed", event("Stop", stop_hook_active=False)
    (root / "src/0/0.py").write_text("changed = True\n")
    yield "A stop that is refused", event("Stop", stop_hook_active=False)
    shell(".echo/guard verify unit", root)
    yield "A stop with a fresh pass", event("Stop", stop_hook_active=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=1000)
    with tempfile.TemporaryDirectory() as folder:
        medians = dict(measure(Path(folder), parser.parse_args().files))
    for name, milliseconds in medians.items():
        print(f"{milliseconds:6.0f} ms  {name}")
    return int(max(medians.values()) > GOAL_MS)


if __name__ == "__main__":
    sys.exit(main())
