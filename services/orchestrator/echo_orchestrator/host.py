"""What the orchestrator takes from other services on the user's own machine, with no route.

No other module of it imports a service. Those whose libraries its image lacks are loaded late.
"""

from collections.abc import Callable
from pathlib import Path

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

__all__ = [
    "CONVERTED_REVISIONS",
    "OtherWeights",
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
    "serve_guard",
    "split_reply",
    "urls_for",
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
