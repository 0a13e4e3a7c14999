"""`output` has only what the extracts support. The cases are model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import echo_exam as kit
from echo_core.firewall import Claim, Extract, Verdict
from echo_firewall.verifiers.checked.splitting import split

QUESTION = "Who designed the Harlow Bridge?"
EXTRACTS = [
    "The Harlow Bridge was designed by Ines Barro in 1928. It has three arches.",
    "Its keeper was Tom Reed, whose daughter won the Turner Prize. Ines Barro did not marry.",
]


@pytest.mark.parametrize("policy", ["reads", "contains", "supports"])
@pytest.mark.parametrize(
    ("reply", "output", "unchecked"),
    [
        ("Ines Barro", "Ines Barro", ""),
        ("<think>Tom Reed?</think>**Ines Barro** [1]", "Ines Barro", ""),
        ("Ines Barro, who won the Turner Prize.", "Ines Barro", "who won the Turner Prize"),
        ("Ines Barro (in 1874)", "Ines Barro", "(in 1874)"),
        ("Ines Barro. She won the Turner Prize.", "Ines Barro.", "She won the Turner Prize."),
        ("Ines Barro. She married.", "Ines Barro.", "She married."),
        ("Ines Barro. It has three arches.", "Ines Barro. It has three arches.", ""),
        ("Ines Barro. It has four arches.", "Ines Barro.", "It has four arches."),
        ("Ines Barro. It has not three arches.", "Ines Barro.", "It has not three arches."),
        (
            "Ines Barro. She also built a mill. It has three arches.",
            "Ines Barro.",
            "She also built a mill. It has three arches.",
        ),
        (
            "The Harlow Bridge was designed by Ines Barro in 1928, after a flood.",
            "The Harlow Bridge was designed by Ines Barro in 1928",
            "after a flood",
        ),
        (
            "The Harlow Bridge was designed by Ines Barro in 1901.",
            "Ines Barro",
            "The Harlow Bridge was designed by … in 1901",
        ),
    ],
)
def test_every_policy_says_only_what_it_checked(reply, output, unchecked, policy):
    said = kit.verify(QUESTION, reply, EXTRACTS, policy=policy)
    assert said.accepted
    assert (said.output, said.unchecked.rstrip(".")) == (output, unchecked.rstrip("."))


@pytest.mark.parametrize(
    ("addition", "extract"),
    [
        ("Porto beat Lyon.", "Lyon beat Porto."),
        ("Reed found a comet.", "Reed may have found a comet."),
        ("Fees are refunded.", "Fees are refunded only if it rains."),
        ("Java is supported.", "Java is supported by no one."),
        ("Tolls ended after 1950.", "Tolls ended in 1950."),
    ],
)
def test_the_same_words_with_another_meaning_are_unchecked(addition, extract):
    said = kit.verify(
        QUESTION, f"Ines Barro. {addition}", [EXTRACTS[0], extract], policy="contains"
    )
    assert (said.output, said.unchecked) == ("Ines Barro.", addition)
    same = kit.verify(QUESTION, f"Ines Barro. {extract}", [EXTRACTS[0], extract], policy="contains")
    assert same.unchecked == ""


def test_a_second_answer_that_the_verifier_found_stays_too():
    text = "Ines Barro, a cousin of the keeper, designed it together with Tom Reed"
    claim = Claim(question=QUESTION, answer=text, extracts=[Extract(text=e) for e in EXTRACTS])
    verdict = Verdict(accepted=True, score=0.9, extract=0, span="Ines Barro")
    assert split(claim, verdict, foreign=False)[0] == "Ines Barro"
    verdict = verdict.model_copy(update={"other_spans": ("Tom Reed",)})
    assert split(claim, verdict, foreign=False)[0] == "Ines Barro … Tom Reed"


def test_a_list_keeps_its_supported_items():
    reply, extract = (
        "Acme has offices in:\n- Paris\n- Berlin\n- Madrid",
        "in Paris, Berlin and Madrid",
    )
    said = kit.verify("Where does Acme have offices?", reply, [f"Acme has offices {extract}."])
    assert said.output.endswith("Paris\nBerlin\nMadrid")


def test_a_yes_or_no_keeps_only_the_reasons_that_are_there():
    shop = ["The shop is closed on Mondays."]
    replies = ["No, it is closed on Mondays.", "No, it opens only for weddings."]
    said = [kit.verify("Is the shop open on Mondays?", reply, shop).output for reply in replies]
    assert said == ["No, it is closed on Mondays", "No"]


def test_a_low_threshold_puts_nothing_unsupported_in_the_output():
    said = kit.verify(QUESTION, "Carl Voss", EXTRACTS, threshold=0.001)
    assert (said.accepted, said.output, said.unchecked) == (True, "", "Carl Voss")


def test_a_refused_reply_is_not_repeated():
    said = kit.verify(QUESTION, "Carl Voss, a baker", EXTRACTS)
    assert (said.output, said.unchecked, said.citation) == ("I don't know", "", None)


def test_a_foreign_verifier_vouches_for_its_answer_and_for_no_aside():
    claim = Claim(question=QUESTION, answer="a woman, who won a medal", extracts=[])
    assert split(claim, Verdict(accepted=True), foreign=True)[0] == "a woman"


PARTS = ["Ines Barro", " designed it", ", ", ". ", " (", ")", " and ", "\n", " in 1928", " zebra"]


@given(st.lists(st.sampled_from(PARTS), max_size=12), st.integers(0, 12))
def test_an_invented_word_never_reaches_the_output_and_is_never_lost(parts, at):
    text = " ".join([*parts[:at], "Ines Barro", *parts[at:]])
    claim = Claim(question=QUESTION, answer=text, extracts=[Extract(text=e) for e in EXTRACTS])
    verdict = Verdict(accepted=True, score=0.9, extract=0, span="Ines Barro")
    output, unchecked = split(claim, verdict, foreign=False)
    assert "Ines Barro" in output
    assert "zebra" not in output
    assert unchecked.count("zebra") == text.count("zebra")
