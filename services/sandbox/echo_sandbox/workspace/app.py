"""The workspace's routes. They block on Docker, so FastAPI runs each in a thread."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from fastapi import FastAPI

from echo_core.messages import Failed
from echo_core.service import create_service
from echo_core.workspace import Checkout, Command, Episode, Ran, Trial, Tried
from echo_sandbox.workspace.episodes import Episodes


def create_app(token: str) -> FastAPI:
    episodes = Episodes()

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await asyncio.to_thread(episodes.close_all)

    app = create_service("workspace", token=token, lifespan=lifespan)

    @app.post("/v1/open")
    def open_episode(request: Checkout) -> Episode:
        """Opens an episode on a checkout."""
        episodes.open(request)
        return Episode(episode=request.episode)

    @app.post("/v1/run")
    def run(request: Command) -> Ran | Failed:
        """Runs an agent's command in its container."""
        return episodes.run(request)

    @app.post("/v1/checkout")
    def checkout(request: Episode) -> Checkout:
        """The episode's checkout as it is now."""
        return episodes.checkout(request.episode)

    @app.post("/v1/trial")
    def trial(request: Trial) -> Tried:
        """Runs tests in a fresh container."""
        return episodes.trial(request)

    @app.post("/v1/close")
    def close(request: Episode) -> Episode:
        """Ends an episode, and removes its container."""
        episodes.close(request.episode)
        return request

    return app
