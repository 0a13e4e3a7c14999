import json
import re

import pytest
from pydantic import ValidationError

import echo_exam as kit
from echo_core.errors import InputError
from echo_firewall.verifiers.reads import combiner
from echo_orchestrator.cli import studying
from echo_orchestrator.exams.qa.prepare import prepare
from echo_orchestrator.exams.qa.selective import marks
from echo_orchestrator.inputs.rows import json_lines
from echo_orchestrator.options import Options
from support import checkers
from support.kit import echo_exam, lighthouse_model, lighthouses, report
from support.records import bank, plan


def calibrate(run, out, max_wrong="0.1", **flags):
    usual = {"confidence": "0.95", "verifier": None, "banks": (), "models": (), "fitted_on": None}
    studying.calibrate(run, out, max_wrong=max_wrong, **usual | flags)
    return json.loads(out.read_text())


def test_a_calibration_sets_policy_and_threshold_and_a_run_says_where_it_differs(scored, tmp_path):
    made = tmp_path / "made.json"
    said = echo_exam("calibrate", scored, "--max-wrong", "10%", "--out", made).text
    assert "at most 10% of the answers that sharp accepts are wrong, with 95% confidence" in said
    assert "as judged by the labels in replies.csv" in said
    fields = json.loads(made.read_text())
    # Two systems that fail together are no more evidence than one.
    assert (fields["questions"], fields["accepted"], fields["wrong"]) == (80, 62, 2)
    assert "lighthouse" not in made.read_text()

    fresh = checkers.run(tmp_path / "fresh", range(100, 120), "--calibration", made)
    assert report(fresh)["calibration"] == {"accepted": 30, "wrong": 0, "doubts": []}
    assert json.loads((fresh / "plan.json").read_text())["plan"]["threshold"] == fields["threshold"]

    flags = ["--calibration", made, "--policy", "blunt"]
    other = checkers.run(tmp_path / "other", range(70, 90), *flags, systems=["gamma"])
    assert report(other)["calibration"]["doubts"] == [
        "the policy is blunt, and the calibration is of sharp",
        "models: gamma, where it had alpha, beta",
        "it was made on 10 of these very questions, which cannot test it",
    ]
    assert "promise may not hold here" in (other / "report.md").read_text()
    assert kit.audit(other).recorded == ("sharp", "blunt")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (
            {"max_wrong": "0.03"},
            r"too few\. At their rates [2-6]\d\d questions may do.* 99 accepted",
        ),
        ({"max_wrong": "0.01"}, r"too few\..* takes 299 accepted answers"),
        ({"verifier": "blunt"}, r"(?s)more data of this kind is unlikely.*would bear --max-wrong"),
        ({"verifier": "reads"}, "no verdicts of 'reads'"),
        ({"models": ["alpha", "betta"]}, "no model 'betta'. Did you mean"),
        ({"max_wrong": "10"}, "between 0 and 1"),
        ({"max_wrong": "nan"}, "between 0 and 1"),
        ({"confidence": "0.05"}, "promises nothing"),
    ],
)
def test_without_a_promise_there_is_a_reason_and_no_file(scored, tmp_path, flags, message):
    with pytest.raises(InputError, match=message):
        calibrate(scored, tmp_path / "made.json", **flags)
    assert not (tmp_path / "made.json").exists()


def test_questions_that_the_scorer_was_fitted_on_are_left_out(scored, tmp_path, monkeypatch):
    rows = [("question",), *((f"WHO kept lighthouse {n}",) for n in range(10))]
    named = checkers.write_csv(tmp_path / "fitted.csv", rows)
    assert calibrate(scored, tmp_path / "a.json", fitted_on=named)["questions"] == 70
    monkeypatch.setattr(marks, "_read", lambda _: {marks.mark_of("Who kept lighthouse 1?")})
    assert calibrate(scored, tmp_path / "b.json", verifier="contains")["questions"] == 79
    assert calibrate(scored, tmp_path / "c.json")["questions"] == 80


