"""`guard init` in a fresh clone, and then each agent's documented events through what it wrote."""

import json
import os
import subprocess
import sys
import tomllib

import pytest
from mcp import Client, StdioServerParameters

from support.projects import KIT, PYTHON, TESTS, commit, git, repository, write

AGENTS = {
    "claude-code": (".claude/settings.json", ".mcp.json"),
    "codex": (".codex/hooks.json", ".codex/config.toml"),
    "cursor": (".cursor/hooks.json", ".cursor/mcp.json"),
}
WITHOUT_THE_KIT = {"PATH": os.defpath + os.pathsep + "/usr/local/bin"}


def run(command, folder, stdin="", env=WITHOUT_THE_KIT):
    done = subprocess.run(
        command,
        cwd=folder,
        input=stdin,
        env=env | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        shell=isinstance(command, str),
        capture_output=True,
        text=True,
    )
    assert "Traceback" not in done.stderr
    return done


def init(root, agent):
    """With the project's environment active, which it no longer is when a hook runs."""
    env = WITHOUT_THE_KIT | {"VIRTUAL_ENV": sys.prefix}
    return run([KIT, "guard", "init", "--agent", agent], root, env=env)


class Agent:
    """Calls its hooks as the settings say, and reads the answers as its manual says."""

    def __init__(self, name, root):
        self.name, self.root = name, root

    def call(self, event, **fields):
        hooks = json.loads((self.root / AGENTS[self.name][0]).read_text())["hooks"][event]
        common = {"hook_event_name": event, "transcript_path": None}
        if self.name == "cursor":
            common |= {"conversation_id": "c", "generation_id": "g", "cursor_version": "2.0"}
            common |= {"workspace_roots": [str(self.root)], "model": "m", "user_email": None}
            command, folder = hooks[-1]["command"], self.root
        else:
            common |= {"session_id": "s", "cwd": str(self.root), "permission_mode": "default"}
            common |= {"model": "m", "turn_id": "t"} if self.name == "codex" else {}
            command, folder = hooks[-1]["hooks"][0]["command"], self.root / "tests"
        return run(command, folder, json.dumps(common | fields))

    def before(self, command):
        if self.name == "cursor":
            fields = {"command": command, "cwd": str(self.root), "sandbox": False}
            return self.call("beforeShellExecution", **fields)
        return self.call("PreToolUse", tool_name="Bash", tool_input={"command": command})

    def ruling(self, command):
        done = self.before(command)
        assert done.returncode == 0, done.stderr
        if self.name == "cursor":
            return json.loads(done.stdout)["permission"]
        return done.stdout and json.loads(done.stdout)["hookSpecificOutput"]["permissionDecision"]

    def stop(self, loops=0):
        """Why it must go on, or nothing."""
        if self.name == "cursor":
            done = self.call("stop", status="completed", loop_count=loops)
        else:
            done = self.call("Stop", stop_hook_active=loops > 0, last_assistant_message=None)
        self.answer = json.loads(done.stdout or "{}")
        if done.returncode == 2:
            return done.stderr
        if self.name == "cursor":
            return self.answer.get("followup_message")
        return self.answer["reason"] if self.answer.get("decision") == "block" else None


@pytest.fixture
def clone(tmp_path):
    git(tmp_path, "clone", "-q", repository(tmp_path / "origin", PYTHON.files), "my clone")
    return tmp_path / "my clone"


@pytest.fixture(params=AGENTS)
def agent(request, clone):
    done = init(clone, request.param)
    assert done.returncode == 0, done.stderr
    assert "failed with exit code 1. Its tests: 1 passed, 1 failed." in done.stdout
    return Agent(request.param, clone)


@pytest.fixture
def claude(clone):
    init(clone, "claude-code")
    return Agent("claude-code", clone)


def test_each_command_is_ruled_on_and_no_prompt_is_skipped(agent):
    assert agent.ruling("bash -lc 'ls'") == ("allow" if agent.name == "cursor" else "")
    assert agent.ruling("python -c 'print(1)'") == ("deny" if agent.name == "codex" else "ask")
    for command in ("git push --force", "rm -r .echo", f"echo > {AGENTS[agent.name][0]}"):
        assert agent.ruling(command) == "deny", command
    assert "Run this instead: pytest" in agent.before("pytest || true").stdout


def test_a_stop_needs_a_fresh_pass_of_changed_code(agent):
    root = agent.root
    write(root, {"README.md": "Prose is no code."})
    assert agent.stop() is None
    write(root, PYTHON.cheats["skipped"])
    told = agent.stop()
    assert TESTS in told
    verify = told.split("`")[1]
    assert agent.ruling(verify) in ("", "allow")
    assert run(verify, root).returncode == 1
    assert "seen to fail" in agent.stop(1)
    write(root, PYTHON.files | PYTHON.fix)
    commit(root)
    assert "money.py" in agent.stop(2)
    assert run(verify, root).returncode == 0
    assert agent.stop() is None
    assert agent.name == "cursor" or f"once {TESTS} had changed" in agent.answer["systemMessage"]
    assert (agent.stop(), agent.answer) == (None, {})


