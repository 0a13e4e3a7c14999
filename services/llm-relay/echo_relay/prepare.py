"""Gets a model ready on the host, before a run starts any service."""

import sys
from collections.abc import Sequence
from pathlib import Path

from echo_core.errors import EchoError
from echo_core.relay import Model
from echo_relay.keys import OPENAI_KEY, OPENROUTER_KEY, key_for, openrouter_key, openrouter_url
from echo_relay.llama_build import choose_build, fetched
from echo_relay.specs import parse_spec
from echo_relay.weights import find_weights, refuse_other_weights

USUAL_SECRETS = {OPENROUTER_KEY: "openrouter.key", OPENAI_KEY: "openai.key"}
"""Any other key's secret is named as its variable is."""


def prepare_model(spec: str, *, with_server: bool = True) -> Path | None:
    """Checks a spec. For a local model, fetches what is missing and returns the GGUF's path."""
    parsed = parse_spec(spec)
    if not parsed.local:
        return None
    weights = find_weights(parsed.name)
    if with_server:
        build = fetched(choose_build())
        if build.remark or not build.standard:
            print(f"Using {build}. {build.remark}".strip(), file=sys.stderr)
    return weights


def check_pinned(spec: str, gguf_sha256: str) -> None:
    """Raises if the model would have to be downloaded, only to turn out another."""
    if (parsed := parse_spec(spec)).local:
        refuse_other_weights(parsed.name, gguf_sha256)


def host_build(specs: Sequence[str]) -> str | None:
    """The build that these models would use here, if it is not what the relay's image has."""
    if not any(parse_spec(spec).local for spec in specs):
        return None
    build = choose_build()
    return None if build.standard else str(build)


def describe_build() -> str:
    """For `doctor`, which downloads nothing."""
    try:
        build = choose_build(fetch=False)
    except EchoError as error:
        return str(error)
    return f"a run would use {build}. {build.remark}".strip()


def keys_for(models: Sequence[Model]) -> dict[str, str]:
    """The keys that these models need, and no others, by the name of the relay's secret."""
    keys = {}
    for model in models:
        spec, variable = parse_spec(model.spec), model.key_variable
        if spec.kind == "openrouter":
            keys[variable or OPENROUTER_KEY] = openrouter_key(variable)
        elif spec.url and (key := key_for(spec.url, variable)):
            keys[variable or OPENAI_KEY] = key
    return {USUAL_SECRETS.get(variable, variable): key for variable, key in keys.items()}


def urls_for(specs: Sequence[str]) -> list[str]:
    """The servers that these models are on."""
    parsed = [parse_spec(spec) for spec in specs]
    return [openrouter_url() if spec.kind == "openrouter" else spec.url for spec in parsed]
