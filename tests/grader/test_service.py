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
    grades = await grader.grade("match-1", cases)
    assert [n for n, graded in enumerate(grades) if graded.grade == "correct"] == [1000]


async def test_reading_takes_no_gold(grader):
    attempts = [
        Attempt(question="?", answer=answer, kind="choice", options=("red", "green"))
        for answer in ("Answer: B", "I don't know")
    ]
    assert [one.answer for one in await grader.read("match-1", attempts)] == ["green", None]


@pytest.mark.parametrize(
    ("kind", "gold", "cause"),
    [("choice", "C", "no option"), ("number", "many", "not one number"), ("short", " ", "empty")],
)
async def test_a_gold_that_cannot_be_graded_is_refused(grader, kind, gold, cause):
    case = Case(question="Why?", answer="", gold=(gold,), kind=kind, options=("red", "green"))
    with pytest.raises(InputError, match=f"Why.*{cause}"):
        await grader.grade("match-1", [case])
