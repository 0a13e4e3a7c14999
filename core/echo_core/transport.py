"""The HTTP client that every part of the kit uses."""

import ipaddress
import urllib.request
from pathlib import Path
from urllib.parse import urlsplit

import aiohttp
import httpx
from httpx_aiohttp import AiohttpTransport

CONNECT_TIMEOUT_S = 10
KEEPALIVE_S = 4
"""Below the 5 s after which many servers close an idle connection: a request that met a closing
connection would be of unknown outcome."""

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
    proxy = None
    if url and not loopback_address(url) and not urllib.request.proxy_bypass(urlsplit(url).netloc):
        proxy = urllib.request.getproxies().get(urlsplit(url).scheme)
    limits = httpx.Limits(max_connections=None, keepalive_expiry=KEEPALIVE_S)
    return httpx.AsyncClient(
        transport=_Transport(proxy=httpx.Proxy(proxy) if proxy else None, limits=limits),
        mounts={
            f"all://{path.stem}": _Transport(uds=str(path), limits=limits)
            for path in HOST_SOCKETS.glob("*.sock")
        },
        timeout=httpx.Timeout(None, connect=CONNECT_TIMEOUT_S),
        trust_env=False,
    )
