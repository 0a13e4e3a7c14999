"""Offers a guard's tools over MCP, whatever the transport."""

import inspect
from collections.abc import Callable
from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext
from pydantic import BaseModel, ValidationError, create_model

from echo_core import __version__
from echo_core.errors import EchoError, InputError, Unavailable
from echo_core.guard import Refusal
from echo_core.messages import Message, describe
from echo_firewall.guard.tools import Guard

TOOLS = (
    Guard.observe_file,
    Guard.list_checks,
    Guard.run_check,
    Guard.verify_claim,
    Guard.check_action,
    Guard.note,
    Guard.recall,
    Guard.receipts,
)
CHANGING = (Guard.run_check, Guard.verify_claim, Guard.note)
"""The others only look, though the journal records that they did."""
INSTRUCTIONS = (
    "Call check_action before each shell command: run it on OK, and on ASK only with the user's "
    "consent. Before you say that a bug is fixed, call verify_claim with the type fixed. Before "
    "you say that tests pass, call run_check and then verify_claim with the type tests_pass. Say "
    "either only if the claim is supported."
)

Context = ServerRequestContext[Any, Any]


def create_server(find_guard: Callable[[Context], Guard]) -> Server[Any]:
    shapes = {tool.__name__: _arguments(tool) for tool in TOOLS}
    listed = [
        types.Tool(
            name=tool.__name__,
            description=" ".join(str(tool.__doc__).split()),
            input_schema=shapes[tool.__name__].model_json_schema(),
            output_schema=inspect.signature(tool).return_annotation.model_json_schema(),
            annotations=types.ToolAnnotations(read_only_hint=tool not in CHANGING),
        )
        for tool in TOOLS
    ]

    async def list_tools(_: Context, __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed)

    async def call_tool(
        context: Context, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            arguments = _validate(shapes, call)
            guard = find_guard(context)
            guard.journal.catch_up()
            answer: BaseModel = await getattr(guard, call.name)(**dict(arguments))
        except (EchoError, OSError) as error:
            # As text alone: structured content must fit the tool's own schema.
            refusal = Refusal(
                error=str(error), unavailable=isinstance(error, Unavailable | OSError)
            )
            text = types.TextContent(text=refusal.model_dump_json())
            return types.CallToolResult(content=[text], is_error=True)
        return types.CallToolResult(
            content=[types.TextContent(text=answer.model_dump_json())],
            structured_content=answer.model_dump(mode="json"),
        )

    return Server(
        "echo-guard",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _arguments(tool: Callable[..., object]) -> type[BaseModel]:
    fields: dict[str, Any] = {
        name: (field.annotation, ... if field.default is field.empty else field.default)
        for name, field in inspect.signature(tool).parameters.items()
        if name != "self"
    }
    return create_model(tool.__name__, __base__=Message, **fields)


def _validate(shapes: dict[str, type[BaseModel]], call: types.CallToolRequestParams) -> BaseModel:
    if call.name not in shapes:
        raise InputError(f"No tool is named {call.name[:100]!r}. There are: {', '.join(shapes)}.")
    try:
        return shapes[call.name].model_validate(call.arguments or {})
    except ValidationError as error:
        raise InputError(f"{call.name}: {describe(error)[:1000]}. See its schema.") from error
