import json

import pytest
from PIL import Image

from support.kit import echo_exam, receipts, report


def test_the_bundled_games_run_replay_and_score_as_the_sdk_does(sit):
    run = sit("arc3").folder
    found = report(run)
    assert (found["standing"], len(found["results"])) == ("practice", 9)
    assert all(row["n"] == 1 and row["actions"] <= 40 for row in found["results"])

    sdk = {line["key"]: line["body"].get("sdk_score") for line in receipts(run, "receipt")}
    for record in map(json.loads, (run / "records.jsonl").read_text().splitlines()):
        for arm, episode in () if record["model"] else record["arms"].items():
            key = f"{record['item']['game']['id']}/{record['item']['seed']}/{arm}"
            assert episode["actions"]
            assert episode["score"] == pytest.approx(sdk[key], rel=1e-5)
    assert any(sdk.values())

    events = [
        json.loads(line)["event"] for line in (run / "thought.jsonl").read_text().splitlines()
    ]
    assert events.count("level") == sum(row["levels"] for row in found["results"])
    with Image.open(next(run.glob("films/cr01*/echo.seed-0.gif"))) as gif:
        assert gif.n_frames > 17
    with Image.open(next(run.glob("films/cr01*/*/action-000000.png"))) as still:
        assert still.size == (256, 256)
    moves = sum("/llm/" in key and "/move/" in key for key in sdk)
    assert f" {6 + moves} deterministic receipts" in echo_exam("audit", run, "--replay").text
