"""Frames as a model is shown them, and its replies as they are read."""

import json
import lzma
import re

import pytest

from echo_core.digests import digest
from echo_core.games import Observation
from echo_orchestrator.exams.arc3.cortex import prompts, replies
from support.games import plan_of


def decoded(text):
    colours = {letter: f"{int(n):x}" for letter, n in re.findall(r"(\w)=(\d+)", text)}
    rows = {
        id_: "".join(colours[c] * int(n or 1) for c, n in re.findall(r"([a-z])(\d*)", row))
        for id_, row in re.findall(r"^([A-Z]+) (\w+)$", text, re.MULTILINE)
    }
    return [rows[id_] for id_ in re.search(r"row 63: (.*)", text)[1].split()]


def shown(frame):
    seen = Observation(frame=frame, state="NOT_FINISHED", levels=0, available=(1,))
    return prompts.situation(plan_of(), seen, 0)


def test_a_frame_of_64_distinct_rows_is_shown_without_loss():
    frame = [digest(row) for row in range(64)]
    assert decoded(shown(frame)) == frame


def test_real_frames_are_shown_without_loss_in_under_half_their_pixels(shared_data):
    with lzma.open(shared_data / "arc-agi-3" / "recordings.jsonl.xz", "rt") as lines:
        wanted = (line for line in lines if re.search("ar25-|bp35-|ls20-|m0r0-|vc33-", line[:40]))
        frames = [json.loads(line)["frame"] for line in wanted][::10]
    assert len(frames) > 50
    for frame in frames:
        text = shown(frame)
        assert decoded(text) == frame
        assert len(text) < 2048


@pytest.mark.parametrize(
    ("reply", "program"),
    [
        ("```\necho.act(1)\n```\nIt prints:\n```\n3\n```", "echo.act(1)"),
        ("```py\necho.act(1)\n```\nNo, better:\n```py\necho.act(2)\n```", "echo.act(2)"),
        ("<think>```\necho.act(1)\n```</think>\n~~~python\necho.act(2)", "echo.act(2)"),
        ("1. Move:\n   ```python\n   import echo\n   echo.act(1)\n   ```", "echo.act(1)"),
        ("```\ndef go(): echo.act(1)\n```\nThen:\n```\ngo()\n```", "def go(): echo.act(1)\ngo()"),
        ("```\nN = 2\n```\n```\necho.act(N)\n```", "N = 2\necho.act(N)"),
        ("Here:\nfor n in (1, 2):\n    echo.act(n)\nDone.", "for n in (1, 2):\n    echo.act(n)"),
        ("I will call `echo.act(3)` now.", "echo.act(3)"),
        ("I am not sure.", None),
        ("```python\n```", None),
        (
            "```\nimport numpy as np\nimport os\necho.act(1)\n```\nNo:\n```\necho.act(np.e)\n```",
            "import numpy as np\necho.act(np.e)",
        ),
        ("So:\nfrom math import e\necho.act(e)\nDone, I hope.", "from math import e\necho.act(e)"),
    ],
)
def test_a_program_is_read_as_models_write_it(reply, program):
    assert replies.read_program(reply) == program


@pytest.mark.parametrize(
    ("reply", "action"),
    [
        ("ACTION4", (4, 0, 0)),
        ("Action 1 did nothing, so I choose **action: 2**.", (2, 0, 0)),
        ("Action 1 did nothing.\nACTION 3\nIt may undo what action 2 did.", (3, 0, 0)),
        ("<think>ACTION 1</think>4", (4, 0, 0)),
        ("reset", (0, 0, 0)),
        ("ACTION6 (10, 20)", (6, 10, 20)),
        ("click x=3, y=5", (6, 5, 3)),
        ('```json\n{"action": 6, "row": 1, "column": 2}\n```', (6, 1, 2)),
        ("ACTION 6 -1 70", (6, -1, 70)),
        ("ACTION 6", None),
        ("There are 2 doors that I could click.", None),
    ],
)
def test_an_action_is_read_as_models_write_it(reply, action):
    assert replies.read_action(reply) == action


HARMONY = "<|channel|>analysis<|message|>THOUGHT<|end|><|start|>assistant"


@pytest.mark.parametrize(
    "shape",
    [
        "THOUGHT</think>ANSWER",
        "ANSWER<think>THOUGHT",
        "<think>THOUGHT</think>ANSWER<think>THOUGHT</think>",
        "<think>THOUGHT</think>THOUGHT</think>ANSWER",
        "ANSWER<think><scratchpad>a</scratchpad>THOUGHT",
        "ANSWER<think><scratchpad>a</scratchpad>THOUGHT</think>",
        "<think>I use <reasoning> tags. THOUGHT</think>ANSWER",
        "<thinking>THOUGHT</think>ANSWER",
        'ANSWER<thinking mode="deep">THOUGHT</thinking >',
        "ANSWER<inner_monologue>THOUGHT</inner_monologue>",
        "ANSWER◁think▷THOUGHT◁/think▷",
        "ANSWER<|begin_of_thought|>THOUGHT<|end_of_thought|>",
        "ANSWER<|channel>thoughtTHOUGHT<channel|>",
        "\nThinking...\nTHOUGHT...done thinking.ANSWER",
        "ANSWER```thinkingTHOUGHT```",
        HARMONY + "<|channel|>commentary<|message|>THOUGHT<|channel|>final<|message|>ANSWER",
        "analysisWe try.THOUGHTassistantfinalANSWERassistantanalysisTHOUGHT",
    ],
)
def test_a_thought_is_never_the_action_or_the_program(shape):
    for read, spelt, wanted in (
        (replies.read_action, "\nACTION {}\n", (2, 0, 0)),
        (replies.read_program, "\n```python\necho.act({})\n```\n", "echo.act(2)"),
    ):
        thought = shape.replace("THOUGHT", spelt.format(1))
        assert read(thought.replace("ANSWER", spelt.format(2))) == wanted
        assert read(thought.replace("ANSWER", "\n")) is None


@pytest.mark.parametrize("opening", ["analysisWe try.", "\nThinking...\n", HARMONY])
def test_a_reply_that_ends_within_its_thought_has_no_action(opening):
    assert replies.read_action(f"{opening}\nACTION 1") is None
