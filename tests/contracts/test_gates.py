"""No gate is green for nothing, and no banner is greener than its run."""

import json

import pytest
from selectolax.lexbor import LexborHTMLParser

from echo_orchestrator.services import in_process
from support import outcomes
from support.kit import echo_exam, keeper, lighthouses, report
from support.outcomes import arc2, arc3, arc3_records_of, episode, swebench


def banner(run):
    found = LexborHTMLParser((run / "report.html").read_text()).css_first("#verdict")
    return found.attributes["class"], found.text()


@pytest.fixture
def own_questions(provider, tmp_path):
    """Sits questions on which the model is right or wrong, with a page that holds its reply or
    none: c and i are kept, C and I withheld."""

    def sit(script, *flags, plan="exam-a", code):
        said = [keeper(n) if letter in "cC" else "Zebedee" for n, letter in enumerate(script)]
        inputs = lighthouses(tmp_path, len(script))
        pages = [
            {"title": f"L{n}x", "text": f"Lighthouse L{n}x was kept by {said[n]}."}
            for n, letter in enumerate(script)
            if letter.islower()
        ]
        (tmp_path / "pages.jsonl").write_text("\n".join(map(json.dumps, pages)))

        def answer(body):
            n = int(body["messages"][-1]["content"].rpartition("lighthouse L")[2].partition("x")[0])
            return said[n] if script[n].islower() or script[n] == "C" else "Ambrose"

        provider.answer = answer
        paid = ["--model", "openrouter/vendor/alpha", "--budget-usd", 5, "--out", tmp_path / "run"]
        arms = ["--arm", "M+R", "--arm", "M+R+ECHO"]
        echo_exam("run", plan, *inputs, *arms, *paid, *flags, "--check", code=code)
        return tmp_path / "run"

    return sit


@pytest.mark.parametrize(
    ("script", "finding", "tone"),
    [
        ("c" + "C" * 18 + "I", "hurts", "bad"),
        ("i" * 199 + "I", "no clear effect", "bad"),
        ("c" * 22 + "CC" + "i" * 10 + "III", "no clear effect", "bad"),
        ("c" * 10 + "I" * 6, "helps", "good"),
    ],
    ids=["keeps 1 of 20", "withholds 1 of 200", "as chance might", "helps"],
)
def test_on_own_questions_the_gate_needs_the_finding(own_questions, script, finding, tone):
    run = own_questions(script, code=int(finding != "helps"))
    found = report(run)
    echo = found["results"][1]
    assert (echo["correct"], echo["incorrect"]) == (script.count("c"), script.count("i"))
    assert all(found["gate"][name] for name in ("D1", "D2", "D3", "D4"))
    assert (found["finding"], found["gate"]["green"]) == (finding, finding == "helps")
    assert banner(run)[0] == tone


def test_on_the_kits_own_banks_contract_d_stands_and_the_banner_says_both(provider, tmp_path):
    provider.answer = lambda body: (
        "Canberra" if "capital of Australia" in body["messages"][-1]["content"] else "Zebedee"
    )
    flags = ["--bank", "practice-facts", "--limit", 2, "--model", "openrouter/vendor/alpha"]
    echo_exam("run", "practice", *flags, "--budget-usd", 1, "--out", tmp_path, "--check")
    assert report(tmp_path)["gate"] == dict.fromkeys(["D1", "D2", "D3", "D4", "green"], True)
    tone, text = banner(tmp_path)
    assert tone == "plain"
    assert text.index("no clear effect") < text.index("The gate is green")


@pytest.mark.parametrize(
    ("plain", "echo", "more", "red"),
    [
        ("SS-", "EES", {}, ["A1"]),
        ("SS-", "CCS", {}, ["A1"]),
        ("E-", "-S", {}, ["A1"]),
        ("c" * 40, "S" * 6, {}, ["A1"]),
        ("-", "S", {"unplayed": 1}, ["A1"]),
        ("SS---", "EESSS", {}, []),
        ("--", "ES", {}, []),
    ],
)
def test_arc2_must_lead_with_the_dropped_tasks_against_echo(plain, echo, more, red):
    outcome = arc2(plain, echo, **more)
    assert outcome.red == red
    assert ("(higher)" in outcome.view.headline) == (not red)


@pytest.mark.parametrize(
    ("plain", "echo", "red"),
    [
        ("RR", "CC", ["S1", "S2"]),
        ("RRFFF", "CCRF", ["S1"]),
        ("RRRFFFF", "CCR", ["S2"]),
        ("RF", "RE", ["S1"]),
        ("XXRF", "XXR", []),
        ("", "", ["S1"]),
        ("R", "", ["S1"]),
    ],
)
def test_swebench_must_hold_with_the_dropped_issues_against_echo(plain, echo, red):
    assert swebench(plain, echo).red == red


async def graded(*pairs):
    records = arc3_records_of(*pairs)
    async with in_process("grader") as services:
        return arc3(await arc3([]).exam.judge(records, services))


@pytest.mark.anyio
async def test_arc3_compares_arms_at_the_same_number_of_actions():
    same_moves = await graded((episode(50, stop=60), episode(50, 300, 900)))
    assert same_moves.red == ["G1"]
    said = same_moves.conditions["G1"].detail
    assert "1 to 1 in 1 pair of episodes, score 10.67 to 10.67, a tie" in said
    assert (await graded((episode(50, stop=60), episode(20, 55, 900)))).red == []
    spent_early = await graded(*[(episode(12, 30, 55, stop=60), episode(10, stop=11))] * 6)
    assert (spent_early.red, spent_early.finding.effect) == (["G1"], "no clear effect")


def test_arc3_has_no_condition_that_cannot_fail():
    assert list(arc3([]).conditions) == ["G1", "G4"]


@pytest.mark.anyio
async def test_cut_off_replies_are_named_with_their_setting_and_are_no_score():
    cut = episode(stop=0, status="cut_off")
    cases = [
        (await graded((cut, episode(9)), (cut, episode())), "120 of 120", "max_output_tokens"),
        (arc2("C" * 30, "", tasks=30), "120 of 120", "max_tokens"),
        (arc2("c" * 40, ""), "80 of 120", "max_tokens"),
        (swebench("C" * 20, ""), "40 of 40", "max_tokens"),
        (outcomes.qa("tt tt tt ii"), "3 of 4", "max_tokens"),
    ]
    for outcome, count, setting in cases:
        view = outcome.view
        assert view.headline.startswith(f"Most replies were cut off by the token limit: {count}")
        assert setting in view.headline
        assert "cut off" in view.tables[0].rows[0]
        assert not {"0.00", "0.0%"} & set(view.tables[0].rows[0])
        assert getattr(outcome.found.results[0], "score", None) is None
    assert "cut off" not in outcomes.qa("tt tt ii ii").view.headline


def test_a_gate_that_no_outcome_could_pass_is_neutral_and_not_green(tmp_path):
    flags = ["--split", "dev", "--limit", 2, "--out", tmp_path, "--check"]
    echo_exam("run", "memx", *flags, env={"ECHO_MEMX_WORKERS": "2"}, code=1)
    tone, text = banner(tmp_path)
    assert (tone, report(tmp_path)["gate"]["green"]) == ("plain", False)
    assert "The gate is undecided" in text
