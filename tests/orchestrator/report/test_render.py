import io
from xml.etree import ElementTree

import matplotlib
import pytest
from markdown_it import MarkdownIt
from rich.console import Console
from selectolax.lexbor import LexborHTMLParser

from echo_orchestrator.exams.qa.cases import cases
from echo_orchestrator.exams.qa.charts import draw
from echo_orchestrator.exams.qa.plan import Arm
from echo_orchestrator.report import render
from echo_orchestrator.report.charts import to_svg
from echo_orchestrator.report.terminal import print_report, print_table
from echo_orchestrator.report.view import Table
from support.records import ARMS, account, bank, findings, plan, records, shown

MARKUP = "<b>x</b> | [red]*y*[/red] ![a](http://127.0.0.1/a) `z` &amp; \\ :smile:"


def terminal(*report, width=400):
    console = Console(file=io.StringIO(), width=width, force_terminal=False)
    print_report(console, *report)
    return console.file.getvalue()


def from_markdown(*report):
    return LexborHTMLParser(MarkdownIt().enable("table").render(render.markdown(*report))).text()


def from_html(*report):
    page = LexborHTMLParser("".join(render.html(*report, [], {})))
    return page.css_first("header").text() + page.css_first("main").text()


@pytest.fixture(params=[terminal, from_markdown, from_html])
def read(request):
    """The text that a reader sees, in each form of the report."""
    return request.param


@pytest.mark.parametrize(
    ("script", "standing", "verdict", "words"),
    [
        ("ccc iin", "preregistered", "gate is green", "so the gate counts"),
        (
            "ccc iii",
            "exploratory",
            "gate is red: D1 (fewer wrong answers) does",
            "only for a preregistered",
        ),
        ("ccc iin", "practice", "gate is green", "practice run, not the exam"),
        ("", "reproduction", "), D2 (precision kept) and D3", "only for a preregistered"),
    ],
)
def test_verdict_and_standing_come_first(read, script, standing, verdict, words):
    report = shown(plan(), records(script), standing=standing)
    text = read(*report)
    assert text.index(report[0].finding.text) < text.index(verdict)
    assert text.index(verdict) < text.index(words) < text.index(report[1].headline)


@pytest.mark.parametrize(
    ("script", "arms", "tone"),
    [
        ("ccc " * 9 + "iin " * 5, ARMS, "good"),
        ("ccc iin", ARMS, "plain"),
        ("ccc iii", ARMS, "bad"),
        ("ccc iin " + "ccn " * 18, ARMS, "bad"),
        ("ccc " * 9 + "iin " * 5 + "iic", ARMS, "bad"),
        ("c i", [Arm.M], "plain"),
    ],
    ids=["both good", "no effect", "red", "green but hurts", "helps but red", "undecided"],
)
def test_the_banner_is_green_only_if_gate_and_finding_are_both_good(script, arms, tone):
    report = shown(plan(banks=[bank(arms=arms)]), records(script, arms=arms))
    page = LexborHTMLParser("".join(render.html(*report, [], {})))
    assert page.css_first("#verdict").attributes["class"] == tone


def test_a_partial_run_says_what_is_missing_and_what_it_cost(read):
    models = [account(state="cut_short", played=2, caveat="Adds a prompt.")]
    run = {"status": "partial", "stopped": "The budget ran out.", "unknown_calls": 2}
    notes = {"changes": ["limit 2"], "declarations": ["Not the pinned file."]}
    models.append(account("b", state="not_run"))
    text = read(*shown(plan("ab"), records("ccc iin"), models=models, **run, **notes))
    for words in (
        *("partial. The budget ran out.", "a was cut short, at 2 of 4", "b was not run"),
        *("limit 2", "Not the pinned file.", "Adds a prompt.", "0.25 USD", "2 calls of unknown"),
    ):
        assert words in text


def test_untrusted_text_stays_text(read):
    exam = plan(banks=[bank(MARKUP)])
    played = records("ccc iin", bank=MARKUP)
    text = read(*shown(exam, played, title=MARKUP, declarations=["1. a\x1b[2J\n# b\u202e"]))
    assert text.count(MARKUP) >= 3  # title, headline and table
    assert "1. a�[2J # b�" in text


