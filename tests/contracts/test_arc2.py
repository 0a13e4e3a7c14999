import json
import shutil

import pytest

from fakes.provider import FakeProvider
from fakes.server import serving
from support.arc import importing_model, mirror_tasks
from support.forging import claim_another_release, edit_json, reseal
from support.kit import echo_exam, receipts, report


def test_the_four_stories_give_their_scores_and_replay(sit):
    run, calls = sit("arc2").folder, sit("arc2").calls
    found = report(run)
    rows = {r["arm"]: (r["score"], r["not_attempted"], r["calls"]) for r in found["results"]}
    assert rows == {
        "M": (0.25, 0, 8),
        "P": (0.25, 0, 8),
        "Pxk": (0.25, 0, 32),
        "Pxk+ECHO": (0.5, 1, 2 * (1 + 2 + 1 + 4)),
    }
    verified = found["verification"][0]
    assert (verified["verified"], verified["repaired"], verified["right"]) == (6, 2, 4)
    assert found["gate"] == {"A1": True, "A2": True, "green": True}
    assert "seccomp" in " ".join(found["sandbox_layers"][0])
    assert {call["temperature"] for call in calls} == {0, 0.7}

    prompts = [turn["content"] for call in calls for turn in call["messages"]]
    told = "Example 1: 4 wrong cells: row 0, column 0 is 1 and should be 5"
    assert any(told in prompt for prompt in prompts)
    assert not any("7 8 9" in prompt for prompt in prompts)
    requests = [line["body"] for line in receipts(run, "reserve") if "inputs" in line["body"]]
    assert requests
    assert "7, 8, 9" not in json.dumps(requests)
    echo_exam("audit", run, "--replay")


@pytest.mark.parametrize(
    ("line", "rule", "scores", "owed"),
    [
        ("", "may import these modules, and no others: math, itertools,", [1, 1, 1], 0),
        ("imports = []", "Use no imports.", [0, 0, 1], 1),
    ],
)
def test_every_arm_has_the_plans_imports_and_refusals_earn_echo_nothing(
    tmp_path, line, rule, scores, owed
):
    plan, run, provider = tmp_path / "plan.toml", tmp_path / "run", FakeProvider(importing_model)
    plan.write_text(
        f'name = "own"\nexam = "arc2"\ntitle = "Own"\nattempts = 1\nk = 2\n{line}\n'
        'arms = ["P", "Pxk", "Pxk+ECHO"]\n[prompts]\nprogram = "$examples $tests Write it."'
    )
    with serving(provider) as url:
        flags = ["--model", f"openai/vendor/alpha@{url}", "--out", run, *mirror_tasks(tmp_path)]
        echo_exam("run", plan, *flags)
    found = report(run)
    assert all(rule in call["messages"][0]["content"] for call in provider.calls)
    assert [result["score"] for result in found["results"]] == scores
    assert found["comparisons"][0]["refusals"]["gain"] == owed
    assert not found["gate"]["green"]
    assert ("static check may explain it" in (run / "report.md").read_text()) is bool(owed)


def test_a_score_edited_under_another_releases_name_is_named(sit, stranger, tmp_path):
    run = shutil.copytree(sit("arc2").folder, tmp_path / "run")
    claim_another_release(run)
    edit_json(run / "report.json", lambda found: found["results"][3].update(score=0.75))
    reseal(run)
    assert "results[3].score is 0.75, not 0.5" in echo_exam("audit", run, code=4).text
