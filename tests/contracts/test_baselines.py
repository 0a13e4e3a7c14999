"""What the four baselines promise: fair scores, honest bills, and no failure scored."""

import json
import re
from decimal import Decimal
from math import exp, log
from pathlib import Path

import pytest

from echo_core.firewall import BASELINES
from echo_orchestrator.exams.qa.plan import QaPlan
from echo_orchestrator.exams.qa.verifiers import foreign
from fakes.provider import token, word_by_word
from support.kit import counts, echo_exam, keeper, lighthouse_model, lighthouses, receipts, report

ALPHA = "openrouter/vendor/alpha"
CALLING = ["--verifier", "self-consistency", "--verifier", "logprob", "--verifier", "self-check"]
ECHO = "M+R+ECHO"


def number(body):
    return int(re.search(r"lighthouse L(\d+)x", body["messages"][0]["content"])[1])


def is_check(body):
    return "Proposed answer" in body["messages"][0]["content"]


def wavering(body):
    """Where it invents a name, only its first sample repeats that."""
    if "Say OK" in str(body):
        return "OK"
    if is_check(body):
        return "False" if "Zebedee" in str(body) else "True"
    said = lighthouse_model(body)
    return "Ada Byron" if "Zebedee" in said and body.get("seed", 0) > 1 else said


def chances(body, text):
    if is_check(body):
        return [token(text, log(0.6), **{"true" if text == "False" else " false": log(0.2)})]
    return (
        [token("Zebedee", -1), token(" Quill", -3)] if "Zeb" in text else word_by_word(body, text)
    )


