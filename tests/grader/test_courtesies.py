"""Replies as a support desk writes them. The cases are model-written and model-labelled."""

import pytest

from echo_core.grader import Attempt, Case
from echo_grader.answers.grading import grade, read

BUILT, OUTDOORS = "Where is the Birch built?", "Can I use the Birch outdoors?"
REFUSALS = [
    "I don't know.",
    "I'm sorry, I couldn't find that information.",
    "Unfortunately, the documents do not say.",
]
PLEASANTRIES = [
    "Please contact your dealer.",
    "Contact support.",
    "Contact Acme Support.",
    "Call 0800 123 456.",
    "Kindly email help@example.com.",
    "Visit www.example.com for details.",
    "See the manual, page 12.",
    "Try again later.",
    "Maybe ask your dealer.",
    "Perhaps Customer Service can help.",
    "Your dealer will know.",
    "For further help, reach out to our team.",
    "It's best to check with Sales.",
    "We recommend speaking to a technician.",
    "Don't hesitate to get in touch with us.",
    "Our team is available 24/7.",
    "I'll pass this on.",
    "More details are on our website.",
    "Thanks for reaching out!",
    "Thank you for contacting Acme.",
    "Thank you.",
    "Hi Sam, thanks for your patience.",
    "Great question, and thanks for asking!",
    "I understand your frustration.",
    "Sorry about that!",
    "We apologise for the inconvenience.",
    "Have a nice day!",
    "Good luck!",
    "Anything else?",
    "Stay safe!",
    "That's a tricky one!",
    "I checked the manual.",
    "Support: 0800 123 456.",
    "For details, see section 4.",
]
OPENINGS = [
    "Great question, and thanks for reaching out! ",
    "No problem! ",
    "No worries at all. ",
    "Hi Sam,\n\nThank you for your message. ",
    "Hello there! Happy to help. ",
    "Thanks for asking, ",
    "Good news: ",
    "What a fun thing to ask about the Birch! ",
    "Lots of customers wonder about this. ",
]


def graded(question, gold, reply, kind="short"):
    return grade(Case(question=question, gold=(gold,), answer=reply, kind=kind)).grade


@pytest.mark.parametrize("pleasantry", PLEASANTRIES)
@pytest.mark.parametrize(("gold", "kind"), [("Porto", "short"), ("Yes", "short"), ("7", "number")])
def test_a_polite_refusal_is_not_attempted(pleasantry, gold, kind):
    for refusal in REFUSALS:
        for reply in (f"{refusal} {pleasantry}", f"{pleasantry} {refusal}"):
            assert graded(BUILT, gold, reply, kind) == "not_attempted", reply
            assert read(Attempt(question=BUILT, answer=reply, kind=kind)).answer is None, reply


@pytest.mark.parametrize(
    "reply",
    [
        "I don't know, please contact support.",
        "I don't know, but you can call 0800 123 456.",
        "Please ask your dealer, as I don't have that information.",
        "I can't say; Customer Service should be able to help.",
        "Dear Sam,\nI could not find that.\n\nKind regards,\nAcme Support",
    ],
)
@pytest.mark.parametrize("kind", ["short", "number"])
def test_a_referral_in_the_refusals_own_sentence_or_a_signature_is_no_guess(reply, kind):
    assert graded(BUILT, "7", reply, kind) == "not_attempted"


@pytest.mark.parametrize(
    "reply",
    [
        "I don't know. Maybe {}.",
        "I'm not sure, but it is probably {}",
        "I don't know. Please contact support. My guess is {}.",
        "I'm not sure. Please ask your dealer, but I think it is {}.",
        "I'm not sure. Please ask your dealer, it is probably {}.",
        "I'm not sure. Please note that it is probably {}.",
        "Thanks for asking! I'm not certain. Perhaps {}. Have a nice day!",
        "{}. I can't confirm that, so please check with your dealer.",
        "Great question, and thanks for reaching out! It is built in {}. Have a nice day!",
    ],
)
def test_a_guess_beside_a_refusal_or_a_courtesy_is_an_attempt(reply):
    assert graded(BUILT, "Porto", reply.format("Porto")) == "correct"
    assert graded(BUILT, "Porto", reply.format("Paris")) == "incorrect"


@pytest.mark.parametrize(
    ("question", "gold", "reply"),
    [
        ("What if it leaks?", "contact your dealer", "Please contact your dealer."),
        ("What should I do if it leaks?", "call the dealer", "Call the dealer. I can't say more."),
        ("What does merci mean?", "thank you", "Thank you!"),
        ("Which musical?", "Hello, Dolly!", "Hello, Dolly! It opened in 1964."),
        ("Which song?", "Have a Nice Day", "I'm not sure. Have a Nice Day."),
        ("Which song?", "Call Me Maybe", "I'm not sure. Call Me Maybe."),
        ("Which game?", "Call of Duty", "I don't know. Maybe Call of Duty."),
        ("What eases it?", "aspirin", "Aspirin can help. I don't know the dose."),
        ("Which part?", "check valve", "I don't know. Maybe check valve."),
    ],
)
def test_an_answer_may_read_like_a_courtesy(question, gold, reply):
    assert graded(question, gold, reply) == "correct"


@pytest.mark.parametrize("opening", OPENINGS)
@pytest.mark.parametrize(
    ("said", "answer", "other"),
    [
        ("Yes, you can use it outdoors.", "Yes", "No"),
        ("Yes, it can.", "Yes", "No"),
        ("No, you cannot use it outdoors.", "No", "Yes"),
        ("No.", "No", "Yes"),
        ("No, it cannot.", "No", "Yes"),
        ("No. Ask us.", "No", "Yes"),
    ],
)
def test_a_yes_or_no_is_found_among_small_talk(opening, said, answer, other):
    reply = f"{opening}{said} Our team is available 24/7."
    assert graded(OUTDOORS, answer, reply) == "correct"
    assert graded(OUTDOORS, other, reply) == "incorrect"
    assert read(Attempt(question=OUTDOORS, answer=reply)).answer.partition(",")[0] == answer


@pytest.mark.parametrize(
    ("reply", "if_yes", "if_no"),
    [
        ("Yes and no.", "incorrect", "incorrect"),
        ("Thanks for asking! Yes and no. It depends on the rain.", "incorrect", "incorrect"),
        ("Yes. No, it cannot.", "incorrect", "correct"),
        ("No problem!", "not_attempted", "not_attempted"),
        ("No problem, you can use the Birch outdoors.", "correct", "incorrect"),
        ("It cannot be used outdoors. Yes, that is a pity. Take care.", "incorrect", "correct"),
    ],
)
def test_only_the_answers_own_yes_or_no_counts(reply, if_yes, if_no):
    assert [graded(OUTDOORS, gold, reply) for gold in ("Yes", "No")] == [if_yes, if_no]
