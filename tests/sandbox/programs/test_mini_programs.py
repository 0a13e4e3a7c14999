import time

import pytest

from echo_sandbox.programs import process
from echo_sandbox.programs.jobs import MAX_PROGRAMS


def test_each_call_pauses_and_gets_its_result(sandbox):
    step = sandbox.start(
        "seen = echo.click(1, (2, 3), name='x')\n"
        "print(seen.at[0].row, seen['at'], echo.terminal)\n"
        "try: echo.act(9)\nexcept ValueError as error: print(error)"
    )
    assert (step["call_id"], step["name"]) == (1, "click")
    assert (step["args"], step["kwargs"]) == ([1, [2, 3]], {"name": "x"})
    step = sandbox.resume(step, result={"at": [{"row": 4}]})
    assert (step["call_id"], step["name"], step["args"]) == (2, "terminal", [])
    step = sandbox.resume(sandbox.resume(step, result=False), error="no action 9")
    assert (step["status"], step["stdout"]) == ("ok", "4 [{'row': 4}] False\nno action 9\n")


def test_a_stop_cannot_be_caught(sandbox):
    paused = sandbox.start("print(1)\ntry: echo.act(1)\nfinally: print(2)")
    step = sandbox.resume(paused, stop=True, error="No actions are left.")
    assert (step["status"], step["message"]) == ("limit", "No actions are left.")
    assert step["stdout"] == "1\n"
    assert sandbox.parent().children() == []
    assert sandbox.post("resume", program=paused["program"]).status_code == 424


@pytest.mark.parametrize(
    ("code", "status", "words"),
    [
        ("exit()", "ok", ""),
        ("\necho.act({1})", "error", "TypeError in line 2"),
        ("echo.act(float('inf'))", "error", "ValueError in line 1"),
        ("echo.act('x' * 10**6)", "limit", "output is over"),
        ("print('x' * 66000)\necho.act(1)", "limit", "output is over"),
        ("x = []\nfor _ in range(190): x = [x]\necho.act(x)", "error", "cannot accept"),
        ("import os", "rejected", "Line 1"),
    ],
)
def test_a_program_that_never_pauses_ends_with_its_cause(sandbox, code, status, words):
    step = sandbox.start(code)
    assert step["status"] == status
    assert words in step["message"]


def test_the_clock_stops_in_a_pause_and_adds_up_between_them(sandbox, monkeypatch):
    monkeypatch.setattr(process, "WALL_S", 0.5)
    step = sandbox.start(
        "import time\necho.a()\nwhile True: echo.b(); time.sleep(0.2)", static_check=False
    )
    time.sleep(0.6)
    step = sandbox.resume(step)
    assert step["name"] == "b"
    for _ in range(4):
        step = sandbox.resume(step) if "program" in step else step
    assert step["status"] == "timeout"


def test_live_programs_are_bounded_and_do_not_block_transforms(sandbox):
    paused = [sandbox.start("echo.act(1)") for _ in range(MAX_PROGRAMS)]
    assert sandbox.post("start", code="pass").status_code == 424
    assert sandbox.transform("def transform(g): return g")["status"] == "ok"
    assert {sandbox.resume(step)["status"] for step in paused} == {"ok"}
    assert sandbox.start("pass")["status"] == "ok"


@pytest.mark.usefixtures("sandbox")
def test_an_abandoned_program_is_reaped(started):
    with started(idle_s=0.1) as hasty:
        paused = hasty.start("echo.act(1)")
        while hasty.parent().children():
            time.sleep(0.05)
        assert "no such paused program" in hasty.resume(paused)["error"]
