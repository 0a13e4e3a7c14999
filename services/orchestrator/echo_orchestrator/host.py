"""What the orchestrator takes from other services on the user's own machine, with no route.

No other module of it imports a service. Those whose libraries its image lacks are loaded late.
"""

from collections.abc import Callable
from pathlib import Path

from echo_core.firewall import Corpus
from echo_relay.hub_models import CONVERTED_REVISIONS
from echo_relay.keys import openrouter_key
from echo_relay.prepare import describe_build, host_build, keys_for, prepare_model, urls_for

__all__ = [
    "CONVERTED_REVISIONS",
    "describe_build",
    "host_build",
    "index_corpus",
    "keys_for",
    "openrouter_key",
    "prepare_model",
    "serve_guard",
    "urls_for",
]


def index_corpus(path: Path, tell: Callable[[str], None]) -> Corpus:
    from echo_firewall.search.corpus import prepare

    return prepare(path, tell)


def serve_guard(root: Path) -> None:
    from echo_firewall.guard.stdio import serve

    serve(root)
