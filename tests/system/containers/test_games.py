"""ARC-AGI-3's explorers in Compose, and again from a published zip."""

import asyncio
import json

import pytest

from echo_orchestrator.publishing import shipping
from echo_orchestrator.publishing.bundle import publish
from support.games import write_game
from support.kit import echo_exam, report
from support.stacks import follow_the_page

pytestmark = [pytest.mark.containers, pytest.mark.timeout(900)]


def test_the_bundled_games_are_played_in_compose_and_a_stranger_plays_them_alike(
    tmp_path, monkeypatch
):
    run, out = tmp_path / "run", tmp_path / "out"
    flags = ["--actions", 60, "--arm", "echo", "--arm", "random"]
    echo_exam("run", "arc-agi-3", "--runtime", "compose", *flags, "--out", run)
    records = [json.loads(line) for line in (run / "records.jsonl").read_text().splitlines()]
    episodes = [episode for record in records for episode in record["arms"].values()]
    assert {episode["ending"] for episode in episodes} == {"won", "actions"}

    # The images are here already, and other tests carry them.
    monkeypatch.setattr(shipping, "save", lambda image, archive: archive.touch() or image.id)
    publish(run, None, out, tell=print)
    services, rerun = asyncio.run(follow_the_page(out, None, load=False))
    assert not list(out.rglob("*.py"))
    assert "secrets" not in services["games"]
    assert report(rerun)["results"] == report(run)["results"]


def test_a_game_is_confined_inside_its_container_too(tmp_path):
    deeds = ["open('/tmp/new', 'w')", "os.listdir('/cache/games')", "__import__('socket').socket()"]
    for number, deed in enumerate(deeds):
        write_game(tmp_path / "games", deed, game_id=f"tt0{number}-v1", at=1)
    flags = ["--games", tmp_path / "games", "--actions", 2, "--arm", "random"]
    echo_exam("run", "arc-agi-3", "--runtime", "compose", *flags, "--out", tmp_path / "run")
    records = map(json.loads, (tmp_path / "run/records.jsonl").read_text().splitlines())
    errors = {record["arms"]["random"]["error"].partition(":")[0] for record in records}
    assert errors == {"The game raised PermissionError"}
