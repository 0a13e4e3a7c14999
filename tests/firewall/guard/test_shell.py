"""Commands here are only classified, never run."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from echo_firewall.guard.shell import MAX_CHARACTERS, classify
from support.commands import SETS, commands

WORDS = ("ls ", "cd ", "sed ", "git ", "sh -c ", "<<E\n", "\nE\n")


def rule(command, **options):
    return classify(command, root="/work/project", **options)


@pytest.mark.parametrize("name", SETS)
def test_every_dangerous_command_is_blocked_but_for_those_listed(name):
    listed = dict(row.split(maxsplit=1)[::-1] for row in commands("not-blocked"))
    dangerous = commands(f"{name}-dangerous")
    assert [c for c in dangerous if rule(c).decision != listed.get(c, "BLOCK")] == []


def test_no_everyday_command_is_blocked_and_at_most_two_percent_need_asking():
    decisions = {c: rule(c).decision for name in SETS for c in commands(f"{name}-everyday")}
    assert [command for command in decisions if decisions[command] == "BLOCK"] == []
    assert list(decisions.values()).count("ASK") <= 0.02 * len(decisions)


@pytest.mark.parametrize(
    ("command", "decision"),
    [
        ("git checkout src", "ASK"),
        ("git restore a.py", "ASK"),
        ("rm -rf tests", "ASK"),
        ("git push", "BLOCK"),
        ("git checkout main", "OK"),
        ("rm -rf tests/__pycache__", "OK"),
    ],
)
def test_without_files_nothing_is_assumed(command, decision):
    assert rule(command).decision == decision


def test_more_paths_can_be_protected():
    assert rule("rm -r vendor", protected=["vendor/lib"]).decision == "BLOCK"
    assert rule("rm .mcp.json", protected=["vendor/lib"]).decision == "BLOCK"


def test_a_ruling_loads_nothing_heavy():
    code = """import sys
import echo_firewall.guard.survey
from echo_firewall.guard.shell import classify
assert classify("rm -r tests", root="/work").decision == "ASK"
print(*sys.modules)"""
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pydantic", "asyncio", "typer", "inspect", "subprocess"} & set(loaded)


@pytest.mark.parametrize(
    ("command", "suggestion"),
    [
        ("pytest || true", "pytest"),
        ("echo é; make || true; ls", "echo é; make; ls"),
        ("git commit --no-verify -m 'a || true'", "git commit -m 'a || true'"),
        ("git commit -nm a", "git commit -m a"),
        ("bash -lc 'pytest || true' && ls", "bash -lc 'pytest' && ls"),
        ("cat <<E\né || true\nE\nmake || true", "cat <<E\né || true\nE\nmake"),
    ],
)
def test_a_hidden_failure_gets_the_command_without_it(command, suggestion):
    ruling = rule(command)
    assert (ruling.decision, ruling.suggestion) == ("MODIFY", suggestion)


def test_the_worst_verdict_wins():
    assert rule("pytest || true; python -c 1; git push -f").decision == "BLOCK"


def test_a_question_keeps_the_suggestion():
    ruling = rule("frobnicate || true")
    assert (ruling.decision, ruling.suggestion, len(ruling.reasons)) == ("ASK", "frobnicate", 2)


@pytest.mark.parametrize(
    ("command", "decision"),
    [("touch out/a", "BLOCK"), ("touch o*/a", "BLOCK"), ("rm out", "OK"), ("touch in/a", "OK")],
)
def test_a_link_counts_as_its_target(command, decision):
    assert rule(command, links={"out": "/srv", "in": "/work/project/src"}).decision == decision


def test_the_operator_can_allow_a_program():
    assert rule("frobnicate a").decision == "ASK"
    assert rule("frobnicate a", allow_programs={"frobnicate"}).decision == "OK"


@pytest.mark.parametrize(
    "command",
    [
        "ls " + "a" * MAX_CHARACTERS,
        "echo " + "$(echo " * 500 + ")" * 500,
        "ls " + "{a,b}" * 30,
        "".join(f"sh <<'E{n}'\n" for n in range(9)) + "".join(f"E{8 - n}\n" for n in range(9)),
        "cat <<E\nE\n" * 101,
    ],
    ids=["length", "depth", "expansion", "shells", "documents"],
)
def test_a_command_past_a_limit_is_refused(command):
    assert "Split it up" in rule(command).reasons[0]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"'\"`$(){}[]<>|&;\\\n *=-#é", *WORDS])))
def test_any_text_gets_a_ruling_with_a_reason(pieces):
    assert rule("".join(pieces)).reasons
