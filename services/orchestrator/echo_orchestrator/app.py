"""The orchestrator as a service: start a run, read its progress, fetch its report."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Literal

from fastapi import FastAPI, HTTPException
from fastapi.responses import FileResponse

from echo_core.errors import EchoError, InputError
from echo_core.messages import Message, Usd
from echo_core.service import create_service
from echo_orchestrator.inputs.plan_files import read_plan
from echo_orchestrator.options import Options, Order
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs.engine import Progress
from echo_orchestrator.runs.preregistration.tries import admitted
from echo_orchestrator.runs.sitting import Sitting
from echo_orchestrator.runs.start import discard_if_unstarted, freeze, require_order
from echo_orchestrator.runtimes import local
from echo_orchestrator.runtimes.needs import fetched

MAX_RUNS_AT_ONCE = 8

State = Literal["running", "complete", "partial", "failed"]


class Status(Message):
    id: str
    """The run's folder under `runs/`."""
    state: State
    step: str
    done: int
    total: int
    cost_usd: Usd
    error: str | None


@dataclass
class Job:
    run: files.Run
    sitting: Sitting | None = None
    state: State = "running"
    error: str | None = None

    def status(self) -> Status:
        progress = self.sitting.progress if self.sitting else Progress()
        return Status(
            id=self.run.folder.name,
            state=self.state,
            step=progress.step,
            done=progress.done,
            total=progress.total,
            cost_usd=progress.cost_usd(),
            error=self.error,
        )

    async def work(self) -> None:
        run = self.run
        try:
            with contextlib.ExitStack() as stack:
                stack.enter_context(run.locked())
                order = await asyncio.to_thread(stack.enter_context, admitted(run, Order()))
                await asyncio.to_thread(stack.enter_context, fetched(run))
                opening = local.sitting_for(run, order)
                self.sitting = await asyncio.to_thread(lambda: stack.enter_context(opening))
                await self.sitting.sit()
            summary = run.read_report().summary
            self.state, self.error = summary.status, summary.stopped
        except Exception as error:  # nobody awaits this task, so its status must tell
            self.state, self.error = "failed", str(error)
            if not isinstance(error, EchoError):
                logging.getLogger("echo").exception("The run %s failed.", run.folder)
        finally:
            discard_if_unstarted(run.folder)


def create_app(token: str) -> FastAPI:
    jobs: dict[str, Job] = {}
    tasks: dict[asyncio.Task[None], Job] = {}

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        for task, job in tasks.items():
            if not (job.sitting and job.sitting.interrupt()):
                task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    app = create_service("orchestrator", token=token, lifespan=lifespan)

    def find(run_id: str) -> Job:
        if run_id not in jobs:
            raise HTTPException(404, "This server started no such run. POST /v1/runs starts one.")
        return jobs[run_id]

    @app.post("/v1/runs", status_code=202)
    async def start_run(options: Options) -> Status:
        if len(tasks) >= MAX_RUNS_AT_ONCE:
            raise HTTPException(429, f"{len(tasks)} runs are under way. Wait for one to end.")
        run = await asyncio.to_thread(_freeze, options)
        job = jobs[run.folder.name] = Job(run)
        task = asyncio.create_task(job.work())
        tasks[task] = job
        task.add_done_callback(tasks.pop)
        return job.status()

    @app.get("/v1/runs/{run_id}")
    async def read_progress(run_id: str) -> Status:
        return find(run_id).status()

    @app.get("/v1/runs/{run_id}/report")
    async def read_report(
        run_id: str, form: Literal["json", "md", "html"] = "json"
    ) -> FileResponse:
        job = find(run_id)
        if job.state in ("running", "failed"):
            raise HTTPException(409, job.error or "The run has no report yet. Ask again later.")
        return FileResponse(job.run.folder / f"report.{form}")

    return app


def _freeze(options: Options) -> files.Run:
    try:
        source = read_plan(options.plan)
        require_order(source, options)
        return freeze(source, options, None)
    except (OSError, ValueError) as error:
        raise InputError(f"A file that the request names cannot be used: {error}") from error
