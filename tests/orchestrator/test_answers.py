"""`echo_exam.verify` and `echo_exam.ask`."""

import psutil
import pytest

import echo_exam as kit
from echo_exam import _answers
from support.kit import keeper, lighthouses

QUESTION = "Who kept lighthouse L1x?"


@pytest.fixture
def pages(tmp_path):
    return lighthouses(tmp_path, 3)[-1]


@pytest.mark.anyio
async def test_verify_searches_and_cites_also_inside_an_event_loop(pages):
    said = kit.verify(QUESTION, f"{keeper(1)}, a poet.", evidence=pages)
    assert (said.accepted, said.output, said.unchecked) == (True, keeper(1), "a poet")
    assert said.citation.title == "L1x"
    assert kit.verify(QUESTION, keeper(2), evidence=[pages]).score < said.score < 1


def test_extracts_may_be_one_text_or_objects():
    text = f"Lighthouse L1x was kept by {keeper(1)}."
    for extracts in (text, [kit.Extract(text=text)], [{"text": text, "id": 7, "url": None}]):
        assert kit.verify(QUESTION, keeper(1), extracts=extracts).citation.text == text


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "either extracts"),
        ({"extracts": ["a"], "evidence": "practice"}, "either extracts"),
        ({"extracts": [7]}, "extracts.0.text"),
        ({"extracts": ["a"], "threshold": 2}, "threshold"),
        ({"extracts": ["a"], "threshold": 0.5, "policy": "contains"}, "is a rule"),
        ({"extracts": ["a"], "policy": "raeds"}, "reads"),
        ({"evidence": "nowhere"}, "nowhere"),
    ],
)
def test_bad_input_is_named(given, message):
    with pytest.raises(kit.InputError, match=message):
        kit.verify(QUESTION, "Ada", **given)


def test_ask_keeps_its_services_between_calls_and_replaces_dead_ones(provider, pages):
    def ask():
        said = kit.ask(QUESTION, model="openrouter/vendor/alpha", evidence=pages, budget_usd=1)
        assert (said.output, said.unchecked) == (keeper(1), "who was a poet")
        assert said.citation.title == "L1x"
        (child,) = set(psutil.Process().children()) - others
        return child

    provider.answer = lambda body: f"{keeper(1)}, who was a poet"
    others = set(psutil.Process().children())
    try:
        first = ask()
        assert ask() == first
        first.kill()
        first.wait()
        assert ask() != first
        with pytest.raises(kit.InputError, match="budget"):
            kit.ask(QUESTION, model="openrouter/vendor/alpha", evidence=pages)
    finally:
        _answers._kept.close()
