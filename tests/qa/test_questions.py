import io
import sys

import pytest

from echo_core.errors import InputError
from echo_orchestrator.exams.qa.questions import read_questions
from echo_orchestrator.rows import json_lines


def saved(tmp_path, content):
    path = tmp_path / "bank.txt"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize(
    "content",
    [
        'question,answer\n"Who, then?",007\nSize?,1.50\n',
        "\ufeff Question ; ANSWER \r\nWho, then?;007\r\n;\r\n\r\nSize?;1.50",
        "My quiz\n\nid\tanswer\tquestion\t\n1\t007\tWho, then?\t\n2\t1.50\tSize?\t\n",
        "sep=|\rquestion|answer\rWho, then?|007\rSize?|1.50\r",
        '{" Question": "Who, then?", "answer": "007"}\n\n{"question": "Size?", "answer": 1.50}',
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, content):
    items = read_questions(saved(tmp_path, content)).items
    assert [(item.id, item.question, item.gold) for item in items] == [
        ("questions/0", "Who, then?", ("007",)),
        ("questions/1", "Size?", ("1.50",)),
    ]


@pytest.mark.parametrize("answer", ["B", "b", "Green"])
def test_a_choice_gets_its_letter_as_gold(tmp_path, answer):
    path = saved(tmp_path, f"question,options,answer\nGrass?,red | green,{answer}")
    (item,) = read_questions(path).items
    assert (item.kind, item.options, item.gold) == ("choice", ("red", "green"), ("B",))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("question,reply\na,b", "line 1: no column is named 'answer'"),
        ("question,answer,answer\na,b,c", "line 1: two columns"),
        ('question,answer\n"a\nb",c\nd,', "line 4: the answer is missing"),
        ("question,answer\na,b\na,c", "line 3: the same question as line 2"),
        ("question,answer\nWho, then?,b", "line 2: more cells"),
        ('question,answer\n"a,b\nc,d', "line 2: broken row"),
        ("question,answer,kind\na,b,essay", "line 2: unknown kind"),
        ("question,answer,kind\na,b,number", "line 2: the answer is no number"),
        ("question,answer,options\na,z,x|y", "line 2: the answer 'z' is no option"),
        ("question,answer\n", "no questions"),
        ('{"question": "a", "answer": "b"}\n{"q', "line 2: broken JSON"),
        ('{"question": "\\ud800", "answer": "b"}', "line 1: broken JSON"),
        pytest.param('{"a":' * 100_000, "line 1: broken JSON", id="deep"),
        (b"PK\x03\x04", "workbook.*CSV UTF-8"),
        ("question,answer\né,b".encode("cp1252"), "line 2: not UTF-8"),
        ("question,answer\na,b".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_questions(saved(tmp_path, content))


def test_json_lines_come_from_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b'\n{" Gold ": [1]}\n')))
    assert list(json_lines("-")) == [(2, {"gold": [1]})]
