import json

import pytest

from echo_core.errors import InputError
from echo_orchestrator.cli import studying
from support import checkers
from support.kit import echo_exam, report


def compare(out, *runs, **flags):
    usual = dict.fromkeys(("verifiers", "coverages", "banks", "models"), ())
    studying.compare(runs, out / "found.json", **usual | {"by": None, "fitted_on": None} | flags)
    found = json.loads((out / "found.json").read_text())
    return {(row["group"], row["name"]): row for row in found["rows"]}, " ".join(found["notes"])


def test_the_verifiers_of_a_run_stand_beside_its_policy(scored, tmp_path):
    rows, _ = compare(tmp_path, scored, coverages=["0.75", "100%"])
    assert {group for group, _ in rows} == {"All models", "alpha", "beta"}
    sharp, blunt = rows["All models", "sharp"], rows["All models", "blunt"]
    assert (sharp["questions"], sharp["replies"], sharp["differences"]) == (80, 160, None)
    assert [risk["value"] for risk in sharp["measures"]["risks"]] == [0, 0.25]
    assert blunt["differences"]["aurc"]["low"] > 0
    assert blunt["differences"]["risks"][1]["value"] == 0
    curve = next(
        c for c in report(scored)["curves"] if (c["model"], c["verifier"]) == (None, "blunt")
    )
    assert blunt["measures"]["aurc"]["value"] == curve["aurc"]["value"]
    # A second system that repeats the first adds no question, and so no certainty.
    assert blunt["measures"]["aurc"] == rows["alpha", "blunt"]["measures"]["aurc"]
    assert (blunt["replies_usd"], blunt["verifier_usd"]) == (None, None)


def test_runs_are_compared_on_their_common_questions(scored, tmp_path):
    other = checkers.run(tmp_path / "other", range(60, 100), "--policy", "blunt", systems=["x_1"])
    rows, notes = compare(tmp_path, scored, other)
    assert [(name, row["questions"], row["replies"]) for (_, name), row in rows.items()] == [
        ("Run 1 (sharp)", 20, 40),
        ("Run 2 (blunt)", 20, 20),
    ]
    assert "Left out: 80 questions that not every run has" in notes
    flags = ["--by", "model", "--verifier", "sharp", "--out", tmp_path / "models.tex"]
    assert "Run 2: x_1" in echo_exam("compare", scored, other, *flags).text
    assert r"Run 2: x\_1" in (tmp_path / "models.tex").read_text()
    with pytest.raises(InputError, match="only one model"):
        compare(tmp_path / "other", other, by="model")


def test_a_checker_that_skips_the_hard_replies_gains_nothing(scored, tmp_path):
    def scores(name, skipped):
        rows = [(s, f"q{n}", 0.5) for n in range(80) if n not in skipped for s in checkers.SYSTEMS]
        path = checkers.write_csv(tmp_path / f"{name}.csv", [("model", "id", "score"), *rows])
        return ["--scores", f"{name}={path}"]

    flags = [*scores("shy", range(0, 80, 4)), *scores("unlucky", [0])]
    echo_exam("rescore", scored, *flags, "--out", tmp_path / "run")
    rows, notes = compare(tmp_path, tmp_path / "run", models=["alpha"])
    assert ("alpha", "shy") not in rows
    assert "shy is left out, since 20 of its 80 graded replies have no score" in notes
    assert {row["questions"] for row in rows.values()} == {79}


def test_checkers_that_need_no_evidence_are_compared_without_any(tmp_path):
    flags = ["--columns", "contexts=", "--policy", "agreement"]
    run = checkers.run(tmp_path, range(8), *flags)
    assert {name for _, name in compare(tmp_path, run)[0]} == {"agreement", "sharp", "blunt"}
    assert "Here agreement decides in ECHO's place" in (run / "report.md").read_text()
    assert "contains-2" not in {row["policy"] for row in report(run)["policies"]}
    assert "this run has none" in echo_exam("rescore", run, "--verifier", "reads", code=2).text


def test_a_model_that_refuses_more_gets_no_smaller_area(scored, tmp_path):
    rows = [("model", "id", "arm", "grade"), ("beta", "q0", "M", "not attempted")]
    edited = checkers.write_csv(tmp_path / "edited.csv", rows)
    echo_exam("rescore", scored, "--labels", edited, "--out", tmp_path / "run")
    rows, notes = compare(tmp_path, tmp_path / "run", by="model")
    assert [row["measures"]["aurc"] for row in rows.values()] == [None, None]
    assert rows["sharp", "beta"]["differences"]["risks"][0]["value"] == 0
    assert "the user, who changed 1 grade" in notes
