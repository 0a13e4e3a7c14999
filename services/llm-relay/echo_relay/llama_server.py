"""Starts and stops the llama-server program."""

import asyncio
import contextlib
import math
import os
import re
import secrets
import socket
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import httpx

from echo_core.digests import file_sha256
from echo_core.errors import InputError, Unavailable
from echo_relay.endpoint import Endpoint
from echo_relay.gguf_parts import parts_of
from echo_relay.llama_build import WAY_OUT, Build, choose_build, environment, fetched, last_words

CONTEXT_TOKENS = 8192
LOAD_DEADLINE_S = 600
STOP_DEADLINE_S = 3
SETTINGS = ("--parallel", "1", "--cache-ram", "0", "--flash-attn", "on", "--ubatch-size", "2048")
"""One slot makes replies repeat. BLAS unpacks the weights once a batch, so batches are large."""
ON_CPU = ("--device", "none")
"""conda-forge's "cpu" build has Vulkan or Metal too, and would take any GPU that it finds."""
ON_GPU = ("--log-verbosity", "4")
"""It offloads as many layers as fit by itself, but says how many only at this level."""


@dataclass(frozen=True)
class Placement:
    """Which program holds a model, and where. Either can change a reply."""

    build: Build
    program_sha256: str
    gpu_layers: int | None
    """None where the program does not tell."""
    layers: int | None = None

    @property
    def identity(self) -> dict[str, str]:
        if self.build.standard:  # the server's own `build` says it all
            return {}
        offloaded = f"{self.gpu_layers} of {self.layers}" if self.layers else "an unknown number"
        return {
            "program": "pinned" if self.build.pinned else "user's own",
            "program_sha256": self.program_sha256,
            "devices": self.build.place,
        } | ({"offloaded_layers": offloaded} if self.build.gpus else {})


class LlamaServer:
    """At most one process with one model. It stays in the relay's process group."""

    def __init__(self) -> None:
        self.turn = asyncio.Lock()
        """Held while the server is used, so that no model is swapped out under a call."""
        self.key = secrets.token_urlsafe(24)
        self._process: asyncio.subprocess.Process | None = None
        self._loaded: dict[Path, int] | None = None
        self._serving: tuple[str, Placement] | None = None
        self._log: IO[bytes] | None = None

    async def serve(self, weights: Path, http: httpx.AsyncClient) -> tuple[str, Placement]:
        """The address of a server that has these weights loaded."""
        wanted = _version(weights)
        alive = self._process and self._process.returncode is None
        if self._loaded != wanted or not alive or not self._serving:
            await self.stop()
            self._serving = await self._start(weights, http)
            self._loaded = wanted
        if self._log:  # only the start is read, and a verbose log would fill the disk
            self._log.seek(0)
            self._log.truncate()
        return self._serving

    async def stop(self) -> None:
        process, self._process, self._loaded = self._process, None, None
        if process:
            with contextlib.suppress(ProcessLookupError):
                process.terminate()
                try:
                    await asyncio.wait_for(process.wait(), STOP_DEADLINE_S)
                except TimeoutError:
                    process.kill()
            await process.wait()
        if self._log:
            self._log.close()
            self._log = None

    async def _start(self, weights: Path, http: httpx.AsyncClient) -> tuple[str, Placement]:
        build = await asyncio.to_thread(lambda: fetched(choose_build()))
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        url = f"http://127.0.0.1:{port}"
        log = self._log = tempfile.TemporaryFile()  # noqa: SIM115 (`stop` closes it)
        try:
            program_sha256 = await asyncio.to_thread(file_sha256, build.program)
            self._process = await asyncio.create_subprocess_exec(
                build.program,
                *_arguments(weights, port),
                *(ON_GPU if build.gpus else ON_CPU),
                env=environment() | {"LLAMA_API_KEY": self.key},
                stdin=asyncio.subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        except OSError as error:
            raise InputError(
                f"{build.program} does not start: {error.strerror}. "
                "Name a working llama-server in ECHO_LLAMA_SERVER."
            ) from error
        way_out = "" if build.standard else f" {WAY_OUT}"
        try:
            async with asyncio.timeout(LOAD_DEADLINE_S):
                while not await _healthy(Endpoint(http, url)):
                    if self._process.returncode is not None:
                        raise InputError(
                            f"llama-server could not load {weights.name} on {build.place}. Check "
                            f"that the file is whole and fits in memory.{way_out} "
                            f"It said: {last_words(self._read(log))}"
                        )
                    await asyncio.sleep(0.05)
        except TimeoutError:
            await self.stop()
            raise Unavailable(
                f"llama-server did not load {weights.name} on {build.place} in "
                f"{LOAD_DEADLINE_S} s. Free some memory, or use a smaller model.{way_out}"
            ) from None
        layers = _offloaded(self._read(log)) if build.gpus else (0, None)
        return url, Placement(build, program_sha256, *layers)

    def _read(self, log: IO[bytes]) -> str:
        log.seek(0)
        return log.read().decode(errors="replace").replace(self.key, "[key]")


def _offloaded(log: str) -> tuple[int | None, int | None]:
    """The last count is the real one. Those before it are trials of what would fit."""
    said = re.findall(r"offloaded (\d{1,6})/(\d{1,6}) layers to GPU", log)
    return (int(said[-1][0]), int(said[-1][1])) if said else (None, None)


def _version(weights: Path) -> dict[Path, int]:
    """A file that was replaced is another model."""
    try:
        return {part: part.stat().st_mtime_ns for part in parts_of(weights)}
    except OSError as error:
        raise InputError(f"{error.filename} is gone. Put it back, then resume.") from error


async def _healthy(endpoint: Endpoint) -> bool:
    try:
        status, _ = await endpoint.get("/health")
    except Unavailable:
        return False
    return status == 200


def _arguments(weights: Path, port: int) -> list[str]:
    return [
        *("--model", str(weights), "--host", "127.0.0.1", "--port", str(port)),
        *("--ctx-size", str(CONTEXT_TOKENS), "--threads", str(_threads())),
        *SETTINGS,
    ]


def _threads() -> int:
    """More threads than usable CPUs spin against each other, and are many times slower."""
    affinity = getattr(os, "sched_getaffinity", None)
    cpus = len(affinity(0)) if affinity else os.cpu_count() or 1
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with contextlib.suppress(OSError, ValueError):
            text = " ".join(Path("/sys/fs/cgroup", name).read_text() for name in names)
            quota, period = map(int, text.split())
            if quota > 0:
                cpus = min(cpus, math.ceil(quota / period))
    # On a larger machine, half are usually second threads of a core, or slow cores.
    return cpus if cpus <= 4 else max(4, cpus // 2)
