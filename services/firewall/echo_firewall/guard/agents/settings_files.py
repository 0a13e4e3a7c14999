"""Where each coding agent keeps a project's settings."""

from typing import Literal, NamedTuple

from echo_firewall.guard.policy import ECHO_FOLDER

Agent = Literal["claude-code", "codex", "cursor"]


class Places(NamedTuple):
    servers: str
    hooks: str


PLACES: dict[Agent, Places] = {
    "claude-code": Places(".mcp.json", ".claude/settings.json"),
    "codex": Places(".codex/config.toml", ".codex/hooks.json"),
    "cursor": Places(".cursor/mcp.json", ".cursor/hooks.json"),
}
LAUNCHER = f"{ECHO_FOLDER}/guard"
EDITING_TOOLS = {
    "claude-code": ("Edit", "MultiEdit", "Write", "NotebookEdit"),
    "codex": ("apply_patch",),
}