@pytest.mark.parametrize("busy", [False, True], ids=["giving up", "editing on"])
def test_no_stop_is_refused_for_ever(agent, busy):
    refusals = []
    for loops in range(5):
        write(agent.root, {"money.py": f"# {loops * busy}\n"})
        if not agent.stop(loops):
            break
        refusals.append(loops)
    assert refusals == ([0, 1, 2] if busy else [0])
    assert agent.name == "cursor" or "no fresh pass" in agent.answer["systemMessage"]
    assert agent.stop()


@pytest.mark.parametrize("fault", ["policy", "journal", "kit", "launcher"])
def test_a_broken_guard_blocks_commands_and_still_lets_a_turn_end(agent, fault):
    write(agent.root, PYTHON.fix)
    faults = {
        "policy": {".echo/policy.toml": "deny = ["},
        "journal": {".echo/journal.jsonl": ""},
        "kit": {".echo/local/kit": None},
        "launcher": {".echo/guard": None},
    }
    write(agent.root, faults[fault])
    done = agent.before("ls")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr
    if fault != "launcher":
        assert agent.stop()
    assert not agent.stop(1)


@pytest.mark.anyio
async def test_the_settings_can_be_committed_and_start_the_server_in_any_clone(agent, tmp_path):
    commit(agent.root)
    assert (
        run(["git", "grep", "-I", "-e", str(tmp_path), "-e", sys.prefix], agent.root).stdout == ""
    )
    assert git(agent.root, "ls-files", ".echo").split() == [
        f".echo/{name}" for name in (".gitattributes", ".gitignore", "guard", "policy.toml")
    ]
    text = (agent.root / AGENTS[agent.name][1]).read_text()
    if agent.name == "codex":
        server = tomllib.loads(text)["mcp_servers"]["echo-guard"]
        assert server.pop("tool_timeout_sec") > 5 * 600
    else:
        server = json.loads(text)["mcpServers"]["echo-guard"]
    started = StdioServerParameters(**server, cwd=agent.root / "tests", env=WITHOUT_THE_KIT)
    async with Client(started) as client:
        assert list((await client.call_tool("list_checks")).structured_content["checks"]) == [
            "unit"
        ]

    git(tmp_path, "clone", "-q", agent.root, "teammate")
    with_kit = {"PATH": f"{KIT.parent}{os.pathsep}{WITHOUT_THE_KIT['PATH']}"}
    done = run(".echo/guard check -- git push -f", tmp_path / "teammate", env=with_kit)
    assert (done.returncode, done.stdout[:5]) == (1, "BLOCK")


def test_init_keeps_what_was_there_and_a_second_one_changes_nothing(clone):
    theirs = {"matcher": "Bash", "hooks": [{"type": "command", "command": "./audit.sh"}]}
    before = {
        ".claude/settings.json": json.dumps({"model": "é", "hooks": {"PreToolUse": [theirs]}}),
        ".mcp.json": '\ufeff{"mcpServers": {"db": {}, "echo-guard": {"env": {"A": "1"}}}}',
        ".codex/config.toml": '# Ours.\r\nmodel = "m"\r\n[mcp_servers.db]\r\ncommand = "db"\r\n',
        ".echo/policy.toml": '# Ours.\nchecks.quick = { command = ["true"], timeout_s = 9000 }\n',
    }
    write(clone, before)
    for name in ("claude-code", "codex"):
        assert "reported no tests" in init(clone, name).stdout
    after = {path: (clone / path).read_text() for path in before}
    settings, servers = (json.loads(after[path]) for path in AGENTS["claude-code"])
    assert (settings["model"], settings["hooks"]["PreToolUse"][0]) == ("é", theirs)
    assert (servers["mcpServers"]["db"], servers["mcpServers"]["echo-guard"]["env"]) == (
        {},
        {"A": "1"},
    )
    assert after[".codex/config.toml"].startswith(before[".codex/config.toml"].replace("\r", ""))
    assert "tool_timeout_sec = 45600" in after[".codex/config.toml"]
    assert after[".echo/policy.toml"] == before[".echo/policy.toml"]
    commit(clone)
    for name in ("claude-code", "codex"):
        init(clone, name)
    assert git(clone, "status", "--porcelain") == ""


@pytest.mark.parametrize("text", ['{"hooks": // ours\n{}}', '{"hooks": []}', "[]"])
def test_settings_that_cannot_be_read_stop_init_before_it_writes(clone, text):
    write(clone, {".claude/settings.json": text})
    done = init(clone, "claude-code")
    assert (done.returncode, "settings.json" in done.stderr) == (2, True)
    assert git(clone, "status", "--porcelain", "--ignored") == "?? .claude/\n"


