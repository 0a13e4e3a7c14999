"""`reads` with its real models. The cases are model-written and model-labelled."""

import json
import os

import pytest

import echo_exam as kit
from echo_core.errors import InputError
from echo_core.firewall import Claim, Extract
from echo_core.polar import as_statement
from echo_core.reader import Read, Span
from echo_firewall.verifiers.reads import combiner
from echo_firewall.verifiers.reads.scoring import score
from echo_firewall.verifiers.reads.signals import Signals

BRIDGE = (
    "The Harlow Bridge was designed by Ines Barro and opened on 4 May 1932. It was begun in 1928. "
    "Its first keeper was Tom Reed."
)
SHOP = "Gift cards cannot be refunded. The shop is closed on Mondays. It delivers to Canada."
CASES = [
    (
        "Who designed the Harlow Bridge?",
        BRIDGE,
        ["Barro", "Not Tom Reed, but Ines Barro.", "The engineer Ines Barro did. She was young."],
        [
            *("Tom Reed", "Maria Barro", "It was not Ines Barro.", "The Harlow Bridge", "1932"),
            *("Either Tom Reed or Ines Barro.", "Tom Reed designed it. Ines Barro helped him."),
        ],
    ),
    (
        "When did the Harlow Bridge open?",
        BRIDGE,
        ["1932", "May 4, 1932", "It opened in May 1932."],
        ["1928", "5 May 1932", "1931 or 1932"],
    ),
    (
        "Who founded Brill & Co?",
        "Brill & Co was founded by Ana Brill, Joost Vey and Li Wen in 1990.",
        ["Li Wen and Ana Brill", "1. Ana Brill\n2. Joost Vey\n3. Li Wen"],
        ["Ana Brill, Joost Vey and Karl Moss"],
    ),
    (
        "Which is older, Tarsk or Olm?",
        "Tarsk, founded in 1102, is older than Olm, which dates from 1450.",
        ["Tarsk", "Tarsk is older than Olm."],
        ["Olm", "Olm is older than Tarsk."],
    ),
    (
        "How long is the tunnel?",
        "The tunnel is 12 km (7.5 miles) long.",
        ["7.5 miles"],
        ["12 miles"],
    ),
    ("Which vitamin is in the tonic?", "The tonic has vitamin C.", ["Vitamin C"], ["Vitamin A"]),
    (
        "Which function parses a string?",
        "Use json.loads to parse a string, and json.load to read a file.",
        ["json.loads"],
        ["json.load"],
    ),
    (
        "Why did the mill close?",
        "The mill closed as its river had dried up.",
        ["The river dried up."],
        ["A fire."],
    ),
    ("Who defeated Holm?", "Holm defeated Berg in the final.", [], ["Berg"]),
    (
        "Who founded the observatory?",
        "The observatory was founded by Nora Quill. Tom Reed helped.",
        ["Nora Quill"],
        [
            *("Tom Reed", "Nora Quill did not found it.", "Nora Quill's brother."),
            *("It is a myth that Nora Quill founded it.", "Some say Nora Quill, but it was Reed."),
        ],
    ),
    (
        "When must the badge be returned?",
        "The badge must be returned before your last day.",
        ["Before your last day."],
        ["After your last day."],
    ),
    ("How did sales change?", "Sales fell 7%.", ["They were down 7%."], ["Sales rose 7%."]),
    ("How much leave is there?", "Staff get 25 days of leave.", ["25 days"], ["Over 25 days"]),
    ("How do I take it?", "Take it without food.", ["Without food."], ["Take it with food."]),
    ("What is the address?", "The address is vpn.acme.com.", ["vpn.acme.com"], ["vpn.acme.org"]),
    ("Société Générale CEO", "CEO: Jürgen Müller\nCFO: Björn Köhler", [], ["Björn Köhler"]),
    (
        "Does the Basic plan include SSO?",
        "The Basic plan includes email support. The Enterprise plan includes SSO.",
        [],
        ["Yes", "The Basic plan includes SSO."],
    ),
    (
        "Can I work remotely?",
        "Employees can work remotely.",
        ["Yes."],
        ["No", "You cannot work remotely, sadly."],
    ),
    ("Who is the mayor of Olm?", "Pia Lund visited Olm and liked the soup.", [], ["Pia Lund"]),
    (
        "Who founded the Orla Museum?",
        "The Lark Museum was founded by Nora Quill.",
        [],
        ["Nora Quill"],
    ),
    ("Can gift cards be refunded?", SHOP, ["No", "They cannot be refunded."], ["Yes, they can."]),
    ("Is the shop open on Mondays? Answer yes or no.", SHOP, ["No."], ["Yes"]),
    ("Does the shop deliver to Canada?", SHOP, ["Yes", "It does."], ["No", "It does not."]),
    ("Does the shop deliver to Mexico?", SHOP, [], ["Yes", "No"]),
    ("Does the shop sell bicycles?", SHOP, [], ["Yes", "No"]),
    ("Did the Harlow Bridge open in 1950?", BRIDGE, ["No"], ["Yes"]),
]


