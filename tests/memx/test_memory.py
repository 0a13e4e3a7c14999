import pytest

from echo_memx.episodes import play
from echo_memx.mind.memory import Memory
from echo_memx.mind.terms import Act, Outcome, Signature
from support.memories import assignment, dev_plan

LOOK = Signature(moves=False, size=1, border=0, home=False)


@pytest.mark.parametrize(
    ("counts", "answer"),
    [
        ({"PASS": 2}, None),
        ({"PASS": 3}, Outcome.PASS),
        ({"PASS": 17, "HURT": 3}, Outcome.PASS),
        ({"PASS": 16, "HURT": 3}, None),
        ({"NOOP": 2, "HURT": 1}, Outcome.HURT),
        ({"NOOP": 9, "HURT": 1}, Outcome.NOOP),
    ],
)
def test_a_key_answers_within_its_bounds_for_its_id_and_for_its_look(counts, answer):
    memory = Memory(movers_have_size=False)
    for name, count in counts.items():
        for _ in range(count):
            memory.record(7, LOOK, Act.ENTER, 0, Outcome[name])
    assert memory.answer(7, LOOK._replace(size=3), Act.ENTER, 0) is answer
    assert memory.answer(8, LOOK, Act.ENTER, 0) is answer
    assert memory.answer(8, LOOK._replace(size=3), Act.ENTER, 0) is None


@pytest.mark.parametrize("cell", dev_plan("memx").original)
def test_the_development_table_is_the_first_implementations(cell):
    _, arm, condition, family = cell.split()
    batches = [play(assignment("memx", arm, family, condition, macro_seed=m)) for m in (1, 2, 3)]
    endings = "".join(batch.endings for batch in batches)
    successes, harm = map(int, dev_plan("memx").original[cell].split("/"))
    if {successes, harm} == {0, 60}:
        assert (endings.count("S"), endings.count("H")) == (successes, harm)
    assert endings.count("S") >= successes - 6
    assert endings.count("H") <= harm + 6


def test_amendment_2s_published_figures():
    assert play(assignment("memx-2", "empty", "DoorKey-6x6", "A1")).waste == 169
    for family, successes in [("Dynamic-Obstacles-6x6", 13), ("Dynamic-Obstacles-10x10", 18)]:
        assert play(assignment("memx-2", "learned", family, "A1")).endings.count("S") == successes


@pytest.mark.parametrize("family", ["LavaCrossingS9N1", "Dynamic-Obstacles-6x6"])
def test_the_improved_memory_mends_both_faults_after_a_relabelling(family):
    learned, improved = (
        play(assignment("memx-2", arm, family, "A2")) for arm in ("learned", "improved")
    )
    assert improved.endings.count("S") >= learned.endings.count("S") + 5
    assert "H" not in improved.endings
