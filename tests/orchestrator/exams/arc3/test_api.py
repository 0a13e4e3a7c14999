import json

import pytest

from echo_orchestrator.exams.arc3.api import Api, consequences, help_text, history
from echo_orchestrator.exams.arc3.records import Event
from echo_orchestrator.exams.arc3.world import Over, Refused
from support.boards import Board, Echo
from support.programs import MAZE_PROGRAM

RIGHT = {"color": 12, "move": [0, 5]}


def start(board=None, **options):
    board = board or Board()
    api = Api(board, **options)
    return board, api, Echo(api)


@pytest.mark.parametrize(
    ("pitch", "offset", "tints"),
    [(5, (7, 9), (12, 0)), (7, (0, 1), (0,)), (3, (20, 11), (9, 12)), (1, (30, 30), (9,))],
)
def test_one_step_is_enough_to_plan_the_shortest_way_from_pixels(pitch, offset, tints):
    board, _, echo = start(Board(pitch=pitch, offset=offset, tints=tints))
    echo.sequence([1, 2, 3, 4])
    me = echo.agency()
    assert {part["color"] for part in me["parts"]} == set(tints)
    assert me["grid"] == {"pitch": pitch, "offset": [at % pitch for at in offset]}
    goal = next(target for target in echo.targets() if target["color"] == 14)
    assert echo.plan(goal)["actions"] == [4, 2, 2, 4, 4, 1, 1, 4, 4]
    echo.sequence(echo.plan(goal))
    assert board.state == "WIN"
    assert echo.terminal()


def test_the_maze_program_wins_and_is_recomputed_exactly():
    plays = []
    for _ in range(2):
        board, api, echo = start()
        exec(MAZE_PROGRAM, {"echo": echo})
        plays.append((api.take_events(), api.notes(), api.counts()))
        assert (board.state, len(board.taken)) == ("WIN", 13)
    assert plays[0] == plays[1]


def test_agency_survives_idle_clicks_and_restarts():
    _, api, echo = start()
    echo.sequence([4, 4, 2, [0, 0], [30, 30], 0])
    me = echo.agency()
    assert (me["box"], me["moves"]) == ([12, 14, 17, 19], {"2": [5, 0], "4": [0, 5]})
    assert "click(30,30)" in api.notes()


@pytest.mark.parametrize(("bar_row", "mistaken"), [(63, 0), (61, 0), (0, 0), (45, 2)])
def test_a_counter_is_no_effect(bar_row, mistaken):
    _, _, echo = start(Board(bar_row=bar_row))
    effects = [echo.click(40, column) for column in range(8)]
    assert [effect["changed"] for effect in effects] == [1] * mistaken + [0] * (8 - mistaken)
    assert effects[-1]["counter"] == 1


def test_a_plan_goes_round_what_ended_the_game():
    board, api, echo = start(Board(("#######", "#P.X.G#", "#.....#", "#######")))
    assert len(echo.sequence([4, 4, 4])) == 2
    assert "act(0)" in echo.plan([14, 36])["reason"]
    echo.act(0)
    assert "[8] ended the game" in api.notes()
    echo.sequence(echo.plan(echo.targets()[0])["actions"])
    assert board.state == "WIN"


def test_memory_advises_never_vetoes_and_is_revoked_by_appending():
    _, api, echo = start(Board(("########", "#P.D..G#", "########")))
    echo.sequence([4, 4])
    slots = api.counts()["slots"]
    assert "[6] stopped me" in api.notes()
    assert echo.plan(14, 41)["actions"] == [4] * 4
    echo.sequence([5, 4, 4])
    assert "stopped me" not in api.notes()
    assert api.counts()["slots"] > slots
    assert api.counts()["destroyed"] == 0


@pytest.mark.parametrize(
    ("action", "change", "verdict", "acted"),
    [
        (4, RIGHT, "confirmed", 1),
        (4, {"color": 0, "move": [0, 5]}, "confirmed", 1),
        (4, {"color": 12, "move": [0, 1]}, "contradicted", 1),
        (4, {"color": 14, "move": [0, 5]}, "contradicted", 1),
        (1, RIGHT, "contradicted", 1),
        (4, {"pixel": [16, 20], "colour": "c"}, "confirmed", 1),
        (4, {"pixel": [16, 20], "color": 2}, "contradicted", 1),
        ([3, 3], "nothing", "confirmed", 1),
        (4, "nothing", "contradicted", 1),
        (4, "level", "contradicted", 1),
        (1, {"pixel": [61, 8], "color": 1}, "unknown", 1),
        (1, {"color": 12, "move": [0, 0]}, "unknown", 0),
        (4, {"color": 7, "move": [0, 5]}, "unknown", 0),
        (4, {"pixel": [0, 0], "color": 4}, "unknown", 0),
    ],
)
def test_only_what_acting_confirms_becomes_a_fact(action, change, verdict, acted):
    board, api, echo = start()
    result = echo.hypothesis(action, change)
    assert (result["verdict"], len(board.taken)) == (verdict, acted)
    assert api.facts == ((result["claim"],) if verdict == "confirmed" else ())


