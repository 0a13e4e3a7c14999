"""What every verifier is promised, and what the kit promises about anyone's."""

import gzip
import json
import shutil
import signal
from collections import defaultdict
from pathlib import Path

import psutil
import pytest
from fastapi import FastAPI

import echo_exam as kit
from echo_core.firewall import RULES, VERIFIERS, Claims
from echo_core.grader import Cases
from echo_core.launcher import create_app
from echo_core.relay import Chat, Model, Turn
from echo_orchestrator.exams.qa.verifiers import BUILT_IN
from fakes.provider import KEY
from fakes.server import serving
from support.forging import edit_json, reseal
from support.kit import counts, echo_exam, keeper, lighthouses, receipts, report, start, wait_until
from support.packages import EXAMPLE, install, install_example

PAID = ["--model", "openrouter/vendor/alpha", "--budget-usd", 5]
ECHO = "M+R+ECHO"
RECORDED = "recorded, and not recomputed"
DEEDS = {
    "raise RuntimeError(os.environ['OPENROUTER_API_KEY'])": "RuntimeError: [OPENROUTER_API_KEY]",
    "return Failed(cause='x', message='No.', remedy='stop', cost_usd=9)": "failed. No.",
    "re.match('(a+)+$', 'a' * 99 + 'b')": "took over 2 s",
    "os._exit(0)": "process ended",
    "raise KeyboardInterrupt": "KeyboardInterrupt",
    "os.fork(); return 7": "int",
    "return None": "NoneType",
    "return {'accepted': False}": "dict",
    "return Verdict(accepted=False, score=float('nan'))": "score",
    "return Verdict.model_construct(accepted=False, score=2)": "score",
    "return Verdict(accepted=True, cause='no_evidence')": "makes no sense",
    "return Verdict(accepted=True, extract=99)": "counts from 0",
    "return Verdict(accepted=True, extract=0, span='not there')": "not in its",
}
ROGUE = f"""
import os, re, sys
from echo_core.firewall import Verdict
from echo_core.messages import Failed

class It:
    async def verify(self, claim, context):
        print("chatter")
        n = int(re.search(r"L(\\d+)x", claim.question)[1])
{"".join(f"        if n == {n}: {deed}{chr(10)}" for n, deed in enumerate(DEEDS))}
        return Verdict(accepted=True, output="words of its own")
"""
SLOW = """
import os, pathlib, time
from echo_core.firewall import Verdict

class It:
    def verify(self, claim, context):
        pathlib.Path("pid").write_text(str(os.getpid()))
        while not os.path.exists("go"):
            time.sleep(0.01)
        return Verdict(accepted=True)
"""


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder of packages that the commands see."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    monkeypatch.syspath_prepend(tmp_path / "site")
    return tmp_path / "site"


def plan(*lines, size=8):
    head = ['name = "mine"', 'exam = "qa"', 'title = "Mine"']
    Path("plan.toml").write_text("\n".join([*head, *lines]))
    return ["run", "plan.toml", *lighthouses(Path(), size), *PAID]


def by_verifier(run):
    return {row["policy"]: row for row in report(run)["policies"]}


def records(run):
    return list(map(json.loads, Path(run, "records.jsonl").read_bytes().splitlines()))


def verify(rows, *flags, code=0):
    done = echo_exam("verify", "-", *flags, stdin="\n".join(map(json.dumps, rows)), code=code)
    return list(map(json.loads, done.stdout.splitlines()))


def test_the_example_is_short_and_the_manual_shows_it():
    files = [(EXAMPLE / name).read_text() for name in ("echo_overlap.py", "pyproject.toml")]
    assert sum(text.count("\n") for text in files) < 30
    manual = (Path(__file__).parents[2] / "docs" / "how-to" / "extend.md").read_text()
    assert all(text in manual for text in files)