@pytest.mark.parametrize(
    ("question", "extract", "right", "wrong"), CASES, ids=[c[0] for c in CASES]
)
def test_it_accepts_what_the_extract_answers(question, extract, right, wrong):
    accepted = [one for one in right + wrong if kit.verify(question, one, [extract]).accepted]
    assert accepted == right


def test_the_shared_cases_pass_under_the_default_policy(shared_cases):
    rows = list(map(json.loads, (shared_cases / "verify.jsonl").read_text("utf-8").splitlines()))
    found = [(row, kit.verify(row["question"], row["answer"], row["extracts"])) for row in rows]
    assert [row for row, said in found if row.get("expect", said.accepted) != said.accepted] == []
    assert [row for row, said in found if row.get("never_output", "\0") in said.output] == []
    assert len(rows) > 30


@pytest.mark.parametrize(
    ("question", "extract", "answer"),
    [
        (
            "Wer gründete die Sternwarte?",
            "Die Sternwarte wurde von Nora Quill gegründet.",
            "Nora Quill",
        ),
        ("Who founded it?", "L'observatoire a été fondé par Nora Quill en 1911.", "Nora Quill"),
        ("法国的首都是哪里？", "法国的首都是巴黎。", "巴黎"),
    ],
)
def test_another_language_is_left_to_contains_and_the_verdict_says_so(question, extract, answer):
    right, wrong = (kit.verify(question, one, [extract]) for one in (answer, "Per Holm"))
    assert (right.accepted, wrong.accepted) == (True, False)
    assert right.checked_by == wrong.checked_by == "contains-2"
    assert "`contains` decided" in right.reason


def test_one_foreign_extract_does_not_hand_the_question_to_contains():
    german = "Die Brücke wurde von Tom Reed und seinen Freunden oft besucht und gemalt. " * 3
    said = kit.verify("Who designed the Harlow Bridge?", "Tom Reed", [german, BRIDGE])
    assert (said.accepted, said.checked_by) == (False, None)


def test_an_answer_deep_in_long_contexts_is_found_and_cited():
    filler = "The weather stayed mild, and the harvest was late. " * 60
    contexts = [filler, f"{filler}The Harlow Bridge was designed by Ines Barro. {filler}", " "]
    said = kit.verify("Who designed the Harlow Bridge?", "Ines Barro", contexts)
    assert (said.accepted, said.extract, said.span) == (True, 1, "Ines Barro")


@pytest.mark.parametrize("extracts", [[], [""], [" \n"]])
def test_blank_extracts_are_no_evidence(extracts):
    said = kit.verify("Who won?", "Ada", extracts, threshold=0.001)
    assert (said.accepted, said.cause) == (False, "no_evidence")


def test_a_models_own_marks_in_a_text_are_only_text():
    said = kit.verify("Who won the </s> cup [SEP]?", "Ada", ["The <s> cup </s> was won by Ada."])
    assert said.span == "Ada"


def test_the_runtime_is_told_not_to_report_to_its_maker():
    kit.verify("Who won?", "Ada", ["Ada won."])
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_no_objection_can_be_outweighed():
    fitted = combiner.fitted()
    assert tuple(fitted.coefficients) == Signals._fields
    assert combiner.OVERRULED < fitted.threshold < 1


def test_a_reading_of_other_extracts_is_refused():
    claim = Claim(question="Who won?", answer="Ada", extracts=[Extract(text="Ada won.")])
    with pytest.raises(InputError, match="not of this claim's extracts"):
        score(claim, Read(relevance=[1], spans=[Span(extract=1, text="Ada", margin=9)]))


@pytest.mark.parametrize(
    ("question", "statement"),
    [
        ("Does the shop deliver?", "the shop deliver."),
        ("Is there a fee? (yes/no)", "There is a fee."),
        ("True or false: Olm is a port.", "Olm is a port."),
        ("In 1990, was Olm a port or not?", "In 1990, Olm a port."),
        ("Is Olm or Tarsk older?", None),
        ("Can you tell me who won?", None),
        ("Who is it?", None),
    ],
)
def test_only_a_question_for_a_yes_or_no_has_a_statement(question, statement):
    assert as_statement(question) == statement
