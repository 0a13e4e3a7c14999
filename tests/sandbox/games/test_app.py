import asyncio
import os

import httpx
import psutil
import pytest

from echo_core.errors import InputError
from echo_core.game_files import folder_of
from echo_core.games import RESET, Action, Explorer, Games, GamesClient, Move, Solo, Table
from echo_core.launcher import running
from echo_sandbox.games import tables
from echo_sandbox.games.app import create_app
from echo_sandbox.games.forks import Forks
from support.games import DEEDS, SOLUTIONS, bundled, shelved, write_game

pytest.importorskip("arcengine")
pytestmark = pytest.mark.anyio

UP, RIGHT = Action(1), Action(4)


@pytest.fixture(scope="module")
async def games():
    """It starts with all that could lead the SDK online, if only to a closed port."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ECHO_GAME_STEP_S", "2")
        patch.setenv("OPERATION_MODE", "competition")
        patch.setenv("ARC_BASE_URL", "http://127.0.0.1:1")
        patch.setenv("ARC_API_KEY", "canary")
        app = create_app("token")
        async with running([app]), httpx.AsyncClient(transport=httpx.ASGITransport(app)) as http:
            client = GamesClient(http, "http://games", "token")
            await client.check(Games(games=(bundled("cr01-v1"),)))
            patch.undo()
            yield client


def move(game, *actions, table="one"):
    return Move(table=table, game=game, seed=0, actions=actions)


def solo(game, max_actions=10, explorer=Explorer.RANDOM, seed=0):
    return Solo(game=game, seed=seed, explorer=explorer, max_actions=max_actions, film=True)


@pytest.fixture
def plays(monkeypatch):
    """The processes that games get from now on."""
    pids, fork = [], Forks.fork

    async def noting(*arguments):
        pids.append(await fork(*arguments))
        return pids[-1]

    monkeypatch.setattr(Forks, "fork", noting)
    return pids


@pytest.mark.parametrize("game_id", SOLUTIONS)
async def test_a_bundled_game_is_won_in_its_baselines(games, game_id):
    game, way = bundled(game_id), SOLUTIONS[game_id]
    seen = [(await games.move(move(game, *way[:n]))).observation for n in range(len(way))]
    assert (
        tuple(sum(s.levels == level for s in seen) for level in range(3)) == game.baseline_actions
    )
    assert (await games.move(move(game, *way))).observation.state == "WIN"


async def test_a_reset_restarts_only_the_level(games):
    way = [*SOLUTIONS["ck01-v1"][:2], Action(6, 8, 56), Action(RESET), Action(RESET)]
    seen = [(await games.move(move(bundled("ck01-v1"), *way[:n]))).observation for n in (2, 3, 5)]
    assert seen[1].state == "GAME_OVER"
    assert seen[2] == seen[0]
    assert seen[2].levels == 1


async def test_an_episode_repeats_and_has_the_sdks_score_and_a_film(games):
    game = bundled("cr01-v1")
    first, again, other = [await games.explore(solo(game, 2000, seed=seed)) for seed in (0, 0, 1)]
    assert first == again
    assert first.trace_sha256 != other.trace_sha256
    assert (first.won, first.fault, first.level_ends[2]) == (True, None, len(first.actions))
    spent = [
        end - start for start, end in zip((0, *first.level_ends), first.level_ends, strict=False)
    ]
    scores = [100 * (least / took) ** 2 for least, took in zip((3, 5, 9), spent, strict=True)]
    assert first.sdk_score == pytest.approx((scores[0] + 2 * scores[1] + 3 * scores[2]) / 6)
    assert {0, 1, *first.level_ends} <= {shot.actions for shot in first.film}
    last = (await games.move(move(game, *first.actions))).observation
    assert first.film[-1].frame() == bytes(int(pixel, 16) for pixel in "".join(last.frame))


@pytest.mark.parametrize("name", DEEDS)
async def test_a_broken_game_is_a_fault_with_every_action_on_the_record(games, tmp_path, name):
    deed, told = DEEDS[name]
    game = shelved(write_game(tmp_path, deed))
    explored, moved = await asyncio.gather(
        games.explore(solo(game)), games.move(move(game, UP, UP, UP))
    )
    assert explored.fault.startswith(f"The game {told}")
    assert (len(explored.actions), explored.changes, explored.sdk_score) == (3, (2, 2), None)
    assert (moved.observation, moved.fault) == (None, explored.fault)
    assert await games.move(move(game, UP, UP, UP, UP)) == moved


@pytest.mark.parametrize(
    ("source", "told"), [("def (", "raised SyntaxError"), ("x = 1", "does not define its class")]
)
async def test_a_game_that_does_not_load_says_why(games, tmp_path, source, told):
    place = write_game(tmp_path)
    (place / "tt01.py").write_text(source)
    explored = await games.explore(solo(shelved(place)))
    assert explored.fault.startswith(f"The game {told}")
    assert not explored.actions


async def test_a_fault_of_the_explorer_is_not_blamed_on_the_game(games, tmp_path):
    deed = "from echo_sandbox.games.explorers.player import RandomPlayer"
    deed += "; RandomPlayer.choose = lambda *_: 1 / 0"
    explored = await games.explore(solo(shelved(write_game(tmp_path, deed))))
    assert explored.fault.startswith("The explorer raised ZeroDivisionError")
    assert len(explored.actions) == len(explored.changes) == 3


async def test_a_game_has_none_of_the_services_variables(games, tmp_path):
    deed = "raise ValueError(list(os.environ))"
    moved = await games.move(move(shelved(write_game(tmp_path, deed, at=1)), UP))
    assert moved.fault == "The game raised ValueError: ['ONLY_RESET_LEVELS']."


async def test_a_repeated_move_acts_once_and_another_history_is_replayed(games, tmp_path, plays):
    game = shelved(write_game(tmp_path))
    first, second = await asyncio.gather(*[games.move(move(game, UP)) for _ in range(2)])
    further = await games.move(move(game, UP, UP))
    assert first == second != further
    assert len(plays) == 1
    assert await games.move(move(game, Action(2), UP)) == further
    await games.close(Table(table="one"))
    assert [psutil.pid_exists(pid) for pid in plays] == [False, False]


async def test_a_table_that_was_killed_or_pushed_out_is_replayed(
    games, tmp_path, monkeypatch, plays
):
    game = shelved(write_game(tmp_path))
    first = await games.move(move(game, UP))
    os.kill(plays[0], 9)
    while psutil.Process(plays[0]).status() != psutil.STATUS_ZOMBIE:  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    await asyncio.sleep(0.05)
    assert (await games.move(move(game, UP, UP))).observation
    monkeypatch.setattr(tables, "MAX_TABLES", 1)
    assert await games.move(move(game, UP, table="two")) == first
    assert [psutil.pid_exists(pid) for pid in plays] == [False, False, True]
    await games.close(Table(table="two"))


async def test_an_idle_table_is_closed_and_no_process_outlives_the_app(tmp_path, plays):
    game = shelved(write_game(tmp_path))
    app = create_app("token", idle_s=0.1)
    async with running([app]), httpx.AsyncClient(transport=httpx.ASGITransport(app)) as http:
        games = GamesClient(http, "http://games", "token")
        await games.move(move(game, UP))
        while psutil.pid_exists(plays[0]):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        await games.move(move(game, UP))
        parent = psutil.Process(plays[1]).parent()
    assert not parent.is_running()
    assert not psutil.pid_exists(plays[1])


@pytest.mark.parametrize(
    ("game_id", "actions", "why"),
    [
        ("cr01-v1", [RIGHT, Action(5)], "not available"),
        ("cr01-v1", [Action(-1)], "not available"),
        ("cr01-v1", [*SOLUTIONS["cr01-v1"], Action(RESET)], "is won"),
        ("ck01-v1", [Action(6, 64, 0)], "off the board"),
        ("ck01-v1", [Action(6, 40, 24), Action(6, 0, 0)], "is over"),
    ],
)
async def test_an_illegal_action_is_refused_and_the_table_goes_on(games, game_id, actions, why):
    game = bundled(game_id)
    before = await games.move(move(game, *actions[:-1]))
    with pytest.raises(InputError, match=why):
        await games.move(move(game, *actions))
    assert await games.move(move(game, *actions[:-1])) == before


async def test_changed_files_and_other_baselines_are_refused(games, tmp_path):
    game = shelved(write_game(tmp_path, "'to be changed'"))
    with pytest.raises(InputError, match="--games DIR"):
        await games.check(Games(games=(game.model_copy(update={"baseline_actions": (9, 9)}),)))
    (folder_of(game) / "tt01.py").write_text("")
    with pytest.raises(InputError, match="--games DIR"):
        await games.explore(solo(game))


async def test_a_missing_sdk_names_the_next_step(games, monkeypatch):
    monkeypatch.setattr("echo_core.extras.find_spec", lambda _: None)
    with pytest.raises(InputError, match="`arc3` extra is not installed"):
        await games.check(Games(games=()))
