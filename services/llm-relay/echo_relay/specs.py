"""Reads a model's spec: who serves it, under what name, and where."""

import re
from dataclasses import dataclass
from typing import Literal

import httpx

from echo_core.errors import InputError

FORMS = (
    "openrouter/<id>, openai/<name>@<base URL>, claude-code/<name>, "
    "llama/<GGUF path or Hub name> or llama/<name>@<URL>"
)


@dataclass(frozen=True)
class Spec:
    kind: Literal["openrouter", "openai", "llama", "claude-code"]
    name: str
    url: str = ""

    @property
    def local(self) -> bool:
        """True where the relay runs the model itself."""
        return self.kind == "llama" and not self.url


def parse_spec(text: str) -> Spec:
    kind, _, rest = text.partition("/")
    # A name may hold an @ of its own, so only one before a scheme begins the address.
    name, *address = re.split(r"@(?=\w+://)", rest, maxsplit=1)
    url = base_url(address[0], "A model's address") if address else ""
    if name.strip() and name.isprintable() and "://" not in name:
        if kind == "openrouter" and not url:
            return Spec("openrouter", name)
        if kind == "openai" and url:
            return Spec("openai", name, url.removesuffix("/chat/completions"))
        # The name becomes an argument of a program, so it must not be able to pass as a flag.
        if kind == "claude-code" and re.fullmatch(r"\w[\w.:\[\]-]{0,199}", rest, re.ASCII):
            return Spec("claude-code", name)
        if kind == "llama":
            return Spec("llama", name, url.removesuffix("/v1"))
    raise InputError(f"{text[:200]!r} does not name a model. Write {FORMS}.")


def base_url(text: str, what: str) -> str:
    """Refusals do not repeat the address, which may hold a secret."""
    malformed = InputError(f"{what} is not an HTTP URL. Write it like http://localhost:8000/v1.")
    try:
        url = httpx.URL(text)
        host = url.host
    except (httpx.InvalidURL, ValueError):
        raise malformed from None
    if url.scheme not in ("http", "https") or not host or not 0 <= (url.port or 0) < 2**16:
        raise malformed
    if url.userinfo or url.query or url.fragment:
        raise InputError(
            f"{what} holds a password, query or fragment, which would be published with the run. "
            "Remove it, and give a key in OPENAI_API_KEY or OPENROUTER_API_KEY."
        )
    return str(url).rstrip("/")
