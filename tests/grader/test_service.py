import httpx
import pytest

from echo_core.errors import InputError
from echo_core.grader import Attempt, Case, GraderClient
from echo_grader.app import create_app

pytestmark = pytest.mark.anyio


@pytest.fixture
async def grader():
    async with httpx.AsyncClient(transport=httpx.ASGITransport(create_app("token"))) as http:
        yield GraderClient(http, "http://grader", "token")


async def test_batches_come_back_in_order(grader):
    cases = [Case(question="?", answer=str(n), gold=("1000",), kind="number") for n in range(1002)]
    grades = await grader.grade("match-2", cases)
    assert [n for n, graded in enumerate(grades) if graded.grade == "correct"] == [1000]


async def test_reading_takes_no_gold(grader):
    attempts = [
        Attempt(question="?", answer=answer, kind="choice", options=("red", "green"))
        for answer in ("Answer: B", "I don't know")
    ]
    assert [one.answer for one in await grader.read("match-2", attempts)] == ["green", None]


@pytest.mark.parametrize(
    ("kind", "gold", "cause"),
    [("choice", "C", "no option"), ("number", "many", "not one number"), ("short", " ", "empty")],
)
async def test_a_gold_that_cannot_be_graded_is_refused(grader, kind, gold, cause):
    case = Case(question="Why?", answer="", gold=(gold,), kind=kind, options=("red", "green"))
    with pytest.raises(InputError, match=f"Why.*{cause}"):
        await grader.grade("match-2", [case])


@pytest.mark.parametrize(
    ("kind", "gold", "reply", "by_match", "by_includes"),
    [
        ("short", "The Hague", "hague!", "correct", "correct"),
        ("short", "Lisbon", "It was not Lisbon; it was Porto.", "incorrect", "correct"),
        ("short", "March 4, 1921", "4 March 1921", "correct", "incorrect"),
        ("short", "Lisbon", "<think>Lisbon</think>Porto", "incorrect", "incorrect"),
        ("short", "No", "I don’t know.", "not_attempted", "not_attempted"),
        ("short", "?", "Porto", "incorrect", "incorrect"),
        ("number", "8", "Answer: 48", "incorrect", "incorrect"),
        ("choice", "A", "Answer: B", "incorrect", "incorrect"),
    ],
)
async def test_the_grader_named_is_the_one_used(grader, kind, gold, reply, by_match, by_includes):
    case = Case(question="?", answer=reply, gold=(gold,), kind=kind, options=("red", "green"))
    grades = [(await grader.grade(name, [case]))[0].grade for name in ("match-2", "includes-2")]
    assert grades == [by_match, by_includes]
