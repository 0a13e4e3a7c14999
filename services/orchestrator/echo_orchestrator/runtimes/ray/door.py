"""A run's actor on the head: it deploys the service, and hands calls to Serve's router.

It lives as long as its driver, and has the name of its Serve application. So an application
without such an actor is one whose run is gone.
"""

import asyncio
import contextlib
import json
import logging
import time
from collections import Counter
from http import HTTPStatus
from typing import Any

import ray
from ray import serve
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from echo_orchestrator.ledger.provenance import Cluster, Nodes
from echo_orchestrator.runtimes.ray.replica import Replica, try_here
from echo_orchestrator.runtimes.ray.terms import CALLS_A_REPLICA, LOST, SAME_IMAGE, Orders, Reply

PREFIX = "echo-exam-"
NO_REPLICA_S = 60
"""How long calls wait for a node to come back, once the last replica is gone."""
LOOK_EVERY_S = 2

log = logging.getLogger("echo")


class _OnItsNodesAddress(Replica):
    """Serve opens a port on every interface for each replica, and has no setting for that."""

    def __init__(self, service: str, home_sha256: str) -> None:
        from ray.serve._private import replica

        add_port, host = replica.add_port_to_grpc_server, ray.util.get_node_ip_address()
        address = f"[{host}]:0" if ":" in host else f"{host}:0"
        replica.add_port_to_grpc_server = lambda server, _: add_port(server, address)
        super().__init__(service, home_sha256)


class Door:
    """Refusals are returned as text, because Ray would wrap an exception in its traceback."""

    def __init__(self, name: str, orders: Orders) -> None:
        self._name, self._orders = name, orders
        self._changing = asyncio.Lock()
        self._handle: Any = None
        self._room = asyncio.Semaphore(0)
        self._looked_at = self._replica_seen_at = 0.0

    async def deploy(self) -> Cluster | str:
        async with self._changing:
            nodes = _working_nodes()
            starting = asyncio.to_thread(_start_serve)
            _, *found = await asyncio.gather(starting, *map(self._survey, nodes))
            alive = _working_nodes()  # Ray takes a while to find that a node has died
            kinds: Counter[Nodes] = Counter()
            cpus = 0
            for (node_id, node), kind in zip(nodes.items(), found, strict=True):
                if node_id in alive:
                    if not isinstance(kind, Nodes):
                        return f"The Ray node {node['NodeManagerAddress']} {kind}"
                    kinds[kind] += 1
                    cpus += _cpus(node)
            if not cpus:
                return "The Ray cluster has no node with a CPU. Start a worker, and try again."
            replicas = min(cpus, self._orders.most_replicas)
            # Serve's router polls the replicas for each call that finds them full.
            self._room = asyncio.Semaphore(CALLS_A_REPLICA * replicas)
            self._handle = await asyncio.to_thread(self._run, replicas)
        return Cluster(
            ray=ray.__version__,
            service=self._orders.service,
            cpus=cpus,
            replicas=replicas,
            nodes=tuple(kind.model_copy(update={"count": n}) for kind, n in kinds.items()),
        )

    async def replicas(self) -> int | str:
        """How many are ready."""
        app = (await asyncio.to_thread(_applications)).get(self._name)
        if not app or app.status == "DEPLOY_FAILED":
            log.error("%s", app)
            return "Ray Serve could not start the replicas. The nodes' logs have the cause."
        return sum(one.replica_states.get("RUNNING", 0) for one in app.deployments.values())

    async def call(self, route: str, call_id: str, body: bytes) -> Reply:
        """One attempt. The ledger at home makes the next."""
        async with self._room:
            return await self._call(route, call_id, body)

    async def _call(self, route: str, call_id: str, body: bytes) -> Reply:
        response = self._handle.call.remote(route, call_id, body)
        answer = asyncio.ensure_future(response)
        while not (await asyncio.wait([answer], timeout=LOOK_EVERY_S))[0]:
            if await self._deserted():
                response.cancel()
                answer.cancel()
                why = f"The Ray cluster has had no replica for {NO_REPLICA_S} s. Start a worker."
                return HTTPStatus.FAILED_DEPENDENCY, json.dumps({"error": why}).encode()
        if answer.cancelled() or answer.exception():
            log.warning("call=%s was lost: %r", call_id, answer)
            return LOST
        reply: Reply = answer.result()
        return reply

    async def close(self) -> None:
        async with self._changing:
            if self._handle:
                await asyncio.to_thread(serve.delete, self._name)

    async def _deserted(self) -> bool:
        """Serve itself would let a call wait for ever."""
        now = time.monotonic()
        if now - self._looked_at >= LOOK_EVERY_S:
            if now - self._looked_at > NO_REPLICA_S:  # no call has had to wait for a long time
                self._replica_seen_at = now
            self._looked_at = now
            if isinstance(ready := await self.replicas(), int) and ready:
                self._replica_seen_at = now
        return now - self._replica_seen_at > NO_REPLICA_S

    async def _survey(self, node_id: str) -> Nodes | str:
        there = NodeAffinitySchedulingStrategy(node_id, soft=False)
        task = ray.remote(num_cpus=0, max_retries=0, max_calls=1, scheduling_strategy=there)
        try:
            kind: Nodes | str = await task(_try_there).remote(
                self._orders.service, self._orders.source_sha256
            )
        except ray.exceptions.RayError as error:
            return f"cannot run the kit: {str(error).strip().splitlines()[-1]}. {SAME_IMAGE}"
        return kind

    def _run(self, replicas: int) -> Any:
        deployment = serve.deployment(
            _OnItsNodesAddress,
            name=self._orders.service,
            num_replicas=replicas,
            ray_actor_options={"num_cpus": 1},
            max_ongoing_requests=2 * CALLS_A_REPLICA,
            user_config={},
            graceful_shutdown_wait_loop_s=0.1,
            graceful_shutdown_timeout_s=2,
            logging_config={"enable_access_log": False},
        )
        app = deployment.bind(self._orders.service, self._orders.source_sha256)
        # Without a route, no proxy serves it. Replicas join as their CPUs come free.
        target = serve.RunTarget(app, name=self._name, route_prefix=None)
        return serve.run_many([target], wait_for_applications_running=False)[0]


def _working_nodes() -> dict[str, dict[str, Any]]:
    return {node["NodeID"]: node for node in ray.nodes() if node["Alive"] and _cpus(node)}


def _cpus(node: dict[str, Any]) -> int:
    return int(node["Resources"].get("CPU", 0))


def _try_there(service: str, home_sha256: str) -> Nodes | str:
    return asyncio.run(try_here(service, home_sha256))


def _applications() -> dict[str, Any]:
    """Removes those that a vanished run left, so that their CPUs come free."""
    applications: dict[str, Any] = serve.status().applications
    for name in applications:
        if name.startswith(PREFIX):
            try:
                ray.get_actor(name)
            except ValueError:
                serve.delete(name)
    return applications


def _start_serve() -> None:
    # Another run may be starting it at this moment, and then that one's serves both.
    with contextlib.suppress(ray.exceptions.ActorAlreadyExistsError):
        serve.start(proxy_location="Disabled")