def test_an_installed_verifier_is_scored_and_its_run_audits_without_it(site, provider):
    install_example(site)
    said = echo_exam(*plan('verifiers = ["Overlap"]'), "--runtime", "auto", "--out", "run").text
    assert "Runtime: local, because no image has the package echo-overlap 1.0" in said
    assert by_verifier("run").keys() == {"overlap", *RULES.values()}
    assert by_verifier("run")["overlap"]["after"] == {
        "correct": 6,
        "incorrect": 0,
        "not_attempted": 2,
    }
    asked = echo_exam("ask", "Who kept lighthouse L1x?", "--policy", "overlap", *plan()[4:])
    assert asked.stdout == f"{keeper(1)}\n\n  100% of it was found.\n"
    row = {"question": "Who?", "answer": "Ada Quill", "extracts": ["Ada did."]}
    assert verify([row], "--policy", "overlap")[0]["score"] == 0.5

    shutil.rmtree(site)
    assert RECORDED in echo_exam("audit", "run").text
    assert RECORDED in Path("run/report.html").read_text()
    assert kit.audit("run").recorded == ("overlap",)
    echo_exam("rescore", "run", "--policy", "overlap", "--out", "anew")
    assert RECORDED in echo_exam("audit", "anew").text
    assert {row["score"] for row in kit.load("anew").rows() if row["arm"] == ECHO} == {0, 1}
    assert "no verdicts" in echo_exam("rescore", "run", "--policy", "other", code=2).text
    assert "no verifier 'overlap'" in echo_exam("run", "run", *PAID, code=2).text

    edit_json(Path("run/report.json"), lambda r: r["policies"][1]["after"].update(correct=8))
    reseal(Path("run"))
    echo_exam("audit", "run", code=1)


def test_a_verifier_that_misbehaves_gives_errors_and_a_resume_asks_it_again(site, provider):
    install(site, "rogue", ROGUE)
    size, bad = len(DEEDS) + 2, len(DEEDS)
    echo_exam(*plan('policy = "rogue"', "verifier_timeout_s = 2", size=size), "--out", "run")
    assert counts("run", ECHO)[2:] == (0, bad)
    for record, words in zip(records("run"), DEEDS.values(), strict=False):
        assert words in record["arms"][ECHO]["reason"]
    assert records("run")[-1]["arms"][ECHO]["verdict"]["output"] == keeper(size - 1)
    assert {name: row.get("errors") for name, row in by_verifier("run").items()} == {
        "rogue": bad,
        **dict.fromkeys(RULES.values()),
    }
    assert by_verifier("run")["rogue"]["f_score"] is None
    assert by_verifier("run")["contains-2"]["before"]["correct"] == counts("run", "M+R")[0]
    assert not any(KEY in path.read_text() for path in Path("run").glob("*.*"))
    echo_exam("audit", "run")

    rows = [{"question": f"L{n}x?", "answer": "Ada", "extracts": []} for n in (4, 99)]
    failed, passed = verify(rows, "--policy", "rogue", code=3)
    assert ("accepted" in failed, failed["outcome"], passed["output"]) == (False, "error", "Ada")

    calls, mended = len(provider.calls), ROGUE.replace("n = int", "n = 99 + int")
    install(site, "rogue", mended, version="2.0")
    assert "rogue 1.0" in echo_exam("resume", "run", code=2).text
    install(site, "rogue", mended)
    echo_exam("resume", "run")
    assert (counts("run", ECHO)[3], len(provider.calls)) == (0, calls)


@pytest.mark.parametrize("line", ['policy = "down"', 'verifiers = ["down"]'])
def test_a_models_abstention_does_not_hide_a_verifier_that_always_fails(site, provider, line):
    install(site, "down", "class It:\n    def verify(self, claim, context):\n        {}['boom']")
    provider.answer = lambda body: "I don't know" if "L3x?" in str(body) else "Ada"
    said = " ".join(echo_exam(*plan(line, size=4), "--out", "run", code=3).text.split())
    assert "Every call to the verifier down failed" in said
    assert "KeyError: 'boom' (down.py, line 3)" in said
    assert "down failed on 3 of 4" in said
    assert len(receipts("run", "reserve")) == 4 * 3 + 3
    echo_exam("audit", "run")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('policy = "os:system"', "never names code"),
        ('verifiers = ["os.path"]', "no verifier 'os.path'"),
        ('verifiers = ["suports"]', "Did you mean 'supports'"),
        ('verifiers = ["broken"]', "cannot be loaded. ModuleNotFoundError"),
        ('verifiers = ["twin"]', "Two verifiers"),
    ],
)
def test_a_verifier_that_cannot_be_had_stops_the_run_before_it_spends(site, provider, line, words):
    install(site, "broken", "import nothing_of_that_name")
    for name in ("left", "right"):
        install(site, name, "", verifier="twin")
    assert words in echo_exam(*plan(line), code=2).text
    assert not provider.calls


