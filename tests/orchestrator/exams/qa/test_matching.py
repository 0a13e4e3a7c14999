"""The matching that `agreement` and `self-consistency` share."""

import pytest

from echo_core.firewall import Claim
from echo_core.grader import Attempt
from echo_grader.answers.grading import read
from echo_orchestrator.exams.qa.verifiers.baselines.matching import gist, match

WHO, WHEN, WHAT = "Who founded the Tarn observatory?", "When did it open?", "What is it?"
CHATTY = "The Tarn observatory was founded by {}, an astronomer. It opened in 1911, on a hill."


def matched(question, *replies, **more):
    readings = [read(Attempt(question=question, answer=reply, **more)) for reply in replies]
    one, other = (
        gist(
            Claim(
                question=question,
                extracts=(),
                options=more.get("options", ()),
                **dict(reading, answer=reading.answer or ""),
            )
        )
        for reading in readings
    )
    assert match(one, other) == match(other, one)
    return match(one, other)


@pytest.mark.parametrize(
    ("question", "one", "other", "share"),
    [
        (WHO, "Nora Quill", CHATTY.format("Nora Quill"), 1),
        (WHO, "Nora Quill", CHATTY.format("Ada Byron"), 0),
        (WHO, CHATTY.format("Nora Quill"), CHATTY.format("Ada Byron"), 0),
        (WHO, "Quill", "nora quill.", 1),
        (WHO, "Nora Quill", "Zebedee Quill", 0),
        (WHO, "José Ortí", "Jose Orti", 1),
        (WHO, "Ada", "<think>Ada?</think>Bo", 0),
        (WHO, "I don't know", "I don't know", 0),
        (WHO, "Charles I", "Charles II", 0),
        (WHO, "鲁迅", "作者是鲁迅", 1),
        (WHEN, "1911-05-04", "It opened on May 4th, 1911.", 1),
        (WHEN, "May 4, 1911", "May 5, 1911", 0),
        (WHAT, "twenty-one", "21.0", 1),
        (WHAT, "1,000", "1000", 1),
        (WHAT, "-5", "5", 0),
        (WHAT, "Vitamin A", "Vitamin D", 0),
        ("Is Ada or Bo older?", "Ada", "Ada", 1),
        ("Is Ada or Bo older?", "Ada", "Bo", 0),
        ("Did it open?", "Yes.", "Yes, it opened in 1911.", 1),
        ("Did it open?", "No, it did not open in 1911.", "Yes, it opened in 1911.", 0),
    ],
)
def test_short_and_chatty_replies_match_by_their_answers(question, one, other, share):
    assert matched(question, one, other) == share


def test_only_the_same_option_matches():
    choice = {"kind": "choice", "options": ("red", "red and blue")}
    assert matched(WHAT, "Answer: A", "Answer: B", **choice) == 0
    assert matched(WHAT, "Answer: B", "(B)", **choice) == 1
