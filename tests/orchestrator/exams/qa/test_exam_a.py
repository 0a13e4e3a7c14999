"""The shipped plan against loopback stand-ins for OpenRouter and Wikipedia."""

import csv
import re
from collections import Counter
from decimal import Decimal
from itertools import groupby

import pytest

from echo_orchestrator.inputs.plan_files import read_plan
from echo_orchestrator.options import Options
from echo_orchestrator.runs.start import write_first_run
from fakes.provider import KEY, FakeProvider
from fakes.server import serving
from fakes.wikipedia import FakeWikipedia
from support.kit import counts, echo_exam, receipts, report

pytestmark = pytest.mark.usefixtures("stranger")


def test_the_plan_is_preregistered_with_350_questions(shared_data, tmp_path):
    run = write_first_run(read_plan("exam-a"), Options(plan="exam-a", data=shared_data), tmp_path)
    banks = Counter(item.bank for item in run.read_items())
    assert (run.frozen.standing, sum(banks.values()), banks["gsm8k"]) == ("preregistered", 350, 50)


@pytest.mark.parametrize(
    ("flags", "searched", "sums", "standing"),
    [
        pytest.param(["--limit", 10], 20, 10, "exploratory", id="its start"),
        pytest.param([], 300, 50, "preregistered", id="whole", marks=pytest.mark.thorough),
    ],
)
def test_four_models_sit_it_with_no_call_for_echo(
    shared_data, tmp_path, flags, searched, sums, standing
):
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
        order = ["--data", shared_data, "--budget-usd", 2, "--out", out]
        echo_exam("run", "exam-a", *flags, *order, env=env)

    # SimpleQA and MMLU-Pro have a call for M and one for M+R; GSM8K has one for M.
    calls = 2 * searched + sums
    assert Counter(call["model"] for call in provider.calls) == dict.fromkeys(names, calls)
    # The gate's bank with every model, cheapest first, and then the controls.
    assert [name for name, _ in groupby(call["model"] for call in provider.calls)] == names * 2
    assert sum(r["key"].endswith("/search") for r in receipts(out, "receipt")) == searched
    found = report(out)
    assert (found["status"], found["standing"]) == ("complete", standing)
    assert Decimal(found["cost_usd"]) == provider.billed_usd
    assert len(found["results"]) == 4 * (4 + 4 + 2)
    assert sum(counts(out, "M")) == 4 * (searched + sums)
    assert counts(out, "M+ECHO") == (0, 0, 4 * sums, 0)
    assert counts(out, "M+R+ECHO")[0] > 0
    assert found["gate"]["green"]
    assert any("mmlu" in line.lower() for line in found["declarations"])
    echo_exam("audit", out)
