"""`guard hook`: one event of a coding agent comes in, and its answer goes out.

Agents wait for this before each command, so nothing that it imports may be slow to load. They
run the command if a hook crashes or is late, so every failure becomes exit code 2, which blocks.
"""

import argparse
import json
import os
import shlex
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from echo_firewall.guard.agents.settings_files import EDITING_TOOLS, LAUNCHER, PLACES
from echo_firewall.guard.local import state

if TYPE_CHECKING:
    from echo_firewall.guard.shell import Ruling

TIMEOUT_S = 30
"""What the agent is told to allow. The hook gives up a little sooner."""
MAX_EVENT_BYTES = 64 * 2**20
BLOCKING, NOT_BLOCKING = 2, 1
COMMAND_EVENTS = ("pretooluse", "beforeshellexecution")

Event = dict[str, Any]


class Late(BaseException):
    """No handler of ordinary errors may catch it."""


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("echo-exam guard hook", description=__doc__.partition("\n")[0])
    parser.add_argument("--agent", choices=PLACES, help="Default: told from the event.")
    parser.add_argument("--root", type=Path, metavar="DIR", help="Default: found from the event.")
    options = parser.parse_args(arguments)
    event: Event = {}
    signal.signal(signal.SIGALRM, _give_up)
    signal.alarm(TIMEOUT_S - 5)
    try:
        event = _read_event()
        answer = _answer(event, options.agent, options.root)
    except (Exception, Late) as error:
        print(f"The ECHO guard could not rule: {error}", file=sys.stderr)
        # At a stop, blocking means going on. With no count kept, that is safe only once.
        return NOT_BLOCKING if _name(event) == "stop" and not _is_first(event) else BLOCKING
    finally:
        signal.alarm(0)
    if answer or _is_cursors(event, options.agent):  # Cursor takes no output for a fault
        print(json.dumps(answer))
    return 0


def _give_up(*_: object) -> None:
    raise Late("its time ran out. Try again.")


def _read_event() -> Event:
    try:
        event = json.loads(sys.stdin.buffer.read(MAX_EVENT_BYTES))
    except ValueError:
        event = None
    if not isinstance(event, dict) or _name(event) not in (*COMMAND_EVENTS, "stop"):
        raise ValueError(
            "it needs the JSON of a PreToolUse, beforeShellExecution or Stop event on its input."
        )
    return event


def _name(event: Event) -> str:
    return str(event.get("hook_event_name")).lower()


def _is_cursors(event: Event, agent: str | None) -> bool:
    return agent == "cursor" or "cursor_version" in event


def _is_first(event: Event) -> bool:
    """Whether the agent says that no hook has continued this turn yet."""
    return event.get("stop_hook_active") is False or event.get("loop_count") == 0


def _answer(event: Event, agent: str | None, root: Path | None) -> dict[str, Any]:
    if agent is None:
        is_cursors = event["hook_event_name"] in ("beforeShellExecution", "stop")
        agent = "cursor" if is_cursors else "codex" if "turn_id" in event else "claude-code"
    opened = next(iter(event.get("workspace_roots") or ()), None)
    cwd = Path(event.get("cwd") or root or opened or ".").resolve()
    if root is None:
        told = opened or (agent == "claude-code" and os.environ.get("CLAUDE_PROJECT_DIR"))
        root = state.find_root(Path(told or cwd))
    root = state.named_root(root)
    if _name(event) == "stop":
        near = state.find_root(cwd)  # the agent may have moved to a worktree of the project
        is_worktree = (near / ".git").is_file() and (near / LAUNCHER).exists()
        return _at_stop(event, agent, near if is_worktree else root)
    if (root / LAUNCHER).exists() and not state.recall(root, "start"):  # a teammate's fresh clone
        from echo_firewall.guard.agents.stopping import remember_start

        remember_start(root)
    return _worded(_rule(event, root, cwd), agent, is_codex=agent == "codex" or "turn_id" in event)


def _rule(event: Event, root: Path, cwd: Path) -> "Ruling | None":
    from echo_firewall.guard.local.actions import check_action, check_edit

    tool, given = event.get("tool_name", "Bash"), event.get("tool_input", event)
    if any(tool in tools for tools in EDITING_TOOLS.values()):
        return check_edit(root, given, cwd)
    if tool not in ("Bash", "Shell"):
        return None
    command = given.get("command")
    if not isinstance(command, str | list):
        raise ValueError("the event has no command.")
    folder = cwd / (given.get("workdir") or given.get("working_directory") or "")
    return check_action(root, command if isinstance(command, str) else shlex.join(command), folder)


def _worded(ruling: "Ruling | None", agent: str, *, is_codex: bool) -> dict[str, Any]:
    """Never `allow` for Claude Code or Codex, where it would skip the user's own prompt."""
    if ruling is None or ruling.decision == "OK":
        return {"permission": "allow"} if agent == "cursor" else {}
    reason = f"ECHO guard: {' '.join(ruling.reasons)}"
    reason += f" Run this instead: {ruling.suggestion}" if ruling.suggestion else ""
    decision = "ask" if ruling.decision == "ASK" and not is_codex else "deny"
    if ruling.decision == "ASK" and is_codex:
        reason += " It needs the user's consent: ask them to run it, or to allow it in the policy."
    if agent == "cursor":
        return {"permission": decision, "user_message": reason, "agent_message": reason}
    output = {"permissionDecision": decision, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **output}}


def _at_stop(event: Event, agent: str, root: Path) -> dict[str, Any]:
    from echo_firewall.guard.agents.stopping import at_stop

    if event.get("status", "completed") != "completed":  # the user ended it, or it broke
        return {}
    # Cursor runs Claude Code's hooks beside its own, so each counts apart.
    session = f"{agent} {event.get('session_id') or event.get('conversation_id')}"
    continued = bool(event.get("stop_hook_active") or event.get("loop_count"))
    refusal, remark = at_stop(root, session, continued=continued)
    if agent == "cursor":
        return {"followup_message": f"ECHO guard: {refusal}"} if refusal else {}
    if refusal:
        return {"decision": "block", "reason": f"ECHO guard: {refusal}"}
    return {"systemMessage": f"ECHO guard: {remark}"} if remark else {}
