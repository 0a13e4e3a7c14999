"""Reading a file of recorded replies."""

import csv
import gzip
import json
from collections import Counter

import pytest

from echo_core.errors import InputError
from echo_orchestrator.exams.qa.reply_columns import parse
from echo_orchestrator.exams.qa.reply_file import read_replies

ROW = {"question": "Who?", "gold": "Ann", "reply": "Bob", "label": "no"}


@pytest.fixture(params=["jsonl", "csv"])
def read(request, tmp_path):
    def read(*rows, columns=None, labels=False):
        path = tmp_path / f"replies.{request.param}"
        with path.open("w", newline="") as file:
            if request.param == "jsonl":
                file.writelines(["\n", *(f"{json.dumps(row)}\n" for row in rows)])
            else:
                table = csv.DictWriter(file, list({name: None for row in rows for name in row}))
                table.writeheader()
                table.writerows(
                    {k: json.dumps(v) if isinstance(v, list | dict) else v for k, v in row.items()}
                    for row in rows
                )
        return read_replies(path, parse(columns), by_labels=labels)[0]

    return read


@pytest.mark.parametrize(
    ("row", "columns"),
    [
        ({"Query": "Who?", "Ground Truth": ["Ann"], "Response": "Bob"}, None),
        ({"question": "Who?", "answer": "Ann", "prediction": "Bob"}, None),
        ({"question": "Who?", "gold": "Ann", "answer": "Bob"}, "reply=answer"),
        ({"Frage": "Who?", "gold": "Bob", "Soll": "Ann"}, "question=Frage, Reply=gold, gold=soll"),
        (ROW | {"output": "Cy", "reference": "Di", "id": ""}, "id="),
    ],
)
def test_columns_are_named_or_recognised(read, row, columns):
    (item,) = read(row, columns=columns).items
    assert (item.question, item.gold, item.reply.text) == ("Who?", ("Ann",), "Bob")


@pytest.mark.parametrize(
    ("row", "columns", "said"),
    [
        (
            {"question": "?", "answer": "a", "gold": "b"},
            None,
            "'answer' may .*--columns reply=answer",
        ),
        ({"question": "?", "output": "a", "response": "b"}, None, "both 'output' and 'response'"),
        ({"question": "?", "reply": "a", "label": 1}, None, "gold=NAME.*--grader labels"),
        ({"question": "?", "said": "a"}, None, "--columns .*reply=NAME"),
        (ROW, "label=lable", "'lable'.* Did you mean 'label'"),
        (ROW, "replies=reply", "Did you mean 'reply'"),
        (ROW, "reply", "no ROLE=COLUMN"),
        (ROW, "reply=gold,gold=gold", "'gold' twice"),
        (ROW | {"gold": "TODO"}, None, "line 2: under 'gold', 'TODO' looks like a placeholder"),
        (ROW | {"model": ""}, None, "line 2: the model is missing"),
        (ROW | {"contexts": '["a", '}, None, "line 2: the contexts are broken JSON"),
        (ROW | {"contexts": "['a' 'b']"}, None, "line 2: the contexts are broken JSON"),
        (ROW | {"contexts": [{"body": "a"}]}, None, 'line 2: a context has no "text"'),
        (ROW | {"contexts": ["a"] * 1001}, None, "line 2: over 1,000 contexts"),
        (ROW | {"reply": "", "label": ""}, None, "has no replies"),
    ],
)
def test_what_is_unclear_is_refused_by_name(read, row, columns, said):
    with pytest.raises(InputError, match=said):
        read(row, columns=columns)


def test_labels_have_many_spellings_and_need_no_gold(read):
    spellings = {
        "correct": ["Correct", True, "YES", 1, 1.0],
        "incorrect": ["INCORRECT", False, "no", 0],
        "not_attempted": ["Not attempted", "not_attempted"],
    }
    rows = [
        {"question": "?", "reply": g, "label": s} for g, all_ in spellings.items() for s in all_
    ]
    items = read(*rows, labels=True).items
    assert [item.reply.label for item in items] == [row["reply"] for row in rows]
    assert {item.gold for item in items} == {()}


