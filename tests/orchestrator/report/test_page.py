"""The HTML report in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from echo_core.firewall import Extract
from echo_orchestrator.exams.qa.cases import cases
from echo_orchestrator.exams.qa.charts import draw
from echo_orchestrator.exams.qa.plan import Arm
from echo_orchestrator.report import render
from echo_orchestrator.report.charts import to_svg
from support.records import findings, plan, records, shown

SCRIPT = "<!--<script>document.title = 'ran'</script></script><img src=x></div>&quot;"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    played = records("iii " + "ccc " * 20 + "iin " * 6 + "ccn " * 3)
    played += records("iii " * 30, model="b")
    arms = played[0].arms | {Arm.M: played[0].arms[Arm.M].model_copy(update={"reply": SCRIPT})}
    extract = Extract(text=SCRIPT, title=SCRIPT, url="javascript:document.title='ran'")
    played[0] = played[0].model_copy(update={"arms": arms, "extracts": (extract,)})
    exam = plan("ab")
    found = findings(exam, played)
    charts = {stem: to_svg(figure) for stem, figure in draw(exam, found).items()}
    path = tmp_path_factory.mktemp("report") / "report.html"
    path.write_text("".join(render.html(*shown(exam, played), cases(played), charts)), "utf-8")
    return path


@pytest.fixture(scope="module")
def tab():
    program = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    if program is None:
        pytest.skip("neither chromium nor google-chrome is on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser.new_context(offline=True, viewport={"width": 375, "height": 700})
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
    count = page.locator("#count")
    expect(count).to_have_text("1–25 of 60")
    page.click("#next")
    expect(count).to_have_text("26–50 of 60")
    page.select_option("[name='What ECHO did']", "removed a wrong answer")
    expect(count).to_have_text("1–6 of 6")
    page.select_option("[name=Model]", "b")
    expect(count).to_have_text("No case matches.")
    page.select_option("[name=Model]", "a")
    page.select_option("[name='What ECHO did']", "passed a right answer")
    page.fill("#search", "PERU facts/17")
    expect(count).to_have_text("1–1 of 1")
    page.click(".case summary")
    expect(page.get_by_text("An extract holds the answer.")).to_be_visible()
    assert page.inner_html(".text:has(mark)").endswith("Peru is <mark>Lima</mark>.")
    expect(page.locator(".case a")).to_have_attribute("href", "https://en.wikipedia.org/wiki/Peru")


def test_a_case_is_drawn_when_opened_and_found_in_any_batch(page):
    page.fill("#search", "facts/29")
    expect(page.locator("#count")).to_have_text("1–2 of 2")
    assert page.locator(".case .text").count() == 0
    page.locator(".case summary").last.press("Enter")
    expect(page.get_by_text("the capital of Peru is")).to_be_visible()


def test_a_script_in_a_reply_shows_as_text(page):
    page.fill("#search", "</script>")
    page.click(".case summary")
    assert page.locator(".case .text").all_inner_texts().count(SCRIPT) == 2
    assert page.locator(".case a, .case img, .case script").count() == 0
    assert page.title() == "A test"


def test_the_page_shows_its_charts_offline_and_fits_a_phone(page):
    widths = page.locator("img").evaluate_all("images => images.map(image => image.naturalWidth)")
    assert [width > 0 for width in widths] == [True] * 3
    page.click(".case summary")
    assert page.evaluate("document.documentElement.scrollWidth") == 375
