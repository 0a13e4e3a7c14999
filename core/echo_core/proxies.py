"""The user's proxy variables, read as httpx and curl read them. No message repeats their values."""

import contextlib
import ipaddress
import re
import urllib.request
from urllib.parse import urlsplit

import httpx

from echo_core.errors import InputError

_SCHEMES = ("http", "https", "socks5", "socks5h")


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


def proxy_for(url: str) -> str | None:
    """The URL of the proxy that leads to this address, with its login. Loopback never has one."""
    try:
        named, target = urllib.request.getproxies(), httpx.URL(url)
    except httpx.InvalidURL:
        return None  # whoever calls the address says what is wrong with it
    kind = next((kind for kind in (target.scheme, "all") if named.get(kind, "").strip()), None)
    if not kind or not target.host or loopback_address(url) or _exempt(target, named.get("no", "")):
        return None
    text = named[kind].strip()
    text = text if "://" in text else f"http://{text}"
    with contextlib.suppress(httpx.InvalidURL, ValueError):
        proxy = httpx.URL(text)
        bare = proxy.raw_path == b"/" and not proxy.fragment
        if proxy.scheme in _SCHEMES and proxy.host and bare and (proxy.port or 0) < 2**16:
            return str(proxy)
    raise InputError(
        f"{kind.upper()}_PROXY (or {kind}_proxy) names no proxy that the kit can use. Write "
        "http://HOST:PORT or socks5://HOST:PORT, with any USER:PASSWORD@ percent-encoded."
    )


def downloader(url: str) -> httpx.Client:
    """A blocking client for this address, by its proxy."""
    return httpx.Client(transport=httpx.HTTPTransport(proxy=proxy_for(url)))


def _exempt(target: httpx.URL, no_proxy: str) -> bool:
    """By NO_PROXY, or by the exceptions in macOS's own settings."""
    for entry in filter(None, re.split(r"[,\s]+", no_proxy)):
        with contextlib.suppress(ValueError):
            if ipaddress.ip_address(target.host) in ipaddress.ip_network(entry, strict=False):
                return True
        scheme, _, name = entry.lower().rpartition("://")
        name = name.rstrip("/").removeprefix("*.").lstrip(".")
        port = target.port or (443 if target.scheme == "https" else 80)
        ours = (f".{target.host}", f".{target.host}:{port}")
        named = name == "*" or any(one.endswith(f".{name}") for one in ours)
        if named and scheme in ("", "all", target.scheme):
            return True
    return bool(urllib.request.proxy_bypass(target.netloc.decode()))
