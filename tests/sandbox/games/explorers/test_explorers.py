"""The explorers on toy worlds, which give frames as the games do."""

import numpy as np
import pytest

from echo_core.cam import Cam
from echo_core.games import CLICK, RESET, Action, Explorer
from echo_core.gate import why_blocked
from echo_sandbox.games.explorers.players import new_player

MOVES = {1: (-1, 0), 2: (1, 0), 3: (0, -1), 4: (0, 1)}
MAZE = ["@..#....", ".#.#.##.", ".#...#..", ".####..#", "....#.#*", ".##.#..."]
ROOM = ["@" + "." * 11, *["." * 12] * 10, "." * 11 + "*"]


class Maze:
    """`#` blocks, `!` kills and `*` wins. A bar two pixels thick, off the border, counts steps."""

    available = (1, 2, 3, 4)

    def __init__(self, rows, budget=None):
        self.cells = {(r, c): cell for r, row in enumerate(rows) for c, cell in enumerate(row)}
        self.budget, self.levels, self.deaths = budget, 0, []
        self.act(Action(RESET))

    def act(self, action):
        if action.id == RESET:
            self.me, self.steps, self.state = (0, 0), 0, "NOT_FINISHED"
            return
        self.steps += 1
        ahead = tuple(np.add(self.me, MOVES[action.id]).tolist())
        cell = self.cells.get(ahead, "#")
        if cell == "*":
            self.levels, self.state = 1, "WIN"
        elif cell == "!" or self.steps == self.budget:
            self.state = "GAME_OVER"
            self.deaths.append((self.me, action))
        elif cell != "#":
            self.me = ahead

    def frame(self):
        frame = np.full((64, 64), 5, dtype=np.int8)
        for (r, c), cell in (self.cells | {self.me: "me"}).items():
            colour = {"#": 5, "!": 8, "*": 14, "me": 9}.get(cell, 0)
            frame[4 + 4 * r : 8 + 4 * r, 4 + 4 * c : 8 + 4 * c] = colour
        if self.budget:
            frame[61:63, 2 : 2 + self.budget] = 11
            frame[61:63, 2 : 2 + self.steps] = 3
        return frame


class Buttons:
    """Each level has buttons of some colours, and ends when the live one has had its clicks."""

    available = (CLICK,)
    state = "NOT_FINISHED"

    def __init__(self, *levels, clicks=1):
        self.plan, self.clicks, self.levels, self.count, self.pressed = levels, clicks, 0, 0, []

    def act(self, action):
        colour = self.frame()[action.row, action.column] if action.id else None
        self.pressed.append((self.levels, colour))
        self.count = self.count + (colour == self.plan[self.levels][1]) if action.id else 0
        if self.count == self.clicks:
            self.levels, self.count = self.levels + 1, 0
            self.state = "WIN" if self.levels == len(self.plan) else self.state

    def frame(self):
        frame = np.zeros((64, 64), dtype=np.int8)
        for n, colour in enumerate(self.plan[self.levels][0]):
            frame[10 + self.levels : 13 + self.levels, 4 + 5 * n : 7 + 5 * n] = colour
        frame[30:50, 4 + self.count : 24 + self.count] = 15
        return frame


def play(world, explorer=Explorer.ECHO, *, seed=0, limit=400):
    player, actions = new_player(explorer, seed), []
    while world.state != "WIN" and len(actions) < limit:
        action = player.choose(world.frame(), world.state, world.levels, world.available)
        assert why_blocked(action, state=world.state, available=world.available) is None
        world.act(action)
        actions.append(action)
    return actions, player.counts()


def cost(world, explorer):
    """The actions of three seeds."""
    return sum(len(play(world(), explorer, seed=seed, limit=200)[0]) for seed in range(3))


@pytest.mark.parametrize("explorer", Explorer)
def test_a_seed_fixes_every_action_and_the_gate_passes_each(explorer):
    def run(seed):
        return play(Maze(["@.!", ".!.", "..."], budget=20), explorer, seed=seed, limit=60)

    assert run(1) == run(1)
    assert len({tuple(run(seed)[0]) for seed in range(3)}) > 1


def test_the_gate_turns_a_proposal_after_game_over_into_reset():
    world = Maze(["@!"])
    actions, counts = play(world, Explorer.RANDOM, limit=50)
    assert actions.count(Action(RESET)) == counts["gate_modify"] > 0


@pytest.mark.parametrize("explorer", [Explorer.V2, Explorer.ECHO])
def test_a_maze_is_solved(explorer):
    world = Maze(MAZE)
    play(world, explorer)
    assert world.state == "WIN"


@pytest.mark.parametrize("explorer", [Explorer.V2, Explorer.ECHO])
def test_q_keeps_a_fatal_action_from_being_taken_twice(explorer):
    world = Maze(["@.!", ".!#"])
    play(world, explorer, limit=150)
    assert len(world.deaths) == len(set(world.deaths)) == 3


def test_echo_heads_for_the_rare_object_where_the_baseline_sweeps_the_room():
    assert 3 * cost(lambda: Maze(ROOM), Explorer.ECHO) < cost(lambda: Maze(ROOM), Explorer.V2)


def test_walking_by_t_beats_having_no_planner():
    assert cost(lambda: Maze(MAZE), Explorer.ECHO) < cost(lambda: Maze(MAZE), Explorer.NO_PLANNER)


def test_boundary_keeps_a_counter_from_making_every_state_new():
    def states(explorer):
        return play(Maze(["@..", "..."], budget=40), explorer, limit=150)[1]["slots"]

    assert states(Explorer.ECHO) < 20
    assert states(Explorer.NO_BOUNDARY) > 60


def test_a_step_budget_is_not_blamed_on_the_last_action():
    world = Maze(MAZE, budget=26)
    _, counts = play(world)
    assert world.state == "WIN"
    assert counts["unknown"] == len(world.deaths) > 0


def test_what_ended_one_level_is_tried_first_in_the_next():
    def later_clicks(explorer):
        world = Buttons(*[(range(1, 11), 7)] * 4)
        play(world, explorer)
        return sum(level > 0 for level, _ in world.pressed)

    assert later_clicks(Explorer.ECHO) == 3
    assert later_clicks(Explorer.NO_MEMORY) > 6


@pytest.mark.parametrize("seed", range(3))
def test_cam_sends_a_click_to_the_object_that_no_earlier_level_had(seed):
    world = Buttons((range(1, 11), 7), ([1, 2, 3, 4, 5, 6, 8, 9, 10, 12], 12))
    play(world, seed=seed)
    assert [colour for level, colour in world.pressed if level == 1] == [12]


def test_dead_buttons_are_not_tried_again_in_every_state():
    actions, _ = play(Buttons((range(1, 11), 7), clicks=20))
    assert len(actions) < 40


def test_a_full_cam_refuses_destroys_nothing_and_play_goes_on(monkeypatch):
    monkeypatch.setattr("echo_sandbox.games.explorers.player.Cam", lambda: Cam(slots=8))
    world = Maze(MAZE)
    _, counts = play(world)
    assert world.state == "WIN"
    assert (counts["slots"], counts["destroyed"]) == (8, 0)
    assert counts["refused"] > 0
