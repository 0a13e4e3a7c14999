"""What the harness wrote, and whether it holds a grade."""

import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from echo_core.harness import Evaluation
from echo_core.messages import Failed
from echo_core.patches import by_file
from echo_grader.harness.rules import START_MARKER, Report

CHILD_LOG = "child.log"
MAX_LOG_CHARS = 300_000
MAX_QUOTE_CHARS = 600
NOT_INSTALLED = re.compile(r"No matching distribution found|Failed to establish a new connection")
BUILT = re.compile(r"(\.(c|cc|cpp|h|hpp|pyx|pxd|pxi|tp)|\b(setup\.(py|cfg)|pyproject\.toml))$")
"""A change to such a file takes effect only once the project is installed again."""
NO_TEST_FAILED = (0, 5)
"""Exit codes. The second is pytest's where it ran none."""


@dataclass(frozen=True)
class Logs:
    """A file that was not written is empty."""

    child: str = ""
    harness: str = ""
    tests: str = ""
    report: str = ""
    """Kept whole, to stay JSON. The request's test lists bound its size."""


def read(folder: Path) -> Logs:
    def text(name: str) -> str:
        return "".join(path.read_text("utf-8", "replace") for path in folder.rglob(name))

    def without_host(said: str) -> str:
        said = re.sub(r'(?m)^( +File ")/[^"]*/', r"\1", said)
        for path in (folder.resolve(), folder, sys.prefix):
            said = said.replace(f"{path}/", "")
        return said

    return Logs(
        child=without_host(text(CHILD_LOG)),
        harness=without_host(text("run_instance.log")),
        tests=text("test_output.txt"),
        report=text("report.json"),
    )


def bounded(text: str, max_chars: int = MAX_LOG_CHARS) -> str:
    if len(text) <= max_chars:
        return text
    half = max_chars // 2
    return f"{text[:half]}\n[… {len(text) - 2 * half:,} characters are left out …]\n{text[-half:]}"


def verdict(evaluation: Evaluation, logs: Logs) -> Report | Failed:
    """The patch's grade. The harness writes none after a failure of its own."""
    if logs.report:
        report = Report(**json.loads(logs.report)[evaluation.instance.instance_id])
        return _unbuilt(evaluation, logs, report) or report
    if "INFO - >>>>> Patch Apply Failed:" in logs.harness:
        return Report(fault="does_not_apply", tests_status={})
    if not logs.harness:
        last_line = logs.child.strip().rpartition("\n")[2]
        message = f"The harness could not start on this instance. {_quote(last_line)}"
        return Failed(cause="harness_error", message=message, remedy="skip")
    error = re.search(r" - ERROR - (.*)", logs.harness)
    message = f"The harness wrote no report. {_quote(error[1] if error else logs.child)}"
    return Failed(cause="harness_error", message=message, remedy="retry")


def _unbuilt(evaluation: Evaluation, logs: Logs, report: Report) -> Failed | None:
    """The gold patch shows that the tests need no network, but not that every patch needs none."""
    if report.resolved or report.fault or report.contradicted or report.exit_code in NO_TEST_FAILED:
        return None  # no test failed for the want of a build
    built = [path for path, _ in by_file(evaluation.patch) if BUILT.search(path)]
    if evaluation.offline and built and NOT_INSTALLED.search(logs.tests.partition(START_MARKER)[0]):
        message = (
            f"The patch changes {built[0]}, and the project could not be installed again without "
            "a network. To allow one, name the instance in the plan's `network_for`."
        )
        return Failed(cause="needs_network", message=message, remedy="skip")
    return None


def _quote(said: str) -> str:
    return f"It said: {bounded(said.strip(), MAX_QUOTE_CHARS) or 'nothing.'}"
