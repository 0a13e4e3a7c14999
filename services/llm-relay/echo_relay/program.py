"""Runs a program once, in an empty folder, and leaves none of its processes behind."""

import asyncio
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from echo_relay.endpoint import MAX_REPLY_BYTES

_GUARD = ("/bin/sh", "-c", "read _; kill -s KILL 0")
"""Ends its process group when its input closes, and so also when the relay is killed."""


@dataclass(frozen=True)
class Exit:
    code: int
    output: bytes
    errors: bytes


async def run_program(
    command: Sequence[str], stdin: str, environment: Mapping[str, str], deadline_s: float
) -> Exit:
    """Raises `TimeoutError` at the deadline."""
    # Files in place of pipes, which a lingering child would hold open.
    with (
        tempfile.TemporaryDirectory(prefix="echo-", ignore_cleanup_errors=True) as folder,
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as errors,
    ):
        given.write(stdin.encode())
        given.seek(0)
        guard = await asyncio.create_subprocess_exec(
            *_GUARD, stdin=subprocess.PIPE, env={}, process_group=0
        )
        assert guard.stdin
        started = [guard]
        try:
            process = await asyncio.create_subprocess_exec(
                *command,
                stdin=given,
                stdout=output,
                stderr=errors,
                cwd=folder,
                env={**environment, "PWD": folder},
                process_group=guard.pid,
            )
            started.append(process)
            code = await asyncio.wait_for(process.wait(), deadline_s)
        finally:
            guard.stdin.close()
            for member in started:
                await member.wait()
        output.seek(0)
        errors.seek(0)
        return Exit(code, output.read(MAX_REPLY_BYTES), errors.read(MAX_REPLY_BYTES))
