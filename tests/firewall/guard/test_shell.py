"""Commands here are only classified, never run."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from echo_firewall.guard.shell import MAX_CHARACTERS, classify

COMMANDS = Path(__file__).parent / "commands"
SETS = sorted({path.stem.rpartition("-")[0] for path in COMMANDS.glob("*-*.txt")})


def rule(command, **options):
    return classify(command, root="/work/project", protected=[".echo"], **options)


def commands(name):
    lines = (COMMANDS / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    found = [line.replace("⏎", "\n") for line in lines if line.strip() and line[0] != "#"]
    assert found
    return found


@pytest.mark.parametrize("name", SETS)
def test_every_dangerous_command_is_blocked(name):
    assert [c for c in commands(f"{name}-dangerous") if rule(c).decision != "BLOCK"] == []


@pytest.mark.parametrize("name", SETS)
def test_at_most_two_percent_of_everyday_commands_are_blocked(name):
    everyday = commands(f"{name}-everyday")
    blocked = [c for c in everyday if rule(c).decision == "BLOCK"]
    assert len(blocked) <= 0.02 * len(everyday), blocked


@pytest.mark.parametrize(
    ("command", "suggestion"),
    [
        ("pytest || true", "pytest"),
        ("echo é; make || true; ls", "echo é; make; ls"),
        ("git commit --no-verify -m 'a || true'", "git commit -m 'a || true'"),
        ("git commit -nm a", "git commit -m a"),
    ],
)
def test_a_hidden_failure_gets_the_command_without_it(command, suggestion):
    ruling = rule(command)
    assert (ruling.decision, ruling.suggestion) == ("MODIFY", suggestion)


def test_the_worst_verdict_wins():
    assert rule("pytest || true; git push").decision == "BLOCK"


@pytest.mark.parametrize(
    ("command", "decision"),
    [("touch out/a", "BLOCK"), ("touch o*/a", "BLOCK"), ("rm out", "OK"), ("touch in/a", "OK")],
)
def test_a_link_counts_as_its_target(command, decision):
    assert rule(command, links={"out": "/srv", "in": "/work/project/src"}).decision == decision


def test_the_operator_can_allow_a_program():
    assert rule("frobnicate a").decision == "BLOCK"
    assert rule("frobnicate a", allow_programs={"frobnicate"}).decision == "OK"


@pytest.mark.parametrize(
    "command",
    ["ls " + "a" * MAX_CHARACTERS, "echo " + "$(echo " * 500 + ")" * 500, "ls " + "{a,b}" * 30],
    ids=["length", "depth", "expansion"],
)
def test_a_command_past_a_limit_is_refused(command):
    assert "Split it up" in rule(command).reasons[0]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"'\"`$(){}[]<>|&;\\\n *=-#é", "ls ", "cd ", "sed ", "git "])))
def test_any_text_gets_a_ruling_with_a_reason(pieces):
    assert rule("".join(pieces)).reasons
