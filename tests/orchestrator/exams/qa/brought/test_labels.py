import csv
import json

import pytest

import echo_exam as kit
from echo_core.errors import InputError
from echo_orchestrator.exams.qa import export
from echo_orchestrator.exams.qa.brought import labels
from support.checkers import write_csv
from support.kit import counts, echo_exam, lighthouse_model, lighthouses, report
from support.records import plan, records


def corrected(folder, edits, **cells):
    """`edits` has a new grade for some of the export's rows, by id and arm."""
    played = records("cii icn eee")
    rows = [row for record in played for row in export.rows(record)]
    for row in rows:
        if grade := edits.get((int(row["id"][-1]), row["arm"])):
            row |= {"grade": grade, **cells}
    path = write_csv(folder / "edited.csv", [rows[0], *(row.values() for row in rows)], ";")
    labels.apply(labels.with_labels(plan(), path, played), played)
    grades = " ".join("".join(one.outcome[0] for one in r.arms.values()) for r in played)
    return grades, labels.count(played)


@pytest.mark.parametrize(
    ("edits", "grades", "n", "favour"),
    [
        ({(0, "M+R"): "Correct"}, "ccc icn eee", 1, 1),
        ({(0, "M+R+ECHO"): "TRUE"}, "ccc icn eee", 1, 1),
        ({(0, "M+R"): "correct", (0, "M+R+ECHO"): "correct"}, "ccc icn eee", 1, 1),
        ({(1, "M+R"): "wrong", (0, "M"): "not attempted"}, "nii iin eee", 2, 1),
    ],
)
def test_a_correction_reaches_each_arm_that_gave_the_reply(tmp_path, edits, grades, n, favour):
    found, counted = corrected(tmp_path, edits)
    assert (found, counted.n, counted.favour_echo) == (grades, n, favour)


@pytest.mark.parametrize(
    ("edits", "cells", "message"),
    [
        ({}, {}, "changes no grade"),
        ({(1, "M+R+ECHO"): "correct"}, {}, r"line 7: this arm abstained.*row of M\+R"),
        ({(2, "M"): "correct"}, {}, "this is an error"),
        ({(0, "M"): "error"}, {}, "'error' is no grade"),
        ({(0, "M+R"): "correct", (0, "M+R+ECHO"): "not_attempted"}, {}, "another grade"),
        ({(0, "M"): "incorrect"}, {"reply": "Quito"}, "its reply is not this run's"),
        ({(0, "M"): "incorrect"}, {"model": "b"}, "no model 'b'"),
    ],
)
def test_an_edit_that_cannot_be_meant_is_refused(tmp_path, edits, cells, message):
    with pytest.raises(InputError, match=message):
        corrected(tmp_path, edits, **cells)


def test_an_older_export_takes_no_correction_back(tmp_path):
    def bring(exam, *rows):
        played = records("ccc ccc")
        labels.apply(exam, played)
        path = write_csv(tmp_path / "edited.csv", [("id", "arm", "grade"), *rows])
        return labels.with_labels(exam, path, played)

    sheet = [(0, "M+R", "incorrect"), (0, "M+R+ECHO", "correct")]
    once = bring(plan(), *sheet)
    twice = bring(once, *sheet, (1, "M", "incorrect"))
    assert twice.labels == {"a": {"facts/0": {"M+R": "incorrect"}, "facts/1": {"M": "incorrect"}}}
    with pytest.raises(InputError, match="line 2: this run has a correction of that grade"):
        bring(once, (0, "M+R", "correct"), (1, "M", "incorrect"))


def test_the_report_says_who_changed_what_and_a_rerun_starts_afresh(tmp_path, provider):
    provider.answer = lighthouse_model
    run, fixed, table = tmp_path / "run", tmp_path / "fixed", tmp_path / "table.csv"
    flags = [*lighthouses(tmp_path, 4), "--model", "openrouter/vendor/alpha", "--budget-usd", 1]
    echo_exam("run", "exam-a", *flags, "--out", run)
    echo_exam("export", run, "--out", table)
    rows = list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))
    next(row for row in rows if row["arm"] == "M+R")["grade"] = "incorrect"
    write_csv(table, [rows[0], *(row.values() for row in rows)])
    said = echo_exam("rescore", run, "--labels", table, "--out", fixed).text
    assert "The user changed 1 grade" in said
    assert (counts(run, "M+R+ECHO"), counts(fixed, "M+R+ECHO")) == ((3, 0, 1, 0), (2, 1, 1, 0))
    assert report(fixed)["corrected"]["to_incorrect"] == 1
    assert kit.audit(fixed).recomputed

    again = kit.run(fixed, out=tmp_path / "again", budget_usd=1)
    assert "labels" not in json.loads((again.folder / "plan.json").read_text())["plan"]
    assert counts(again.folder, "M+R+ECHO") == (3, 0, 1, 0)
