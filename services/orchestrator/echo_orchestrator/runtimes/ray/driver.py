"""Ray's driver: a process of its own, so that Ray never sees the command's keys or signals.

Its standard input is a socket to home, with the orders in one direction and the news in the
other. When that closes, even because home was killed, it removes what it made and ends.
"""

import contextlib
import logging
import os
import secrets
import shutil
import socket
import sys
import textwrap
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import psutil
import ray
import tenacity
import uvicorn

from echo_core.errors import InputError
from echo_core.launcher import KEEPALIVE_S
from echo_orchestrator.ledger.provenance import Cluster
from echo_orchestrator.runtimes.ray import gateway
from echo_orchestrator.runtimes.ray.terms import CLIENT_PORT, SAME_IMAGE, News, Orders, Reply

NAMESPACE = "echo-exam"
ON_THE_HEAD = {"node:__internal_head__": 0.001}
OBJECT_STORE_BYTES = 200 * 2**20
"""Ray would reserve a third of the memory, and the calls are small."""
CONNECT_S = 5
CLOSE_S = 20
PATIENCE_S = 20


class Driver:
    def __init__(self, orders: Orders, tell: Callable[[News], None]) -> None:
        self._orders, self._tell = orders, tell
        self._door: Any = None

    def open(self) -> Cluster:
        if self._orders.address:
            _join(self._orders.address)
        else:
            _start_on_loopback(self._orders.scratch)
        from echo_orchestrator.runtimes.ray.door import PREFIX, Door

        name = PREFIX + secrets.token_hex(6)
        actor = ray.remote(num_cpus=0, resources=ON_THE_HEAD)(Door)
        try:
            self._door = actor.options(name=name).remote(name, self._orders)
            deployed = ray.get(self._door.deploy.remote())
        except Exception as error:  # Ray's client passes on whatever the head raised
            raise InputError(
                f"The Ray cluster's head cannot run this kit: {_cause(error)}. {SAME_IMAGE}"
            ) from error
        cluster: Cluster = _unless_refused(deployed)
        self._wait_for_a_replica()
        return cluster

    async def send(self, route: str, call_id: str, body: bytes) -> Reply:
        reply: Reply = await self._door.call.remote(route, call_id, body)
        return reply

    def end(self) -> NoReturn:
        try:
            if self._orders.address and self._door is not None:
                ray.get(self._door.close.remote(), timeout=CLOSE_S)
                ray.shutdown()
        finally:
            # Ray's workers leave the process group, and nothing of a loopback cluster is kept.
            for child in reversed(psutil.Process().children(recursive=True)):
                with contextlib.suppress(psutil.Error):
                    child.kill()
            shutil.rmtree(self._orders.scratch, ignore_errors=True)
            os._exit(0)

    def _wait_for_a_replica(self) -> None:
        remark_at = time.monotonic() + PATIENCE_S
        while not _unless_refused(ray.get(self._door.replicas.remote())):
            if time.monotonic() > remark_at:
                self._tell(News(remark="Waiting for the first replica, which needs a free CPU."))
                remark_at = float("inf")
            time.sleep(0.2)


def _unless_refused(answer: Any) -> Any:
    if isinstance(answer, str):
        raise InputError(answer)
    return answer


def _start_on_loopback(scratch: str) -> None:
    ray.init(
        "local",
        namespace=NAMESPACE,
        include_dashboard=False,
        object_store_memory=OBJECT_STORE_BYTES,
        num_gpus=0,
        resources={"TPU": 0},  # on finding one, Ray would ask the cloud's metadata server
        _node_ip_address="127.0.0.1",
        _temp_dir=scratch,
    )


def _join(address: str) -> None:
    host, _, port = address.removeprefix("ray://").rpartition(":")
    by_client = f"RAY_ADDRESS=ray://{host or 'HEAD'}:{CLIENT_PORT}"
    # Ray itself would try each of these for a minute or more.
    if host:
        try:
            socket.create_connection((host.strip("[]"), int(port)), CONNECT_S).close()
        except OSError as error:
            raise InputError(
                f"No Ray cluster answers at {address}: {error.strerror or error}. Start its head, "
                "or unset RAY_ADDRESS to start a cluster on this machine."
            ) from error
    if not address.startswith("ray://") and not _is_a_node():
        raise InputError(
            f"RAY_ADDRESS={address} works only on a node of the cluster, and no Ray node runs on "
            f"this machine. Set {by_client}, the head's client port."
        )
    # Now and then the head fails to start the process that it gives each client.
    again = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(ConnectionAbortedError),
        stop=tenacity.stop_after_attempt(3),
        before_sleep=lambda _: ray.shutdown(),
        reraise=True,
    )
    try:
        again(ray.init, address, namespace=NAMESPACE)
    except Exception as error:  # those of Ray, its client and gRPC share no base class
        raise InputError(
            f"Cannot join the Ray cluster at {address}: {_cause(error)}. It needs Ray "
            f"{ray.__version__} on Python {sys.version_info[0]}.{sys.version_info[1]}, as here, "
            "and RAY_AUTH_MODE and RAY_AUTH_TOKEN as on its head. From a machine that is not one "
            f"of its nodes, set {by_client}."
        ) from error


def _is_a_node() -> bool:
    return any(process.info["name"] == "raylet" for process in psutil.process_iter(["name"]))


def _cause(error: Exception) -> str:
    """The error's words, without the traceback that Ray puts before them."""
    lines = str(error).strip().splitlines() or [type(error).__name__]
    said = lines[-1:] if "Traceback" in str(error) else lines
    return textwrap.shorten(" ".join(said), 600).rstrip(".")


def main() -> None:
    home = socket.socket(fileno=os.dup(0))
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)  # Ray's processes inherit it, and home waits for its end
    orders = Orders.model_validate_json(home.makefile("rb").readline())

    def tell(news: News) -> None:
        with contextlib.suppress(ConnectionError):
            home.sendall(news.model_dump_json().encode() + b"\n")

    driver = Driver(orders, tell)

    def end_with_home() -> None:
        with contextlib.suppress(ConnectionError):
            home.recv(1)
        driver.end()

    threading.Thread(target=end_with_home).start()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("echo").setLevel(logging.INFO)
    try:
        tell(News(ready=driver.open()))
        app = gateway.create_app(orders, driver.send)
        config = uvicorn.Config(app, log_config=None, timeout_keep_alive=KEEPALIVE_S, ws="none")
        uvicorn.Server(config).run([socket.socket(fileno=orders.listener_fd)])
    except InputError as error:
        logging.exception("The cluster was refused.")
        tell(News(refusal=str(error)))
    except Exception as error:
        logging.exception("Ray failed.")
        tell(News(refusal=f"Ray failed to start: {_cause(error)}. Try `--runtime local`."))
    threading.Event().wait()  # Ray's own handlers at exit must not race with `end`


if __name__ == "__main__":
    main()
