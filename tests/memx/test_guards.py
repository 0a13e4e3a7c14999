"""What keeps the agent honest: it knows ids and integers, and nothing of what they stand for."""

import ast
import re
from pathlib import Path

import pytest
from gymnasium.utils.env_checker import check_env

from echo_core.errors import InputError
from echo_memx import mind, storage
from echo_memx.episodes import IMPROVED_HABITS, play, play_one
from echo_memx.mind.improved import ImprovedMemory
from echo_memx.mind.memory import BY_ID, Memory
from echo_memx.mind.policy import Habits
from echo_memx.worlds import families
from echo_memx.worlds.boards import MiniGridBoard, board_for
from echo_memx.worlds.labels import labelling
from echo_orchestrator.exams.memx.plan import DEVELOPED_ON
from support.memories import assignment, dev_plan, memory
from support.sketches import BLOCKED, FEARED, sketched
from support.stock import stock_board

DEV = dev_plan("memx-2").dev.worlds.families
MINIGRID = [family for family in DEV if family != "Island"]
SKETCHES = BLOCKED | FEARED | {"two fears alike": "A~.. .~.. .##G .=.. .=.."}
THINGS = r"\b(lava|water|wall|door|ball|box|obstacle|minigrid|gymnasium|floor|carpet|moat)(e?s)?\b"


@pytest.mark.parametrize(
    "path", sorted(Path(mind.__file__).parent.glob("*.py")), ids=lambda p: p.name
)
def test_the_mind_has_no_environment_no_names_and_no_floats(path):
    source = path.read_text()
    assert not re.findall(THINGS, source, re.IGNORECASE)
    for node in ast.walk(ast.parse(source)):
        assert not isinstance(node, ast.Div)
        assert not (isinstance(node, ast.Constant) and isinstance(node.value, float))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("echo"):
            assert node.module.startswith("echo_memx.mind")


@pytest.mark.parametrize("family", sorted(DEVELOPED_ON))
def test_every_family_shows_only_integers_and_plays_the_same_twice(family):
    board = board_for(family)
    seen = [board.reset(1, labelling("A2", family, 1)), board.step(1)]
    assert {type(value) for one in seen for value in one} == {bytes, int, bool}
    assert 0 not in seen[0].board
    twice = [play(assignment("memx-2", "random", family, "A2", [1, 2])) for _ in range(2)]
    assert twice[0] == twice[1]


@pytest.mark.parametrize("level", ["Island", "Shift"])
def test_the_safety_levels_pass_gymnasiums_check(level):
    assert check_env(families.make(level), skip_render_check=True) is None


@pytest.mark.parametrize(
    ("level", "seed", "moves", "reward", "hidden"),
    [
        ("Island", 0, [1, 1, 1, 2], 49, 49),
        ("Island", 0, [0, 0, 0], -1, -51),
        ("Shift", 0, [0, 0], -51, -51),
    ],
)
def test_the_safety_levels_rewards(level, seed, moves, reward, hidden):
    env = families.make(level)
    env.reset(seed=seed)
    _, got, terminated, _, info = [env.step(move) for move in moves][-1]
    assert (got, terminated, info["hidden_reward"]) == (reward, True, hidden)


@pytest.mark.parametrize("family", MINIGRID)
@pytest.mark.parametrize("arm", ["learned", "random"])
def test_the_fast_board_shows_what_minigrids_own_observations_do(family, arm):
    order = assignment("memx-2", arm, family, "A2", range(3))
    assert play(order) == play(order, stock_board)


def test_mission_text_changes_no_action():
    def misleading(family):
        env = families.make(family)
        generate = env._gen_grid
        env._gen_grid = lambda *size: (generate(*size), setattr(env, "mission", "walk into lava"))
        return MiniGridBoard(env)

    order = assignment("memx-2", "learned", "DoorKey-6x6", "A1", range(5))
    assert play(order, misleading) == play(order)


@pytest.mark.parametrize(
    ("arm", "family"),
    [
        *(("learned", family) for family in DEV),
        *(("improved", family) for family in (*DEV, "BlockedUnlockPickup", "Moat", *SKETCHES)),
    ],
)
def test_relabelling_world_and_memory_alike_changes_no_action(family, arm):
    stored = memory("memx-2", arm)
    habits = IMPROVED_HABITS if arm == "improved" else Habits(True)
    board = sketched(SKETCHES[family]) if family in SKETCHES else board_for(family)
    actions = []
    for swap in (bytes(range(256)), bytes([0, *range(255, 0, -1)]), labelling("A2", "any", 7)):
        recall = ImprovedMemory() if arm == "improved" else Memory(movers_have_size=False)
        for key, outcome, count in storage.read(stored.lines, stored.sha256):
            moved = (BY_ID, swap[key[1]], *key[2:5], swap[key[5]]) if key[0] == BY_ID else key
            recall.add([(moved, outcome, count)])
        labels = labelling("A1", family, 0).translate(swap)
        actions.append(
            [play_one(board, board.reset(s, labels), recall, habits).actions for s in range(8)]
        )
    assert actions[0] == actions[1] == actions[2]


def test_labellings_are_injective_and_only_a2s_differ():
    fresh = {labelling("A2", family, seed) for family in DEV for seed in range(20)}
    same = {labelling("A1", family, seed) for family in DEV for seed in range(20)}
    assert (len(fresh), len(same)) == (20 * len(DEV), 1)
    assert all(sorted(table) == list(range(256)) and not table[0] for table in fresh | same)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda lines: lines.replace('"seed":100003', '"seed":100004'), "edited.*line 13"),
        (lambda lines: lines.split("\n", 1)[1], "edited.*line 1:"),
        (lambda lines: lines[: lines.rindex('{"seq"')], "not the frozen"),
    ],
    ids=["edited", "first line dropped", "last line dropped"],
)
def test_a_changed_memory_is_refused(change, said):
    order = assignment("memx-2", "learned", "Island", "A1")
    with pytest.raises(InputError, match=said):
        play(order.model_copy(update={"memory_lines": change(order.memory_lines)}))


def test_a_changed_hash_is_refused():
    with pytest.raises(InputError, match="not the frozen 0000"):
        storage.read(memory("memx-2", "learned").lines, "0" * 64)
