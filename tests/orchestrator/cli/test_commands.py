import contextlib
import json
import re
import socket

import httpx
import pytest

from echo_orchestrator.inputs.plan_files import read_plan, shipped_names
from support.kit import echo_exam, lighthouses, start, wait_until


def rows(command, given, *flags):
    stdin = "".join(json.dumps(row) + "\n" for row in given)
    done = echo_exam(command, "-", *flags, stdin=stdin)
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_grade_prints_a_line_for_each_row():
    given = [
        {"question": "Capital?", "gold": ["Lisbon"], "answer": "Porto", "judge": "ignored"},
        {"question": "Sum?", "gold": [8], "answer": 8, "kind": "number"},
        {"question": "Capital?", "gold": "Lisbon", "answer": "I don’t know."},
    ]
    assert [row["grade"] for row in rows("grade", given)] == [
        "incorrect",
        "correct",
        "not_attempted",
    ]


def test_a_bad_row_is_named_and_nothing_is_printed():
    done = echo_exam("grade", "-", stdin='\n{"question": "q", "answer": "a"}\n', code=2)
    assert "line 2: gold" in done.stderr
    assert not done.stdout


def test_verify_takes_what_search_prints_and_plain_text(tmp_path):
    question = {"question": "Who kept lighthouse L1x?"}
    (found,) = rows("search", [question], *lighthouses(tmp_path, 2)[2:])
    given = [
        question | found | {"answer": "Keeperbbb"},
        question | found | {"answer": "Quill"},
        question | {"extracts": ["It was kept by Quill."], "answer": "Quill"},
    ]
    assert [row["accepted"] for row in rows("verify", given)] == [True, False, True]


def test_a_printed_plan_is_the_shipped_plan(tmp_path):
    assert all(name in echo_exam("plans").text for name in ["exam-a", "practice"])
    (tmp_path / "copy.toml").write_text(echo_exam("plans", "exam-a").stdout)
    assert read_plan(str(tmp_path / "copy.toml")).is_shipped
    assert [read_plan(name).plan.name for name in shipped_names()] == shipped_names()


def test_doctor_finds_a_key_without_showing_it():
    text = echo_exam("doctor", env={"OPENROUTER_API_KEY": "sk-secret"}).text
    assert re.search("OpenRouter key +found", text)
    assert "sk-secret" not in text


@contextlib.contextmanager
def served(service, cwd=None):
    with start("serve", service, "--port", 0, env={"ECHO_TOKEN": "t0ken"}, cwd=cwd) as server:
        try:
            url = re.search(r"http://\S+", server.stdout.readline())[0]
            headers = {"authorization": "Bearer t0ken"}
            with httpx.Client(base_url=url, headers=headers, timeout=60) as http:
                yield http
        finally:
            server.terminate()
            server.communicate()


@pytest.mark.parametrize("service", ["llm-relay", "firewall", "grader"])
def test_a_service_runs_alone(service):
    with served(service) as http:
        assert http.get("/health", headers={"authorization": ""}).json()["status"] == "ok"
        assert http.get("/openapi.json", headers={"authorization": ""}).status_code == 401
        assert len(http.get("/openapi.json").json()["paths"]) > 2


def test_the_orchestrator_takes_a_frozen_plan_and_a_run_to_sit_again(provider, tmp_path, stranger):
    flags = [*lighthouses(tmp_path, 4), "--model", "openrouter/vendor/alpha"]
    echo_exam("freeze", "exam-a", *flags, "--out", tmp_path / "mine.json")
    plan, standings = "mine.json", []
    with served("orchestrator", cwd=tmp_path) as http:
        for _ in range(2):
            assert "--budget-usd" in http.post("/v1/runs", json={"plan": plan}).json()["error"]
            order = {"plan": plan, "budget_usd": "1", "runtime": "local"}
            plan = f"runs/{http.post('/v1/runs', json=order).json()['id']}"
            wait_until(lambda run=plan: http.get(f"/v1/{run}").json()["state"] != "running")
            standings.append(http.get(f"/v1/{plan}/report").json()["standing"])
    assert standings == ["preregistered", "reproduction"]


def test_a_taken_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}" in echo_exam("serve", "grader", "--port", port, code=2).text


def test_the_orchestrator_starts_a_run_and_serves_its_progress_and_report(provider, tmp_path):
    _, questions, _, pages = map(str, lighthouses(tmp_path, 4))
    order = {"plan": "exam-a", "models": ["openrouter/vendor/alpha"], "questions": questions}
    with served("orchestrator", cwd=tmp_path) as http:
        assert "--budget-usd" in http.post("/v1/runs", json=order).json()["error"]
        order |= {"evidence": [pages], "budget_usd": "1"}
        run = f"/v1/runs/{http.post('/v1/runs', json=order).json()['id']}"
        assert http.get(f"{run}/report").status_code == 409
        wait_until(lambda: http.get(run).json()["state"] != "running")
        status = http.get(run).json()
        assert (status["state"], status["done"], status["total"]) == ("complete", 4, 4)
        assert http.get(f"{run}/report").json()["cost_usd"] == status["cost_usd"] != "0"


def test_the_containers_own_variable_is_refused_from_a_user(tmp_path):
    flags = ("--out", tmp_path / "run")
    said = echo_exam("run", "memx", *flags, env={"ECHO_RUNTIME": "local"}, code=2)
    assert "--runtime" in said.text


def test_a_second_file_is_refused_and_not_taken_for_the_first():
    said = echo_exam("run", "own", "--replies", "a.csv", "--replies=b.csv", code=2)
    assert "--replies is given twice" in said.text


@pytest.mark.parametrize("group", [(), ("guard",)])
def test_no_command_is_cut_short_in_the_help(group):
    listed = echo_exam(*group, "--help", env={"COLUMNS": "80"}).text.partition("Commands:")[2]
    assert listed
    assert "..." not in listed
