"""Perception on recorded frames of the development games."""

import json
import lzma
from itertools import pairwise

import numpy as np
import pytest
from scipy import ndimage

from echo_core.games import Action, pixels_of
from echo_sandbox.games.explorers.body import Body
from echo_sandbox.games.explorers.boundary import Boundary
from echo_sandbox.games.explorers.perception import HIDDEN, find_objects

GAMES = ["ar25", "bp35", "cd82", "ft09", "lp85", "ls20", "m0r0", "r11l", "vc33"]


@pytest.fixture(scope="module")
def recorded(shared_data):
    """For each game, its rows with their actions and frames."""
    games = {game: [] for game in GAMES}
    with lzma.open(shared_data / "arc-agi-3/recordings.jsonl.xz", "rt") as lines:
        for row in map(json.loads, lines):
            if row["game_id"][:4] in games:
                pixels = pixels_of(row["frame"])
                key = 0 if row["action"] == "RESET" else int(row["action"][-1])
                action = Action(key, row["data"].get("y", 0), row["data"].get("x", 0))
                frame = np.frombuffer(pixels, np.uint8).reshape(64, 64)
                games[row["game_id"][:4]].append((row["levels_completed"], action, frame))
    return games


def steps(rows):
    for (level, _, before), (next_level, action, after) in pairwise(rows):
        if level == next_level and action.id:
            yield before, action, after


@pytest.mark.parametrize("game", GAMES)
def test_objects_are_the_components_of_each_colour(recorded, game):
    for _, _, frame in recorded[game][::20]:
        expected = []
        for colour in range(16):
            labels, _ = ndimage.label(frame == colour)
            for n, (rows, columns) in enumerate(ndimage.find_objects(labels), 1):
                size = (labels[rows, columns] == n).sum()
                expected.append((colour, size, rows.start, columns.start, rows.stop, columns.stop))
        o = find_objects(frame)
        found = zip(o.colour, o.size, o.top, o.left, o.bottom, o.right, strict=True)
        assert sorted(found) == sorted(expected)
        assert (frame[o.row, o.column] == o.colour).all()
        assert len(set(o.identity)) == len(expected)


@pytest.mark.parametrize("game", GAMES)
def test_counters_are_hidden_and_nothing_else(recorded, game):
    boundary = Boundary()
    for before, action, after in steps(recorded[game]):
        boundary.watch(before, action, after)
    hidden = boundary.hide(np.zeros((64, 64), np.uint8)) == HIDDEN
    expected = np.ones((64, 64), bool)
    expected[1 : 61 if game == "ls20" else 63, 1:63] = False
    assert (hidden == expected).all()


def test_the_keys_steps_are_found_from_pixels(recorded):
    body = Body()
    for before, action, after in steps(recorded["ls20"]):
        body.follow(find_objects(before), action.id, find_objects(after))
    assert body.steps == {1: (-5, 0), 2: (5, 0), 3: (0, -5), 4: (0, 5)}
