import json

import pytest

from fakes.server import serving
from fakes.wikipedia import FakeWikipedia, Fault
from support.kit import counts, echo_exam, keeper, lighthouses, receipts, report

PAID = ["--budget-usd", 1]


def searches(folder):
    return [line for line in receipts(folder, "reserve") if line["key"].endswith("/search")]


def test_a_rerun_is_the_same_exam_without_corpus_cache_or_search(finished_run, provider, tmp_path):
    bare = {"ECHO_CACHE_DIR": str(tmp_path / "no-cache")}
    echo_exam("run", finished_run, *PAID, "--out", tmp_path / "again", env=bare)
    old, new = report(finished_run), report(tmp_path / "again")
    assert new["standing"] == "reproduction"
    assert [new[part] for part in ("results", "gate", "changes")] == [
        old[part] for part in ("results", "gate", "changes")
    ]
    assert set(old["declarations"]) < set(new["declarations"])
    assert len(provider.calls) == 16
    assert searches(finished_run)
    assert not searches(tmp_path / "again")
    assert "The audit passed." in echo_exam("audit", tmp_path / "again", env=bare).text

    other = ["--model", "openrouter/vendor/beta"]
    echo_exam("run", tmp_path / "again", *other, *PAID, "--out", tmp_path / "third", env=bare)
    assert "models: openrouter/vendor/beta" in report(tmp_path / "third")["changes"][-1]
    assert counts(tmp_path / "third", "M+R") == counts(finished_run, "M+R")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [([], "--budget-usd"), ([*PAID, "--limit", 1, "--arm", "M"], "takes no --arm, --limit")],
)
def test_a_rerun_needs_a_new_order_and_keeps_the_science(finished_run, tmp_path, flags, cause):
    assert cause in echo_exam("run", finished_run, *flags, "--out", tmp_path / "x", code=2).text
    assert not (tmp_path / "x").exists()


def test_a_changed_run_is_not_sat_again(run_copy, tmp_path):
    with (run_copy / "items.jsonl").open("a") as file:
        file.write("\n")
    done = echo_exam("run", run_copy, *PAID, "--out", tmp_path / "x", code=1)
    assert "items.jsonl was changed" in done.text


def test_recorded_evidence_keeps_failures_and_refuses_new_questions(provider, tmp_path):
    pages = [
        {"title": f"L{n}x", "text": f"Lighthouse L{n}x was kept by {keeper(n)}."} for n in (1, 2)
    ]
    wiki = FakeWikipedia(pages)

    async def failing_for_one(scope, receive, send):
        if b"l0x" in scope.get("query_string", b"").lower():
            wiki.faults.append(Fault(code="cirrussearch-query-too-long"))
        await wiki(scope, receive, send)

    questions = lighthouses(tmp_path, 5)[:2]
    flags = ["run", "exam-a", *questions, "--model", f"openai/vendor/alpha@{provider.url}"]
    provider.key = None
    first, second = tmp_path / "first", tmp_path / "second"
    with serving(failing_for_one) as url:
        env = {"ECHO_WIKIPEDIA_URL": f"{url}/w/api.php", "ECHO_CONTACT": "lab@example.org"}
        echo_exam(*flags, "--limit", 3, "--concurrency", 1, "--out", first, env=env)

    echo_exam(*flags, "--limit", 3, "--evidence", first, "--out", second)
    assert counts(first, "M+R")[3] == 1
    assert report(second)["results"] == report(first)["results"]
    records = [
        [json.loads(line)["extracts"] for line in (run / "records.jsonl").read_text().splitlines()]
        for run in (first, second)
    ]
    assert any(records[0])
    assert records[0] == records[1]
    done = echo_exam(*flags, "--evidence", first, "--out", tmp_path / "x", code=2)
    assert "never searched 2 of 5 questions" in done.text
