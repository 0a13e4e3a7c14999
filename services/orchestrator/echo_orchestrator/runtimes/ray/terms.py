"""What home and the cluster tell each other."""

import os
import re
from http import HTTPStatus

from echo_core.errors import InputError
from echo_core.messages import Message, Sha256
from echo_orchestrator.ledger.provenance import Cluster

ROUTES = {
    "memx": ("check", "train", "play"),
    "sandbox": ("boundary", "transform"),
    "firewall": ("read",),
}
"""Only routes that keep no state, so that any replica can take any call, and take it again.
ARC-AGI-3's programs pause in one sandbox between calls, so they stay at home."""
CALLS_A_REPLICA = 3
"""On average. Serve picks the shorter of two random queues, so with fewer some stand empty."""
CLIENT_PORT = 10001
SAME_IMAGE = "Start every node from the image that `echo-exam images --node` builds here."

Reply = tuple[int, bytes]
"""An HTTP status and a JSON body."""
LOST: Reply = HTTPStatus.BAD_GATEWAY, b"{}"


class Orders(Message):
    address: str | None
    """None starts a cluster on loopback."""
    scratch: str
    listener_fd: int
    service: str
    token_sha256: Sha256
    source_sha256: Sha256
    most_replicas: int
    tries: int


class News(Message):
    """One line from the driver. It has one of these."""

    remark: str | None = None
    refusal: str | None = None
    ready: Cluster | None = None


def named_address() -> str | None:
    """`RAY_ADDRESS`, as `ray.init` takes it. None where the kit is to start a cluster."""
    address = os.environ.get("RAY_ADDRESS", "").strip()
    if address in ("", "local"):
        return None
    if address == "auto":
        return address
    parts = re.fullmatch(r"(?:(\w+)://)?([\w.-]+|\[[\da-fA-F:]+\])(?::(\d{1,5}))?/?", address)
    scheme, host, port = parts.groups() if parts else (None, "HEAD", None)
    if scheme in ("http", "https"):
        raise InputError(
            "RAY_ADDRESS names Ray's dashboard, which takes whole jobs, and a run's keys stay on "
            f"this machine. Set RAY_ADDRESS=ray://{host}:{CLIENT_PORT}, the head's client port."
        )
    if scheme == "ray":
        port = port or str(CLIENT_PORT)
    if scheme not in (None, "ray") or not port or not 0 < int(port) < 2**16:
        raise InputError(
            f"RAY_ADDRESS is no address of a Ray cluster. Set it to ray://{host}:{CLIENT_PORT}; on "
            f"one of the cluster's nodes, {host}:6379 and auto work too. Unset, it starts a "
            "cluster on this machine."
        )
    return f"{'ray://' if scheme else ''}{host}:{port}"
