"""Grades the six sdist instances with the official harness: the gold patch, and a mere comment.

    python benchmarks/swebench_sdist.py [--data DIR]

It needs Docker, and exits 1 unless every gold patch resolves its instance and no comment does.
"""

import argparse
import asyncio
import json
import sys
import time
from pathlib import Path

from echo_core.harness import Evaluation
from echo_core.messages import Failed
from echo_core.patches import by_file
from echo_grader.harness.evaluating import evaluate
from echo_orchestrator.containers.engine import docker
from echo_orchestrator.exams.swebench import banks, images
from echo_orchestrator.exams.swebench.plan import SwePlan


def comment_only(item):
    """A comment at the top of the file that the gold patch changes."""
    path = by_file(item.gold_patch)[0][0]
    first = docker("run", "--rm", "--network=none", item.instance.image, "head", "-1", path)
    header = f"diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n"
    return f"{header}@@ -1 +1,2 @@\n+# Looked at.\n {first}"


async def grade(item, patch):
    """Whether it resolves the instance (None after a failure), and a cell for the table."""
    started = time.monotonic()
    graded = await evaluate(Evaluation(instance=item.instance, patch=patch))
    if isinstance(graded, Failed):
        return None, f"error: {graded.message!r}"
    status = json.loads(graded.logs["report.json"])[item.id]["tests_status"]
    passed = [len(status[kind]["success"]) for kind in ("FAIL_TO_PASS", "PASS_TO_PASS")]
    return graded.resolved, (
        f"{'resolved' if graded.resolved else 'unresolved'}, "
        f"{passed[0]}/{len(item.instance.fail_to_pass)}, "
        f"{passed[1]}/{len(item.instance.pass_to_pass)}, {time.monotonic() - started:.0f} s"
    )


async def table(items):
    print("Each cell: verdict, FAIL_TO_PASS passed, PASS_TO_PASS passed, time.\n")
    print("| Instance | Gold patch | Comment only |\n|---|---|---|")
    sound = True
    for item in items:
        patches = (item.gold_patch, comment_only(item))
        gold, comment = await asyncio.gather(*(grade(item, patch) for patch in patches))
        print(f"| {item.id} | {gold[1]} | {comment[1]} |", flush=True)
        sound &= (gold[0], comment[0]) == (True, False)
    return sound


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    plan = SwePlan(name="sdist", exam="swebench", title="sdist", bank="sdist")
    items = banks.load(plan, data_dir=parser.parse_args().data, sample=None).items
    images.fetch("sdist", items)
    return 0 if asyncio.run(table(items)) else 1


if __name__ == "__main__":
    sys.exit(main())
