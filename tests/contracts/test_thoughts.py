"""Every reader of replies takes the same tags for thoughts."""

import pytest

from echo_core.grader import Attempt
from echo_grader.answers.grading import read
from echo_orchestrator.exams.swebench.actions import read_action
from echo_orchestrator.inputs.fences import split_fences

NAMES = ("think", "Thinking", "thought", "REASONING", "scratchpad", "thought_process")
BLOCK = "\n```bash\n{}\n```\n".format


@pytest.mark.parametrize("tags", [*(f"<{n}>{{}}</{n}>" for n in NAMES), "[THINK]{}[/THINK]"])
def test_a_thought_is_never_the_answer(tags):
    reply = tags.format(BLOCK("rm a")) + BLOCK("ls")
    assert split_fences(reply)[1::2] == ["ls"]
    assert read_action(reply).command == "ls"
    assert (
        read(Attempt(question="Capital?", answer=tags.format("Answer: Lyon") + "Paris")).answer
        == "Paris"
    )


def test_an_index_is_no_tag():
    assert split_fences(BLOCK("a = steps[thought]\nb = 1"))[1] == "a = steps[thought]\nb = 1"
