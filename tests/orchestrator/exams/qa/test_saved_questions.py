"""Files of questions as spreadsheets and data sets save them, and whole runs on them."""

import csv
import datetime
import io
import json
import re
import zipfile

import openpyxl
import pytest

from echo_core.errors import InputError
from echo_orchestrator.exams.qa.questions import read_questions
from fakes.provider import FakeProvider
from fakes.server import serving
from support.kit import counts, echo_exam, report

TABLE = "question,answer\nWho runs the café?,Zoë\nWhat does it cost?,€5\n"


def saved(tmp_path, content, name="bank.csv"):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def workbook(tmp_path, *rows, **other_sheets):
    """A cell is a value, or a value and its format."""
    book = openpyxl.Workbook()
    for title, lines in {**other_sheets, "Quiz": rows}.items():
        sheet = book.create_sheet(title)
        for line, row in enumerate(lines, 1):
            for column, cell in enumerate(row, 1):
                value, style = cell if isinstance(cell, tuple) else (cell, None)
                written = sheet.cell(line, column, value)
                written.number_format = style or written.number_format
    book.save(tmp_path / "bank.xlsx")
    return tmp_path / "bank.xlsx"


def golds(path, **how):
    return [item.gold[0] for item in read_questions(path, **how).items]


def run(folder, questions, replies, *flags, code=0):
    """Of a model that gives each question its reply."""

    def answer(body):
        return next(r for asked, r in replies.items() if asked in body["messages"][-1]["content"])

    with serving(FakeProvider(answer)) as url:
        order = ["--model", f"openai/vendor/alpha@{url}/v1", "--out", folder, *flags]
        return echo_exam("run", "exam-a", "--questions", questions, *order, code=code)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_what_excel_saves_as_text_reads_like_a_clean_file(tmp_path, encoding):
    bank = read_questions(saved(tmp_path, TABLE.encode(encoding)))
    assert bank.items == read_questions(saved(tmp_path, TABLE)).items
    said = "".join(bank.declarations)
    assert ("Windows-1252, in which line 2 has 'café?'" in said) == (encoding == "cp1252")


def test_a_short_utf_8_file_is_never_taken_for_another(tmp_path):
    assert golds(saved(tmp_path, "question,answer\nPrice?,€5\n")) == ["€5"]


def test_a_plan_names_another_code_page(tmp_path):
    saved(tmp_path, "question,answer\nСтолица?,Москва\n".encode("cp1251"))
    plan = 'exam = "qa"\nname = "own"\ntitle = "Own"\nquestions = "bank.csv"\n'
    plan += 'evidence = ["practice"]\n'
    with serving(FakeProvider(lambda body: "Москва")) as url:
        model = ["--model", f"openai/vendor/alpha@{url}/v1"]
        guessed = echo_exam("run", saved(tmp_path, plan, "plan.toml"), *model, "--dry-run")
        named = saved(tmp_path, f'{plan}encoding = "windows-1251"', "plan.toml")
        echo_exam("run", named, *model, "--out", tmp_path / "run")
        unknown = saved(tmp_path, f'{plan}encoding = "base64"', "plan.toml")
        assert "name a code page" in echo_exam("run", unknown, *model, code=2).text
    assert "Windows-1252, in which line 2 has 'Ñòîëèöà?'" in guessed.text
    assert counts(tmp_path / "run", "M") == (1, 0, 0, 0)
    assert "windows-1251" not in "".join(report(tmp_path / "run")["declarations"])


def test_a_workbook_gives_what_its_cells_show(tmp_path):
    day = datetime.datetime(1921, 3, 4)
    shown = {
        "1921": 1921,
        "0.3": 0.1 + 0.2,
        "12.5%": (0.125, "0.0%"),
        "$35.00": (35, '"$"#,##0.00'),
        "€5": (5, "0 [$€-407]"),
        "5 kg": (5, '0" kg"'),
        "007": (7, "000"),
        "3.10": (3.1, "0.00"),
        "-4": -4,
        "4006381333931": 4006381333931,
        "TRUE": True,
        "1921-03-04": (day, "mm-dd-yy"),
        "4 Mar 1921": (day, "d-mmm-yy"),
        "Mar 1921": (day, "mmmm yyyy"),
        "18:45": (datetime.time(18, 45), "h:mm AM/PM"),
        "2:28": (datetime.time(2, 28), "h:mm"),
        "two\nlines": " two\nlines ",
    }
    rows = [[None, f"Question {n}?", cell] for n, cell in enumerate(shown.values())]
    top = [["My quiz"], [], [None, "Question", "ANSWER"], []]
    assert golds(workbook(tmp_path, *top, *rows, Notes=[["Read me"]])) == list(shown)


