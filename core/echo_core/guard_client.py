"""The code guard's client: the official MCP client, over the kit's own connections."""

from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, ValidationError

from echo_core.client import ServiceClient
from echo_core.errors import EchoError, Lost, Unavailable
from echo_core.guard import CheckRun, ClaimStatus, Refusal, Ruling
from echo_core.transport import NEVER_SENT

if TYPE_CHECKING:
    import httpx2
    from mcp.types import CallToolResult

PROTOCOL_VERSION = "2026-07-28"
"""This version has no handshake, so a call is one request."""

T = TypeVar("T", bound=BaseModel)


class GuardClient(ServiceClient):
    name = "guard"

    async def check_action(self, episode: str, command: str) -> Ruling:
        return await self._call(episode, "check_action", {"command": command}, Ruling)

    async def run_check(self, episode: str, name: str) -> CheckRun:
        return await self._call(episode, "run_check", {"name": name}, CheckRun)

    async def tests_pass(self, episode: str, check: str) -> ClaimStatus:
        claim = {"type": "tests_pass", "check": check}
        return await self._call(episode, "verify_claim", {"claim": claim}, ClaimStatus)

    async def _call(self, episode: str, tool: str, arguments: dict[str, Any], reply: type[T]) -> T:
        try:
            result = await self._call_tool(episode, tool, arguments)
        except Exception as error:
            cause = error
            while isinstance(cause, ExceptionGroup):
                cause = cause.exceptions[0]
            if isinstance(cause, Unavailable):
                raise cause from None
            if isinstance(cause, EchoError):
                raise Unavailable(str(cause)) from error
            raise Lost(f"The guard at {self._url} failed during {tool}: {cause}") from error
        try:
            if result.is_error:
                text = "".join(getattr(part, "text", "") for part in result.content)
                raise Unavailable(Refusal.model_validate_json(text).error)
            return reply.model_validate(result.structured_content)
        except ValidationError as error:
            raise Lost(f"What answers at {self._url} is no guard of this version.") from error

    async def _call_tool(
        self, episode: str, tool: str, arguments: dict[str, Any]
    ) -> "CallToolResult":
        import httpx2
        from mcp import Client
        from mcp.client.streamable_http import streamable_http_client

        carrier = httpx2.MockTransport(self._carry)  # httpx2's transport made from a function
        async with httpx2.AsyncClient(transport=carrier, timeout=None, trust_env=False) as http:
            streams = streamable_http_client(f"{self._url}/mcp/{episode}", http_client=http)
            async with Client(streams, mode=PROTOCOL_VERSION, validate_tool_results=False) as mcp:
                return await mcp.call_tool(tool, arguments)

    async def _carry(self, request: "httpx2.Request") -> "httpx2.Response":
        """Sends the SDK's request as any service's goes: same routes, token and errors."""
        import httpx2

        headers = {k: v for k, v in request.headers.items() if k != "accept-encoding"}
        headers |= self._headers()
        try:
            response = await self._http.request(
                request.method, str(request.url), content=request.content, headers=headers
            )
        except NEVER_SENT as error:
            raise Unavailable(f"The guard at {self._url} does not answer.") from error
        if not response.is_success:
            raise self._refusal(response.status_code, response.content)
        kind = {"content-type": response.headers.get("content-type", "")}
        return httpx2.Response(response.status_code, headers=kind, content=response.content)
