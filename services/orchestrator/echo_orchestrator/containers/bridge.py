"""Lets one container reach one port on the host's loopback, through a Unix socket.

No port opens on the host and no route is added, so the container gains nothing else.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Mapping
from functools import partial
from pathlib import Path

CHUNK_BYTES = 2**16


@contextlib.asynccontextmanager
async def bridging(sockets: Mapping[Path, tuple[str, int]]) -> AsyncIterator[None]:
    """Each socket leads to its host and port."""
    links: set[asyncio.Task[None]] = set()

    def accept(
        target: tuple[str, int], reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        link = asyncio.create_task(_link(target, reader, writer))
        links.add(link)
        link.add_done_callback(links.discard)

    servers = []
    try:
        for path, target in sockets.items():
            accepting = partial(accept, target)
            servers.append(await asyncio.start_unix_server(accepting, path, backlog=1024))
            path.chmod(0o666)
        yield
    finally:
        for server in servers:
            server.close()
        for link in links:
            link.cancel()


async def _link(
    target: tuple[str, int], reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    with contextlib.closing(writer), contextlib.suppress(OSError):
        far_reader, far_writer = await asyncio.open_connection(*target)
        await asyncio.gather(_pump(reader, far_writer), _pump(far_reader, writer))


async def _pump(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.closing(writer), contextlib.suppress(OSError):
        while chunk := await reader.read(CHUNK_BYTES):
            writer.write(chunk)
            await writer.drain()