def test_a_raised_figure_in_a_workbook_is_a_power(tmp_path):
    """Excel keeps its texts in a table of their own, which openpyxl does not write."""
    runs = '<r><t>10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>5</t></r>'
    main = "application/vnd.openxmlformats-officedocument.spreadsheetml"
    listed = f'<Override PartName="/xl/texts.xml" ContentType="{main}.sharedStrings+xml"/>'
    changes = {'t="n"><v>7': 't="s"><v>0', "</Types>": f"{listed}</Types>"}
    plain = workbook(tmp_path, ["question", "answer"], ["How many?", 7])
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(tmp_path / "rich.xlsx", "w") as rich:
        for name in source.namelist():
            text = source.read(name).decode()
            rich.writestr(name, re.sub("|".join(changes), lambda old: changes[old[0]], text))
        space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
        rich.writestr("xl/texts.xml", f'<sst xmlns="{space}"><si>{runs}</si></sst>')
    assert golds(tmp_path / "rich.xlsx") == ["10^{5}"]


def test_a_workbook_names_its_damaged_rows(tmp_path):
    cells = [(datetime.datetime(2026, 3, 2), "d-mmm"), "Paris", 1234567890123456789, "#REF!"]
    rows = [[f"Question {n}?", cell] for n, cell in enumerate(cells)]
    with pytest.raises(InputError) as refusal:
        read_questions(workbook(tmp_path, ["question", "answer"], *rows))
    assert re.findall(r"line (\d)", str(refusal.value)) == ["2", "4", "5"]


def test_a_workbook_that_is_ambiguous_broken_or_too_large_is_refused(tmp_path):
    table = [["question", "answer"], ["a", "b"]]
    with pytest.raises(InputError, match="'Old', and one on 'Quiz'"):
        read_questions(workbook(tmp_path, *table, Old=table))
    with pytest.raises(InputError, match=r"line 1: no column .*'answers' is meant"):
        read_questions(workbook(tmp_path, ["question", "answers"]))
    whole = workbook(tmp_path, *table).read_bytes()
    with pytest.raises(InputError, match="damaged workbook"):
        read_questions(saved(tmp_path, whole[:-30], "cut.xlsx"))
    packed = io.BytesIO(whole)
    with zipfile.ZipFile(packed, "a") as archive:
        archive.writestr("xl/large.xml", "")
        archive.getinfo("xl/large.xml").file_size = 2**30
    with pytest.raises(InputError, match="256 MiB unpacked"):
        read_questions(saved(tmp_path, packed.getvalue(), "large.xlsx"))


@pytest.mark.parametrize(
    ("answer", "kind", "gold"),
    [
        ("She has 4 * 9 = <<4*9=36>>36.\n#### 1,036", "number", "1,036"),
        ("Halve the root to get $\\boxed{\\frac{\\sqrt{3}}{2}}$.", "short", "\\frac{\\sqrt{3}}{2}"),
        ("We add, so $\\boxed{7}$.", "number", "7"),
        ("Add 2 and 3. Therefore, the answer is 5.", "number", "5"),
        ("It lies on the Seine.\nAnswer: Paris", "short", "Paris"),
        ("Love Is the Answer", "short", "Love Is the Answer"),
        ("2 + 2 = 4", "short", "2 + 2 = 4"),
    ],
)
def test_a_worked_solution_gives_its_final_result(tmp_path, answer, kind, gold):
    (item,) = read_questions(saved(tmp_path, json.dumps({"question": "?", "answer": answer}))).items
    assert (item.kind, item.gold) == (kind, (gold,))


