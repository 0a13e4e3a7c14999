"""The routes of the `games` app."""

import asyncio
import contextlib
import os
import re
from collections.abc import AsyncIterator

from fastapi import FastAPI

from echo_core import extras
from echo_core.errors import InputError
from echo_core.game_files import at_hand
from echo_core.games import Explored, Game, Games, Move, Moved, Solo, Table
from echo_core.service import create_service
from echo_sandbox.games import exploring
from echo_sandbox.games.forks import Forks
from echo_sandbox.games.process import Process
from echo_sandbox.games.tables import IDLE_S, Tables

STEP_S = 20


def create_app(token: str, *, idle_s: float = IDLE_S) -> FastAPI:
    forks, step_s = Forks(), _step_s()
    cores = asyncio.Semaphore(getattr(os, "process_cpu_count", os.cpu_count)() or 1)

    def process_for(game: Game) -> Process:
        _require(game)
        return Process(forks, step_s, game)

    tables = Tables(process_for, idle_s)

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        sweeping = asyncio.create_task(tables.sweep())
        with contextlib.closing(forks):
            try:
                yield
            finally:
                sweeping.cancel()
                await asyncio.wait([sweeping])

    app = create_service(
        "games", token=token, lifespan=lifespan, health=lambda: {"tables": len(tables)}
    )

    @app.post("/v1/check")
    async def check(games: Games) -> Games:
        """Gives the games back if all can be played here."""
        extras.require("arc3")
        for game in games.games:
            _require(game)
            await forks.admit(game)
        return games

    @app.post("/v1/explore")
    async def explore(solo: Solo) -> Explored:
        """Has an explorer play a whole episode."""
        async with cores:
            return await exploring.explore(process_for(solo.game), solo)

    @app.post("/v1/move")
    async def move(move: Move) -> Moved:
        """Takes actions in a game that a model plays."""
        return await tables.move(move)

    @app.post("/v1/close")
    async def close(table: Table) -> Table:
        """Ends a game that a model played."""
        tables.drop(table.table)
        return table

    return app


def _require(game: Game) -> None:
    extras.require("arc3")
    if not at_hand(game):
        raise InputError(
            f"The files of the game {game.id} are not in the cache's games/{game.sha256}, or have "
            "changed. Start a run with `--games DIR`, which copies them there."
        )


def _step_s() -> float:
    named = os.environ.get("ECHO_GAME_STEP_S") or str(STEP_S)
    if not re.fullmatch(r"\d{1,6}(\.\d+)?", named) or not float(named):
        raise InputError(f"ECHO_GAME_STEP_S is {named!r}. Set seconds above 0, or unset it.")
    return float(named)
