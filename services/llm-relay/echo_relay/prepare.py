"""Gets a model ready on the host, before a run starts any service."""

from pathlib import Path

from echo_relay.llama_server import find_program
from echo_relay.specs import parse_spec
from echo_relay.weights import find_weights


def prepare(spec: str, *, with_server: bool = True) -> Path | None:
    """Checks a spec. For a local model, fetches what is missing and returns the GGUF's path."""
    parsed = parse_spec(spec)
    if not parsed.local:
        return None
    weights = find_weights(parsed.name)
    if with_server:
        find_program()
    return weights
