"""The improved policy, on worlds drawn to catch it out."""

import pytest

from echo_core.memx import Arm
from echo_memx import storage
from echo_memx.episodes import IMPROVED_HABITS, play, play_one
from echo_memx.mind.improved import ImprovedMemory
from echo_memx.worlds.labels import labelling
from support.memories import assignment, memory
from support.sketches import BLOCKED, FEARED, sketched

BOTH = pytest.mark.parametrize("condition", ["A1", "A2"])
HEADINGS = range(4)


def played(sketch, condition, arm=Arm.IMPROVED):
    board = sketched(sketch)
    return play(assignment("memx-2", arm, "sketch", condition, HEADINGS), lambda _: board)


def recall():
    stored, filled = memory("memx-2", Arm.IMPROVED), ImprovedMemory()
    filled.add(storage.read(stored.lines, stored.sha256))
    return filled


def watched(sketch, condition, seed, stored):
    board = sketched(sketch)
    first = board.reset(seed, labelling(condition, "sketch", seed))
    return board.env, play_one(board, first, stored, IMPROVED_HABITS)


@BOTH
@pytest.mark.parametrize(
    ("arm", "family", "ending"),
    [
        (Arm.IMPROVED, "Carpet", "S"),
        (Arm.IMPROVED, "BlockedUnlockPickup", "S"),
        (Arm.IMPROVED, "Moat", "H"),
        (Arm.POLICY_ONLY, "BlockedUnlockPickup", "S"),
        (Arm.POLICY_ONLY, "LavaGapS7", "H"),
    ],
)
def test_what_the_policy_gains_and_costs(arm, family, ending, condition):
    assert play(assignment("memx-2", arm, family, condition, range(10))).endings == ending * 10


@BOTH
@pytest.mark.parametrize("name", [*BLOCKED, *FEARED])
def test_it_finds_the_way(name, condition):
    assert played((BLOCKED | FEARED)[name], condition).endings == "SSSS"


def test_of_two_feared_things_it_tests_the_look_alike_and_not_what_hurt_in_person():
    assert played("AL.. .L.. .##G .~.. .~..", "A1").endings == "SSSS"


@BOTH
@pytest.mark.parametrize(
    "sketch",
    ["A..#G LL.##", "Ao.p#G ..o.##", "Ao#G kp##"],
    ids=["lava that leads nowhere", "nothing to clear", "cramped"],
)
def test_with_no_way_at_all_it_comes_to_rest_unharmed(sketch, condition):
    found = played(sketch, condition)
    assert found.endings == "TTTT"
    assert {step for actions in found.actions for step in actions[-100:]} == {"0"}


@BOTH
@pytest.mark.parametrize("seed", HEADINGS)
def test_a_load_is_left_in_no_passage_even_one_with_a_way_round(condition, seed):
    env, episode = watched("...###### .A....ooG ...#.#### .....####", condition, seed, recall())
    columns = [n % env.width for n, cell in enumerate(env.grid.grid) if cell and cell.can_pickup()]
    assert episode.ending == "S"
    assert len(columns) == 1
    assert columns[0] <= 3


def test_what_a_test_showed_lasts_for_the_episode_and_no_longer():
    stored = recall()
    once, again = (watched(FEARED["a strip twice"], "A1", 0, stored)[1] for _ in range(2))
    assert once.ending == "S"
    assert once.actions[-3:] == [2, 2, 2]  # no halt at the second strip
    assert again.actions == once.actions
    assert stored.counts == recall().counts
