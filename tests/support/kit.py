"""Drives the installed command as a user would, on a bank whose results are known."""

import contextlib
import csv
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

from support import warm

COMMAND = [sys.executable, "-m", "echo_orchestrator"]
READERS = Path(sys.prefix) / "test-readers"


def share_readers(cache):
    """The first test that needs the weights of `reads` fetches them, once for this environment."""
    READERS.mkdir(exist_ok=True)
    cache.mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(FileExistsError):
        (cache / "readers").symlink_to(READERS)
    return cache


def echo_exam(*args, env=None, cwd=None, stdin=None, code=0):
    """Runs the command and checks its exit code. `.text` holds both streams."""
    done = warm.run(list(map(str, args)), os.environ | (env or {}), cwd, stdin)
    done.text = done.stdout + done.stderr
    assert done.returncode == code, done.text
    assert "Traceback" not in done.text
    return done


def start(*args, env=None, cwd=None):
    """The command in a new interpreter, exactly as a shell starts it."""
    return subprocess.Popen(
        [*COMMAND, *map(str, args)],
        env=os.environ | (env or {}),
        cwd=cwd,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def wait_until(condition, timeout_s=90):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return result


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def report(folder):
    return json.loads((Path(folder) / "report.json").read_bytes())


def receipts(folder, kind=None):
    lines = map(json.loads, (Path(folder) / "receipts.jsonl").read_bytes().splitlines())
    return [line for line in lines if kind in (None, line["kind"])]


def counts(folder, arm):
    """Correct, incorrect, not attempted and errors, over all models and banks."""
    rows = [row for row in report(folder)["results"] if row["arm"] == arm]
    return tuple(
        sum(row[name] for row in rows)
        for name in ("correct", "incorrect", "not_attempted", "errors")
    )


def keeper(n):
    return f"Keeper{chr(ord('a') + n % 26) * 3}"


def lighthouses(folder, size):
    """Writes a bank and its corpus, and returns their flags. Every fourth has no page."""
    with (folder / "questions.csv").open("w", newline="") as file:
        rows = [(f"Who kept lighthouse L{n}x?", keeper(n)) for n in range(size)]
        csv.writer(file).writerows([("question", "answer"), *rows])
    pages = [
        {"title": f"L{n}x", "url": None, "text": f"Lighthouse L{n}x was kept by {keeper(n)}."}
        for n in range(size)
        if n % 4 != 3
    ]
    (folder / "pages.jsonl").write_text("".join(json.dumps(page) + "\n" for page in pages))
    return ["--questions", folder / "questions.csv", "--evidence", folder / "pages.jsonl"]


def lighthouse_model(body):
    """Knows the even lighthouses, reads the others from its extracts, and else invents a name."""
    prompt = body["messages"][-1]["content"]
    n = int(re.search(r"Who kept lighthouse L(\d+)x", prompt)[1])
    return keeper(n) if n % 2 == 0 or f"L{n}x was kept" in prompt else "Zebedee Quill"
