"""The HTML report in a real browser."""

import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from echo_core.firewall import Extract, Verdict
from echo_orchestrator.exams.qa.cases import cases
from echo_orchestrator.exams.qa.charts import draw
from echo_orchestrator.exams.qa.plan import Arm
from echo_orchestrator.exams.qa.records import Error
from echo_orchestrator.report import render
from echo_orchestrator.report.charts import to_svg
from support.kit import echo_exam, keeper
from support.kit import report as stored
from support.records import findings, plan, records, shown

SCRIPT = "<!--<script>document.title = 'ran'</script></script><img src=x></div>&quot; \"Quoted\""
VERDICTS = [
    Verdict(accepted=True, score=0.7, extract=0, span="<img src=x>"),
    Verdict(accepted=True, score=0.9, extract=0, span="capital of Peru"),
    Verdict(accepted=False, score=0.2),
    Verdict(accepted=True, checked_by="contains-2"),
    Error(cause="verifier_failed", reason="It raised."),
]
"""On one wrong answer, and four right ones."""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    played = records("iii " + "ccc " * 20 + "iin " * 6 + "ccn " * 3)
    played += records("iii " * 30, model="b")
    arms = played[0].arms | {Arm.M: played[0].arms[Arm.M].model_copy(update={"reply": SCRIPT})}
    extract = Extract(text=SCRIPT, title=SCRIPT, url="javascript:document.title='ran'")
    played[0] = played[0].model_copy(update={"arms": arms, "extracts": (extract,)})
    for n, verdict in enumerate(VERDICTS):
        echo = played[n].arms[Arm.M_R_ECHO]
        played[n].arms[Arm.M_R_ECHO] = echo.model_copy(update={"other_verdicts": {"mine": verdict}})
    played[0].arms[Arm.M_R] = played[0].arms[Arm.M]
    exam = plan("ab", verifiers=["mine"])
    found = findings(exam, played)
    charts = {stem: to_svg(figure) for stem, figure in draw(exam, found).items()}
    path = tmp_path_factory.mktemp("report") / "report.html"
    path.write_text(
        "".join(render.html(*shown(exam, played), cases(exam, played), charts)), "utf-8"
    )
    return path


@pytest.fixture(scope="module")
def tab():
    program = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    if program is None:
        pytest.skip("neither chromium nor google-chrome is on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser.new_context(offline=True, viewport={"width": 360, "height": 700})
        browser.close()


@pytest.fixture
def page(tab, report):
    page, faults = tab.new_page(), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.message))
    page.goto(report.as_uri())
    yield page
    page.close()
    assert faults == []


def test_a_reader_can_page_filter_and_see_why_echo_accepted(page):
    count = page.locator("#found .count")
    expect(count).to_have_text("1–25 of 60")
    page.click("#found .next")
    expect(count).to_have_text("26–50 of 60")
    page.select_option("[name='What ECHO did']", "removed a wrong answer")
    expect(count).to_have_text("1–6 of 6")
    page.select_option("#browser [name=Model]", "b")
    expect(count).to_have_text("No case matches.")
    page.select_option("#browser [name=Model]", "a")
    page.select_option("[name='What ECHO did']", "passed a right answer")
    page.fill("#search", "PERU facts/17")
    expect(count).to_have_text("1–1 of 1")
    page.click("#found summary")
    expect(page.get_by_text("An extract holds the answer.")).to_be_visible()
    assert page.inner_html("#found .text:has(mark)").endswith("Peru is <mark>Lima</mark>.")
    expect(page.locator(".case a")).to_have_attribute("href", "https://en.wikipedia.org/wiki/Peru")


def test_a_case_is_drawn_when_opened_and_found_in_any_batch(page):
    page.fill("#search", "facts/29")
    expect(page.locator("#found .count")).to_have_text("1–2 of 2")
    assert page.locator(".case .text").count() == 0
    page.locator("#found summary").last.press("Enter")
    expect(page.get_by_text("the capital of Peru is")).to_be_visible()


