"""`echo`: takes the untried action that promises most for the steps needed to get to it."""

import zlib
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from echo_core.games import CLICK, RESET, Action, State
from echo_core.wsp import Wsp
from echo_sandbox.games.explorers.body import Body
from echo_sandbox.games.explorers.boundary import Boundary, Outcome
from echo_sandbox.games.explorers.habits import TABLE, Habits
from echo_sandbox.games.explorers.level import Level, Mood, Place
from echo_sandbox.games.explorers.perception import Pixels, find_objects
from echo_sandbox.games.explorers.player import Player
from echo_sandbox.games.explorers.transitions import Trail, Transitions, walk_to
from echo_sandbox.games.explorers.values import LIMIT, Values

# A search is paid for in states looked at, and each action earns a fixed number of them.
STATES_PER_ACTION, NEAR_STATES, FAR_STATES, STATES_PER_RECKONING = 18, 8, 1500, 15
NEAR_RECKONINGS, FAR_RECKONINGS = 2, 25
STEP_COST = 0.7
MOODS = (Mood.GUIDED, Mood.GUIDED, Mood.THOROUGH, Mood.CURIOUS, Mood.GUIDED, Mood.CURIOUS)
MOOD_ACTIONS = 70
"""Moods take turns, so that a wrong guess at the goal costs only a share of the actions."""
# What a try gains, by where it leads.
KNOWN, NEW, NOVEL, CLOSER = 0.3, 0.6, 1.0, 0.5
IDLE_KEY = 0.1
"""A key that moves nothing may work in one place only, so it is never written off."""
REPEAT, TIRING, SHARPNESS = 2.0, 0.85, 1.5
_WRONG_SHORTCUTS = 5
_ANYWHERE, _KIND = 0, 1


@dataclass(frozen=True, slots=True)
class Faculties:
    planner: bool = True
    memory: bool = True
    boundary: bool = True


class Trial(NamedTuple):
    """The first try of an action in a state."""

    place: Place
    column: int
    appeal: float
    stale: bool
    """Foretold to lead to a known state."""


