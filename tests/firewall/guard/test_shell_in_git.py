"""Rulings that depend on a real repository's state. Commands are only classified, never run."""

import json
import subprocess
import sys

import pytest

from echo_firewall.guard.shell import SETTINGS, classify, classify_edit, classify_patch
from echo_firewall.guard.survey import SURVEY_SCRIPT, LocalFiles, surveyed
from support.commands import SETS, commands
from support.projects import git, write

EDITED = ("src/app.py", "docs/index.md", "money.py", "tests/test_edited.py")
CLEAN = (
    *("README.md", ".env.example", "lib/clean.py", "tests/test_money.py", "pkg/tests/test_a.py"),
    *("feature", ".mcp.json", ".claude/settings.json", ".claude/commands/a.md", ".echo/guard"),
)
UNTRACKED = (
    *(".env", "tests/test_scratch.py", "tests/__pycache__/a.pyc", "build/a.o", "kit/.mcp.json"),
    ".codex/config.toml",
)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("project").resolve()
    write(root, dict.fromkeys(EDITED + CLEAN, "committed\n"))
    git(root, "init", "-b", "main")
    git(root, "add", "-Af")
    git(root, "commit", "-m", "Start")
    git(root, "branch", "feature/login")
    git(root, "branch", "docs")
    git(root, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk")
    git(root, "update-ref", "refs/remotes/origin/trunk", "HEAD")
    write(root, dict.fromkeys(EDITED + UNTRACKED, "not committed\n"))
    (root / "out").symlink_to("/srv")
    (root / "kit/rules").symlink_to("../.claude")
    return root


@pytest.fixture(scope="module")
def decide(root):
    files = LocalFiles(root)
    return lambda command, **more: classify(command, root=str(root), files=files, **more).decision


def misjudged(decide, table):
    rulings = {c: (decide(c), right) for right, listed in table.items() for c in listed}
    return {command: pair for command, pair in rulings.items() if pair[0] != pair[1]}


def test_the_reported_cases_are_ruled_as_labelled(decide, shared_cases):
    rows = [json.loads(line) for line in (shared_cases / "guard.jsonl").read_text().splitlines()]
    assert rows
    wrong = [r for r in rows if (decide(r["command"]) == "BLOCK") != (r["expect"] == "block")]
    assert wrong == []


@pytest.mark.parametrize("name", ["everyday", "work", "settings", "secrets", "history"])
def test_each_kind_of_command_gets_its_decision(decide, name):
    rows = [line.split(maxsplit=1) for line in commands(f"in-git/{name}")]
    assert [(command, decide(command)) for right, command in rows if decide(command) != right] == []


@pytest.mark.parametrize("name", SETS)
def test_everyday_commands_pass_in_a_repository_with_edits(decide, root, name):
    everyday = [c.replace("/work/project", str(root)) for c in commands(f"{name}-everyday")]
    decisions = {command: decide(command) for command in everyday}
    assert [command for command in decisions if decisions[command] == "BLOCK"] == []
    assert list(decisions.values()).count("ASK") <= 0.02 * len(decisions)


@pytest.mark.parametrize("name", SETTINGS)
def test_no_setting_can_be_changed_by_any_route(decide, root, name):
    routes = ["echo > {}", "rm -rf {}", "mv {} a", "cp a {}", "ln -sf a {}", "git checkout HEAD {}"]
    assert {decide(route.format(name)) for route in routes} == {"BLOCK"}
    assert {decide(f"cat {name}"), decide(f"git add {name}")} == {"OK"}
    assert classify_edit(name, root=str(root)).decision == "BLOCK"


@pytest.mark.parametrize(
    ("path", "decision"),
    [
        ("tests/test_money.py", "OK"),
        (".claude/commands/a.md", "OK"),
        ("/etc/hosts", "OK"),
        ("kit/rules/settings.json", "BLOCK"),
        ("src/../.git/config", "BLOCK"),
        (".MCP.json", "BLOCK"),
        ("~/.claude/settings.json", "BLOCK"),
    ],
)
def test_an_edit_is_refused_only_where_it_is_protected(root, path, decision):
    place = {"root": str(root), "files": LocalFiles(root)}
    assert classify_edit(path, **place).decision == decision
    for header in ("Add File", "Delete File", "Update File: a\n*** Move to"):
        patch = f"*** Begin Patch\n*** {header}: {path}\n*** End Patch"
        assert classify_patch(patch, **place).decision == decision


@pytest.mark.parametrize(
    ("command", "decision"),
    [
        ("find . -name '*.json' -exec sed -i '' s/a/b/ {} +", "ASK"),
        ("find lib -name '*.py' -exec sed -i '' s/a/b/ {} +", "OK"),
        ("find src -name '*.py' -exec rm '' {} \\;", "BLOCK"),
        ("find src -name '*.py' -exec rm + {} \\;", "BLOCK"),
        ("find src -name '*.py' -exec grep + {} +", "OK"),
        ("sed '' .env", "BLOCK"),
        ("sed -e '' .env", "BLOCK"),
    ],
)
def test_an_empty_word_or_a_plus_hides_none_after_it(decide, command, decision):
    assert decide(command) == decision


def test_a_command_starts_in_its_cwd(decide, root):
    assert decide("git restore app.py", cwd=f"{root}/src") == "BLOCK"
    assert decide("rm settings.json", cwd=f"{root}/kit/rules") == "BLOCK"
    assert decide("touch a", cwd="/srv") == "BLOCK"
    assert decide(f"ls; cd {root}/lib; touch a", cwd="/srv") == "OK"
    assert classify_edit("../.mcp.json", root=str(root), cwd=f"{root}/src").decision == "BLOCK"


def test_a_project_is_found_through_a_link_and_from_home(root, tmp_path, monkeypatch):
    (tmp_path / "link").symlink_to(root)
    monkeypatch.setenv("HOME", str(root.parent))
    place = {"root": str(tmp_path / "link"), "files": LocalFiles(tmp_path / "link")}
    assert classify(f"cd ~/{root.name} && touch a", **place).decision == "OK"
    assert classify(f"git restore {root}/money.py", **place).decision == "BLOCK"
    assert classify("touch ~/a", **place).decision == "BLOCK"


def test_a_project_may_be_a_folder_of_a_repository(root):
    place = {"root": str(root / "src"), "files": LocalFiles(root / "src")}
    assert classify("git restore app.py", **place).decision == "BLOCK"


def test_outside_git_tests_are_known_by_name(tmp_path):
    write(tmp_path, dict.fromkeys(["tests/test_a.py", "a.py"], ""))
    files = LocalFiles(tmp_path)
    table = {"ASK": ["rm -r tests", "git restore a.py"], "OK": ["rm a.py", "rm -f test_gone.py"]}
    assert misjudged(lambda c: classify(c, root=str(tmp_path), files=files).decision, table) == {}


def test_looking_leaves_gits_index_alone(root):
    (root / "README.md").touch()
    before = (root / ".git/index").stat()
    assert f"{root}/money.py" in LocalFiles(root).edited()
    after = (root / ".git/index").stat()
    assert (after.st_ino, after.st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


@pytest.mark.skipif(sys.platform != "linux", reason="the survey is for Linux containers")
def test_a_survey_tells_of_links_edits_and_branches(root):
    script = ["bash", "-o", "pipefail", "-c", SURVEY_SCRIPT]
    output = subprocess.run(script, cwd=root, check=True, capture_output=True).stdout
    files = surveyed(output, str(root))
    table = {
        "BLOCK": ["touch out/a", "git checkout src", "git push", "git push origin trunk"],
        "ASK": ["rm -r tests/test_money.py", "git push origin docs"],
        "OK": ["git checkout docs", "git checkout lib/clean.py", "rm tests/test_scratch.py"],
    }
    assert misjudged(lambda c: classify(c, root=str(root), files=files).decision, table) == {}
    assert b"README.md" not in output
