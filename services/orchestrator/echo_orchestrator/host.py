"""What the orchestrator takes from other services on the user's own machine, with no route.

No other module of it imports a service, but for the guard's hook, which has no time to load this
one. Those whose libraries its image lacks are loaded late.
"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from echo_core.firewall import Claim, Corpus, Verdict
from echo_firewall.reader.weights import are_ready as readers_are_ready
from echo_firewall.reader.weights import prepare as prepare_readers
from echo_firewall.search.wiki_settings import describe_wikipedia, wikipedia_url
from echo_relay.gguf_parts import part_names, parts_of
from echo_relay.hub_models import CONVERTED_REVISIONS, OtherWeights
from echo_relay.keys import openai_server, openrouter_key
from echo_relay.prepare import (
    check_pinned,
    describe_build,
    host_build,
    keys_for,
    prepare_model,
    urls_for,
)

if TYPE_CHECKING:
    from echo_core.guard import ClaimStatus
    from echo_firewall.guard.agents.settings_files import Agent
    from echo_firewall.guard.shell import Ruling

__all__ = [
    "CONVERTED_REVISIONS",
    "OtherWeights",
    "check_action",
    "check_pinned",
    "describe_build",
    "describe_wikipedia",
    "host_build",
    "index_corpus",
    "keys_for",
    "openai_server",
    "openrouter_key",
    "part_names",
    "parts_of",
    "prepare_model",
    "prepare_readers",
    "readers_are_ready",
    "retire_tests",
    "serve_guard",
    "set_up_guard",
    "split_reply",
    "urls_for",
    "verify_check",
    "wikipedia_url",
]


def index_corpus(path: Path, tell: Callable[[str], None]) -> Corpus:
    from echo_firewall.search.corpus import prepare

    return prepare(path, tell)


def split_reply(claim: Claim, verdict: Verdict, *, foreign: bool) -> tuple[str, str]:
    from echo_firewall.verifiers.checked.splitting import split

    return split(claim, verdict, foreign=foreign)


def serve_guard(root: Path) -> None:
    from echo_firewall.guard.stdio import serve

    serve(root)


def set_up_guard(root: Path | None, agent: "Agent", kit: Path, tell: Callable[[str], None]) -> bool:
    from echo_firewall.guard.agents.setup import set_up

    return set_up(_guarded(root), agent, kit, tell)


def check_action(root: Path | None, command: str) -> "Ruling":
    from echo_firewall.guard.local.actions import check_action

    folder = _guarded(root)
    return check_action(
        folder, command, Path.cwd() if Path.cwd().is_relative_to(folder) else folder
    )


def verify_check(root: Path | None, check: str, base: str | None) -> tuple[str, "ClaimStatus"]:
    from echo_firewall.guard.local.verifying import verify

    return verify(_guarded(root), check, base)


def retire_tests(root: Path | None, check: str) -> list[str]:
    from echo_firewall.guard.local.project import open_guard

    return open_guard(_guarded(root)).retire(check)


def _guarded(root: Path | None) -> Path:
    from echo_firewall.guard.local.state import find_root, named_root

    return named_root(root) if root else find_root(Path.cwd())
