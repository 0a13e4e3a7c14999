"""Finds, starts and stops the llama-server program."""

import asyncio
import contextlib
import math
import os
import re
import secrets
import shutil
import socket
import tempfile
from pathlib import Path
from typing import IO

import httpx

from echo_core import conda
from echo_core.digests import file_sha256
from echo_core.errors import InputError, Unavailable
from echo_core.folders import cache_dir
from echo_relay.endpoint import Endpoint
from echo_relay.weights import progress

LOCK = Path(__file__).with_name("llama.lock.json")
IN_THE_IMAGE = "/opt/llama/bin/llama-server"
CONTEXT_TOKENS = 8192
LOAD_DEADLINE_S = 600
STOP_DEADLINE_S = 3
SETTINGS = ("--parallel", "1", "--cache-ram", "0", "--flash-attn", "on", "--ubatch-size", "2048")
"""One slot makes replies repeat. BLAS unpacks the weights once a batch, so batches are large."""


def find_program() -> Path:
    """The user's llama-server, or else the pinned one, which is fetched once."""
    if named := os.environ.get("ECHO_LLAMA_SERVER"):
        if found := shutil.which(Path(named).expanduser()):
            return Path(found)
        raise InputError(f"ECHO_LLAMA_SERVER names {named}, which is no program. Fix or unset it.")
    prefix = cache_dir() / "programs" / f"llama.cpp-{file_sha256(LOCK)[:12]}"
    if not conda.installed(LOCK, prefix):
        if not conda.is_locked(LOCK) and (found := shutil.which("llama-server")):
            return Path(found)
        progress("Getting llama.cpp")
        try:
            conda.install(LOCK, prefix)
        except Unavailable as error:
            raise Unavailable(f"{error} Or name a llama-server in ECHO_LLAMA_SERVER.") from error
    return prefix / "bin" / "llama-server"


class LlamaServer:
    """At most one process with one model. It stays in the relay's process group."""

    def __init__(self) -> None:
        self.turn = asyncio.Lock()
        """Held while the server is used, so that no model is swapped out under a call."""
        self.key = secrets.token_urlsafe(24)
        self.gpu_layers: int | None = None
        """Of the loaded model. None where the program does not tell."""
        self._process: asyncio.subprocess.Process | None = None
        self._loaded: tuple[Path, int] | None = None
        self._url = ""

    async def serve(self, weights: Path, http: httpx.AsyncClient) -> str:
        """The address of a server that has these weights loaded."""
        wanted = _version(weights)
        if self._loaded != wanted or not self._process or self._process.returncode is not None:
            await self.stop()
            await self._start(weights, http)
            self._loaded = wanted
        return self._url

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

    async def _start(self, weights: Path, http: httpx.AsyncClient) -> None:
        program = await asyncio.to_thread(find_program)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self._url = f"http://127.0.0.1:{port}"
        with tempfile.TemporaryFile() as log:
            try:
                self._process = await asyncio.create_subprocess_exec(
                    program,
                    *_arguments(weights, port),
                    env=_environment() | {"LLAMA_API_KEY": self.key},
                    stdin=asyncio.subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                )
            except OSError as error:
                raise InputError(
                    f"{program} does not start: {error.strerror}. "
                    "Name a working llama-server in ECHO_LLAMA_SERVER."
                ) from error
            try:
                async with asyncio.timeout(LOAD_DEADLINE_S):
                    while not await _healthy(Endpoint(http, self._url)):
                        if self._process.returncode is not None:
                            raise InputError(
                                f"llama-server could not load {weights.name}. Check that the file "
                                f"is whole and fits in memory. It said: {self._last_words(log)}"
                            )
                        await asyncio.sleep(0.05)
            except TimeoutError:
                await self.stop()
                raise Unavailable(
                    f"llama-server did not load {weights.name} in {LOAD_DEADLINE_S} s. "
                    "Free some memory, or use a smaller model."
                ) from None
            self.gpu_layers = _gpu_layers(log)

    def _last_words(self, log: IO[bytes]) -> str:
        log.seek(0)
        lines = log.read().decode(errors="replace").replace(self.key, "[key]").splitlines()
        return " | ".join(lines[-6:])[-800:]


def _gpu_layers(log: IO[bytes]) -> int | None:
    named = os.environ.get("ECHO_LLAMA_SERVER")
    if named == IN_THE_IMAGE or (not named and conda.is_locked(LOCK)):
        return 0  # the pinned build has no GPU backend
    log.seek(0)
    said = re.findall(rb"offloaded (\d+)/\d+ layers to GPU", log.read())
    return int(said[-1]) if said else None


def _version(weights: Path) -> tuple[Path, int]:
    """A file that was replaced is another model."""
    try:
        return weights, weights.stat().st_mtime_ns
    except OSError as error:
        raise InputError(f"{weights} is gone. Put it back, then resume.") from error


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


def _environment() -> dict[str, str]:
    """The server gets no key of the user's, and no setting that the run does not record."""
    hidden = ("LLAMA_", "OPENROUTER_", "OPENAI_", "ECHO_", "HF_", "ANTHROPIC_", "CLAUDE_")
    return {name: value for name, value in os.environ.items() if not name.startswith(hidden)}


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
