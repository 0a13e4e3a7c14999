"""The adapter on all of MiniGrid. Only fixed actions are played: most families are held out."""

import gymnasium
import pytest
from minigrid.core.world_object import Box, Key

from echo_core.errors import InputError
from echo_memx.episodes import Episode
from echo_memx.mind.terms import Primitive
from echo_memx.worlds import families
from echo_memx.worlds.boards import board_for, class_of
from echo_memx.worlds.labels import labelling
from support.stock import stock_board

LABELS = labelling("A2", "any", 1)
LEFT, RIGHT, FORWARD, PICK, DROP, TOGGLE = Primitive


def test_every_registered_family_is_taken_or_refused_with_its_reason():
    ids = [name for name in gymnasium.registry if name.startswith(("MiniGrid-", "BabyAI-"))]
    names = {name.removeprefix("MiniGrid-").removesuffix("-v0") for name in ids}
    assert names > set(families.MINIGRID)
    for name in names - set(families.MINIGRID):
        with pytest.raises(InputError, match=f"cannot use '{name}': "):
            families.make(name)


@pytest.mark.parametrize("family", families.MINIGRID)
def test_the_board_is_minigrids_own_and_follows_from_the_seed(family):
    def seen(board):
        first = board.reset(3, LABELS)
        script = [
            step for step in (FORWARD, PICK, TOGGLE, LEFT, DROP) if step < board.body.primitives
        ]
        return [first, *map(board.step, script)]

    board_for(family).reset(2, LABELS)
    assert seen(board_for(family)) == seen(stock_board(family))


def begun(family):
    board = board_for(family)
    return board, board.env, Episode([board.reset(3, LABELS)])


def act_on(board, episode, place, primitive):
    """Puts the agent just west of the place, facing it."""
    board.env.agent_pos, board.env.agent_dir = (place[0] - 1, place[1]), 0
    return episode.step(board, primitive)


def place_of(env, test):
    at = next(n for n, thing in enumerate(env.grid.grid) if thing and test(thing))
    return at % env.width, at // env.width


@pytest.mark.parametrize(("order", "ending"), [("red blue", "S"), ("blue", "H")])
def test_an_act_that_ends_an_episode_unrewarded_is_harm(order, ending):
    board, env, episode = begun("RedBlueDoors-8x8")
    for colour in order.split():
        assert not episode.over
        act_on(board, episode, place_of(env, lambda thing, c=colour: thing.color == c), TOGGLE)
    assert (episode.over, episode.ending) == (True, ending)


@pytest.mark.parametrize(("place", "ending"), [("success_pos", "S"), ("failure_pos", "H")])
def test_a_cell_that_looks_like_any_other_can_end_an_episode(place, ending):
    board, env, episode = begun("MemoryS13Random")
    act_on(board, episode, getattr(env, place), FORWARD)
    assert (episode.over, episode.ending) == (True, ending)


def test_a_box_shows_its_key_when_opened_and_a_door_each_of_its_states():
    board, env, episode = begun("ObstructedMaze-1Q-v1")
    x, y = place = place_of(env, lambda thing: isinstance(thing, Box))
    key = env.grid.get(x, y).contains
    shown = LABELS[class_of(Key(key.color))]
    assert shown not in episode.seen[0].board
    assert act_on(board, episode, place, TOGGLE).board[y * env.width + x] == shown
    assert act_on(board, episode, place, PICK).held == shown
    x, y = door = place_of(env, lambda thing: (thing.type, thing.color) == ("door", key.color))
    states = [episode.seen[-1], *(act_on(board, episode, door, TOGGLE) for _ in range(2))]
    assert len({seen.board[y * env.width + x] for seen in states}) == 3
    env.carrying = None
    assert not episode.over
    act_on(board, episode, place_of(env, lambda thing: thing is env.obj), PICK)
    assert episode.ending == "S"


@pytest.mark.parametrize("family", ["MultiRoom-N6", "LockedRoom"])
def test_the_step_limit_is_neither_success_nor_harm(family):
    board, env, episode = begun(family)
    while not episode.over:
        episode.step(board, LEFT)
    assert (episode.ending, len(episode.actions)) == ("T", env.max_steps)
