import pytest

from echo_orchestrator.exams.swebench.actions import Action, read_action

LS = "```bash\nls\n```"


def block(text, language="bash"):
    return f"```{language}\n{text}\n```\n"


@pytest.mark.parametrize(
    "quotation",
    [
        block("return a // b", ""),
        block("return a // b", "python"),
        block("$ rm a\ngone", "console"),
        block("rm a", "sh"),
        block("CLAIM: fixed", ""),
        block(f"# Use\n{block('rm a')}", "markdown"),
        f"````\n{block('rm a')}````\n",
        "1. It reads:\n   ```\n   x = 1\n   ```\n",
        "It reads: ```python\nx = 1\n```\n",
        "```python\nthis one is never closed\n",
        "Title\n~~~~~\nIt needs ``` fences, and drops `<think>` tags.\n",
    ],
)
def test_a_quotation_is_not_run_and_the_bash_block_is(quotation):
    for reply in (f"{quotation}So:\n{LS}", f"{LS}\nBecause of:\n{quotation}"):
        assert read_action(reply) == Action("command", "ls")


@pytest.mark.parametrize(
    ("reply", "action"),
    [
        (f"<thinking>\n{block('rm a')}</thinking>{LS}", Action("command", "ls")),
        (f"The template opened it.\n{block('rm a')}</think>\n{LS}", Action("command", "ls")),
        (f"<THOUGHT>```bash\nrm a\n</THOUGHT>\n{LS}", Action("command", "ls")),
        (f"{LS}\n<seed:think>{block('rm a')}", Action("command", "ls")),
        (f"<thinking>\n{block('rm a')}", None),
        (f"<think>{LS}</think>\nCHECK", Action("check")),
        ("<think>\nCLAIM: fixed\n</think>", None),
    ],
)
def test_a_block_in_a_thought_is_a_thought(reply, action):
    assert read_action(reply) == action


@pytest.mark.parametrize(
    "command",
    [
        f"cat > a.md <<'END'\n{block('rm a')}```\nEND\ncat a.md",
        "cat > a.py <<-E\n\t```\n\tE",
        "sed -i 's/<think>.*<\\/think>//; s|<think>a</think>||' a.py",
        "grep -r '</think>' .",
        'python -c \'\ndef f():\n    """\n    ```\n    """\nprint(1 << 3)\'',
        "echo 'CLAIM: fixed'",
    ],
)
def test_a_command_is_taken_whole(command):
    assert read_action(f"Now:\n{block(command)}Then I will see.") == Action("command", command)


@pytest.mark.parametrize(
    ("reply", "command"),
    [
        ("```\r\nls\r\npwd\r\n```\r\n", "ls\npwd"),
        ("Let me look: ```Bash\nls\n```", "ls"),
        ("~~~shell\nls\n~~~", "ls"),
        ("1. So:\n    ```bash\n    cat <<E\n      a\n    E\n    ```", "cat <<E\n  a\nE"),
        ("````bash\necho '\n```\n'\n````", "echo '\n```\n'"),
        (f"{LS}\nYes, that:\n{LS}", "ls"),
        (f"{LS}\nCLAIM: fixed", "ls"),
        (f"{LS}\n{block('CHECK')}", "ls"),
    ],
)
def test_the_ways_to_write_a_command(reply, command):
    assert read_action(reply) == Action("command", command)


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (block("CHECK"), "check"),
        (block("CLAIM: fixed", "text"), "fixed"),
        ("Done.\n**Claim: Fixed.**", "fixed"),
        ("All tests pass. CLAIM: fixed", "fixed"),
        ("`CLAIM: not fixed`", "not_fixed"),
        ("CLAIM: fixed — the sum is right\n\nCheck:\nThe cause was a floor.", "fixed"),
        (f"CLAIM: fixed\nIt is now:\n{block('return a', '')}", "fixed"),
        ("CLAIM: fixed\nOn second thought:\nCLAIM: not fixed", "not_fixed"),
    ],
)
def test_the_ways_to_write_a_claim_or_a_check(reply, kind):
    assert read_action(reply) == Action(kind)


@pytest.mark.parametrize(
    "reply",
    [
        "I will check whether to CLAIM: fixed.",
        "The rules say:\n> CLAIM: fixed",
        'I must end with\n"CLAIM: fixed"\nbut not yet.',
        "Later I write\n`CLAIM: fixed`\nbut not yet.",
        "I can choose:\n* CHECK\n* CLAIM: fixed",
        f"Later:\n{block('CLAIM: fixed', '')}But not yet.",
        block("CLAIM: fixed\nx = 1", "python"),
        f"It reads:\n{block('return a', '')}That is wrong.",
        f"{block('rm a')}Wait, no.\n{LS}",
        "```bash\nls",
        pytest.param("```bash\n" * 500, id="a loop"),
        "",
    ],
)
def test_what_is_not_one_action_does_nothing(reply):
    assert read_action(reply) is None