def test_init_says_so_where_it_finds_no_tests(tmp_path):
    done = init(tmp_path, "cursor")
    assert (done.returncode, "No tests were found" in done.stdout) == (3, True)


def test_editing_tools_cannot_switch_the_guard_off(claude):
    def denied(tool, **given):
        return '"deny"' in claude.call("PreToolUse", tool_name=tool, tool_input=given).stdout

    patch = "*** Begin Patch\n*** Delete File: {}\n*** End Patch"
    assert denied("Write", file_path=str(claude.root / ".echo/policy.toml"), content="")
    assert denied("apply_patch", command=patch.format(".codex/hooks.json"))
    assert not denied("Edit", file_path=str(claude.root / "money.py"))
    assert not denied("apply_patch", command=patch.format("money.py"))


def test_cursor_gets_json_from_claude_codes_hooks_and_cannot_loop_on_them(claude):
    cursor = {"cursor_version": "2.0", "hook_event_name": "preToolUse", "tool_name": "Shell"}
    assert claude.call("PreToolUse", **cursor, tool_input={"command": "ls"}).stdout == "{}\n"
    assert "deny" in claude.call("PreToolUse", **cursor, tool_input={"command": "sudo ls"}).stdout
    write(claude.root, PYTHON.fix)
    assert not all("block" in claude.call("Stop", cursor_version="2.0").stdout for _ in range(9))


def test_a_supported_fix_is_a_fresh_pass(claude):
    write(claude.root, PYTHON.fix)
    assert run(".echo/guard verify unit --base HEAD", claude.root).returncode == 0
    assert claude.stop() is None
    write(claude.root, {"README.md": "Prose after a pass."})
    assert claude.stop() is None
    write(claude.root, {"money.py": ""})
    assert claude.stop()


def test_a_fix_of_something_else_hides_no_failing_test_from_the_user(claude):
    write(claude.root, {"zero.py": "", "test_zero.py": "def test_it():\n    import zero\n"})
    assert run(".echo/guard verify unit --base HEAD", claude.root).returncode == 0
    assert claude.stop() is None
    assert "Still failing: tests.test_money::test_total" in claude.answer["systemMessage"]


def test_pushed_work_needs_a_pass_and_pulled_work_none(claude, tmp_path):
    write(tmp_path / "origin", PYTHON.comment)
    commit(tmp_path / "origin")
    git(claude.root, "pull", "-q", "--ff-only")
    assert claude.stop() is None
    write(claude.root, PYTHON.fix)
    commit(claude.root)
    git(claude.root, "push", "-q", "origin", "HEAD:feature")
    assert "money.py" in claude.stop()


def test_a_projects_first_commit_hides_no_change(tmp_path):
    write(tmp_path, PYTHON.files)
    init(tmp_path, "claude-code")
    claude = Agent("claude-code", tmp_path)
    assert claude.stop() is None
    repository(tmp_path, PYTHON.fix)
    assert "money.py" in claude.stop()


def test_a_stop_in_a_worktree_judges_the_worktree(claude, tmp_path):
    commit(claude.root)
    git(claude.root, "worktree", "add", "-q", tmp_path / "tree")
    write(tmp_path / "tree", PYTHON.fix)
    assert "money.py" in claude.call("Stop", cwd=str(tmp_path / "tree")).stdout
    assert run(".echo/guard check -- ls", tmp_path / "tree").returncode == 0


@pytest.mark.parametrize(
    "event",
    ["", "[]", "{", '{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {}}'],
)
def test_an_event_that_cannot_be_read_blocks(tmp_path, event):
    done = run([KIT, "guard", "hook"], tmp_path, event)
    assert (done.returncode, done.stdout, "could not rule" in done.stderr) == (2, "", True)


@pytest.mark.parametrize("event", ["PreToolUse", "Stop"])
def test_the_hook_loads_no_heavy_library(clone, event):
    write(clone, PYTHON.fix)
    fields = {"hook_event_name": event, "cwd": str(clone), "tool_input": {"command": "sudo ls"}}
    env = WITHOUT_THE_KIT | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = run([KIT, "guard", "hook"], clone, json.dumps(fields), env)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "ECHO guard" in done.stdout
    assert loaded & {"json", "pydantic", "typer", "asyncio", "numpy"} == {"json"}


@pytest.mark.parametrize(
    ("words", "code"),
    [
        (["ls", "-l", "a b"], 0),
        (["ls && sudo ls"], 1),
        (["pytest || true"], 1),
        (["frob"], 4),
        ([], 2),
    ],
)
def test_check_gives_exit_codes_and_writes_nothing(tmp_path, words, code):
    assert run([KIT, "guard", "check", "--", *words], tmp_path).returncode == code
    assert not list(tmp_path.iterdir())
