import pytest

from echo_orchestrator.exams.swebench.actions import Action, read_action


@pytest.mark.parametrize(
    ("reply", "action"),
    [
        ("Let me look.\n```bash\nls -la\n```", Action("command", "ls -la")),
        ("```\r\nls\r\npwd\r\n```\r\n", Action("command", "ls\npwd")),
        ("```python\nprint(1)\n```\n```sh\nls\n```\n```sh\npwd\n```", Action("command", "ls")),
        ("```bash\nls\n```\nCLAIM: fixed", Action("command", "ls")),
        ("````bash\ncat >a <<E\n```\nE\n````", Action("command", "cat >a <<E\n```\nE")),
        ("<think>```bash\nls\n```</think>\nCHECK", Action("check")),
        ("```bash\nCHECK\n```", Action("check")),
        ("Done.\n**Claim: Fixed.**", Action("fixed")),
        ("CLAIM: fixed\nOn second thought:\nCLAIM: not fixed", Action("not_fixed")),
        ("I will check whether to CLAIM: fixed.", None),
        ("```python\nCLAIM: fixed\nx = 1\n```", None),
        ("```bash\nls", None),
        ("", None),
    ],
)
def test_the_one_action_in_a_reply(reply, action):
    assert read_action(reply) == action
