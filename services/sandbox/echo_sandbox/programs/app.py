"""The sandbox's routes."""

import contextlib
from collections.abc import AsyncIterator

from fastapi import FastAPI

from echo_core.sandbox import Boundary, Finished, Job, Paused, Resume, Transform, Transformed
from echo_core.service import create_service
from echo_sandbox.programs.jobs import IDLE_S, Jobs


def create_app(token: str, *, idle_s: float = IDLE_S) -> FastAPI:
    jobs = Jobs(idle_s=idle_s)

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with contextlib.closing(jobs):
            await jobs.open()
            yield

    def health() -> dict[str, object]:
        return {"layers": jobs.layers, "refusal": jobs.refusal}

    app = create_service("sandbox", token=token, lifespan=lifespan, health=health)

    @app.post("/v1/boundary")
    async def boundary(_: Boundary) -> Boundary:
        """The layers of confinement that are in force."""
        jobs.require_boundary()
        return Boundary(layers=jobs.layers)

    @app.post("/v1/transform")
    async def transform(job: Transform) -> Transformed:
        """Runs a program's `transform` on grids."""
        return await jobs.transform(job)

    @app.post("/v1/start")
    async def start(job: Job) -> Paused | Finished:
        """Runs a mini-program up to its first `echo.` call, or its end."""
        return await jobs.start(job)

    @app.post("/v1/resume")
    async def resume(reply: Resume) -> Paused | Finished:
        """Answers a mini-program's call, and runs it up to the next."""
        return await jobs.resume(reply)

    return app
