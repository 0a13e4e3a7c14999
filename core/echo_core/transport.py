"""The HTTP client that every part of the kit uses."""

import contextlib
import functools
import ssl
from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import aiohttp
import httpx
import yarl
from httpx_aiohttp import AiohttpTransport

from echo_core.proxies import proxy_for

CONNECT_TIMEOUT_S = 10
KEEPALIVE_S = 4
"""Below the 5 s after which many servers close an idle connection: a request that met a closing
connection would be of unknown outcome."""

_TIMEOUT = httpx.Timeout(None, connect=CONNECT_TIMEOUT_S)
_PATIENT = aiohttp.ClientTimeout(connect=CONNECT_TIMEOUT_S)

HOST_SOCKETS = Path("/run/echo-host")
"""In a container, `HOST:PORT.sock` in this folder leads to that address on the host's loopback."""

NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.UnsupportedProtocol)
"""After these, the other side has certainly done nothing. After any other error it may have."""
_NOT_CONNECTED = (
    *(aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError),
    *(aiohttp.InvalidURL, aiohttp.NonHttpUrlClientError),
)


class Posted(NamedTuple):
    """A response whose body is still to come."""

    status: int
    headers: Mapping[str, str]
    body: AsyncIterator[bytes]

    async def read(self) -> bytes:
        return b"".join([chunk async for chunk in self.body])


class _Transport(AiohttpTransport):
    """aiohttp's pool stays fast with hundreds of connections, where httpx's own does not."""

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        try:
            response = await super().handle_async_request(request)
        except httpx.ConnectError as error:
            if isinstance(error.__cause__, aiohttp.ClientProxyConnectionError):
                raise httpx.ProxyError("The proxy does not answer.") from error
            # The adapter also calls a connection that broke after sending a connect error.
            if isinstance(error.__cause__, aiohttp.ClientConnectorError):
                raise
            raise httpx.ReadError(str(error)) from error
        except aiohttp.ClientError as error:
            raise httpx.RemoteProtocolError(str(error)) from error
        if self.proxy and response.status_code == httpx.codes.PROXY_AUTHENTICATION_REQUIRED:
            await response.aclose()
            raise httpx.ProxyError("The proxy wants a login.")
        return response

    @contextlib.asynccontextmanager
    async def posting(
        self, url: str, content: bytes, headers: Mapping[str, str]
    ) -> AsyncIterator[Posted]:
        """With no proxy. httpx's requests and responses would add to the cost of every call."""
        if not isinstance(self.client, aiohttp.ClientSession):
            self.client = self.get_client()
        try:
            async with self.client.post(
                yarl.URL(url, encoded=True),
                data=content,
                headers=headers,
                skip_auto_headers=("User-Agent", "Accept", "Accept-Encoding"),
                allow_redirects=False,
                timeout=_PATIENT,
                ssl=self.ssl_context,
            ) as response:
                yield Posted(response.status, response.headers, response.content.iter_any())
        except _NOT_CONNECTED as error:
            raise httpx.ConnectError(str(error)) from error
        except aiohttp.ClientError as error:
            raise httpx.RemoteProtocolError(str(error)) from error


class _SocksTransport(httpx.AsyncHTTPTransport):
    """httpx's own, since aiohttp speaks no SOCKS."""

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        from socksio import SOCKSError

        try:
            return await super().handle_async_request(request)
        except (httpx.ConnectError, SOCKSError) as error:
            if _untrusted(error):
                raise
            raise httpx.ProxyError("The proxy does not answer in SOCKS 5.") from error


class _Client(httpx.AsyncClient):
    """Goes straight to its transport. It keeps no cookie, and never follows a redirect."""

    def __init__(
        self, usual: httpx.AsyncBaseTransport, by_address: Mapping[str, _Transport]
    ) -> None:
        mounts = {f"all://{address}": transport for address, transport in by_address.items()}
        super().__init__(transport=usual, mounts=mounts, timeout=_TIMEOUT, trust_env=False)
        self._usual, self._by_address = usual, by_address

    def way_to(self, url: httpx.URL) -> httpx.AsyncBaseTransport:
        return self._by_address.get(url.netloc.decode(), self._usual)

    async def send(
        self, request: httpx.Request, *, stream: bool = False, **_: Any
    ) -> httpx.Response:
        response = await self.way_to(request.url).handle_async_request(request)
        response.request = request
        if not stream:
            async with contextlib.aclosing(response):
                await response.aread()
        return response


def posting(
    http: httpx.AsyncClient, url: str, content: bytes, headers: Mapping[str, str]
) -> contextlib.AbstractAsyncContextManager[Posted]:
    """Posts JSON, and yields once the headers have come. Its errors are httpx's."""
    headers = {"content-type": "application/json", **headers}
    way = http.way_to(_parsed(url)) if isinstance(http, _Client) else None
    if isinstance(way, _Transport) and not way.proxy:
        return way.posting(str(_parsed(url)), content, headers)
    return _posting(http, url, content, headers)


@contextlib.asynccontextmanager
async def _posting(
    http: httpx.AsyncClient, url: str, content: bytes, headers: Mapping[str, str]
) -> AsyncIterator[Posted]:
    async with http.stream("POST", url, content=content, headers=headers) as response:
        yield Posted(response.status_code, response.headers, response.aiter_bytes())


_parsed = functools.lru_cache(httpx.URL)


async def read_within(chunks: AsyncIterator[bytes], max_bytes: int) -> bytes | None:
    """None past the limit."""
    body = bytearray()
    async for chunk in chunks:
        body += chunk
        if len(body) > max_bytes:
            return None
    return bytes(body)


def distrust(error: Exception) -> str | None:
    """What to tell the user, if a proxy or a refused certificate stood in the way."""
    if _untrusted(error):
        return (
            "Its TLS certificate is not trusted. If it comes from an authority of your own, "
            "name that one's certificate in SSL_CERT_FILE, and use `--runtime local`."
        )
    if isinstance(error, httpx.ProxyError):
        return (
            "The proxy does not answer, or refuses. Check its address and login in HTTPS_PROXY, "
            "HTTP_PROXY or ALL_PROXY, or name the server in NO_PROXY."
        )
    return None


def _untrusted(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None


def socket_name(url: str) -> str:
    return f"{httpx.URL(url).netloc.decode()}.sock"


def open_http(url: str | None = None, *, tls: bool = True) -> httpx.AsyncClient:
    """A client with no read timeout: callers set a total deadline, which padding cannot defeat.

    Made for an outside `url`, it obeys the user's proxy variables. Loopback never goes by proxy.
    Without `tls` or a proxy it trusts no certificate, which saves loading them.
    """
    # Not `trust_env`: httpx's is ignored beside a transport, and aiohttp's sends ~/.netrc's logins.
    proxy = httpx.Proxy(named) if url and (named := proxy_for(url)) else None
    limits = httpx.Limits(max_connections=None, keepalive_expiry=KEEPALIVE_S)
    usual = _SocksTransport if proxy and proxy.url.scheme.startswith("socks") else _Transport
    trust = httpx.create_ssl_context() if tls or proxy else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    sockets = HOST_SOCKETS.glob("*.sock")
    return _Client(
        usual(trust, proxy=proxy, limits=limits),
        {path.stem: _Transport(trust, uds=str(path), limits=limits) for path in sockets},
    )