@pytest.mark.parametrize("label", ["partly", -1, 0.5, ".1", None])
def test_an_unknown_label_is_an_error_where_labels_grade(read, label):
    rows = ROW, ROW | {"label": label}
    with pytest.raises(InputError, match="line 3: the label"):
        read(*rows, labels=True)
    assert [item.reply.label for item in read(*rows).items] == ["incorrect", None]


def test_a_right_abstention_adds_no_correct_answer(read):
    row = ROW | {"gold": "", "unanswerable": "yes", "label": "correct"}
    (item,) = read(row, labels=True).items
    assert (item.unanswerable, item.reply.label) == (True, "not_attempted")


@pytest.mark.parametrize(
    ("contexts", "found"),
    [
        ("[1] One, text.", [("", "[1] One, text.")]),
        (["a", " ", {"text": "b", "title": "B", "score": 1}], [("", "a"), ("B", "b")]),
        ([{"text": "b"}, "a"], [("", "b"), ("", "a")]),
        ("['a', \"b's\"]", [("", "a"), ("", "b's")]),
        ({"text": "b", "title": None}, [("", "b")]),
        ('["a\nb"]', [("", "a\nb")]),
        ([], []),
        (None, []),
    ],
)
def test_contexts_are_a_text_or_a_list(read, contexts, found):
    (item,) = read(ROW | {"contexts": contexts}).items
    assert [(one.title, one.text) for one in item.reply.extracts] == found


def test_every_reply_counts_and_an_empty_one_without_a_label_is_missing(read):
    bank = read(
        ROW | {"model": "a"},
        ROW | {"model": "a", "question": "Where?"},
        ROW | {"model": "b", "reply": ""},
        ROW | {"model": "a"},
        ROW | {"model": "c", "reply": " ", "label": None},
    )
    assert [(item.reply.model, item.id, item.question_id) for item in bank.items] == [
        ("a", "questions/0", "questions/0"),
        ("b", "questions/0", "questions/0"),
        ("a", "questions/0#2", "questions/0"),
        ("a", "questions/1", "questions/1"),
    ]
    empty, repeats = bank.declarations
    assert "(1 in all), such as line 6" in empty
    assert repeats.startswith("In 1 case")


def test_an_id_may_be_a_rows_own_but_not_two_questions(read):
    items = read(ROW | {"id": 7}, ROW | {"id": "x"}).items
    assert [(i.id, i.same_as) for i in items] == [
        ("questions/7", None),
        ("questions/x", "questions/7"),
    ]
    with pytest.raises(InputError, match="line 3: the id '7' is another question's, on line 2"):
        read(ROW | {"id": 7}, ROW | {"id": 7, "question": "Where?"})


@pytest.mark.parametrize("name", ["nq301", "simpleqa_search_agent"])
def test_published_labels_are_all_read(shared_data, name):
    path = shared_data / "judged" / f"{name}.jsonl.gz"
    with gzip.open(path) as file:
        labels = Counter((row["model"], row["verdict"]) for row in map(json.loads, file))
    items = read_replies(path, parse("reply=answer"), by_labels=False)[0].items
    assert Counter((item.reply.model, item.reply.label) for item in items) == labels


WIDE = {"question": "Who?", "gold": "Ada", "Answer A": "Ada.", "Answer B": "Bo."}
BOTH = "reply=Answer A,reply=Answer B"


def test_a_column_for_each_system_gives_a_reply_of_each(read):
    items = read(WIDE, WIDE | {"question": "Who else?", "Answer A": ""}, columns=BOTH).items
    assert [(one.question, one.options, one.reply.model, one.reply.text) for one in items] == [
        ("Who?", (), "answer_a", "Ada."),
        ("Who?", (), "answer_b", "Bo."),
        ("Who else?", (), "answer_b", "Bo."),
    ]


@pytest.mark.parametrize("role", ["model", "label"])
def test_one_model_or_label_cannot_stand_for_several_columns(read, role):
    with pytest.raises(InputError, match=f"Add `{role}=`"):
        read(WIDE | {role: "correct"}, columns=BOTH)
    assert len(read(WIDE | {role: "correct"}, columns=f"{BOTH},{role}=").items) == 2
