import re

import pytest

from echo_orchestrator.report.text import counted, plural
from support import outcomes
from support.records import plan, records, shown

ONE_OF_MANY = r"\b1 (?:replies|models|tasks|issues|questions|checks|steps|right ones)\b"


def test_a_word_follows_its_count():
    counts = [counted(n, noun) for n in (1, 1000) for noun in ("graded reply", "key")]
    assert counts == ["1 graded reply", "1 key", "1,000 graded replies", "1,000 keys"]
    assert [plural("was", n) for n in (0, 1, 2)] == ["were", "was", "were"]


@pytest.mark.parametrize(
    "outcome",
    [
        lambda: outcomes.qa("cc", wrong_cost=1),
        lambda: outcomes.arc2("-", "S", tasks=1),
        lambda: outcomes.swebench("F", "R", issues=1),
    ],
)
def test_a_run_of_one_item_speaks_of_one(outcome):
    found = outcome()
    said = [found.view, found.finding, *found.conditions.values()]
    assert not re.findall(ONE_OF_MANY, " ".join(one.model_dump_json() for one in said))


def test_one_unanswerable_question_has_one_reply():
    (played,) = records("iin")
    item = played.item.model_copy(update={"unanswerable": True})
    _, view = shown(plan(), [played.model_copy(update={"item": item})])
    assert "Of 1 reply to unanswerable" in view.headline