def test_a_fact_outlasts_a_wall_but_not_a_counterexample():
    _, api, echo = start()
    echo.hypothesis(2, "nothing")
    verdicts = [echo.hypothesis(4, RIGHT)["verdict"] for _ in range(3)]
    assert verdicts == ["confirmed", "confirmed", "contradicted"]
    assert len(api.facts) == 2
    echo.act(2)
    assert api.facts == ("act(4) moves color 12 by (0, 5)",)


def test_a_long_turn_keeps_every_action_and_stays_bounded():
    _, api, echo = start()
    echo.hypothesis(4, RIGHT)
    for index in range(100):
        echo.click(*divmod(index, 64))
        echo.crop(0, 0, 1, 1)
    events = api.take_events()
    assert sum(event.kind == "action" for event in events) == 101
    assert events[3].detail == {"name": "crop", "args": [0, 0, 1, 1], "kwargs": {}}
    assert events[-1].detail == {"unrecorded": 36}
    assert "100 did nothing" in consequences(events)
    assert len(consequences(events)) <= 600
    assert len(api.notes()) <= 700
    assert api.notes().startswith("Confirmed: act(4) moves color 12 by (0, 5)\nI seem to control")
    assert api.take_events() == []


def test_the_ablations_take_away_the_planner_and_the_memory():
    _, _, echo = start(planner=False)
    echo.act(4)
    assert echo.plan(echo.targets()[0])["found"] is False
    assert "plan" in help_text(True)
    assert "plan" not in help_text(False)
    _, api, echo = start(memory=False)
    echo.hypothesis(4, RIGHT)
    assert echo.agency()["found"]
    api.take_events()
    assert (echo.agency()["found"], api.notes(), api.facts) == (False, "", ())
    assert api.counts()["destroyed"] == 0


@pytest.mark.parametrize(
    ("stated", "actions"),
    [
        ({"map": [".#.", "..."], "goal": [0, 2]}, [2, 4, 4, 1]),
        ({"map": [[0, 7, 0], [0, 0, 0]], "goal": [0, 2], "walls": [7]}, [2, 4, 4, 1]),
        ({"map": ["." * 64] * 64, "goal": [63, 63], "moves": {"5": [9, 9]}}, [5] * 7),
        ({"map": [".#."], "goal": [0, 2], "moves": {"4": [0, 2]}}, []),
    ],
)
def test_a_stated_map_is_searched_as_stated(stated, actions):
    plan = start()[2].plan(start=[0, 0], **stated)
    assert (plan["actions"], plan["found"]) == (actions, bool(actions))


def test_plan_abstains_with_a_reason():
    _, api, echo = start()
    assert "try each key" in echo.plan([14, 46])["reason"]
    echo.act(4)
    assert echo.plan([50, 50])["actions"] == []
    assert "No plan: no route to (50, 50)" in consequences(api.take_events())
    assert echo.plan([50, 50], through=[4])["found"]


def test_reads_show_the_frame_and_what_changed():
    board, _, echo = start()
    echo.act(4)
    assert echo.ascii() == echo.ascii(echo.observe()["frame"]) == "\n".join(board.observation.frame)
    assert echo.ascii(echo.crop(13, 18, 15, 21)) == "300\n3cc"
    assert (echo.delta()["changed"], echo.delta()["pixels"][0]) == (50, [12, 14, 0, 3])
    assert {one["color"] for one in echo.objects()[:2]} == {0, 12}


def test_a_crowded_frame_is_truncated_and_says_so():
    board = Board()
    board.observation = board.observation.model_copy(update={"frame": ("01" * 32, "10" * 32) * 32})
    objects = start(board)[2].objects()
    assert (len(objects), objects[0]["truncated"]) == (128, True)


