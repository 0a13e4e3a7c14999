"""What a user's program can depend on: commands, routes, MCP tools and Python names."""

import asyncio
import dataclasses
import inspect
from pkgutil import resolve_name

import typer
from mcp import Client

from echo_core.launcher import APPS, create_app
from echo_firewall.guard.server import create_server
from echo_orchestrator.cli.commands import app

DOCUMENTED = {
    "echo_exam": "run load audit Run Run.rows Audit EchoError InputError Unavailable AuditError",
    "echo_core.messages": "Message",
    "echo_core.relay": "Answered Call Chat Model Price Quote Reply Truncated Turn",
    "echo_orchestrator.exam": "EXAMS Context.ask Context.once Context.room_for Foreseen Prepared "
    "Row Exam Exam.prepare Exam.services Exam.foresee Exam.play Exam.judge Exam.find Exam.decide "
    "Exam.describe Exam.cases Exam.rows Exam.draw Exam.check Exam.fetch Exam.pure_services",
    "echo_orchestrator.options": "Options",
    "echo_orchestrator.plan": "Plan Plan.require_arms Plan.require_model",
    "echo_orchestrator.report.bars": "labels panels",
    "echo_orchestrator.report.charts": "style",
    "echo_orchestrator.report.summary": "Condition rebuilt_condition",
    "echo_orchestrator.report.view": "Block Case Section Table View",
    "echo_orchestrator.services": "Services",
    "echo_orchestrator.statistics": "rounded",
    "echo_relay.endpoint": "Announce Endpoint",
    "echo_relay.provider": "Provider Provider.quote Provider.chat",
}
"""The names that docs/reference/python.md, docs/how-to/extend.md and its examples show."""
RETURNED = ("echo_exam:Run", "echo_exam:Audit")
"""Users read these, and never make one."""


def commands():
    """For each command, its flags and arguments, and whether each is required."""

    def names(parameter, place):
        return parameter.opts if parameter.param_type_name == "option" else [f"argument {place}"]

    def described(command):
        ordered = sorted(command.params, key=lambda one: one.param_type_name)
        return {name: p.required for n, p in enumerate(ordered, 1) for name in names(p, n)}

    return {name: described(c) for name, c in typer.main.get_command(app).commands.items()}


def openapi():
    return {name: create_app(name, "token").openapi() for name in APPS}


def mcp_tools():
    async def listed():
        async with Client(create_server(lambda _: None)) as client:
            return (await client.list_tools()).tools

    return {
        tool.name: {"input": tool.input_schema, "output": tool.output_schema}
        for tool in asyncio.run(listed())
    }


def documented():
    return [f"{module}:{name}" for module, names in DOCUMENTED.items() for name in names.split()]


def python_names(names):
    """For each name, its parameters or fields, and whether a caller must give each."""
    return {name: _parameters(name, resolve_name(name)) for name in names}


def _parameters(name, thing):
    record = isinstance(thing, type) and (
        dataclasses.is_dataclass(thing) or hasattr(thing, "model_fields")
    )
    if not (record or inspect.isfunction(thing)):
        return {}
    return {
        one.name: one.default is one.empty and name not in RETURNED
        for one in inspect.signature(thing).parameters.values()
        if one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL, one.POSITIONAL_ONLY)
    }


def routes(documents):
    """From `openapi()`: each route's parameters and fields, whatever its schemas are called."""
    found = {}
    for service, document in documents.items():
        for path, methods in document["paths"].items():
            for method, route in methods.items():
                answers = [r for status, r in route["responses"].items() if status.startswith("2")]
                shapes = [_schema(route.get("requestBody", {})), *map(_schema, answers)]
                found[f"{service} {method.upper()} {path}"] = {
                    parameter["name"]: parameter["required"]
                    for parameter in route.get("parameters", ())
                } | _exchanged(*((shape, document) for shape in shapes))
    return found


def tools(listed):
    """From `mcp_tools()`, likewise."""
    return {
        name: _exchanged(*((shape, shape) for shape in (tool["input"], tool["output"])))
        for name, tool in listed.items()
    }


def _schema(message):
    return message.get("content", {}).get("application/json", {}).get("schema", {})


def _exchanged(request, *answers):
    given = {name: False for answer in answers for name, _ in _fields("out", *answer)}
    return dict(_fields("in", *request)) | given


def _fields(place, schema, root, within=()):
    if (link := schema.get("$ref")) and link not in within:
        target = root
        for part in link.split("/")[1:]:
            target = target[part]
        yield from _fields(place, target, root, (*within, link))
    for name, field in schema.get("properties", {}).items():
        yield f"{place}.{name}", name in schema.get("required", ())
        yield from _fields(f"{place}.{name}", field, root, within)
    inner = [*schema.get("anyOf", ()), *schema.get("oneOf", ()), *schema.get("prefixItems", ())]
    for part in (*inner, schema.get("items"), schema.get("additionalProperties")):
        if isinstance(part, dict):
            yield from _fields(place, part, root, within)