def test_the_kit_knows_the_questions_that_reads_was_fitted_on(shared_data):
    rows = json_lines(shared_data / "judged" / "evouna_nq.jsonl.gz")
    asked = {marks.mark_of(row["question"]) for _, row in rows}
    fitted_on = re.search(r"to ([\d,]+) questions", combiner.FILE.read_text())[1]
    assert f"{len(asked & marks.fitted(['reads-1'])):,}" == fitted_on


def test_the_python_calls_take_a_calibration_and_refuse_an_edited_one(scored, tmp_path):
    made = tmp_path / "made.json"
    fields = calibrate(scored, made, verifier="contains")
    claim = "Who kept it?", "Ada", "Ada kept it."
    by_rule = kit.verify(*claim, policy="contains")
    assert kit.verify(*claim, calibration=made) == by_rule
    with pytest.warns(UserWarning, match="evidence: the corpus .* each reply's own contexts"):
        kit.verify(*claim[:2], evidence="practice", calibration=made)
    with pytest.raises(InputError, match="says nothing of supports"):
        kit.verify(*claim, calibration=made, policy="supports")
    made.write_text(json.dumps(fields | {"max_wrong": 0.01}))
    with pytest.raises(InputError, match="was changed after it was written"):
        kit.verify(*claim, calibration=made)


def test_a_plan_cannot_promise_by_itself_and_a_private_calibration_is_not_published(
    scored, tmp_path
):
    fields = calibrate(scored, tmp_path / "made.json")
    del fields["sha256"]
    with pytest.raises(ValidationError, match="not the calibration's"):
        plan(policy="sharp", calibration=fields, threshold=0.01)
    pasted = plan(policy="sharp", calibration=fields, threshold=fields["threshold"])
    with pytest.raises(InputError, match="names the file of its calibration"):
        prepare(
            pasted.model_copy(update={"banks": (bank("simpleqa"),)}), Options(plan="p"), tmp_path
        )
    flags = ["--columns", "contexts=", "--calibration", tmp_path / "made.json"]
    run = checkers.run(tmp_path / "new", range(100, 104), *flags)
    assert (
        "names alpha, beta and the labels in replies.csv" in echo_exam("publish", run, code=2).text
    )


def test_signs_tell_questions_apart():
    assert (
        marks.mark_of("What is 2 + 7?")
        == marks.mark_of("what is 2+7")
        != marks.mark_of("What is 2 * 7?")
    )


def test_freeze_signs_the_calibration_that_a_plan_names(scored, tmp_path, provider):
    calibrate(scored, tmp_path / "made.json", verifier="contains")
    lighthouses(tmp_path, 4)
    (tmp_path / "plan.toml").write_text(
        'name = "signed"\nexam = "qa"\ntitle = "T"\nquestions = "questions.csv"\n'
        'evidence = ["pages.jsonl"]\ncalibration = "made.json"\n'
        'models = [{ spec = "openrouter/vendor/alpha" }]\n'
    )
    echo_exam("freeze", tmp_path / "plan.toml")
    signed = json.loads((tmp_path / "plan.frozen.json").read_text())["statement"]
    assert signed["science"]["plan"]["calibration"]["max_wrong"] == 0.1
    assert not signed["changes"]

    (tmp_path / "made.json").unlink()
    calibrate(scored, tmp_path / "made.json", "0.2", verifier="contains")
    provider.answer = lighthouse_model
    flags = ["--budget-usd", 1, "--out", tmp_path / "run"]
    said = echo_exam("run", tmp_path / "plan.toml", *flags).text
    assert re.search(r"Changed since it was frozen: calibration.max_wrong: 0.2", said)
    assert report(tmp_path / "run")["standing"] == "exploratory"


def test_a_threshold_below_the_runs_own_is_said_to_be_looser(scored, tmp_path, capsys):
    loose = calibrate(scored, tmp_path / "loose.json", max_wrong="0.4")
    before = re.search(r"looser than the run, which accepted (\d+) with", capsys.readouterr().out)
    assert int(before[1]) < loose["accepted"]
    calibrate(scored, tmp_path / "rule.json", verifier="contains")
    assert "looser" not in capsys.readouterr().out
