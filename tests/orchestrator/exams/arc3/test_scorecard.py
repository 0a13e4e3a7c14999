import json

import pytest

from echo_core.games import Game
from echo_core.grader import LevelCase
from echo_grader.levels import score
from echo_orchestrator.exams.arc3 import findings, gate
from echo_orchestrator.exams.arc3.plan import GamesPlan
from echo_orchestrator.exams.arc3.records import Episode, Item, Record

PLAN = GamesPlan(
    name="p", exam="arc3", title="", seeds=[0], thresholds={"beats": [["echo", "random"]]}
)
ITEMS = [Item(game=Game(id=name, baseline_actions=[5], sha256="0" * 64), seed=0) for name in "ab"]


def test_the_score_reproduces_the_published_ones(shared_data):
    rows = list(
        map(json.loads, (shared_data / "arc-agi-3/scored-runs.jsonl").read_text().splitlines())
    )
    for row in rows:
        done = row["actions_per_level"][: row["levels_completed"]]
        found = score(LevelCase(baseline_actions=row["baseline_actions"], actions=done))
        assert found == pytest.approx(row["published_score"], abs=1e-9)
    assert len(rows) == 500


def episode(points, error=None):
    ends, ending = [5] * bool(points), "error" if error else "actions"
    return Episode(
        actions=[], level_ends=ends, changes=[], ending=ending, error=error, score=points
    )


def found_for(*pairs):
    records = [
        Record(model=None, item=item, arms={"echo": echo, "random": random})
        for item, (echo, random) in zip(ITEMS, pairs, strict=False)
    ]
    return findings.find(PLAN, ITEMS, records)


def test_a_game_that_was_not_played_scores_nothing_and_an_error_is_no_score():
    cards = found_for((episode(100), episode(0, "hung"))).scorecard
    assert [(card.score, card.errors) for card in cards] == [(50, 0), (None, 1)]


@pytest.mark.parametrize(
    ("pairs", "holds"),
    [
        ([(episode(9), episode(0)), (episode(0), episode(0))], True),
        ([(episode(9), episode(9)), (episode(0), episode(0))], False),
        ([(episode(9), episode(1)), (episode(0), episode(1))], False),
        ([(episode(9), episode(0)), (episode(0), episode(0, "hung"))], False),
        ([(episode(9), episode(0))], False),
    ],
)
def test_the_gate_needs_a_lead_on_every_planned_episode(pairs, holds):
    assert gate.decide(PLAN, found_for(*pairs), rebuilt=True)[0].holds is holds
