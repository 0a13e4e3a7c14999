"""The HTTP client that every part of the kit uses."""

import urllib.request
from urllib.parse import urlsplit

import aiohttp
import httpx
from httpx_aiohttp import AiohttpTransport

CONNECT_TIMEOUT_S = 10
KEEPALIVE_S = 4
"""Below the 5 s after which many servers close an idle connection: a request that met a closing
connection would be of unknown outcome."""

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


def open_http(outside_url: str | None = None) -> httpx.AsyncClient:
    """A client with no read timeout: callers set a total deadline, which padding cannot defeat.

    A client for `outside_url` obeys the user's proxy variables. Calls between services never do.
    """
    proxy = None
    if outside_url:
        parts = urlsplit(outside_url)
        if not urllib.request.proxy_bypass(parts.netloc):
            proxy = urllib.request.getproxies().get(parts.scheme)
    transport = _Transport(
        proxy=httpx.Proxy(proxy) if proxy else None,
        limits=httpx.Limits(max_connections=None, keepalive_expiry=KEEPALIVE_S),
    )
    timeout = httpx.Timeout(None, connect=CONNECT_TIMEOUT_S)
    return httpx.AsyncClient(transport=transport, timeout=timeout, trust_env=False)
