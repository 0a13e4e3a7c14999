from decimal import Decimal

import pytest
from starlette.responses import Response

from echo_orchestrator.inputs.plan_files import read_plan
from fakes import refusals
from fakes.provider import KEY, in_flight
from fakes.server import serving
from fakes.wikipedia import FakeWikipedia, Fault
from support.kit import echo_exam

MODELS = [model.spec.removeprefix("openrouter/") for model in read_plan("exam-a").plan.models]


@pytest.fixture
def wiki(provider, monkeypatch):
    provider.answer = lambda _: "OK"
    provider.prices = dict.fromkeys(MODELS, ("0.000003", "0.000015"))
    wiki = FakeWikipedia([{"title": "Penicillin", "text": "Fleming discovered penicillin."}])
    hub = Response(headers={"x-repo-commit": "0" * 40, "etag": '"1"'})
    with serving(wiki) as wiki_url, serving(hub) as hub_url:
        monkeypatch.setenv("ECHO_WIKIPEDIA_URL", f"{wiki_url}/w/api.php")
        monkeypatch.setenv("HF_ENDPOINT", hub_url)
        yield wiki


def test_without_the_order_nothing_is_called(provider, wiki):
    echo_exam("doctor")
    assert not provider.requests + wiki.requests


def test_each_service_is_tried_once_for_under_a_cent(provider, wiki):
    provider.prices[MODELS[-1]] = ("0.0001", "0.0005")
    provider.faults = [None, in_flight(5)]
    text = echo_exam("doctor", "--live").stdout
    assert [body["model"] for body in provider.calls] == MODELS[:-1]
    assert 0 < provider.billed_usd < Decimal("0.01")
    for said in (
        "was not called",
        "would sit out",
        "1 extract",
        "has openai/gsm8k",
        "Nothing found",
    ):
        assert said in text


def test_it_names_all_that_would_stop_a_run(provider, wiki, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
    provider.refuses = refusals.OPENAI
    provider.faults = [None, refusals.SPENDING_LIMIT]
    wiki.faults.append(Fault(status=403))
    models = [f"--model=openai/{name}@{provider.url}" for name in MODELS[:2]]
    text = echo_exam("doctor", "--live", *models, code=2).text
    tried, _, problems = text.partition("This would stop a run:")
    assert "It refuses temperature, which a run leaves out." in tried
    assert "API usage limits" in problems
    assert "403" in problems
    assert KEY not in text
