"""The harness's one route."""

import asyncio
import os

from fastapi import FastAPI

from echo_core.harness import Evaluated, Evaluation
from echo_core.messages import Failed
from echo_core.service import create_service
from echo_grader.harness.evaluating import evaluate

MAX_AT_ONCE = 8


def create_app(token: str) -> FastAPI:
    app = create_service("harness", token=token)
    # Tests that compete for a core would time out through no fault of the patch.
    turns = asyncio.Semaphore(min(MAX_AT_ONCE, os.cpu_count() or 1))

    @app.post("/v1/evaluate")
    async def evaluate_patch(request: Evaluation) -> Evaluated | Failed:
        """Runs a SWE-bench instance's tests on a patch."""
        async with turns:
            return await evaluate(request)

    return app