def test_a_script_in_a_reply_shows_as_text(page):
    page.fill("#search", '</script> "quoted"')
    expect(page.locator("#found .count")).to_have_text("1–1 of 1")
    page.click("#found summary")
    assert page.locator(".case .text").all_inner_texts().count(SCRIPT) == 3
    assert page.locator(".case a, .case img, .case script").count() == 0
    assert page.title() == "A test"


def test_the_page_shows_its_charts_offline_and_fits_a_phone(page):
    widths = page.locator("img").evaluate_all("images => images.map(image => image.naturalWidth)")
    assert [width > 0 for width in widths] == [True] * 3
    page.click("#found summary")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def tally(page, column):
    """Right kept and lost, wrong passed and stopped, decided by a rule, and errors."""
    return list(map(int, page.locator("#tally button").all_text_contents()[column::2]))


def test_the_keyboard_alone_moves_a_threshold_and_reaches_the_evidence(page):
    expect(page.locator("#level")).to_have_text("0.7")
    assert tally(page, 0) == tally(page, 1) == [2, 1, 1, 0, 1, 1]
    page.get_by_role("slider", name="Threshold").press("ArrowRight")
    assert (tally(page, 0), tally(page, 1)) == ([2, 1, 1, 0, 1, 1], [2, 1, 0, 1, 1, 1])
    for key in ("Tab",) * 9 + ("Enter",):
        page.keyboard.press(key)
    expect(page.locator(":focus")).to_have_text("Wrong answers stopped, at 0.9: 1–1 of 1")
    for key in ("Tab",) * 3 + ("Enter",):
        page.keyboard.press(key)
    expect(page.locator(":focus")).to_have_css("outline-style", "solid")
    expect(page.locator(":focus .answer")).to_have_text(f"Answer: {SCRIPT}")
    expect(page.locator("#answers mark").first).to_have_text("<img src=x>")
    assert page.locator("#answers img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_thresholds_counts_are_the_reports_and_a_rescores(page, tmp_path):
    said = ["Zebedee", None, None, "I don't know", None]
    rows = [
        {"id": n, "model": model, "question": f"Who kept L{n}?", "gold": keeper(n)}
        | {"reply": said[(n + len(model)) % 5] or keeper(n), "contexts": [keeper(n)]}
        for model in ("a", "bb")
        for n in range(20)
    ]
    (tmp_path / "replies.jsonl").write_text("\n".join(map(json.dumps, rows)))
    scores = [f"{row['model']},{row['id']},{n * 7 % 11 / 10}" for n, row in enumerate(rows[2:])]
    (tmp_path / "scores.csv").write_text("\n".join(("model,id,score", *scores)))
    flags = ["--replies", "replies.jsonl", "--scores", "mine=scores.csv", "--policy", "mine"]
    echo_exam("run", "own", *flags, "--out", "run", cwd=tmp_path)
    echo_exam("rescore", "run", "--threshold", 0.7, "--out", "moved", cwd=tmp_path)

    def counts(run, model):
        (row,) = (
            one
            for one in stored(tmp_path / run)["policies"]
            if one["policy"] == "mine" and one["model"].rpartition("/")[2] == model
        )
        (right, kept), (wrong, passed) = (
            (row["before"][grade], row["after"][grade]) for grade in ("correct", "incorrect")
        )
        return [kept, right - kept, passed, wrong - passed, 0, row.get("errors", 0)]

    page.goto((tmp_path / "run/report.html").as_uri())
    for model in ("a", "bb"):
        page.select_option("#threshold [name=Model]", model)
        page.click("#reset")
        assert tally(page, 0) == tally(page, 1) == counts("run", model)
        for _ in range(2):
            page.press("#slider", "ArrowRight")
        expect(page.locator("#level")).to_have_text("0.7")
        assert tally(page, 1) == counts("moved", model) != counts("run", model)
    assert counts("run", "a")[-1] == 2
