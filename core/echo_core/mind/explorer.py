"""`echo`: takes the untried action that promises most for the steps needed to get to it."""

import zlib
from dataclasses import dataclass

import numpy as np

from echo_core.games import CLICK, RESET, Action, State
from echo_core.mind.body import Body
from echo_core.mind.boundary import Boundary, Outcome
from echo_core.mind.habits import TABLE, Habits
from echo_core.mind.level import Level, Place
from echo_core.mind.perception import Floats, Pixels, find_objects
from echo_core.mind.player import Player
from echo_core.mind.transitions import Trail, Transitions, walk_to
from echo_core.mind.tune import P
from echo_core.mind.values import LIMIT, Values

NEAR_STATES = 12
FAR_STATES = 1500
STATES_PER_ACTION = 30
RECKONING_STATES = 15
_ANYWHERE = 0


@dataclass(frozen=True, slots=True)
class Faculties:
    planner: bool = True
    memory: bool = True
    boundary: bool = True


class Echo(Player):
    def __init__(self, seed: int, faculties: Faculties) -> None:
        super().__init__(seed)
        self._faculties = faculties
        self._boundary = Boundary()
        self._body = Body()
        self._habits = Habits()
        self._values = Values()
        self._favour = np.ones(TABLE)
        self._foreseen = np.ones(3)
        self._surprises = np.array([1, 0.2, 0.2])
        self._levels = -1
        self._credit = 0
        self._frame: Pixels | None = None
        self._forget()

    def _forget(self) -> None:
        self._level = Level(self._levels, self._body, self._random)
        self._transitions = Transitions()
        self._walk: list[tuple[int, Action]] = []
        self._path: list[int] = []
        self._here = self._goal = 0
        self._start: int | None = None
        self._trial: tuple[Place, int, int] | None = None

    def _propose(self, frame: Pixels, state: State, levels: int, keys: list[int]) -> Action:
        before, self._frame = self._frame, frame
        if before is None or levels != self._levels:
            self._begin_level(levels)
            self._start = self._here = self._enter(frame, keys, None)[0]
        elif self._taken.id == RESET:
            self._path = []
            self._start = self._here = self._enter(frame, keys, None)[0]
        else:
            self._learn(before, frame, keys, lost=state == "GAME_OVER")
        self._trial = None
        if state == "GAME_OVER":
            self._walk = []
            return Action(RESET)
        return self._decide(frame, keys)

    def _begin_level(self, levels: int) -> None:
        if self._trial:
            place, n, _ = self._trial
            self._habits.learn(place.traits[:, n], 1, weight=2)
            for trait in place.traits[:2, n].tolist():
                self._values.learn(_ANYWHERE, trait, LIMIT)
                self._favour[trait] = 1 + self._values.of(_ANYWHERE)[trait] / 32
        self._levels = levels
        self._habits.new_level()
        self._boundary.new_level()
        self._forget()

    def _enter(self, frame: Pixels, keys: list[int], source: Place | None) -> tuple[int, bool]:
        """Gives the frame's state, and whether it is new."""
        seen = self._boundary.hide(frame) if self._faculties.boundary else frame
        data = seen.tobytes()
        state = zlib.crc32(data) << 32 | zlib.adler32(data)
        if state in self._level.places:
            return state, False
        objects = find_objects(seen)
        me = source.me if source else None
        if source and self._taken.id != CLICK:
            me = self._body.follow(source.objects, self._taken.id, objects) or me
        place = self._level.add(state, seen, objects, me, keys)
        if self._trial and source:
            _, n, _ = self._trial
            if n < len(source.keys):
                place.appeal[: len(place.keys)][np.equal(place.keys, self._taken.id)] *= (
                    P.rep if place.interest >= source.interest else 1
                )
            else:
                place.appeal[place.traits[2] == source.traits[2, n]] *= (
                    P.rep if place.interest >= source.interest else 1
                )
        return state, self._remember(state, self._levels)

    def _learn(self, before: Pixels, frame: Pixels, keys: list[int], *, lost: bool) -> None:
        origin, action = self._here, self._taken
        source = self._level.places[origin]
        if self._faculties.boundary:
            if self._boundary.ran_out(before, frame, lost=lost):
                self._tally[Outcome.UNKNOWN] += 1
                self._give_up()
                if self._trial:
                    source.appeal[self._trial[1]] = 0.5 * self._appeal
                    source.worth = float("inf")
                self._trial = None
                if not lost:
                    self._here = self._enter(frame, keys, None)[0]
                return
            if not lost and self._boundary.watch(before, action, frame):
                self._tally["counters"] += 1
                self._forget()
                self._here = self._enter(frame, keys, None)[0]
                return
        if lost:
            self._give_up()
            if self._transitions.predict(origin, action) is None:
                self._values.learn(origin, action, -LIMIT)
            if self._trial:
                self._habits.learn(source.traits[:, self._trial[1]], 0, weight=2)
            return
        self._here, new = self._enter(frame, keys, source)
        place = self._level.places[self._here]
        self._tally[Outcome.NO_EFFECT if place is source else Outcome.INFLUENCE] += 1
        self._tally["conflicts"] += self._transitions.learn(origin, action, self._here)
        if self._trial:
            _, n, foreseen = self._trial
            if foreseen:
                self._foreseen[foreseen] += 1
                self._surprises[foreseen] += new
            if place is source:
                self._habits.learn(source.traits[:, n], 0)
                return
            self._level.note_shift(source, n, place)
            if new or not foreseen:
                gain = (1 if place.novel else P.new) if new else P.known
                self._habits.learn(source.traits[:, n], gain)

    def _give_up(self) -> None:
        """A goal that a walk failed to reach counts for less, so that no walk fails for ever."""
        if goal := self._level.places.get(self._goal):
            goal.interest /= 2
        self._walk, self._goal = [], 0

    def _decide(self, frame: Pixels, keys: list[int]) -> Action:
        self._credit = min(self._credit + STATES_PER_ACTION, 2 * FAR_STATES)
        if self._goal and self._here != (self._walk[-1][0] if self._walk else self._goal):
            self._give_up()
        if not self._goal and self._faculties.planner:
            self._plan(frame)
        if self._walk:
            self._tally["walked"] += 1
            return self._walk.pop()[1]
        self._goal = 0
        place = self._level.places[self._here]
        worths, foreseen = self._reckon(place)
        if not place.worth:
            self._tally["random"] += 1
            action = self._any(keys)
            return self._any(keys) if self._values.of(self._here).get(action, 0) < 0 else action
        n = int(worths.argmax())
        self._appeal = place.appeal[n]
        place.appeal[n] = 0
        self._trial = (place, n, int(foreseen[n]))
        return place.action(n)

    def _reckon(self, place: Place):
        foreseen = self._level.foreseen(place)
        gains = self._habits.expect(place.traits)
        gains[: len(place.keys)] += P.floor
        favour = self._favour[place.traits[0]] * self._favour[place.traits[1]]
        worths = (
            gains * place.appeal * favour * (self._surprises / self._foreseen)[foreseen] ** P.fore
        )
        place.worth = float(worths.max(initial=0)) * place.interest
        return worths, foreseen

    def _plan(self, frame: Pixels) -> None:
        """Looks near by at each step, and far whenever enough steps have paid for that."""
        places = self._level.places
        far = self._credit >= min(len(places), FAR_STATES)
        allowance = FAR_STATES if far else NEAR_STATES
        reach = self._boundary.steps_left(frame) - 1
        trail: Trail = {}
        found = []
        for state, distance in self._transitions.spread(
            self._here, trail, restart=self._start, reach=reach
        ):
            cost = 1 + P.lam * distance
            found.append((-places[state].worth / cost, state, cost))
            if len(found) >= allowance:
                break
        found.sort()
        best, goal, reckoned = 0.0, self._here, 0
        for hope, state, cost in found[: 40 if far else 4]:
            if -hope <= best:
                break
            self._reckon(places[state])
            reckoned += 1
            if places[state].worth / cost > best:
                best, goal = places[state].worth / cost, state
        if far:
            self._credit -= len(found) + RECKONING_STATES * reckoned
        self._walk = walk_to(goal, trail)
        self._goal = goal if self._walk else 0
