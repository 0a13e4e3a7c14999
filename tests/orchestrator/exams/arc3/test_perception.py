"""The `echo.` API's perception, on recorded frames of the development games."""

import json
import lzma

import pytest

from echo_core.games import Observation
from echo_orchestrator.exams.arc3.api import Api
from support.boards import Echo

GAMES = ("ar25", "bp35", "cd82", "ft09", "lp85", "ls20", "m0r0", "r11l", "vc33")


class Recording:
    def __init__(self, rows):
        self._rows = iter(rows)
        self._advance()

    async def act(self, action):
        return self._advance()

    def _advance(self):
        row = next(self._rows)
        self.observation = Observation(
            frame=row["frame"],
            state=row["state"],
            levels=row["levels_completed"],
            available=(3, 4, 6) if row["game_id"].startswith("bp35") else (1, 2, 3, 4, 5, 6),
        )
        return self.observation


@pytest.fixture(scope="module")
def replay(shared_data):
    games = {game: [] for game in GAMES}
    with lzma.open(shared_data / "arc-agi-3" / "recordings.jsonl.xz", "rt") as lines:
        for row in map(json.loads, lines):
            games.get(row["game_id"][:4], []).append(row)

    def replay(game, steps):
        echo = Echo(Api(Recording(games[game])))
        effects = []
        for row in games[game][1 : steps + 1]:
            if row["action"] == "ACTION6":
                effects.append(echo.click(row["data"]["y"], row["data"]["x"]))
            else:
                effects.append(echo.act(0 if row["action"] == "RESET" else row["action"]))
        return echo, effects

    return replay


@pytest.mark.parametrize(
    ("game", "steps", "colours", "pitch", "offset"),
    [
        ("ar25", 12, {5}, 3, [0, 0]),
        ("ls20", 4, {9, 12}, 5, [0, 4]),
        ("ls20", 17, {9, 12}, 5, [0, 4]),
        ("m0r0", 5, {10}, 5, [4, 4]),
    ],
)
def test_what_i_control_and_its_grid_are_found(replay, game, steps, colours, pitch, offset):
    me = replay(game, steps)[0].agency()
    assert {part["color"] for part in me["parts"]} == colours
    assert me["grid"] == {"pitch": pitch, "offset": offset}
    assert (me["moves"]["3"], me["moves"]["4"]) == ([0, -pitch], [0, pitch])


def test_parts_that_shift_by_different_amounts_move_as_one(replay):
    echo, effects = replay("bp35", 27)
    assert {abs(one["by"][1]) for one in effects[21]["moved"]} == {5, 8}
    assert echo.agency()["moves"] == {"3": [0, -6], "4": [0, 6]}
    assert echo.agency()["grid"]["pitch"] == 6


@pytest.mark.parametrize(
    ("game", "grid"),
    [
        ("ar25", {"pitch": 3, "offset": [0, 0]}),
        ("m0r0", {"pitch": 5, "offset": [4, 4]}),
        ("r11l", None),
    ],
)
def test_a_grid_shows_before_any_action_only_where_there_is_one(replay, game, grid):
    assert replay(game, 0)[0].agency()["grid"] == grid


@pytest.mark.parametrize("game", ["cd82", "ft09", "lp85", "r11l", "vc33"])
def test_plan_abstains_where_nothing_walks(replay, game):
    echo, _ = replay(game, 15)
    assert echo.plan(echo.targets()[0])["found"] is False


@pytest.mark.parametrize(
    ("game", "step", "changed", "counter"),
    [
        ("ar25", 1, 0, 1),
        ("bp35", 1, 46, 1),
        ("cd82", 1, 50, 1),
        ("ft09", 3, 36, 2),
        ("ls20", 1, 50, 2),
        ("m0r0", 2, 100, 2),
        ("vc33", 1, 0, 1),
    ],
)
def test_counters_are_told_from_effects(replay, game, step, changed, counter):
    effect = replay(game, step)[1][-1]
    assert (effect["changed"], effect["counter"]) == (changed, counter)


def test_a_plan_follows_the_corridors_of_a_real_frame(replay):
    echo, _ = replay("ls20", 4)
    cross = next(target for target in echo.targets() if target["color"] == 0)
    assert echo.plan(cross)["actions"] == [3, 3, 3, 1, 1, 1]
