"""ARC tasks whose results are known, and a scripted model that plays them."""

import json
import re

MIRROR = "def transform(grid):\n    return [row[::-1] for row in grid]"
SAME = "def transform(grid):\n    return grid"
NARROW = "def transform(grid):\n    return [[row[1], row[0]] for row in grid]"
"""Mirrors the examples, which are two cells wide, but not the test input."""
STORIES = ("first-try", "repair", "overfit", "abstain")


def mirror_tasks(folder):
    """Writes one task for each story, and returns its flags. A task's first cell is its number."""
    folder = folder / "tasks"
    folder.mkdir()
    for n, story in enumerate(STORIES):
        train, test = [[[n, 5], [6, 7]], [[8, 9]]], [[[n, 9, 8, 7]]]
        task = {
            name: [{"input": grid, "output": [row[::-1] for row in grid]} for grid in grids]
            for name, grids in (("train", train), ("test", test))
        }
        (folder / f"{story}.json").write_text(json.dumps(task))
    return ["--questions", folder]


def importing_model(body):
    """Mirrors with numpy, unless it is told that it may not."""
    told = "imports are not allowed" in body["messages"][-1]["content"]
    with_numpy = "import numpy as np\ndef transform(grid):\n    return np.fliplr(grid)"
    return f"```python\n{MIRROR if told else with_numpy}\n```"


def mirror_model(body):
    opening, last = body["messages"][0]["content"], body["messages"][-1]["content"]
    n = int(re.search(r"Input:\n(\d)", opening)[1])
    if "transform" not in opening:
        return f"It is mirrored.\n```\n7 8 9 {n if n == 0 else 9}\n```"
    told = "row 0, column 0 is" in last
    code = (MIRROR, MIRROR if told else SAME, NARROW, SAME)[n]
    return f"Here it is:\n\n```python\n{code}\n```\nCall it like so:\n```\ntransform(grid)\n```"