@pytest.fixture
def model(provider, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    provider.answer, provider.logprobs = wavering, chances
    provider.supported_parameters += ["logprobs", "top_logprobs"]
    return provider


def run(*flags, arms=("M", "M+R", ECHO), spec=ALPHA, size=4, budget=5, code=0):
    head = 'name = "mine"\nexam = "qa"\ntitle = "Mine"\nconsistency_samples = 4\n'
    bank = f'[[banks]]\nname = "questions"\nrole = "gate"\narms = {json.dumps(arms)}'
    Path("plan.toml").write_text(head + bank)
    given = [*lighthouses(Path(), size), "--model", spec, "--budget-usd", budget, *flags]
    return said(echo_exam("run", "plan.toml", *given, "--out", "run", code=code))


def said(done):
    return " ".join(done.text.split())


def records(folder="run"):
    return list(map(json.loads, Path(folder, "records.jsonl").read_bytes().splitlines()))


def scores(name, folder="run", arm=ECHO):
    """An error's reason stands in for its score."""
    arms = [record["arms"][arm] for record in records(folder)]
    verdicts = [one.get("other_verdicts", {}).get(name) or one.get("verdict", one) for one in arms]
    return [verdict.get("score", verdict["reason"]) for verdict in verdicts]


def test_they_score_the_graded_replies_and_pay_for_their_own_calls(model):
    both = ("M", "M+ECHO", "M+R", ECHO)
    forecast = run(*CALLING, "--dry-run", arms=both)
    assert f"self-consistency: {ALPHA} 32 " in forecast
    assert f"self-check: {ALPHA} 8 " in forecast
    assert ("Total 48 " in forecast, model.calls) == (True, [])

    run(*CALLING, arms=both)
    assert scores("self-consistency") == [1, 1, 1, 0.25]
    assert scores("self-consistency", arm="M+ECHO") == [1, 0.25, 1, 0.25]
    assert scores("logprob") == pytest.approx([exp(-0.25)] * 3 + [exp(-2)], rel=1e-5)
    assert scores("self-check") == pytest.approx([0.75] * 3 + [0.25], rel=1e-5)
    samples = [call for call in model.calls if call["temperature"] == 1]
    assert (len(model.calls), len(samples)) == (48, 32)
    assert {(call["seed"], "logprobs" in call) for call in samples} == {
        (seed, False) for seed in (1, 2, 3, 4)
    }
    assert all(call["provider"]["require_parameters"] for call in model.calls)
    found = report("run")
    own = {row["verifier"]: row["calls"] for row in found["verifier_effort"]}
    assert own == {"self-consistency": 32, "self-check": 8}
    assert {row["calls"] for row in found["effort"]} == {4}
    paid = [row for row in found["effort"] if row["arm"] in ("M", "M+R")] + found["verifier_effort"]
    assert sum(Decimal(row["cost_usd"]) for row in paid) == model.billed_usd
    assert "The verifiers' own calls" in Path("run/report.md").read_text()

    echo_exam("rescore", "run", "--policy", "self-check", "--threshold", 0.2, "--out", "anew")
    assert (counts("anew", ECHO), len(model.calls)) == ((3, 1, 0, 0), 48)
    assert "not recomputed" not in echo_exam("audit", "anew").text


def test_a_run_without_them_asks_as_ever_and_cannot_gain_them_for_free(model):
    run(size=1)
    assert not any("logprobs" in str(call) for call in model.calls)
    stored = "".join(Path("run", name).read_text() for name in ("plan.json", "records.jsonl"))
    assert not re.search("self_check|verifier_effort", stored)
    assert "Run the plan with" in said(echo_exam("rescore", "run", "--verifier", "logprob", code=2))
    assert "only one system" in said(echo_exam("rescore", "run", "--policy", "agreement", code=2))


def test_a_failure_is_an_error_and_keeps_the_reply(model):
    def fault(body):
        return {(1, 2): "truncated_text", (2, 3): 400}.get((number(body), body.get("seed")))

    def logprobs(body, text):
        faulty = {0: None, 1: [token(text, float("nan"))]}
        return faulty.get(number(body), chances(body, text))

    model.fault, model.logprobs = fault, logprobs
    model.answer = lambda body: "Maybe" if is_check(body) and number(body) == 2 else wavering(body)
    run(*CALLING, "--policy", "logprob", arms=("M", "M+ECHO"))
    assert (counts("run", "M"), counts("run", "M+ECHO")) == ((2, 2, 0, 0), (1, 0, 1, 2))
    expected = {
        "self-consistency": [1, "cut a sample off", "call failed", 0.25],
        "logprob": ["without usable", "without usable", 0.778801, 0.135335],
        "self-check": ["without usable", "without usable", "'Maybe'", 0.25],
    }
    for name, wanted in expected.items():
        for found, one in zip(scores(name, arm="M+ECHO"), wanted, strict=True):
            assert one in found if isinstance(one, str) else found == pytest.approx(one, rel=1e-5)
    assert {curve["verifier"] for curve in report("run")["curves"]} == set(expected)
    page = Path("run/report.md").read_text()
    assert "the baseline logprob decides" in page
    assert "Why right answers were lost" not in page


def test_the_cap_holds_and_a_resume_pays_for_nothing_twice(model):
    run("--policy", "self-consistency", arms=("M", "M+ECHO"), budget="0.0045", code=3)
    assert 0 < model.billed_usd <= Decimal("0.0045")
    assert "stopped before" in scores("self-consistency", arm="M+ECHO")[-1]
    echo_exam("resume", "run", "--budget-usd", 1)
    assert (counts("run", "M+ECHO"), len(model.calls)) == ((2, 0, 2, 0), 20)
    assert report("run")["curves"][0]["auroc"]["value"] == 1


@pytest.mark.thorough
def test_a_model_that_thinks_first_gets_a_second_trial_call(model):
    model.key, model.faults = None, ["truncated"]
    model.logprobs = lambda body, text: text and chances(body, text)
    run("--policy", "self-check", spec=f"openai/vendor/alpha@{model.url}")
    assert [call["max_tokens"] for call in model.calls if "Say OK" in str(call)] == [1, 2048]
    assert counts("run", ECHO) == (3, 0, 1, 0)


@pytest.mark.parametrize("flags", [["--dry-run"], []])
def test_a_provider_that_lists_no_logprobs_is_refused_with_no_call(model, flags):
    model.supported_parameters.remove("logprobs")
    assert "does not offer them" in run("--verifier", "self-check", *flags, code=2)
    assert not model.calls


def test_a_server_that_lists_nothing_gets_one_small_call_before_any_question(model):
    model.key, model.logprobs = None, lambda body, text: None
    spec = f"openai/vendor/alpha@{model.url}"
    assert "came back without any" in run("--policy", "logprob", spec=spec, code=3)
    assert [call["max_tokens"] for call in model.calls] == [1]
    assert len(receipts("run", "receipt")) == 1
    model.logprobs = chances
    echo_exam("resume", "run")
    echo_exam("rescore", "run", "--threshold", 0.1, "--out", "anew")
    assert (counts("run", ECHO), counts("anew", ECHO)) == ((3, 0, 1, 0), (3, 1, 0, 0))
    assert len(model.calls) == 2 + 8


def test_agreement_among_live_models_makes_no_call(model):
    def answer(body):
        differs = "beta" in body["model"] and number(body) == 3
        return "Ada Byron" if differs else lighthouse_model(body)

    model.answer = answer
    model.fault = lambda body: "empty" if "beta" in body["model"] and number(body) == 0 else None
    run("--model", "openrouter/vendor/beta", "--policy", "agreement", arms=(ECHO,))
    assert "No other system replied" in scores("agreement")[0]
    replies = [record["arms"][ECHO].get("reply") for record in records()[:4]]
    assert replies == [None, keeper(1), keeper(2), "I don't know"]
    assert (counts("run", ECHO), len(model.calls)) == ((4, 0, 2, 2), 8)


def test_agreement_gives_each_other_system_one_vote_and_is_free_in_a_rescore(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    replies = [("a", "Ada"), ("b", "It was Ada."), ("b", "Bo"), ("b", "Bo"), ("b", "Bo")]
    row = {"question": "Who won?", "gold": "Bo", "contexts": ["Ada won."]}
    rows = [row | {"model": m, "reply": r} for m, r in [*replies, ("c", "I don't know")]]
    Path("replies.jsonl").write_text("\n".join(map(json.dumps, rows)))
    start = ["run", "own", "--replies", "replies.jsonl", "--policy"]
    assert "replies were recorded" in said(echo_exam(*start, "self-check", code=2))
    echo_exam(*start, "contains", "--out", "run")
    echo_exam("rescore", "run", "--policy", "agreement", "--threshold", 0.1, "--out", "anew")
    assert scores("agreement", "anew", "M+ECHO") == [0.125, 0.5, 0, 0, 0, 0]
    assert (counts("anew", "M+ECHO"), receipts("anew", "reserve")) == ((0, 2, 4, 0), [])
    echo_exam("audit", "anew")


def test_what_cannot_work_is_refused_before_any_call(model):
    assert "only one system" in run("--verifier", "agreement", code=2)
    assert "needs `--verifier" in run("--consistency-samples", 3, code=2)
    assert "echo-exam run" in said(echo_exam("verify", "-", "--policy", "logprob", code=2))
    assert not model.calls


def test_no_firewall_makes_them_foreign(monkeypatch):
    monkeypatch.setenv("ECHO_FIREWALL_URL", "http://127.0.0.1:1")
    monkeypatch.setenv("ECHO_TOKEN", "t")
    plan = QaPlan(name="mine", exam="qa", title="Mine", verifiers=BASELINES)
    assert set(foreign.sources(plan)) == {"contains-2", "supports-2"}
