import io
import os
import sys

import pytest

from echo_core.errors import InputError
from echo_orchestrator.exams.qa.questions import read_questions
from echo_orchestrator.inputs.rows import json_lines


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
        '[\r\n {"question": "Who, then?",\r\n "answer": "007"},\r\n'
        ' {"question": "Size?", "answer": 1.50}]',
        ',question,,answer,"my\nnotes"\n0,"Who, then?",,"=""007""",\n1,Size?,,1.50,"a\nb"\n',
        "[Draft]\n| Question: | Answer: |\n|---|:---|\n| Who, then? | 007 |\n| Size? | 1.50 |\n",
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
        ("question,reply\na,b", "line 1: no column is named 'answer'. There is also 'reply'"),
        ("question,answer,answer\na,b,c", "line 1: two columns"),
        ('question,answer\n"a\nb",c\nd,', "line 4: the answer is missing"),
        ("question,answer\na,b\na,c", "line 3: the same question as line 2"),
        ("question,answer\nWho, then?,b", "line 2: more cells"),
        ('question,answer\n"a,b\nc,d', "line 2: broken row"),
        ("question,answer,kind\na,b,essay", "line 2: unknown kind"),
        ("question,answer,kind\na,b,number", "line 2: the answer is no number"),
        ("question,answer,options\na,z,x|y", "line 2: the answer 'z' is no option"),
        ("My quiz\nQuestions;Answer\na;b", "line 2: no column .*If 'questions' is meant"),
        ('{"question": "a", "anwser": "b"}', "line 1: no column .*If 'anwser' is meant"),
        ("question,answer,optoins\na,A,x|y", "line 1: .*Did you mean 'options'"),
        ("id,question,answer,notes\n1,a,b,\nc,d,e", "line 3: a short row"),
        ("question,answer\na,Paris|Lutetia", "line 2: .*one text or several"),
        ('question,answer,aliases\na,b,"NYC, New York"', "line 2: .*one text or several"),
        ("question,answer\na,['x' 'y']", "line 2: the list .* is broken"),
        ("question,answer,answer_1,answer_2\na,b,c,d", "line 1: .*an option or an accepted form"),
        ("question,answer,options\na,A,O|A|B", "line 2: .*option A or option B"),
        ("question,answer,option1,option2\na,1,0,1", "line 2: .*option A or option B"),
        ("question,answer,A,B,C\na,A,x,,z", "line 2: the option B is missing"),
        ("question,answer,A,B,D\na,A,x,y,z", "line 1: .*skip or repeat"),
        ("question,answer,A,B,options\na,A,x,y,x|y", "line 2: the options are given twice"),
        ('{"question": "a", "choices": ["1", "2"], "answer": 1}', "may count from 0"),
        ("question;answer;kind\na;1,500;number", "line 2: .*decimals or thousands"),
        ('[{"question": "a", "answer": "b"},\n{"question": "c", "answer": NaN}]', "line 2: the an"),
        ('[{"question": "a", "answer": "b"},\n{"question": "c",\n answer}]', "line 3: broken"),
        ('[{"question": "a", "answer": "b"}', "line 1: broken JSON"),
        ('{"question": "a", "answer": "b", "answer": "c"}', "line 1: .*the same name"),
        pytest.param("question,answer\n" + "a,b\n" * 100_001, "over 100,000", id="long"),
        ("", "is empty"),
        ("question,answer\n", "no questions"),
        ('{"question": "a", "answer": "b"}\n{"q', "line 2: broken JSON"),
        ('{"question": "\\ud800", "answer": "b"}', "line 1: broken JSON"),
        pytest.param('{"a":' * 100_000, "line 1: broken JSON", id="deep"),
        (b"PK\x03\x04", "workbook.*CSV UTF-8"),
        ("question,answer\na,b".encode("utf-16-le"), "not text in UTF-8 or UTF-16 or Windows-1252"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_questions(saved(tmp_path, content))


@pytest.mark.parametrize(
    "answer", ["007", "1/2", "NA", "1.50", "TRUE", "1e5", "None", "[0, 1]", "|x|", "P(A|B)"]
)
def test_an_answer_stays_text(tmp_path, answer):
    (item,) = read_questions(saved(tmp_path, f'question,answer\na,"{answer}"')).items
    assert (item.kind, item.gold) == ("short", (answer,))


@pytest.mark.parametrize(
    "content",
    [
        'question;answer\na;["x", "y", "z"]',
        "question;answer\na;['x', 'y', 'z']",
        "question,Answer,Answer 2,answer_3,answer_4\na,x,y,z,",
        "question,answer,Aliases\na,x,y | z",
        '{"question": "a", "answer": "x", "aliases": ["x", "y", "z"]}',
    ],
)
def test_an_answer_has_several_accepted_forms(tmp_path, content):
    assert read_questions(saved(tmp_path, content)).items[0].gold == ("x", "y", "z")


@pytest.mark.parametrize(
    "content",
    [
        "question,A,B,C,answer\na,red,green,,(b)",
        "question,Option B,Option A,answer\na,green,red,B. Green",
        "question,choice1,choice2,answer\na,red,green,2",
        'question,choices,answer\na,"A) red\nB) green",green',
        '{"question": "a", "options": {"A": "red", "B": "green"}, "answer": "B"}',
    ],
)
def test_options_come_in_one_column_or_many(tmp_path, content):
    (item,) = read_questions(saved(tmp_path, content)).items
    assert (item.options, item.gold) == (("red", "green"), ("B",))


def test_a_decimal_comma_is_read_in_a_number_and_declared_in_text(tmp_path):
    bank = read_questions(saved(tmp_path, "question;answer;kind\na;1,5;number\nb;2,5;"))
    assert [item.gold for item in bank.items] == [("1.5",), ("2,5",)]
    assert "2,5 (1 in all)" in bank.declarations[0]


def test_an_oversized_file_is_refused(tmp_path):
    path = saved(tmp_path, "")
    os.truncate(path, 2**30)
    with pytest.raises(InputError, match="over 256 MiB"):
        read_questions(path)


def test_json_lines_come_from_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b'\n{" Gold ": [1]}\n')))
    assert list(json_lines("-")) == [(2, {"gold": [1]})]