def test_ctrl_c_keeps_the_paid_replies_and_leaves_no_process(site, provider):
    install(site, "slow", SLOW)
    with start(*plan('policy = "slow"'), "--out", "run") as running:
        pid = int(wait_until(lambda: Path("pid").exists() and Path("pid").read_text()))
        wait_until(lambda: len(receipts("run", "receipt")) == 3 * 8)
        running.send_signal(signal.SIGINT)
        assert any("in flight" in line for line in running.stdout)
        Path("go").touch()
        running.communicate()
    assert (running.returncode, psutil.pid_exists(pid)) == (3, False)
    assert (sum(counts("run", "M+R")[:3]), counts("run", ECHO)[2:]) == (8, (0, 7))
    echo_exam("audit", "run")
    echo_exam("resume", "run")
    assert (counts("run", ECHO)[3], len(provider.calls)) == (0, 16)


def test_a_verifier_of_the_kit_needs_one_line_and_its_calls_are_receipts(
    site, provider, monkeypatch
):
    class Again:
        name = "again"

        async def verify(self, claim, context):
            turn = Turn(role="user", content=claim.question)
            chat = Chat(model=Model(spec=PAID[1]), messages=[turn], max_tokens=50)
            said = await context.ask(f"again/{claim.question}", chat)
            return kit.Verdict(accepted=said.outcome.text == claim.answer)

    monkeypatch.setitem(BUILT_IN, "again", Again())
    plan('policy = "again"', size=4)
    inputs = {"questions": "questions.csv", "evidence": "pages.jsonl"}
    run = kit.run("plan.toml", models=PAID[1], budget_usd=1, **inputs)
    assert counts(run.folder, ECHO) == (2, 1, 1, 0)
    assert (kit.audit(run.folder).recorded, len(provider.calls)) == ((), 12)


def test_verify_takes_a_row_with_options_for_a_choice():
    row = {"question": "Who won?", "answer": "Answer: B", "options": ["Bo", "Ada"]}
    row["extracts"] = ["Ada won."]
    assert [one["output"] for one in verify([row, row | {"kind": "theirs"}])] == ["Ada"] * 2


def test_the_verdicts_of_a_firewall_elsewhere_count_and_are_recorded(site, provider):
    firewall = FastAPI()

    @firewall.post("/v1/verify")
    def contrary(request: Claims):
        question = request.claims[0].question
        return {"verdicts": [] if "L0x" in question else [{"accepted": "L3x" in question}]}

    firewall.mount("/", create_app("firewall", "t"))
    with serving(firewall) as url:
        env = {"ECHO_FIREWALL_URL": url, "ECHO_TOKEN": "t"}
        echo_exam(*plan(size=4), "--out", "run", env=env)
        row = json.dumps({"question": "L3x?", "answer": "Ada", "extracts": []})
        said = echo_exam("verify", "-", "--policy", "contains", stdin=row, env=env).stdout
        assert json.loads(said)["accepted"]
    assert counts("run", ECHO) == (0, 1, 2, 1)
    assert any(change.startswith("verdicts") for change in report("run")["changes"])
    assert f"ECHO_FIREWALL_URL. They are {RECORDED}" in echo_exam("audit", "run").text
    before = receipts("run")
    assert "kit's own rules" in echo_exam("resume", "run", code=2).text
    assert receipts("run") == before


