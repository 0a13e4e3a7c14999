"""The shipped plan, whole, against loopback stand-ins for OpenRouter and Wikipedia."""

import csv
import re
from collections import Counter
from decimal import Decimal

from echo_orchestrator.plan_files import read_plan
from fakes.provider import KEY, FakeProvider
from fakes.server import serving
from fakes.wikipedia import FakeWikipedia
from support.kit import counts, echo_exam, receipts, report


def test_four_models_sit_350_questions_with_no_call_for_echo(shared_data, tmp_path):
    with (shared_data / "qa" / "simple_qa_test_set.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    pages = [
        {"title": f"Page {n}", "text": f"{row['problem']} {row['answer']}."}
        for n, row in enumerate(rows[::8])
    ]
    known = {row["problem"].strip(): row["answer"] for row in rows[::8]}

    def answer(body):
        prompt = body["messages"][-1]["content"]
        question = re.search(r"^Question: (.*)", prompt, re.MULTILINE)[1].strip()
        return "Answer: B" if "\nB. " in prompt else known.get(question, "Answer: 987654")

    names = [model.spec.removeprefix("openrouter/") for model in read_plan("exam-a").plan.models]
    prices = {name: (f"{n}e-8", f"{n}e-7") for n, name in enumerate(names, 1)}
    provider = FakeProvider(answer, prices=prices, key=KEY)
    out = tmp_path / "run"
    with serving(provider) as openrouter, serving(FakeWikipedia(pages)) as wikipedia:
        env = {
            "OPENROUTER_BASE_URL": f"{openrouter}/api/v1",
            "OPENROUTER_API_KEY": KEY,
            "ECHO_WIKIPEDIA_URL": f"{wikipedia}/w/api.php",
        }
        echo_exam("run", "exam-a", "--data", shared_data, "--budget-usd", 2, "--out", out, env=env)

    # SimpleQA and MMLU-Pro have a call for M and one for M+R; GSM8K has one for M.
    assert Counter(call["model"] for call in provider.calls) == dict.fromkeys(names, 2 * 300 + 50)
    assert [call["model"] for call in provider.calls[::650]] == names
    assert sum(r["key"].endswith("/search") for r in receipts(out, "receipt")) == 300
    found = report(out)
    assert (found["status"], found["standing"]) == ("complete", "preregistered")
    assert Decimal(found["cost_usd"]) == provider.billed_usd
    assert len(found["results"]) == 4 * (4 + 4 + 2)
    assert sum(counts(out, "M")) == 4 * 350
    assert counts(out, "M+ECHO") == (0, 0, 4 * 50, 0)
    assert counts(out, "M+R+ECHO")[0] > 0
    assert found["gate"]["green"]
    assert any("mmlu" in line.lower() for line in found["declarations"])
    echo_exam("audit", out)
