"""The guard as a service: MCP over HTTP at `/mcp/EPISODE`, for episodes in the workspace."""

import contextlib
import functools
from collections.abc import AsyncIterator

from fastapi import FastAPI
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from pydantic import ValidationError
from starlette.routing import Route

from echo_core.addresses import named_addresses
from echo_core.errors import InputError, Unavailable
from echo_core.guard import FIX_CHECK
from echo_core.service import create_service
from echo_core.transport import open_http
from echo_core.workspace import Episode, WorkspaceClient
from echo_firewall.guard.journal import Journal
from echo_firewall.guard.policy import Check, Policy
from echo_firewall.guard.server import Context, create_server
from echo_firewall.guard.tools import Guard
from echo_firewall.guard.workspace_project import WorkspaceProject

MAX_EPISODES = 512
"""Past this the longest unused is forgotten, and its check counts as never run."""


def create_app(token: str) -> FastAPI:
    http = open_http()
    policy = Policy(checks={FIX_CHECK: Check(("check_fix",))})

    @functools.lru_cache(MAX_EPISODES)
    def guard_of(episode: str) -> Guard:
        address = named_addresses(["workspace"]).get("workspace")
        if address is None:
            raise Unavailable("The guard has no workspace. Start it with ECHO_WORKSPACE_URL set.")
        workspace = WorkspaceClient(http, address.url, address.token)
        return Guard(WorkspaceProject(workspace, episode), policy, Journal())

    def find_guard(context: Context) -> Guard:
        assert context.request
        try:
            named = Episode(episode=context.request.path_params["episode"])
        except ValidationError as error:
            raise InputError("Name the episode by 8 to 64 lower-case hex digits.") from error
        return guard_of(named.episode)

    # No list of host names: the token is what keeps a foreign web page out.
    sessions = StreamableHTTPSessionManager(
        create_server(find_guard), json_response=True, stateless=True
    )

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with http, sessions.run():
            yield

    app = create_service("guard", token=token, lifespan=lifespan)
    endpoint = StreamableHTTPASGIApp(sessions)
    app.router.routes.append(Route("/mcp/{episode}", endpoint, methods=["POST"]))
    app.openapi().setdefault("components", {})  # as every service has; MCP lists its own schemas
    return app
