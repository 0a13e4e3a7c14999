"""Times report.html in Chromium: `python -m benchmarks.page [QUESTIONS]`."""

import random
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from echo_core.firewall import Extract, Verdict
from echo_orchestrator.exams.qa.cases import cases
from echo_orchestrator.exams.qa.plan import Arm
from echo_orchestrator.report import render
from support.records import plan, records, shown

ARMS = (Arm.M, Arm.M_R, Arm.M_R_ECHO, Arm.M_ECHO)
EXTRACTS = 8
EXTRACT_WORDS = 100
GOALS_S = {
    "open": 2,
    "filter": 0.2,
    "first search": 1.5,
    "next search": 0.3,
    "open a case": 0.2,
    "move a threshold": 0.2,
}
"""In CPU time of the page's main thread, which other work on the machine hardly changes."""

GOAL_MB = 30
"""For 10,000 questions."""

Times = tuple[float, float]
"""Seconds of that CPU time, and seconds by the clock."""


def write_page(path: Path, questions: int) -> None:
    """No two extracts are the same, so the page saves nothing by sharing them."""
    draw = random.Random(0)
    words = [f"w{draw.randrange(10**5)}" for _ in range(5000)]

    def extract() -> Extract:
        text = " ".join(draw.choices(words, k=EXTRACT_WORDS))
        return Extract(text=text, title=text[:13], url=f"https://example.org/{text[:5]}")

    script = " ".join("iinn" if n % 4 == 0 else "cccc" for n in range(questions))
    played = [
        record.model_copy(update={"extracts": tuple(extract() for _ in range(EXTRACTS))})
        for record in records(script, arms=ARMS)
    ]
    for record in played:
        score = round(draw.random(), 4)
        scored = {"other_verdicts": {"mine": Verdict(accepted=score >= 0.5, score=score)}}
        record.arms[Arm.M_R_ECHO] = record.arms[Arm.M_R_ECHO].model_copy(update=scored)
    exam = plan(verifiers=["mine"])
    with path.open("w", encoding="utf-8") as file:
        file.writelines(render.html(*shown(exam, played), cases(exam, played), {}))


def measure(page: Page, path: Path, questions: int) -> dict[str, Times]:
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable")

    def cpu_s() -> float:
        metrics = session.send("Performance.getMetrics")["metrics"]
        return float(next(m["value"] for m in metrics if m["name"] == "ThreadTime"))

    def timed(act: Callable[[], object], selector: str, ending: str) -> Times:
        start_cpu_s, start = cpu_s(), time.perf_counter()
        act()
        page.wait_for_function(
            "([selector, end]) => document.querySelector(selector)?.textContent.endsWith(end)",
            arg=[selector, ending],
        )
        wall_s = time.perf_counter() - start
        return cpu_s() - start_cpu_s, wall_s

    def search(number: int) -> Times:
        found = f"Question {number}?"
        return timed(lambda: page.fill("#search", f"question {number}?"), "#found .title", found)

    def choose(value: str, count: int) -> Times:
        select = "[name='What ECHO did']"
        return timed(lambda: page.select_option(select, value), "#found .count", f"of {count}")

    times = {"open": timed(lambda: page.goto(path.as_uri()), "#found .count", f"of {questions}")}
    times["filter"] = choose("removed a wrong answer", len(range(0, questions, 4)))
    choose("", questions)
    times["first search"] = search(questions - 1)
    times["next search"] = search(questions - 2)
    times["open a case"] = timed(lambda: page.click("#found summary"), ".case[open] h4", "key")
    times["move a threshold"] = timed(
        lambda: page.press("#slider", "Home"), "#answers .count", "No case matches."
    )
    return times


def main(questions: int = 10_000) -> int:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        path, baseline = Path(scratch, "report.html"), Path(scratch, "baseline.html")
        write_page(path, questions)
        write_page(baseline, 100)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_context(offline=True)
        tab.set_default_timeout(120_000)
        small = measure(tab.new_page(), baseline, 100)
        large = measure(tab.new_page(), path, questions)
        browser.close()
        print(f"| | 100 questions | {questions:,} questions | Goal |\n|---|---|---|---|")
        size_mb, goal_mb = path.stat().st_size / 1e6, GOAL_MB * questions / 10_000
        print(f"| MB | {baseline.stat().st_size / 1e6:.1f} | {size_mb:.1f} | {goal_mb:g} |")
    for step, goal_s in GOALS_S.items():
        cells = (f"{cpu_s:.2f} ({wall_s:.1f})" for cpu_s, wall_s in (small[step], large[step]))
        print(f"| {step}, CPU s (clock s) | {' | '.join(cells)} | {goal_s} |")
    return int(
        size_mb > goal_mb or any(large[step][0] > goal_s for step, goal_s in GOALS_S.items())
    )


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
