import pytest

from echo_core.games import Action
from echo_core.gate import Verdict, review, why_blocked
from echo_sandbox.games.explorers.transitions import Transitions, walk_to
from echo_sandbox.games.explorers.values import LIMIT, Values, delta

UP, DOWN = Action(1), Action(2)


@pytest.mark.parametrize(
    ("action", "state", "verdict", "reason"),
    [
        (UP, "NOT_FINISHED", Verdict.OK, None),
        (Action(6, 63, 0), "NOT_FINISHED", Verdict.OK, None),
        (Action(0), "GAME_OVER", Verdict.OK, None),
        (DOWN, "NOT_FINISHED", Verdict.BLOCK, "not available"),
        (Action(6, 64, 0), "NOT_FINISHED", Verdict.BLOCK, "off the board"),
        (Action(6, 0, -1), "NOT_FINISHED", Verdict.BLOCK, "off the board"),
        (UP, "GAME_OVER", Verdict.MODIFY, "RESET"),
        (Action(0), "WIN", Verdict.BLOCK, "won"),
    ],
)
def test_the_gate_says_why_it_stops_an_action(action, state, verdict, reason):
    why = why_blocked(action, state=state, available=[1, 6])
    assert review(action, state=state, available=[1, 6]) == verdict
    assert why is None if reason is None else reason in why


def test_t_reports_conflicts_and_the_majority_wins():
    t = Transitions()
    assert t.predict(1, UP) is None
    assert [t.learn(1, UP, result) for result in (2, 2, 3)] == [False, False, True]
    assert t.predict(1, UP) == 2
    t.learn(1, UP, 3)
    assert t.predict(1, UP) == 3


@pytest.mark.parametrize(("restart", "reach", "actions"), [(None, 2, [1, 1]), (1, 1, [0, 2])])
def test_a_walk_goes_by_reset_where_it_must(restart, reach, actions):
    t, trail = Transitions(), {}
    for state, action, result in [(1, DOWN, 4), (2, UP, 3), (3, UP, 4)]:
        t.learn(state, action, result)
    list(t.spread(2, trail, restart=restart, reach=reach))
    assert [action.id for _, action in reversed(walk_to(4, trail))] == actions


def test_q_moves_by_a_quarter_of_delta_and_stays_in_range():
    q = Values()
    q.learn(2, UP, 64)
    q.learn(1, UP, 10, result=2)
    assert (q.of(2)[UP], delta(10, 16, 0), q.of(1)[UP]) == (16, 24, 6)
    for _ in range(50):
        q.learn(1, UP, LIMIT, result=1)
    assert q.of(1)[UP] == LIMIT