def test_the_results_fit_a_terminal_whatever_the_models_name():
    model = "openrouter/qwen/qwen3-235b-a22b-thinking-2507-with-a-long-name"
    played = records("ccc iin iii eee", model=model, bank="simpleqa")
    text = terminal(*shown(plan([model], banks=[bank("simpleqa")]), played), width=80)
    lines = [line.split() for line in text.splitlines()]
    assert f"model {model.rpartition('/')[2]}, bank simpleqa:" in text
    assert ["with", "extracts,", "checked", "(M+R+ECHO)", "1", "1", "1", "1"] in lines


def test_a_table_too_wide_for_the_terminal_goes_on_below_and_loses_nothing():
    cells = [f"figure-{n:02}" for n in range(20)]
    table = Table(title="Wide", columns=("Row", *"ABCDEFGHIJKLMNOPQRST"), rows=[("one", *cells)])
    console = Console(file=io.StringIO(), width=80)
    print_table(console, table)
    rows = [line.split() for line in console.file.getvalue().splitlines() if "figure" in line]
    assert {row[0] for row in rows} == {"one"}
    assert [cell for row in rows for cell in row[1:]] == cells


def test_arms_and_terms_are_explained_beside_their_table(read):
    text = read(*shown(plan(), records("ccc iin")))
    for words in (
        "with extracts (M+R)",
        "passages that a search found",
        "pass mark",
        "Never graded",
    ):
        assert words in text


def test_a_baseline_that_decides_is_not_called_echo():
    report, view = shown(plan("ab", policy="agreement"), records("ccc " * 9 + "iin " * 5))
    assert report.finding.text.startswith("The baseline agreement ")
    assert "ECHO" not in " ".join((view.headline, *(one.text for one in report.conditions)))


def test_a_green_gate_beside_a_loss_says_what_that_means(read):
    report = shown(plan(), records("ccc iin " + "ccn " * 18))
    assert (report[0].green, report[0].finding.effect) == (True, "hurts")
    assert "A green gate does not mean that it helps" in read(*report)


def test_caveats_hold_the_notes_the_limits_and_wikipedias_licence():
    exam = plan(dev_models="b", notes=["A note."], banks=[bank(note="A control.")])
    played = records("ccc") + records("ccc", model="b")
    text = render.markdown(*shown(exam, played))
    for words in ("A note.", "A control.", "b is an optional", "smarter", "stricter", "by-sa/4.0"):
        assert words in text
    local = [record.model_copy(update={"extracts": ()}) for record in played]
    assert "Wikipedia" not in render.markdown(*shown(exam, local))


def test_the_page_is_the_same_for_any_order_of_records():
    played = records("ccc iin ccn " * 4) + records("iii " * 12, model="b")
    pages = {
        "".join(render.html(*shown(plan("ab"), order), cases(plan("ab"), order), {}))
        for order in (played, played[::-1])
    }
    assert len(pages) == 1


def svgs(exam, played):
    return {stem: to_svg(chart) for stem, chart in draw(exam, findings(exam, played)).items()}


def test_charts_keep_names_as_text_and_ignore_the_users_settings():
    model = "_$\\frac$ <模型>"
    exam, played = plan([model + "\x00"]), records("ccc iin iii eee", model=model + "\x00")
    charts = svgs(exam, played)
    assert charts.keys() == shown(exam, played)[1].charts.keys()
    for svg in charts.values():
        assert model in "".join(ElementTree.fromstring(svg).itertext())
    with matplotlib.rc_context({"font.size": 30, "axes.facecolor": "red", "text.usetex": True}):
        assert svgs(exam, played) == charts


@pytest.mark.parametrize(("script", "arm"), [("", Arm.M), ("e e", Arm.M), ("n", Arm.TRIVIAL)])
def test_charts_are_drawn_with_nothing_to_show(script, arm):
    charts = svgs(plan(banks=[bank(arms=[arm])]), records(script, arms=[arm]))
    assert [ElementTree.fromstring(svg).tag[-3:] for svg in charts.values()] == ["svg"] * 3
