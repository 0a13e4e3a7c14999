"""Adds the guard to an agent's settings. They name no path of one machine, and lose nothing."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tomlkit

from echo_core.errors import InputError
from echo_firewall.guard.agents.hook import BLOCKING, NOT_BLOCKING, TIMEOUT_S
from echo_firewall.guard.agents.settings_files import EDITING_TOOLS, LAUNCHER, PLACES, Agent
from echo_firewall.guard.agents.stopping import MAX_REFUSALS

SERVER = "echo-guard"
_PROJECT_FOLDER = {"claude-code": "$CLAUDE_PROJECT_DIR", "cursor": "${workspaceFolder}"}

Table = dict[str, Any]


def settings(root: Path, agent: Agent, tool_timeout_s: int) -> dict[str, str]:
    """The new text of each file. Nothing is written."""
    places = PLACES[agent]
    return {
        places.servers: edited(root / places.servers, lambda t: _serve(t, agent, tool_timeout_s)),
        places.hooks: edited(root / places.hooks, lambda table: _hook(table, agent)),
    }


def edited(path: Path, edit: Callable[[Table], None], *, blank: str = "") -> str:
    """A JSON or TOML file's text after an edit, which leaves it as it is if it changes nothing."""
    read: Callable[[str], Any] = tomlkit.parse if path.suffix == ".toml" else _read_json
    try:
        text = path.read_bytes().decode("utf-8-sig") if path.exists() else blank
        table = read(text)
        edit(table)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"Cannot read {path}: {error}. Correct it; nothing was written."
        ) from error
    except (TypeError, AttributeError) as error:
        raise InputError(
            f"{path} is not shaped as its agent documents. Correct it; nothing was written."
        ) from error
    if table == read(text):
        return text
    if path.suffix == ".toml":
        return tomlkit.dumps(table)
    return json.dumps(table, indent=2, ensure_ascii=False) + "\n"


def _read_json(text: str) -> Any:
    return json.loads(text.strip() or "{}")


def _launch(agent: Agent, action: str, *, if_missing: int = BLOCKING) -> str:
    """Agents may be started in a folder below the project's."""
    enter = f'cd "{_PROJECT_FOLDER[agent]}" 2>/dev/null; ' if agent in _PROJECT_FOLDER else ""
    climb = f'until [ -f {LAUNCHER} ] || [ "$PWD" = / ]; do cd .. || break; done'
    missing = f"echo '{LAUNCHER} is missing. Run: echo-exam guard init' >&2; exit {if_missing}"
    return f"{enter}{climb}; [ -f {LAUNCHER} ] && exec sh {LAUNCHER} {action}; {missing}"


def _serve(table: Table, agent: Agent, tool_timeout_s: int) -> None:
    key = "mcp_servers" if agent == "codex" else "mcpServers"
    if key not in table:
        table[key] = tomlkit.table(is_super_table=True) if agent == "codex" else {}
    server = {"command": "sh", "args": ["-c", _launch(agent, "mcp")]}
    if SERVER not in table[key]:
        table[key][SERVER] = server
    table[key][SERVER].update(server)
    if agent == "codex":  # its default ends a call after 60 s
        allowed = table[key][SERVER].get("tool_timeout_sec", 0)
        table[key][SERVER]["tool_timeout_sec"] = max(allowed, tool_timeout_s)


def _hook(table: Table, agent: Agent) -> None:
    before, stop = (
        {"command": _launch(agent, f"hook --agent {agent}", if_missing=code), "timeout": TIMEOUT_S}
        for code in (BLOCKING, NOT_BLOCKING)
    )
    entries: dict[str, list[Table]]
    if agent == "cursor":
        table.setdefault("version", 1)
        entries = {
            "beforeShellExecution": [before | {"failClosed": True}],
            "stop": [stop | {"loop_limit": MAX_REFUSALS}],
        }
    else:
        entries = {
            "PreToolUse": [
                {"matcher": tool, "hooks": [{"type": "command", **before}]}
                for tool in ("Bash", "|".join(EDITING_TOOLS[agent]))
            ],
            "Stop": [{"hooks": [{"type": "command", **stop}]}],
        }
    events = table.setdefault("hooks", {})
    for event, ours in entries.items():
        present = events.setdefault(event, [])
        if not all(entry in present for entry in ours):
            present[:] = [*filter(None, map(_without_the_guard, present)), *ours]


def _without_the_guard(entry: Table) -> Table | None:
    if f"{LAUNCHER} hook" in entry.get("command", ""):
        return None
    if not entry.get("hooks"):
        return entry
    others = list(filter(None, map(_without_the_guard, entry["hooks"])))
    return entry | {"hooks": others} if others else None
