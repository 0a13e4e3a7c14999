"""The HTTP client that every part of the kit uses."""

import contextlib
import functools
import ipaddress
import urllib.request
from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import httpx
from httpx_aiohttp import AiohttpTransport

CONNECT_TIMEOUT_S = 10
KEEPALIVE_S = 4
"""Below the 5 s after which many servers close an idle connection: a request that met a closing
connection would be of unknown outcome."""

_TIMEOUT = httpx.Timeout(None, connect=CONNECT_TIMEOUT_S)

HOST_SOCKETS = Path("/run/echo-host")
"""In a container, `HOST:PORT.sock` in this folder leads to that address on the host's loopback."""

NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.UnsupportedProtocol)
"""After these, the other side has certainly done nothing. After any other error it may have."""


class _Transport(AiohttpTransport):
    """aiohttp's pool stays fast with hundreds of connections, where httpx's own does not."""

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        try:
            return await super().handle_async_request(request)
        except httpx.ConnectError as error:
            # The adapter also calls a connection that broke after sending a connect error.
            if isinstance(error.__cause__, aiohttp.ClientConnectorError):
                raise
            raise httpx.ReadError(str(error)) from error
        except aiohttp.ClientError as error:
            raise httpx.RemoteProtocolError(str(error)) from error


class _Client(httpx.AsyncClient):
    """Goes straight to its transport. It keeps no cookie, and never follows a redirect."""

    def __init__(self, usual: _Transport, by_address: Mapping[str, _Transport]) -> None:
        mounts = {f"all://{address}": transport for address, transport in by_address.items()}
        super().__init__(transport=usual, mounts=mounts, timeout=_TIMEOUT, trust_env=False)
        self._usual, self._by_address = usual, by_address

    async def send(
        self, request: httpx.Request, *, stream: bool = False, **_: Any
    ) -> httpx.Response:
        transport = self._by_address.get(request.url.netloc.decode(), self._usual)
        response = await transport.handle_async_request(request)
        response.request = request
        if not stream:
            async with contextlib.aclosing(response):
                await response.aread()
        return response


@contextlib.asynccontextmanager
async def posting(
    http: httpx.AsyncClient, url: str, content: bytes, headers: Mapping[str, str]
) -> AsyncIterator[httpx.Response]:
    """`http.stream` for JSON, without the parsing and merging that it repeats for every call."""
    request = httpx.Request(
        "POST",
        _parsed(url),
        content=content,
        headers={"content-type": "application/json", **headers},
        extensions={"timeout": _TIMEOUT.as_dict()},
    )
    async with contextlib.aclosing(await http.send(request, stream=True)) as response:
        yield response


_parsed = functools.lru_cache(httpx.URL)


async def read_within(response: httpx.Response, max_bytes: int) -> bytes | None:
    """None past the limit."""
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > max_bytes:
            return None
    return bytes(body)


def distrust(error: Exception) -> str | None:
    """What to tell the user, if the server was reached and its certificate refused."""
    if not isinstance(error.__cause__, aiohttp.ClientConnectorCertificateError):
        return None
    return (
        "Its TLS certificate is not trusted. If it comes from an authority of your own, "
        "name that one's certificate in SSL_CERT_FILE, and use `--runtime local`."
    )


def loopback_address(url: str) -> tuple[str, int] | None:
    """The host and port, if the URL names this machine's loopback."""
    try:
        parts = urlsplit(url)
        host = parts.hostname or ""
        if host == "localhost" or ipaddress.ip_address(host).is_loopback:
            return host, parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        pass
    return None


def socket_name(url: str) -> str:
    return f"{httpx.URL(url).netloc.decode()}.sock"


def open_http(url: str | None = None) -> httpx.AsyncClient:
    """A client with no read timeout: callers set a total deadline, which padding cannot defeat.

    Made for an outside `url`, it obeys the user's proxy variables. Loopback never goes by proxy.
    """
    # Not `trust_env`: httpx's is ignored beside a transport, and aiohttp's sends ~/.netrc's logins.
    proxy = None
    if url and not loopback_address(url) and not urllib.request.proxy_bypass(urlsplit(url).netloc):
        proxy = urllib.request.getproxies().get(urlsplit(url).scheme)
    limits = httpx.Limits(max_connections=None, keepalive_expiry=KEEPALIVE_S)
    sockets = HOST_SOCKETS.glob("*.sock")
    return _Client(
        _Transport(proxy=httpx.Proxy(proxy) if proxy else None, limits=limits),
        {path.stem: _Transport(uds=str(path), limits=limits) for path in sockets},
    )
