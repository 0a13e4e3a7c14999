"""The MEMORIA-X service: batches in, episodes out, with a process for each core."""

import os
from pkgutil import resolve_name
from typing import TypeVar

import anyio
import anyio.to_process
import anyio.to_thread
from fastapi import FastAPI

from echo_core import extras
from echo_core.errors import InputError, Unavailable
from echo_core.memx import Assignment, Episodes, Families, Trained, Training
from echo_core.messages import Message
from echo_core.service import create_service
from echo_memx.worlds.families import require_known

T = TypeVar("T", bound=Message)


def create_app(token: str, *, in_process: bool = False) -> FastAPI:
    """`in_process` is for a host that starts an app for each core itself."""
    workers = anyio.CapacityLimiter(1 if in_process else _worker_count())
    run = anyio.to_thread.run_sync if in_process else anyio.to_process.run_sync
    app = create_service("memx", token=token, health=lambda: {"workers": workers.total_tokens})

    async def in_a_worker(job: str, request: Message, reply: type[T]) -> T:
        try:
            done = await run(_work, job, request, limiter=workers)
        except anyio.BrokenWorkerProcess as error:
            raise Unavailable("A MEMORIA-X worker died. Free some memory, and resume.") from error
        return reply.model_validate(done)

    @app.post("/v1/check")
    async def check(families: Families) -> Families:
        """Gives the families back if all are known."""
        require_known(families.families)
        return families

    @app.post("/v1/train")
    async def train(training: Training) -> Trained:
        """Trains a memory on some worlds."""
        require_known(world.family for world in training.worlds)
        return await in_a_worker("train", training, Trained)

    @app.post("/v1/play")
    async def play(assignment: Assignment) -> Episodes:
        """Plays one arm on a batch of worlds."""
        require_known([assignment.batch.family])
        return await in_a_worker("play", assignment, Episodes)

    return app


def _work(job: str, request: Message) -> object:
    """Only the workers load the worlds' libraries."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    extras.require("memx")
    return resolve_name(f"echo_memx.episodes:{job}")(request)


def _worker_count() -> int:
    usable = getattr(os, "process_cpu_count", os.cpu_count)() or 1
    named = os.environ.get("ECHO_MEMX_WORKERS") or str(usable)
    if not named.isdecimal() or not int(named):
        raise InputError(f"ECHO_MEMX_WORKERS is {named!r}. Set a whole number from 1, or unset it.")
    return int(named)
