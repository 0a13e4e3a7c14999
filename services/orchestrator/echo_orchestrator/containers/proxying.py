"""Hands the host's proxies to the containers that go out, and to no other."""

import re
from collections.abc import Iterable
from urllib.request import getproxies

from echo_core.proxies import loopback_address, proxy_for
from echo_orchestrator.containers.stack import Stack


def by_loopback_proxy(urls: Iterable[str]) -> bool:
    """A container's loopback is its own, and no client here speaks to a proxy by a Unix socket."""
    return any(loopback_address(proxy_for(url) or "") for url in urls)


def pass_proxies(stack: Stack, service: str, urls: Iterable[str]) -> None:
    """The host decides, since only it knows the system's own settings."""
    variables, direct = {}, []
    for url in urls:
        if proxy := proxy_for(url):
            variables[f"{url.partition(':')[0].lower()}_proxy"] = proxy
        else:
            direct += re.findall(r"^\w+://(?:[^/]*@)?([^/]+)", url)
    if not variables:
        return
    variables["no_proxy"] = ",".join(filter(None, [getproxies().get("no"), *direct]))
    for name, value in variables.items():
        # In both cases, or Docker's own client configuration could fill in the other.
        stack.set_variable(service, name, value)
        stack.set_variable(service, name.upper(), value)
