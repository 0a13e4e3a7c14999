"""The guard for one folder, on standard input and output."""

from pathlib import Path

from mcp.server.stdio import stdio_server

from echo_firewall.guard.local.project import open_guard
from echo_firewall.guard.local.running import until_signalled
from echo_firewall.guard.server import create_server
from echo_firewall.guard.tools import Guard


def serve(root: Path) -> None:
    until_signalled(_converse(open_guard(root)))


async def _converse(guard: Guard) -> None:
    server = create_server(lambda _: guard)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
