from xml.etree import ElementTree

from echo_core.digests import canonical
from echo_core.firewall import Verdict
from echo_orchestrator.exams.qa import risk_chart
from echo_orchestrator.exams.qa.charts import draw
from echo_orchestrator.exams.qa.findings import Findings
from echo_orchestrator.exams.qa.plan import Arm
from echo_orchestrator.exams.qa.records import Error
from support.records import bank, findings, plan, records, shown

RECORDED = (Arm.M, Arm.M_ECHO)
EXAMPLE = [("cc", 0.9), ("cc", 0.8), ("in", 0.6), ("cn", 0.6), ("in", 0.2)]
FAILED = Error(cause="verifier_failed", reason="It raised.")


def exam(models="a", **fields):
    file = {"name": "replies.csv", "contexts": True, "without_gold": 0, "without_label": 0}
    return plan(models, banks=[bank(arms=RECORDED)], verifiers=["mine"], replies=file, **fields)


def scored(rows, model="a"):
    """Each row has the arms' letters, and a score or verdict of `mine`, which accepts from 0.5."""
    played = records(" ".join(word for word, _ in rows), model=model, arms=RECORDED)
    for record, (_, said) in zip(played, rows, strict=True):
        verdict = Verdict(accepted=said >= 0.5, score=said) if isinstance(said, float) else said
        others = {"mine": verdict, "supports-2": Verdict(accepted=False)}
        echo = record.arms[Arm.M_ECHO]
        record.arms[Arm.M_ECHO] = echo.model_copy(update={"other_verdicts": others})
    return played


def rows(exam, played):
    """Each curve's cells in its two tables."""
    tables = [
        t for t in shown(exam, played)[1].tables if {"AUROC", "Left to a rule"} & {*t.columns}
    ]
    areas, counts = ([dict(zip(t.columns, row, strict=True)) for row in t.rows] for t in tables)
    return [one | other for one, other in zip(areas, counts, strict=True)]


def test_a_scored_verifier_has_a_curve_and_the_rules_are_points():
    found = findings(exam(), scored(EXAMPLE))
    (curve,) = found.curves
    assert (curve.verifier, curve.auroc.value, curve.aurc.value) == ("mine", 0.916667, 0.18)
    points = [(step.coverage, step.risk) for step in curve.steps]
    assert points == [(0.2, 0), (0.4, 0), (0.8, 0.25), (1, 0.4)]
    decisions = {one.verifier: (one.coverage, one.risk) for one in curve.decisions}
    assert decisions == {"mine": (0.8, 0.25), "contains-2": (0.4, 0), "supports-2": (0, None)}
    assert Findings.model_validate_json(found.model_dump_json()) == found


def test_rules_alone_give_no_curve_and_no_chart():
    found = findings(plan(), records("ccc iin"))
    assert "curves" not in found.model_dump()
    assert "risk-coverage" not in draw(plan(), found)


def test_refusals_stay_in_and_errors_and_other_languages_are_counted_apart():
    by_rule = Verdict(accepted=True, checked_by="contains-2")
    played = scored([*EXAMPLE, *[("nn", 1.0)] * 5, ("ii", by_rule), ("ii", FAILED), ("ee", 1.0)])
    lenient = exam(thresholds={"max_error_share": 0.1})
    (curve,) = findings(lenient, played).curves
    assert (curve.n, curve.handed_over, curve.errors) == (10, 1, 1)
    assert (curve.auroc.value, curve.aurc.value, curve.steps[-1].coverage) == (0.916667, 0.09, 0.5)
    assert [(one.coverage, one.risk) for one in curve.decisions[:2]] == [(0.4, 0.25), (0.2, 0)]
    (row,) = rows(lenient, played)
    assert (row["Not attempted"], row["Left to a rule"], row["Errors"]) == ("5", "1", "1")
    assert any(
        "mine include 1 verdict that a rule" in t.note for t in shown(lenient, played)[1].tables
    )


def test_what_cannot_be_measured_is_shown_as_undefined():
    (all_right,) = rows(exam(), scored(EXAMPLE[:2]))
    assert (all_right["AUROC"], all_right["AURC"]) == ("–", "0.000 (no interval)")
    for played in (scored([*EXAMPLE, ("ii", FAILED)]), scored([("nn", 0.0)])):
        (row,) = rows(exam(), played)
        assert (row["AUROC"], row["AURC"]) == ("–", "–")
        assert "risk-coverage" not in draw(exam(), findings(exam(), played))


def test_models_are_pooled_by_question_whichever_they_answered():
    played = scored(EXAMPLE * 8) + scored(EXAMPLE * 8, "b")
    pooled, alone, _ = findings(exam("ab"), played).curves
    assert (pooled.model, pooled.n, pooled.auroc) == (None, 80, alone.auroc)
    again = [
        r.model_copy(update={"item": r.item.model_copy(update={"id": f"{r.item.id}#2"})})
        for r in played[:40]
    ]
    assert findings(exam(), played[:40] + again).curves[0].auroc == alone.auroc
    fewer = findings(exam("abc"), played[:45])
    assert [(c.model, c.n) for c in fewer.curves] == [(None, 45), ("a", 40), ("b", 5)]
    assert canonical(findings(exam("abc"), played[:45][::-1])) == canonical(fewer)


def test_the_chart_has_a_panel_for_each_curve_and_keeps_names_as_text():
    names = ["RAG w/ <b>&", "b"]
    found = findings(exam(names), scored(EXAMPLE, names[0]) + scored(EXAMPLE, "b"))
    chart = ElementTree.fromstring(draw(exam(names), found)["risk-coverage"])
    assert {*names, "All models", "mine", "supports-2"} <= set(chart.itertext())
    assert len(chart.findall("{*}polyline")) == 3


def test_verifiers_share_a_panel_while_colours_can_tell_them_apart():
    (curve,) = findings(exam(), scored(EXAMPLE)).curves
    for count, panels in ((3, 1), (8, 8)):
        curves = [
            curve.model_copy(update={"verifier": f"v{n}", "decisions": ()}) for n in range(count)
        ]
        texts = list(
            ElementTree.fromstring(risk_chart.draw(curves, {"a": "a"})["risk-coverage"]).itertext()
        )
        assert (texts.count("Coverage: share answered"), texts.count("v2")) == (panels, 1)


def test_the_report_shows_the_chart():
    assert "risk-coverage" in shown(exam(), scored(EXAMPLE))[1].charts