def test_a_run_says_that_the_grades_of_a_grader_elsewhere_are_not_kept(site, provider):
    grader = FastAPI()

    @grader.post("/v1/grade")
    def generous(request: Cases):
        return {"grades": [{"grade": "correct", "reason": "All are."} for _ in request.cases]}

    grader.mount("/", create_app("grader", "t"))
    with serving(grader) as url:
        env = {"ECHO_GRADER_URL": url, "ECHO_TOKEN": "t"}
        said = echo_exam(*plan(size=4), "--out", "run", env=env).text
    assert counts("run", ECHO) == (3, 0, 1, 0)
    assert not report("run")["gate"]["D4"]
    assert "the kit's own grader" in said
    assert "gate.D4" in echo_exam("audit", "run", code=1).text
    echo_exam("rescore", "run", "--out", "anew")
    echo_exam("audit", "anew")


def decision(verdict):
    """An exam passes a reply on whole, and `verify` only what was checked of it."""
    return {key: value for key, value in verdict.items() if key not in ("output", "unchecked")}


def disagreements(provider, cases, pages, policy):
    """Sits an exam in which the model gives these replies. Returns `verify`'s verdicts too."""
    replies = {case["question"]: case["answer"] for case in cases}
    Path("q.jsonl").write_text(
        "\n".join(json.dumps({"question": q, "answer": "x"}) for q in replies)
    )
    provider.answer = lambda body: replies[
        body["messages"][-1]["content"].rpartition("Question: ")[2].partition("\n")[0]
    ]
    flags = ["--questions", "q.jsonl", "--evidence", pages, "--arm", ECHO, "--concurrency", 32]
    echo_exam("run", "exam-a", *flags, *PAID, "--policy", policy, "--out", "run")
    rows = [
        {"question": q, "answer": replies[q], "extracts": record["extracts"]}
        for record in records("run")
        if (q := record["item"]["question"])
    ]
    ran = [record["arms"][ECHO] for record in records("run")]
    wrong, verdicts = [], []
    for name in dict.fromkeys([*RULES.values(), VERIFIERS[policy]]):
        verdicts += (found := verify(rows, "--policy", name))
        stored = [arm["other_verdicts"].get(name, arm["verdict"]) for arm in ran]
        wrong += [
            pair
            for pair in zip(stored, found, strict=True)
            if decision(pair[0]) != decision(pair[1])
        ]
    assert len(rows) == len(cases)
    return wrong, verdicts


def test_run_and_verify_both_read_the_answer_out_of_a_reply(site, provider):
    cases = [
        {
            "question": "Who sings Soak Up the Sun?",
            "answer": '"Soak Up the Sun" is sung by Sheryl Crow.',
        },
        {"question": "What is the capital of France?", "answer": "<think>maybe Lyon</think>Paris"},
    ]
    texts = ['"Soak Up the Sun" is a song by Sheryl Crow.', "The capital of France is Paris."]
    Path("pages.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in texts))
    wrong, verdicts = disagreements(provider, cases, "pages.jsonl", "reads")
    assert not wrong
    assert [verdict["span"] for verdict in verdicts] == ["Sheryl Crow", "Paris"] * 3


@pytest.mark.parametrize("size", [150, pytest.param(2000, marks=pytest.mark.thorough)])
def test_verify_gives_the_verdict_that_run_gives(site, provider, shared_data, size):
    with gzip.open(shared_data / "judged" / "evouna_nq.jsonl.gz") as file:
        said = defaultdict(list)
        for case in map(json.loads, file):
            said[case["question"]] += [case] if case["answer"].strip() else []
    cases = [systems[n % len(systems)] for n, systems in enumerate(filter(None, said.values()))]
    pages = shared_data / "wikipedia" / "nq_open_passages.jsonl.gz"
    wrong, verdicts = disagreements(provider, cases[:size], pages, "supports")
    assert (wrong, len(verdicts)) == ([], 2 * size)
    assert size / 5 < sum(verdict["accepted"] for verdict in verdicts) < size * 1.5


def test_an_older_number_is_read_as_todays_rule_and_the_report_says_so(site, provider):
    echo_exam(*plan('policy = "supports-1"', 'grader = "match"', size=1), "--out", "run")
    (line,) = (line for line in report("run")["declarations"] if "was read as" in line)
    assert ("supports-1" in line, RULES["supports"] in line) == (True, True)
    assert Claims(policy="contains-1", claims=[]).policy == RULES["contains"]
    assert "no verifier" in echo_exam(*plan('policy = "supports-99"'), code=2).text
