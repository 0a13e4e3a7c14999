import pytest

from echo_core.firewall import Extract
from echo_orchestrator.exams.qa.lost import Lost, holds_gold
from echo_orchestrator.exams.qa.plan import Arm
from echo_orchestrator.exams.qa.records import Item
from support.records import bank, findings, plan, records


def item(*gold, **fields):
    return Item(**{"id": "q/0", "bank": "q", "kind": "short"} | fields, question="?", gold=gold)


@pytest.mark.parametrize(
    ("gold", "text", "found"),
    [
        ("Lima", "The capital is LIMA.", True),
        ("Lima", "Limatown is not it.", False),
        ("Soren Muller", "by Søren Müller's hand", True),
        ("Łódź", "born in Lodz", True),
        ("Nora Quill", "Quill, Nora J., wrote it", True),
        ("Nora Quill", "Nora Reis wrote it, and later met Ada Quill", False),
        ("the Bank of England", "England's bank", True),
        ("The Who", "a song by The Who", True),
        ("USA", "made in the U.S.A.", True),
        ("Jean-Paul", "Jean Paul", True),
        ("December 14, 1972", "on the 14th of December 1972", True),
        ("4 Sept. 1972", "launched 1972-09-04", True),
        ("December 14, 1972", "on 15 December 1972", False),
        ("1200", "some 1,200 people", True),
        ("200", "some 1,200 people", False),
        ("3", "3.5 metres", False),
        ("3", "Three seasons", True),
        ("150 (acceptable range: 148 to 152)", "It is 150 long.", True),
        ("北京", "首都是北京市", True),
        ("北京", "首都是南京市", False),
        ("Москва", "Столица — МОСКВА", True),
        ("No.", "There is no bridge.", None),
        ("…", "Well…", None),
    ],
)
def test_a_gold_answer_is_found_however_it_is_written(gold, text, found):
    assert holds_gold(item(gold), [Extract(text="Other words."), Extract(text=text)]) is found


def test_any_gold_counts_in_one_extract_with_its_title():
    titled = [Extract(title="Nora Quill", text="She wrote it.")]
    assert holds_gold(item("Ada", "Nora Quill"), titled)
    assert not holds_gold(item("Nora Quill"), [Extract(text="Nora"), Extract(text="Quill")])
    choice = {"kind": "choice", "options": ("Ada Reis", "Nora Quill")}
    assert [holds_gold(item(letter, **choice), titled) for letter in "AB"] == [False, True]
    assert holds_gold(item("Nora Quill", grading="rubric"), titled) is None


def test_a_lost_answer_is_the_fault_of_search_or_of_the_verifier():
    arms = (Arm.M, Arm.M_ECHO)
    played = records("cn " * 10 + "cc in ce", arms=arms)
    changes = [{"extracts": ()}] + [{"item": item("Cusco", bank="facts")}] * 2
    changes += [{"item": item(bank="facts")}] * 3
    played[:6] = (one.model_copy(update=new) for one, new in zip(played, changes, strict=False))
    (compared,) = findings(plan(banks=[bank(arms=arms)]), played).comparisons
    assert compared.screening.lost == Lost(
        no_evidence=1, not_found=2, unknown=3, refused=4, other=0
    )


def test_extracts_that_an_arm_never_saw_are_not_its_evidence():
    arms = (Arm.M, Arm.M_R, Arm.M_ECHO)
    found = findings(plan(banks=[bank(arms=arms)]), records("ccn", arms=arms))
    assert (found.comparisons[-1].screening.lost.no_evidence, found.policies) == (1, ())
