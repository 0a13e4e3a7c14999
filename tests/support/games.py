"""Games that misbehave, and the shortest ways through the bundled ones."""

import json

from echo_core.games import CLICK, Action
from echo_orchestrator.exams.arc3 import catalogue, cortex
from echo_orchestrator.exams.arc3.plan import GamesPlan, Quotas
from echo_orchestrator.inputs import templates

SOURCE = """
import os, signal, sys, time
from arcengine import ARCBaseGame, Level, Sprite

class {name}(ARCBaseGame):
    def __init__(self, seed=0):
        self.steps = 0
        levels = [Level([Sprite([[9]], name="me")], grid_size=(64, 64)) for _ in range(2)]
        super().__init__("test", levels, available_actions=[1, 2])

    def step(self):
        if self.action.id.value:
            self.steps += 1
            self.try_move("me", 1, 0)
            if self.steps == {at}:
                {deed}
        self.complete_action()
"""
DEEDS = {
    "hangs": ("time.sleep(600)", "did not answer within"),
    "raises": ("raise KeyError('door')", "raised KeyError: 'door'"),
    "exits": ("sys.exit(3)", "raised SystemExit: 3"),
    "quits": ("os._exit(7)", "quit with code 7"),
    "dies": ("os.kill(os.getpid(), signal.SIGSEGV)", "died of signal 11"),
    "swells": ("bytearray(2**32)", "needed more than 2 GiB"),
    "blanks": ("self.camera.render = lambda _: [[0]]", "gave a frame that is not 64×64"),
    "glares": ("self.camera.background = 16", "gave a frame that is not 64×64"),
    "boasts": ("self._score = 3", "went from 0 to 3 completed levels"),
}
"""For each, what it does and how its fault goes on after `The game`."""

SOLUTIONS = {
    "cr01-v1": [Action(4)] * 17,
    "mz01-v1": [
        Action(int(key))
        for key in "144442224" + "1444244111441133311444" + "33222233311411333222222442441"
    ],
    "ck01-v1": [
        Action(CLICK, 8 + 16 * int(row), 8 + 16 * int(column))
        for row, column in ("11", "12", "00", "22", "30", "01", "03", "20", "31", "33")
    ],
}


def plan_of(max_actions=100, max_levels=None, **quotas):
    return GamesPlan(
        name="test",
        exam="arc3",
        title="Test",
        max_actions=max_actions,
        max_levels=max_levels,
        quotas=Quotas(**quotas),
        prompts=templates.complete({}, cortex.PROMPTS),
    ).with_imports()


def write_game(folder, deed="pass", *, game_id="tt01-v1", at=3):
    """A dot that every action moves. Its action number `at` also does `deed`."""
    place = folder.joinpath(*game_id.split("-"))
    place.mkdir(parents=True)
    source = SOURCE.format(name=game_id[:4].capitalize(), deed=deed, at=at)
    (place / f"{game_id[:4]}.py").write_text(source)
    (place / "metadata.json").write_text(
        json.dumps({"game_id": game_id, "baseline_actions": [4, 4]})
    )
    return place


def shelved(place):
    copy = catalogue.read(place / "metadata.json")
    catalogue.shelve(copy)
    return copy.game


def bundled(game_id):
    return shelved(catalogue.BUNDLED.joinpath(*game_id.split("-")))
