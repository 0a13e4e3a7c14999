"""The parent's side of a game: it approves, counts and records every action."""

import contextlib
import operator

from pydantic import TypeAdapter

from echo_core.digests import digest
from echo_core.errors import EchoError
from echo_core.film import thinned
from echo_core.games import (
    CLICK,
    Action,
    GamesClient,
    Move,
    Moved,
    Observation,
    Shot,
    Table,
    pixels_of,
)
from echo_core.gate import why_blocked
from echo_core.messages import Failed, Message, Sha256
from echo_orchestrator.exams.arc3.cortex.effects import Effects
from echo_orchestrator.exams.arc3.plan import GamesPlan
from echo_orchestrator.exams.arc3.records import Item
from echo_orchestrator.exams.arc3.world import Over, Refused

MOVED: TypeAdapter[Moved | Failed] = TypeAdapter(Moved | Failed)


class _Request(Message):
    action: Action | None
    """None for the opening."""
    history_sha256: Sha256
    """A chain over the game, its seed and all actions so far."""


class Referee:
    """The `World` of a model's episode."""

    observation: Observation

    def __init__(self, plan: GamesPlan, item: Item, effects: Effects) -> None:
        self.actions: list[Action] = []
        self.level_ends: list[int] = []
        self.changes: list[int] = []
        self._plan, self._item, self._effects = plan, item, effects
        self._table = digest(effects.key)
        self._history_sha256 = digest(item)
        self._shots: list[Shot] = []
        self._live = False

    async def open(self) -> None:
        await self._move(None)

    async def act(self, action: Action) -> Observation:
        self.require_open()
        before = self.observation
        if why := why_blocked(action, state=before.state, available=before.available):
            raise Refused(why)
        self.actions.append(action if action.id == CLICK else Action(action.id))
        await self._move(self.actions[-1])
        after = self.observation
        self.changes.append(sum(map(operator.ne, "".join(before.frame), "".join(after.frame))))
        self.level_ends += [len(self.actions)] * (after.levels - len(self.level_ends))
        return after

    def require_open(self) -> None:
        """Raises Over unless another action may be taken. Only the game's word is a win."""
        if self.observation.state == "WIN":
            raise Over("won", "The game is won.")
        if self._plan.max_levels and len(self.level_ends) >= self._plan.max_levels:
            raise Over("levels", "The plan's levels are completed.")
        if len(self.actions) >= self._plan.max_actions:
            raise Over("actions", f"All {self._plan.max_actions:,} actions are spent.")
        self._effects.require_time()

    def film(self) -> tuple[Shot, ...]:
        return thinned(self._shots)

    async def aclose(self) -> None:
        if self._live:
            with contextlib.suppress(EchoError):  # the table ends with its app anyway
                await self._games.close(Table(table=self._table))

    @property
    def _games(self) -> GamesClient:
        return self._effects.context.services[GamesClient]

    async def _move(self, action: Action | None) -> None:
        async def perform() -> Moved:
            self._live = True
            game, seed, actions = self._item.game, self._item.seed, tuple(self.actions)
            return await self._games.move(
                Move(table=self._table, game=game, seed=seed, actions=actions)
            )

        self._history_sha256 = digest([self._history_sha256, action])
        moved = await self._effects.once(
            f"move/{len(self.actions)}",
            _Request(action=action, history_sha256=self._history_sha256),
            perform,
            MOVED,
            account="the games",
            incidental={"fault"},
        )
        if moved.observation is None:
            raise Over("error", moved.fault or "The game broke off.")
        self.observation = moved.observation
        pixels = pixels_of(self.observation.frame)
        self._shots.append(Shot.of(pixels, len(self.actions), self.observation.levels))
