"""Services that this process did not start: one in a debugger, or its neighbours in Compose."""

import socket
from collections.abc import Iterable
from urllib.parse import urlsplit

import tenacity

from echo_core.addresses import Address
from echo_core.errors import Unavailable
from echo_core.transport import loopback_address

START_DEADLINE_S = 60


def wait_for_containers(neighbours: Iterable[Address]) -> None:
    patient = tenacity.Retrying(
        stop=tenacity.stop_after_delay(START_DEADLINE_S),
        wait=tenacity.wait_fixed(0.1),
        reraise=True,
    )
    for url in (address.url for address in neighbours if not loopback_address(address.url)):
        parts = urlsplit(url)
        try:
            patient(socket.create_connection, (parts.hostname, parts.port or 80), 5).close()
        except OSError as error:
            raise Unavailable(f"The container at {url} did not start. See its log.") from error
