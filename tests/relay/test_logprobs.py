"""What a receipt keeps of a reply's log-probabilities."""

import json

import pytest

from echo_relay.fields import parse
from echo_relay.logprobs import summary
from fakes.provider import token

THOUGHT = [token("<think>", -1), token("Lyon or Paris", -1), token("</think>", -1)]
PARIS = [token("Par", -0.5), token("is", -0.25)]
HALVES = [{"token": "?", "bytes": [byte], "logprob": -0.375} for byte in "é".encode()]


def read(text, entries, top=0, **message):
    choice = {"message": message, "logprobs": {"content": entries}}
    return summary(parse(json.dumps(choice).encode()), text, top, str)


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        ("Paris", PARIS),
        ("Paris", [*PARIS, token("<|im_end|>", -3)]),
        ("Paris", [*PARIS, token("", -3)]),
        ("Paris", [*THOUGHT, token("\n\n", -1), *PARIS]),
        ("Paris", [token("Surely Paris.", -1), *PARIS]),
        ("<think>Lyon or Paris</think>Paris", THOUGHT + PARIS),
        ("In Paris", [*THOUGHT, token("In", -0.5), token("ĠParis", -0.25)]),
        ("é", HALVES),
    ],
)
def test_only_the_answers_tokens_count(text, entries):
    found = read(text, entries)
    assert (found.tokens, found.total, found.first) == (2, -0.75, ())


@pytest.mark.parametrize("value", [None, float("nan"), float("-inf"), "-1", True, 0.5])
def test_one_token_without_a_number_spoils_all(value):
    assert read("Paris", [PARIS[0], token("is", value)]) is None


@pytest.mark.parametrize("entries", [None, [], "many"])
def test_none_is_not_a_certainty(entries):
    assert read("Paris", entries) is None


def test_those_of_thoughts_or_of_a_part_are_not_the_answers():
    assert read("", THOUGHT[:2]).tokens == 0
    assert read("<think>Lyon or Paris", THOUGHT[:2]).tokens == 0
    assert read("Paris", PARIS[:1]).tokens == 0
    assert read("Paris", [token("Let me think", -1)], reasoning="Let me think").tokens == 0


def test_the_first_token_is_the_first_after_thoughts_and_markup():
    entries = [*THOUGHT, token("**", -1), token("True", -0.5, false=-1), token("**", 0)]
    assert read("**True**", entries, top=5).first == (("True", -0.5), ("false", -1))
