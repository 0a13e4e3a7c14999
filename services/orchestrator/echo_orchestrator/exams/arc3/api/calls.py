"""The calls of `echo.`, and the record of them."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

import numpy as np
from pydantic import JsonValue

from echo_core.games import CLICK, COLOURS, SIDE, Action
from echo_orchestrator.exams.arc3.api import arguments, hypotheses, search, words
from echo_orchestrator.exams.arc3.api.agency import USUAL_MOVES
from echo_orchestrator.exams.arc3.api.effects import Effect
from echo_orchestrator.exams.arc3.api.history import History
from echo_orchestrator.exams.arc3.api.knowledge import Abstained, Knowledge
from echo_orchestrator.exams.arc3.api.memory import Memory, Topic
from echo_orchestrator.exams.arc3.records import Event
from echo_orchestrator.exams.arc3.world import Refused, World

MAX_SHOWN = 128
MAX_SEQUENCE = SIDE**2
MAX_OTHER_EVENTS = 64
"""In a turn. An action, and a hypothesis that took one, is always recorded."""
RECORDED_CHARS = 200


class Api:
    def __init__(self, world: World, *, planner: bool = True, memory: bool = True) -> None:
        self._world, self._plans, self._remembers = world, planner, memory
        self._memory = Memory()
        self._known = Knowledge(world.observation, self._memory)
        self._history = History(world.observation)
        self._events: list[Event] = []
        self._others = 0
        self._calls: dict[str, Callable[..., Any]] = {
            "observe": self._observe,
            "terminal": self._terminal,
            "act": self._act,
            "click": self._click,
            "sequence": self._sequence,
            "objects": self._objects,
            "delta": self._delta,
            "history": self._history.transitions,
            "frames": self._history.frames,
            "agency": self._agency,
            "targets": self._targets,
            "plan": self._plan,
            "hypothesis": self._hypothesis,
            "crop": self._crop,
            "ascii": self._ascii,
        }

    async def call(
        self, name: str, args: Sequence[JsonValue], kwargs: Mapping[str, JsonValue]
    ) -> JsonValue:
        """Raises Refused for a call that was not carried out, and lets Over pass."""
        detail: dict[str, JsonValue] = {
            "name": _recorded(name),
            "args": _recorded(list(args)),
            "kwargs": _recorded(dict(kwargs)),
        }
        result: JsonValue
        try:
            method = self._method(name, args, kwargs)
            result = method(*args, **kwargs)
            if inspect.isawaitable(result):
                return cast(JsonValue, await result)
        except Refused as refusal:
            self._note(Event(kind="refused", detail={**detail, "message": str(refusal)}))
            raise
        except Abstained as reason:
            detail["abstained"] = str(reason)
            result = {"found": False, "actions": [], "reason": str(reason)}
        self._note(Event(kind="read", detail=detail))
        return result

    def take_events(self) -> list[Event]:
        """Ends a turn."""
        events, unrecorded = self._events, self._others - MAX_OTHER_EVENTS
        if unrecorded > 0:
            events.append(Event(kind="read", detail={"unrecorded": unrecorded}))
        self._events, self._others = [], 0
        self._history.end_turn()
        if not self._remembers:
            self._history.look_away()
            self._memory.look_away()
            self._known = Knowledge(self._world.observation, self._memory)
        return events

    def notes(self, scale: int = 1) -> str:
        return self._known.notes(scale) if self._remembers else ""

    @property
    def facts(self) -> tuple[str, ...]:
        return tuple(self._memory.subjects(Topic.RULE, "confirmed"))

    def counts(self) -> dict[str, int]:
        return self._memory.counts()

    def _method(
        self, name: str, args: Sequence[JsonValue], kwargs: Mapping[str, JsonValue]
    ) -> Callable[..., Any]:
        if name not in self._calls:
            raise Refused(f"echo has no {arguments.quoted(name)}. It has {', '.join(self._calls)}.")
        signature = inspect.signature(self._calls[name])
        try:
            signature.bind(*args, **kwargs)
        except TypeError:
            usage = f"echo.{name}({', '.join(signature.parameters)})"
            raise Refused(f"Wrong arguments. Call it as {usage}.") from None
        return self._calls[name]

    def _note(self, event: Event) -> None:
        self._others += 1
        if self._others <= MAX_OTHER_EVENTS:
            self._events.append(event)

    async def _take(self, action: Action) -> Effect:
        effect = self._known.learn(action, await self._world.act(action))
        self._history.add(effect)
        self._events.append(Event(kind="action", detail=effect.shown()))
        return effect

    async def _act(self, action: JsonValue) -> JsonValue:
        return (await self._take(arguments.action(action))).shown()

    async def _click(self, row: JsonValue, col: JsonValue = None) -> JsonValue:
        point = arguments.point(row if col is None else [row, col])
        return (await self._take(Action(CLICK, *point))).shown()

    async def _sequence(self, actions: JsonValue, *more: JsonValue) -> JsonValue:
        if isinstance(actions, dict) and "actions" in actions:
            actions = actions["actions"]
        steps = arguments.listed([actions, *more] if more else actions, "actions", MAX_SEQUENCE)
        effects: list[JsonValue] = []
        for action in [arguments.action(step) for step in steps]:
            effect = await self._take(action)
            effects.append(effect.shown())
            if effect.completed or effect.fatal:
                break
        return effects

    async def _hypothesis(self, action: JsonValue, change: JsonValue) -> JsonValue:
        tried, prediction = arguments.action(action), hypotheses.read(change)
        claim = f"{words.named(tried)} {prediction}"
        if prediction == hypotheses.LEVEL or isinstance(prediction, hypotheses.Paints):
            claim += f" (level {self._world.observation.levels + 1})"
        self._memory.suppose(claim)
        detail: dict[str, JsonValue]
        if reason := hypotheses.vacuity(prediction, self._known.scene):
            detail = {"claim": claim, "verdict": "unknown", "reason": reason}
            self._note(Event(kind="hypothesis", detail=detail))
            return {**detail, "effect": None}
        effect = await self._take(tried)
        verdict, reason = hypotheses.judge(prediction, effect)
        # One blocked step does not undo a move that was seen to work.
        blocked = effect.idle and isinstance(prediction, hypotheses.Moves) and claim in self.facts
        if verdict != "unknown" and not blocked:
            self._memory.observe(Topic.RULE, claim, verdict)
        detail = {"claim": claim, "verdict": verdict, "reason": reason}
        self._events.append(Event(kind="hypothesis", detail=detail))
        return {**detail, "effect": effect.shown()}

    def _observe(self) -> JsonValue:
        seen = self._world.observation
        return {
            "frame": cast(JsonValue, self._known.scene.pixels.tolist()),
            "available": list(seen.available),
            "levels": seen.levels,
            "state": seen.state,
            "terminal": self._terminal(),
        }

    def _terminal(self) -> JsonValue:
        return self._world.observation.state != "NOT_FINISHED"

    def _objects(self) -> JsonValue:
        parts, last = self._known.scene.parts, self._known.last
        changed = set()
        if last:
            new = set(parts) - set(last.before.parts)
            changed = {part for part in new if (last.changed & part.mask).any()}
        terrain = self._known.scene.terrain
        ranked = sorted(parts, key=lambda part: (part not in changed, part.colour in terrain))
        return [
            {**part.shown(), "changed": part in changed, "truncated": len(parts) > MAX_SHOWN}
            for part in ranked[:MAX_SHOWN]
        ]

    def _delta(self) -> JsonValue:
        last = self._known.last
        if last is None:
            return {"action": None, "changed": 0, "moved": [], "pixels": [], "truncated": False}
        places = np.argwhere(last.changed).tolist()
        pixels: list[JsonValue] = [
            [row, col, int(last.before.pixels[row, col]), int(last.after.pixels[row, col])]
            for row, col in places[:MAX_SHOWN]
        ]
        return {**last.shown(), "pixels": pixels, "truncated": len(places) > MAX_SHOWN}

    def _agency(self) -> JsonValue:
        return self._known.agency()

    def _targets(self) -> JsonValue:
        return self._known.targets(routes=self._plans)

    def _plan(
        self,
        target: JsonValue = None,
        start: JsonValue = None,
        goal: JsonValue = None,
        moves: JsonValue = None,
        walls: JsonValue = None,
        *,
        map: JsonValue = None,  # noqa: A002
        through: JsonValue = None,
    ) -> JsonValue:
        if not self._plans:
            raise Abstained("the planner is switched off")
        if map is not None:
            actions = _plan_on_map(map, start, target if goal is None else goal, moves, walls)
        elif target is not None and goal is not None:
            actions = _plan_on_map(target, start, goal, moves, walls)
        elif moves is not None or walls is not None or isinstance(start, list | dict):
            raise Refused("start, moves and walls need a map. Or call echo.plan((row, col)).")
        else:
            place = goal if target is None else target
            crossed = arguments.listed([] if through is None else through, "through", COLOURS)
            actions = self._known.route(
                arguments.point(place if start is None else [place, start]),
                [arguments.colour(colour) for colour in crossed],
            )
        return {"found": True, "actions": [*actions], "reason": "" if actions else "already there"}

    def _crop(self, r0: JsonValue, c0: JsonValue, r1: JsonValue, c1: JsonValue) -> JsonValue:
        top, left = arguments.point([r0, c0])
        bottom = arguments.integer(r1, "r1", top + 1, SIDE)
        right = arguments.integer(c1, "c1", left + 1, SIDE)
        rows: JsonValue = self._known.scene.pixels[top:bottom, left:right].tolist()
        return rows

    def _ascii(self, frame: JsonValue = None) -> JsonValue:
        if frame is None:
            return "\n".join(self._world.observation.frame)
        rows = arguments.rows(frame.get("frame") if isinstance(frame, dict) else frame, "frame")
        return "\n".join("".join(f"{arguments.colour(cell):x}" for cell in row) for row in rows)


def _plan_on_map(
    cells: JsonValue, start: JsonValue, goal: JsonValue, moves: JsonValue, walls: JsonValue
) -> list[int]:
    rows = arguments.rows(cells, "map")
    sides = len(rows), len(rows[0])
    first, last = arguments.point(start, sides), arguments.point(goal, sides)
    if walls is None:
        walls = ["#", 1]
    shut = arguments.listed([*walls] if isinstance(walls, str) else walls, "walls", SIDE)
    steps = USUAL_MOVES if moves is None else arguments.moves(moves)
    routes = search.on_map([[cell not in shut for cell in row] for row in rows], first, steps)
    if last not in routes.places:
        raise Abstained(f"the stated map has no route from {first} to {last}")
    return routes.actions(last)


def _recorded(value: JsonValue) -> JsonValue:
    """As text where it is too long, or might not come back the same from a file."""
    text = arguments.quoted(value, RECORDED_CHARS)
    return text if re.search(r"\.\.\.$|NaN|Infinity|\\u", text) else value
