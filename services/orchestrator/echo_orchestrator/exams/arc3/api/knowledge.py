"""All that acting has shown: what I control, what I may touch, and how to get there."""

from collections import Counter
from collections.abc import Collection

from pydantic import JsonValue

from echo_core.games import RESET, Action, Observation
from echo_orchestrator.exams.arc3.api import words
from echo_orchestrator.exams.arc3.api.agency import Agency, Body
from echo_orchestrator.exams.arc3.api.effects import Counters, Effect
from echo_orchestrator.exams.arc3.api.ground import (
    FATAL,
    STOPPED,
    WALKED,
    Ground,
    all_moves,
    cell_grid,
    colours,
    learn_ground,
)
from echo_orchestrator.exams.arc3.api.hypotheses import NOTHING
from echo_orchestrator.exams.arc3.api.memory import Memory, Topic
from echo_orchestrator.exams.arc3.api.sight import Pair, Part, Scene

MAX_TARGETS = 32
MAX_CANDIDATES = 8
IDLE, EFFECTIVE = "did nothing", "had an effect"


class Abstained(Exception):
    """There is no map to plan on, or no route on it."""


class Knowledge:
    def __init__(self, observation: Observation, memory: Memory) -> None:
        self.scene = Scene(observation.frame)
        self.last: Effect | None = None
        self._observation = observation
        self._memory = memory
        self._counters = Counters()
        self._agency = Agency()
        self._body: Body | None = None
        self._visits: Counter[Pair] = Counter()
        self._aim: Pair | None = None

    def learn(self, action: Action, observation: Observation) -> Effect:
        completed = observation.levels > self._observation.levels
        effect = self._counters.effect(action, self.scene, observation, completed=completed)
        self._agency.learn(effect)
        was, self._body = self._body, self._agency.body()
        learn_ground(self._memory, effect, was, self._body)
        self._remember(effect)
        if effect.new_scene:
            self._visits, self._aim = Counter(), None
        elif self._aim and was and self._body and was.box == self._body.box:
            # A goal that I was stopped short of has had its turn, like one that I reached.
            self._visits[self._aim] += 1
            self._aim = None
        elif self._body:
            self._visits[self._body.box.centre] += 1
        self.scene, self._observation, self.last = effect.after, observation, effect
        return effect

    def agency(self) -> dict[str, JsonValue]:
        body, grid = self._body, cell_grid(self.scene, self._body)
        row, column = body.box.centre if body else (None, None)
        moves = body.moves if body else {}
        guesses = all_moves(body, self._observation.available) if body else {}
        return {
            "found": body is not None,
            "row": row,
            "col": column,
            "box": list(body.box) if body else None,
            "parts": [part.shown() for part in body.parts] if body else [],
            "moves": _shown(moves),
            "assumed": _shown({key: by for key, by in guesses.items() if key not in moves}),
            "grid": {"pitch": grid[0], "offset": list(grid[1])} if grid else None,
            "candidates": [
                {**t.part.shown(), "moves": _shown(t.moves), "follows_clicks": t.follows_clicks}
                for t in self._agency.candidates()[:MAX_CANDIDATES]
            ],
        }

    def targets(self, *, routes: bool) -> list[JsonValue]:
        """Those in reach first, then the least visited, the rarest and the nearest."""
        scene, body = self.scene, self._body
        things = [part for part in scene.parts if self._is_thing(part)]
        alike = Counter(part.kind for part in things)
        things.sort(key=lambda part: (part.box.hugs_edge(), alike[part.kind], -part.size))
        things = things[:MAX_TARGETS]
        if not (body and routes):
            return [part.shown() for part in things]
        ground = self._ground(body, [part.point for part in things])
        ranked = []
        for index, part in enumerate(things):
            route = ground.route(part.point)
            reach = ground.cell.shifted(
                (part.point[0] - body.box.centre[0], part.point[1] - body.box.centre[1])
            )
            visits = sum(count for place, count in self._visits.items() if reach.holds(place))
            warned = self._memory.finding(Topic.COLOUR, str(part.colour)) in (STOPPED, FATAL)
            rank = (not route, warned, visits, alike[part.kind], len(route or ()), index)
            ranked.append((rank, {**part.shown(), "steps": None if route is None else len(route)}))
        return [target for _, target in sorted(ranked, key=lambda pair: pair[0])]

    def route(self, goal: Pair, through: Collection[int]) -> list[int]:
        if self._observation.state != "NOT_FINISHED":
            raise Abstained("the game is over; act(0) restarts the level")
        if self._body is None:
            raise Abstained("nothing in sight is known to move with the keys; try each key first")
        actions = self._ground(self._body, [goal], through).route(goal)
        if actions is None:
            floor = colours(self._memory, WALKED)
            raise Abstained(f"no route to {goal} over colors {floor}; through=[color] adds others")
        self._aim = goal
        return actions

    def notes(self, scale: int) -> str:
        memory, body = self._memory, self._body
        control = []
        if body:
            tints = sorted({part.colour for part in body.parts})
            steps = ", ".join(f"act({key}) {shift}" for key, shift in body.moves.items())
            control = [f"colors {tints} at {body.box.centre}, moved by {steps}"]
        ground = [
            f"{found} {finding}"
            for finding in (WALKED, STOPPED, FATAL)
            if (found := colours(memory, finding))
        ]
        sections = [
            ("Confirmed", memory.subjects(Topic.RULE, "confirmed"), 380),
            ("I seem to control", control, 200),
            ("Contradicted", memory.subjects(Topic.RULE, "contradicted"), 140),
            ("Ended the game", memory.subjects(Topic.ACTION, FATAL), 80),
            ("Did nothing so far", memory.subjects(Topic.ACTION, IDLE), 120),
            ("Colors", ground, 100),
        ]
        return words.lines(sections, words.MAX_NOTES_CHARS, scale)

    def _remember(self, effect: Effect) -> None:
        memory, name = self._memory, words.named(effect.action)
        if effect.completed:
            for subject in memory.subjects(Topic.ACTION, IDLE):
                memory.observe(Topic.ACTION, subject, "untried on this level")
        if not effect.idle:
            memory.revise(Topic.RULE, f"{name} {NOTHING}", "contradicted")
        if effect.action.id == RESET:
            return
        if effect.fatal:
            memory.observe(Topic.ACTION, name, FATAL)
        elif not effect.idle:
            memory.observe(Topic.ACTION, name, EFFECTIVE)
        elif memory.finding(Topic.ACTION, name) != EFFECTIVE:
            memory.observe(Topic.ACTION, name, IDLE)

    def _is_thing(self, part: Part) -> bool:
        box = part.box
        if part.colour in self.scene.terrain or (box.is_bar and box.hugs_edge()):
            return False
        mine = self._body is not None and self._body.box.holds(box.centre)
        return not mine and not self._counters.mask[box.area].all()

    def _ground(self, body: Body, goals: list[Pair], through: Collection[int] = ()) -> Ground:
        seen = self._observation
        moves = all_moves(body, seen.available)
        return Ground(self.scene, body, moves, self._memory, seen.levels, goals, through)


def _shown(moves: dict[int, Pair]) -> JsonValue:
    return {str(key): list(shift) for key, shift in moves.items()}
