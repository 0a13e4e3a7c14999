"""Finds the provider for a spec, and owns what providers share."""

import httpx

from echo_core.transport import open_http
from echo_relay.claude_code import ClaudeCode
from echo_relay.keys import key_for, openrouter_key, openrouter_url
from echo_relay.llama import Llama, LocalLlama
from echo_relay.llama_server import LlamaServer
from echo_relay.openai import OpenAiCompatible
from echo_relay.openrouter import OpenRouter
from echo_relay.provider import Provider
from echo_relay.specs import parse_spec


class Providers:
    def __init__(self) -> None:
        self._by_spec: dict[tuple[str, str | None], Provider] = {}
        self._clients: dict[str | None, httpx.AsyncClient] = {}
        self._llama_server = LlamaServer()

    def get(self, spec: str, key_variable: str | None) -> Provider:
        return self._by_spec.get((spec, key_variable)) or self.renew(spec, key_variable)

    def renew(self, text: str, key_variable: str | None) -> Provider:
        """Forgets the key, the prices and the refused settings that were met before."""
        spec = parse_spec(text)
        provider: Provider
        if spec.kind == "openrouter":
            url = openrouter_url()
            provider = OpenRouter(self._client(url), url, openrouter_key(key_variable), spec.name)
        elif spec.kind == "openai":
            provider = OpenAiCompatible(
                self._client(spec.url), spec, key_for(spec.url, key_variable)
            )
        elif spec.kind == "claude-code":
            provider = ClaudeCode(spec.name)
        elif spec.local:
            provider = LocalLlama(self._client(None), self._llama_server, spec.name)
        else:
            provider = Llama(
                self._client(spec.url), spec.url, key_for(spec.url, key_variable), spec.name
            )
        self._by_spec[text, key_variable] = provider
        return provider

    async def aclose(self) -> None:
        await self._llama_server.stop()
        for client in self._clients.values():
            await client.aclose()

    def _client(self, url: str | None) -> httpx.AsyncClient:
        """One for each address, because the address decides the proxy."""
        if url not in self._clients:
            self._clients[url] = open_http(url, tls=not (url or "").startswith("http://"))
        return self._clients[url]
