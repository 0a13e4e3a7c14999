"""The spread service as the orchestrator sees it: the same routes, on loopback."""

import logging
from collections import Counter
from collections.abc import Awaitable, Callable
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from echo_core.client import CALL_ID_HEADER
from echo_core.errors import Unavailable
from echo_core.service import TokenSha256, create_service
from echo_orchestrator.runtimes.ray.terms import ROUTES, Orders, Reply

log = logging.getLogger("echo")


def create_app(orders: Orders, send: Callable[[str, str, bytes], Awaitable[Reply]]) -> FastAPI:
    """The token ends here: `send` gets a route, a call's id and a body."""
    app = create_service(orders.service, token=TokenSha256(orders.token_sha256))
    losses: Counter[str] = Counter()

    @app.post("/v1/{route}")
    async def pass_on(route: str, request: Request) -> Response:
        if route not in ROUTES[orders.service]:
            raise HTTPException(HTTPStatus.NOT_FOUND, "This route is not served on Ray.")
        call_id = request.headers.get(CALL_ID_HEADER, "-")
        try:
            status, body = await send(route, call_id, await request.body())
        except Exception as error:  # those of Ray, its client and gRPC share no base class
            log.exception("call=%s did not reach the cluster.", call_id)
            raise Unavailable("The Ray cluster's head was lost. Start it again.") from error
        if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            effect = call_id.rpartition(":")[0]
            losses[effect] += 1
            # After its last try the ledger would put an error in the results. This stops the
            # run instead, with the job still open.
            if losses[effect] >= orders.tries:
                raise Unavailable("The Ray cluster keeps losing a job. See the nodes' logs.")
        return Response(body, status, media_type="application/json")

    return app