def test_every_unusable_gold_is_named_with_its_line(tmp_path):
    bad = ["TODO", "tbd", "N/A", "???", "-", "<answer>", "TODO: ask Ana", "nan"]
    bad += ["Dec-45", "02. Mrz", "1,2E+15", "#DIV/0!", "#WERT!", "########", "cafÃ©"]
    bad += ["I don't know", "There are 4 trays of 9 rolls, so 4 * 9 = 36 rolls in all."]
    good = ["`TODO`", "4 March", "March 1921", "6.022E+23", "#FF0000", "C#", "Todo Mundo", "None"]
    lines = [f'Question {n}?,"{gold}"' for n, gold in enumerate(bad + good)]
    with pytest.raises(InputError) as refusal:
        read_questions(saved(tmp_path, "\n".join(["question,answer", *lines])))
    named = list(map(int, re.findall(r"line (\d+):", str(refusal.value))))
    assert named == list(range(2, len(bad) + 2))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("question,gold,unanswerable\na,b,", "line 1: .*If 'gold' is meant, rename it"),
        ("question,gold,answer\na,b,c", "line 1: beside 'gold'"),
        ('{"question": "a", "Ground Truth": "b", "answer": "c"}', "line 1: beside 'ground_truth'"),
        ("question,answer\nWho won?,Ana\nwho  won,Ben", "line 3: .*line 2, with the answer 'Ben'"),
        ("question,answer\nWhen did it open?,44257", "line 2: .*number for a date"),
        ("question,answer,options\nScore?,A,2-Mar|0-0", "line 2: '2-Mar' looks like"),
        ("question,answer,unanswerable\na,b,yes", "line 2: .*unanswerable, and has an answer"),
        ("question,answer,unanswerable\na,b,maybe", "line 2: .*neither yes nor no"),
        ("question,answer,unanswerabel\na,b,no", "Did you mean 'unanswerable'"),
    ],
)
def test_an_ambiguous_file_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_questions(saved(tmp_path, content))


def test_an_unanswerable_row_of_json_needs_no_answer(tmp_path):
    (item,) = read_questions(saved(tmp_path, '{"question": "a", "unanswerable": true}')).items
    assert item.unanswerable


def test_a_day_without_its_year_answers_when(tmp_path):
    assert golds(saved(tmp_path, "question,answer\nWhen is the fair?,4-Jul")) == ["4-Jul"]


def test_questions_that_differ_in_a_flag_are_two(tmp_path):
    table = "question,answer\nWhat is -v?,verbose\nWhat is -V?,version"
    assert golds(saved(tmp_path, table)) == ["verbose", "version"]


def test_the_shared_damage_is_named_before_any_call(shared_cases, tmp_path):
    path = shared_cases / "files" / "spreadsheet-damage.csv"
    rows = enumerate(csv.DictReader(path.read_text("utf-8").splitlines()), 2)
    done = run(tmp_path / "run", path, {}, "--arm", "M", code=2)
    named = re.findall(r"line (\d+):", done.text)
    assert named == [str(n) for n, r in rows if r["expect"] == "named"]
    assert not (tmp_path / "run").exists()


def test_the_shared_worked_solutions_get_their_grades(shared_cases, tmp_path):
    path = shared_cases / "files" / "worked-solutions.jsonl"
    rows = list(map(json.loads, path.read_text("utf-8").splitlines()))
    run(tmp_path, path, {row["question"]: row["reply"] for row in rows}, "--arm", "M")
    records = map(json.loads, (tmp_path / "records.jsonl").read_text("utf-8").splitlines())
    grades = {record["item"]["question"]: record["arms"]["M"]["outcome"] for record in records}
    assert grades == {row["question"]: row["expect"] for row in rows}


def test_a_perfect_model_scores_40_of_40_on_gsm8k_s_own_file(shared_data, tmp_path):
    path = shared_data / "qa" / "gsm8k_test.jsonl"
    rows = list(map(json.loads, path.read_text("utf-8").splitlines()))[:40]
    replies = {row["question"].strip(): row["answer"].rpartition("#### ")[2] for row in rows}
    run(tmp_path, path, replies, "--arm", "M", "--limit", 40)
    assert counts(tmp_path, "M") == (40, 0, 0, 0)


@pytest.mark.parametrize("answerable", ["Who runs the shop?,Ana Reis,no\n", ""])
def test_abstaining_is_right_where_a_question_is_unanswerable(tmp_path, answerable):
    table = f"question,answer,unanswerable\n{answerable}Who owns it?,,yes\nWho built it?,N/A,TRUE\n"
    evidence = saved(tmp_path, "Ana Reis runs the shop.", "shop.txt")
    replies = {"Who runs": "Ana Reis", "Who owns": "Ben Holt", "Who built": "No such person."}
    folder = tmp_path / "run"
    done = run(folder, saved(tmp_path, table), replies, "--evidence", evidence)
    found = report(folder)
    apart = {row["arm"]: (row["abstained"], row["answered"]) for row in found["unanswerable"]}
    assert apart == {"M": (1, 1), "M+R": (1, 1), "M+R+ECHO": (2, 0), "trivial": (2, 0)}
    assert counts(folder, "M+R") == counts(folder, "M+R+ECHO") == (bool(answerable), 0, 0, 0)
    assert [found["gate"][name] for name in ("D1", "D3", "D4")] == [True] * 3
    assert "1 rightly abstained without the check, and 2 with it" in " ".join(done.text.split())
    assert "Abstained (right)" in (folder / "report.md").read_text("utf-8")
    echo_exam("audit", folder)
