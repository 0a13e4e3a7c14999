"""The orchestrator as a service: start a run, read its progress, fetch its report."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Literal

from fastapi import FastAPI, HTTPException
from fastapi.responses import FileResponse

from echo_core.errors import EchoError, InputError
from echo_core.messages import Message, Usd
from echo_core.service import create_service, log
from echo_orchestrator.options import Options, Order
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs.engine import Progress
from echo_orchestrator.runs.start import Wanted, discard_if_unstarted
from echo_orchestrator.runtimes.placing import Attended, RuntimeName, open_sitting

MAX_RUNS_AT_ONCE = 8

State = Literal["running", "complete", "partial", "failed"]


class Start(Options):
    runtime: RuntimeName = "local"


class Status(Message):
    id: str
    """The run's folder under `runs/`."""
    state: State
    step: str
    done: int
    total: int
    cost_usd: Usd
    error: str | None
    waiting: str = ""
    """What a pause is for, while there is one."""
    notices: tuple[str, ...] = ()


@dataclass
class Job:
    run: files.Run
    runtime: RuntimeName
    sitting: Attended | None = None
    state: State = "running"
    error: str | None = None
    notices: list[str] = field(default_factory=list)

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
            waiting=progress.waiting(),
            notices=tuple(self.notices),
        )

    async def work(self) -> None:
        run = self.run
        try:
            with contextlib.ExitStack() as stack:
                opening = open_sitting(run, Order(), self.runtime, log.info)
                self.sitting = await asyncio.to_thread(lambda: stack.enter_context(opening))
                self.sitting.progress.tell = self.notices.append
                await self.sitting.sit()
            summary = run.read_report().summary
            self.state, self.error = summary.status, summary.stopped
        except Exception as error:  # nobody awaits this task, so its status must tell
            self.state, self.error = "failed", str(error)
            if not isinstance(error, EchoError):
                log.exception("The run %s failed.", run.folder)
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
    async def start_run(start: Start) -> Status:
        """Starts a run."""
        if len(tasks) >= MAX_RUNS_AT_ONCE:
            raise HTTPException(429, f"{len(tasks)} runs are under way. Wait for one to end.")
        run = await asyncio.to_thread(_write_run, start)
        job = jobs[run.folder.name] = Job(run, start.runtime)
        task = asyncio.create_task(job.work())
        tasks[task] = job
        task.add_done_callback(tasks.pop)
        return job.status()

    @app.get("/v1/runs/{run_id}")
    async def read_progress(run_id: str) -> Status:
        """A run's status, with `waiting` during a pause, and any `notices`."""
        return find(run_id).status()

    @app.get("/v1/runs/{run_id}/report")
    async def read_report(
        run_id: str, form: Literal["json", "md", "html"] = "json"
    ) -> FileResponse:
        """A run's report, with `form` as `json`, `md` or `html`."""
        job = find(run_id)
        if job.state in ("running", "failed"):
            raise HTTPException(409, job.error or "The run has no report yet. Ask again later.")
        return FileResponse(job.run.folder / f"report.{form}")

    return app


def _write_run(start: Start) -> files.Run:
    options = Options(**start.model_dump(exclude={"runtime"}))
    try:
        return Wanted.by(options).ordered().write(None)
    except (OSError, ValueError) as error:
        raise InputError(f"A file that the request names cannot be used: {error}") from error