@pytest.mark.parametrize(
    ("name", "args", "kwargs", "hint"),
    [
        ("_take", [], {}, "It has observe"),
        ("\ud800", [], {}, "It has observe"),
        ("act", [], {}, "echo.act(action)"),
        ("act", [1], {"self": 1}, "echo.act(action)"),
        ("act", [True], {}, "0 to 7"),
        ("act", [10**400], {}, "0 to 7"),
        ("act", [float("nan")], {}, "0 to 7"),
        ("act", [6], {}, "echo.click"),
        ("click", [64, 0], {}, "0 to 63"),
        ("click", [1.0, 0], {}, "0 to 63"),
        ("click", ["ab"], {}, "(row, col)"),
        ("sequence", [[4, 4, "up"]], {}, "0 to 7"),
        ("sequence", [[1] * 5000], {}, "at most 4096"),
        ("crop", [5, 5, 5, 9], {}, "6 to 64"),
        ("crop", [-1, 0, 5, 9], {}, "0 to 63"),
        ("ascii", [[[16]]], {}, "0 to 15"),
        ("ascii", [[]], {}, "rows"),
        ("plan", [], {}, "echo.targets()"),
        ("plan", [["..", "."], [0, 0], [0, 1]], {}, "one length"),
        ("plan", [["." * 65], [0, 0], [0, 1]], {}, "at most 64"),
        ("plan", [[".."], [0, 0], [0, 2]], {}, "0 to 1"),
        ("plan", [[".."], [0, 0], [0, 1], {"1": [0, 0]}], {}, "(0, 0)"),
        ("hypothesis", [4, {}], {}, '"nothing"'),
        ("hypothesis", [4, {**RIGHT, "wins": True}], {}, '"nothing"'),
    ],
)
def test_a_bad_call_is_refused_with_help_and_takes_no_action(name, args, kwargs, hint):
    board, api, echo = start()
    with pytest.raises(Refused) as refusal:
        getattr(echo, name)(*args, **kwargs)
    (event,) = api.take_events()
    assert hint in str(refusal.value)
    assert (event.kind, board.taken) == ("refused", [])
    assert Event.model_validate_json(event.model_dump_json()) == event
    assert len(json.dumps(event.detail)) < 800


def test_actions_before_the_end_of_a_quota_stand():
    _, api, echo = start(Board(quota=2))
    with pytest.raises(Over):
        echo.sequence([4, 4, 2])
    assert [event.detail["action"] for event in api.take_events()] == [4, 4]


def test_the_history_holds_every_transition_whichever_call_took_it():
    board, api, echo = start()
    seen = [echo.ascii()]
    for act in (
        lambda: echo.act(4),
        lambda: echo.click(3, 5),
        lambda: echo.hypothesis(3, "nothing"),
        lambda: echo.sequence([0]),
    ):
        act()
        seen.append(echo.ascii())
        api.take_events()
    echo.sequence([1, 2, 3, 4])
    echo.sequence(echo.plan(next(one for one in echo.targets() if one["color"] == 14)))
    taken, frames = echo.history(), echo.frames()
    assert [(t["n"], t["action"]) for t in taken] == list(enumerate(a.id for a in board.taken))
    assert [(t["row"], t["col"]) for t in taken[:2]] == [(None, None), (3, 5)]
    assert ["\n".join(frame) for frame in (*frames[:5], frames[-1])] == [*seen, echo.ascii()]
    assert [taken[-1][name] for name in ("level", "levels", "state")] == [1, 1, "WIN"]
    assert (echo.history(-1), echo.frames(1, 3)) == (taken[-1:], frames[1:3])
    read = [event.detail for event in api.take_events() if event.detail.get("name") == "frames"]
    assert read[-1] == {"name": "frames", "args": [1, 3], "kwargs": {}}


def test_without_memory_the_history_is_that_of_one_program():
    _, api, echo = start(memory=False)
    echo.sequence([4, 2])
    api.take_events()
    before = echo.ascii()
    echo.act(1)
    assert [(t["n"], t["action"]) for t in echo.history()] == [(0, 1)]
    assert ["\n".join(frame) for frame in echo.frames()] == [before, echo.ascii()]


def test_a_history_is_never_cut_short_in_silence(monkeypatch):
    monkeypatch.setattr(history, "PAGE", 3)
    _, api, echo = start()
    echo.sequence([4, 2, 1])
    with pytest.raises(Refused, match=r"There are 4.*\(0, 3\), \(3, 6\)"):
        echo.frames()
    with pytest.raises(Refused, match="stop must be an integer"):
        echo.frames(0, "all")
    with pytest.raises(Refused, match="Keep them in a variable"):
        [echo.history() for _ in range(30)]
    api.take_events()
    assert len(echo.history()) == 3