class Echo(Player):
    def __init__(self, seed: int, faculties: Faculties) -> None:
        super().__init__(seed)
        self._faculties = faculties
        self._boundary = Boundary()
        self._body = Body()
        self._habits = Habits()
        self._values = Values()
        self._favour = np.ones(TABLE)
        self._foretold = [1.0, 1.0]
        self._surprises = [0.2, 0.2]
        """Like `_foretold`, for keys and for clicks."""
        self._levels = self._credit = self._here = 0
        self._frame: Pixels | None = None
        self._trial: Trial | None = None
        self._start: int | None = None

    def _propose(self, frame: Pixels, state: State, levels: int, keys: list[int]) -> Action:
        before, self._frame = self._frame, frame
        if before is None or levels != self._levels:
            self._begin_level(frame, levels)
            self._start = self._here = self._enter(frame, keys)
        elif self._taken.id == RESET:
            self._start = self._here = self._enter(frame, keys)
        else:
            self._observe(before, frame, keys, lost=state == "GAME_OVER")
        self._trial = None
        return self._decide(frame, keys) if state == "NOT_FINISHED" else Action(RESET)

    def _begin_level(self, frame: Pixels, levels: int) -> None:
        if self._trial and self._faculties.memory:
            traits = self._trial.place.traits[:, self._trial.column]
            self._habits.learn(traits, NOVEL, weight=2)
            for trait in traits[:2].tolist():
                self._values.learn(_ANYWHERE, trait, LIMIT)
                self._favour[trait] = 1 + 4 * self._values.of(_ANYWHERE)[trait] / LIMIT
        self._levels = levels
        self._habits.new_level()
        self._boundary.new_level()
        self._familiar = np.zeros(TABLE, dtype=np.int64)
        if self._faculties.memory:
            for kind in sorted(set(find_objects(self._seen(frame)).kind.tolist())):
                key = Wsp(relation=_KIND, extension=kind.to_bytes(5))
                self._familiar[kind % TABLE] = bool(self._cam.facts(key))
                self._cam.observe(key, "frame", f"a level opens with object {kind:x}")
        self._draw_map(frame)

    def _draw_map(self, frame: Pixels) -> None:
        opening = find_objects(self._seen(frame))
        familiar = self._familiar if self._faculties.boundary else None
        self._level = Level(self._levels, opening, self._body, familiar, self._random)
        self._transitions = Transitions()
        self._walk: list[tuple[int, Action]] = []
        self._goal = self._steps = 0
        self._start = None
        self._mood, self._advancing = MOODS[0], False

    def _seen(self, frame: Pixels) -> Pixels:
        return self._boundary.hide(frame) if self._faculties.boundary else frame

    def _enter(self, frame: Pixels, keys: list[int], source: Place | None = None) -> int:
        """Gives the frame's state, which it puts on the map if need be."""
        seen = self._seen(frame)
        data = seen.tobytes()
        state = zlib.crc32(data) << 32 | zlib.adler32(data)
        if state in self._level.places:
            return state
        objects = find_objects(seen)
        me = source.me if source else None
        if source and self._taken.id != CLICK:
            me = self._body.follow(source.objects, self._taken.id, objects) or me
        place = self._level.add(seen, objects, me, keys, state=state, source=source)
        if self._faculties.memory:
            self._remember(state, self._levels)
        if self._tally["shortcuts_wrong"] < _WRONG_SHORTCUTS + self._tally["shortcuts_right"]:
            for origin, key, result in self._level.foresight.shortcuts(state, place.signs):
                if key in self._body.steps:
                    self._transitions.suppose(origin, Action(key), result)
        return state

    def _observe(self, before: Pixels, frame: Pixels, keys: list[int], *, lost: bool) -> None:
        if self._faculties.boundary and self._boundary.ran_out(before, frame, lost=lost):
            self._tally[Outcome.UNKNOWN] += 1
            self._give_up()
            if trial := self._trial:
                trial.place.appeal[trial.column] = trial.appeal / 2
                trial.place.worth = float("inf")
            if not lost:
                self._here = self._enter(frame, keys)
        elif lost:
            self._give_up()
            self._blame()
        elif self._faculties.boundary and self._boundary.watch(before, self._taken, frame):
            self._tally["counters"] += 1
            self._draw_map(frame)
            self._here = self._enter(frame, keys)
        else:
            self._arrive(frame, keys)

    def _blame(self) -> None:
        """An action that I once survived here is not what ended the game."""
        if self._transitions.predict(self._here, self._taken) is None:
            self._values.learn(self._here, self._taken, -LIMIT)
            self._transitions.close(self._here, self._taken)
        if self._trial and self._faculties.memory:
            self._habits.learn(self._trial.place.traits[:, self._trial.column], 0, weight=2)

    def _arrive(self, frame: Pixels, keys: list[int]) -> None:
        origin, places = self._here, self._level.places
        known = len(places)
        self._here = self._enter(frame, keys, places[origin])
        self._tally[Outcome.NO_EFFECT if self._here == origin else Outcome.INFLUENCE] += 1
        if self._goal and self._transitions.predict(origin, self._taken) is None:
            self._tally["shortcuts_right" if self._on_course() else "shortcuts_wrong"] += 1
        self._tally["conflicts"] += self._transitions.learn(origin, self._taken, self._here)
        if self._trial and self._faculties.memory:
            self._judge(self._trial, places[self._here], new=len(places) > known)

    def _judge(self, trial: Trial, place: Place, *, new: bool) -> None:
        source, click = trial.place, self._taken.id == CLICK
        traits = source.traits[:, trial.column]
        if trial.stale:
            self._foretold[click] += 1
            self._surprises[click] += new
        if place is source:
            self._habits.learn(traits, 0)
            return
        if click:
            self._level.foresight.learn_click(traits[2], source.signs, place.signs)
        else:
            self._level.foresight.learn_key(self._taken.id, source.signs, place.signs)
        if new:
            self._level.refresh(source)
            closer = place.closeness > source.closeness
            self._habits.learn(traits, (NOVEL if place.novel else NEW) + CLOSER * closer)
            if place.closeness >= source.closeness or self._mood != Mood.GUIDED:
                same = 2 if click else 0
                place.appeal[place.traits[same] == traits[same]] *= REPEAT
                self._advancing = place.novel or closer
        elif not trial.stale:
            self._habits.learn(traits, KNOWN)

    def _on_course(self) -> bool:
        return self._here == (self._walk[-1][0] if self._walk else self._goal)

    def _give_up(self) -> None:
        """A goal that a walk failed to reach counts for less, so that no walk fails for ever."""
        if self._goal:
            self._level.places[self._goal].vigour /= 2
        self._walk, self._goal = [], 0

    def _decide(self, frame: Pixels, keys: list[int]) -> Action:
        self._credit = min(self._credit + STATES_PER_ACTION, FAR_STATES)
        self._steps += 1
        self._mood = MOODS[self._steps // MOOD_ACTIONS % len(MOODS)]
        if self._goal and not self._on_course():
            self._give_up()
        if not self._walk:
            place = self._level.places[self._here]
            trial = self._reckon(place)
            if self._faculties.planner and not (trial and self._goal):
                self._plan(frame, place)
            if not self._walk:
                self._goal, self._advancing = 0, False
                return self._try(trial) if trial else self._wander(keys)
        self._tally["walked"] += 1
        return self._walk.pop()[1]

    def _try(self, trial: Trial) -> Action:
        self._trial = trial
        trial.place.appeal[trial.column] = 0
        trial.place.vigour *= TIRING
        return trial.place.action(trial.column)

    def _wander(self, keys: list[int]) -> Action:
        """With all tried that is in reach, something must be hidden: any action but a fatal one."""
        self._tally["wandered"] += 1
        values = self._values.of(self._here)
        return self._any([key for key in keys if values.get(Action(key), 0) >= 0])

    def _reckon(self, place: Place) -> Trial | None:
        """Gives the best untried action of a state, and brings the state's worth up to date."""
        keys, foresight = len(place.keys), self._level.foresight
        gains = self._habits.expect(place.traits, keys)
        for n, key in enumerate(place.keys):
            if key not in self._body.steps:
                gains[n] += IDLE_KEY
        favour = self._favour[place.traits[:2]]
        worths = gains**SHARPNESS * place.appeal * favour[0] * favour[1]
        stale = [n for n, key in enumerate(place.keys) if foresight.after_key(key, place.signs)]
        if place.spots:
            stale += [
                keys + n
                for n in foresight.stale_clicks(place.traits[2, keys:], place.signs).tolist()
            ]
        for n in stale:
            worths[n] *= self._surprises[n >= keys] / self._foretold[n >= keys]
        best = int(worths.argmax())
        place.worth = float(worths[best]) * place.vigour
        return Trial(place, best, place.appeal[best], best in stale) if worths[best] else None

    def _plan(self, frame: Pixels, here: Place) -> None:
        """Looks near by unless things go well, and far when enough actions have paid for it."""
        places, mood = self._level.places, self._mood
        far = self._credit >= min(len(places), FAR_STATES)
        if self._advancing and not far and here.worth:
            return
        trail: Trail = {}
        reach = self._boundary.steps_left(frame) - 1
        reached = self._transitions.spread(self._here, trail, restart=self._start, reach=reach)
        best, goal = here.worth * here.interest[mood], self._here
        hopes = []
        for state, distance in islice(reached, 1, FAR_STATES if far else NEAR_STATES):
            place, cost = places[state], 1 + STEP_COST * distance
            if (hope := place.worth * place.interest[mood] / cost) > best:
                hopes.append((hope, state, cost))
        spent = len(trail)
        for hope, state, cost in sorted(hopes, reverse=True)[
            : FAR_RECKONINGS if far else NEAR_RECKONINGS
        ]:
            if hope <= best:
                break
            place = places[state]
            self._level.refresh(place)
            self._reckon(place)
            spent += STATES_PER_RECKONING
            if (promise := place.worth * place.interest[mood] / cost) > best:
                best, goal = promise, state
        self._credit -= spent * far
        self._walk, self._goal = walk_to(goal, trail), goal
