"""What the harness wrote, and whether it shows a finished test run."""

import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from echo_core.harness import Evaluation
from echo_core.messages import Failed
from echo_core.patches import by_file

CHILD_LOG = "child.log"
MAX_LOG_CHARS = 300_000
MAX_QUOTE_CHARS = 600
START_MARKER = ">>>>> Start Test Output"
NOT_INSTALLED = re.compile(r"No matching distribution found|Failed to establish a new connection")
BUILT = re.compile(r"(\.(c|cc|cpp|h|hpp|pyx|pxd|pxi|tp)|\b(setup\.(py|cfg)|pyproject\.toml))$")
"""A change to such a file takes effect only once the project is installed again."""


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


def verdict(evaluation: Evaluation, logs: Logs) -> bool | Failed:
    """Whether the patch resolves the instance. The harness itself says no after any failure."""
    if logs.report:
        report = json.loads(logs.report)[evaluation.instance.instance_id]
        # Despite its name, this says whether the output has the markers around the tests.
        if report["patch_successfully_applied"]:
            return bool(report["resolved"]) or _unbuilt(evaluation, logs) or False
        message = f"The tests did not run to their end. {_quote(logs.tests[-MAX_QUOTE_CHARS:])}"
        return Failed(cause="tests_unfinished", message=message, remedy="skip")
    if logs.tests.endswith(f"Timeout error: {evaluation.timeout_s} seconds exceeded."):
        message = f"The tests took over {evaluation.timeout_s} s, the plan's `harness_timeout_s`."
        return Failed(cause="timeout", message=message, remedy="skip")
    if refusal := re.search(r"INFO - >>>>> Patch Apply Failed:\n(.*?)\n\d{4}-", logs.harness, re.S):
        message = f"The patch does not apply. {_quote(refusal[1])}"
        return Failed(cause="patch_does_not_apply", message=message, remedy="skip")
    if not logs.harness:
        last_line = logs.child.strip().rpartition("\n")[2]
        message = f"The harness could not start on this instance. {_quote(last_line)}"
        return Failed(cause="harness_error", message=message, remedy="skip")
    error = re.search(r" - ERROR - (.*)", logs.harness)
    message = f"The harness wrote no report. {_quote(error[1] if error else logs.child)}"
    return Failed(cause="harness_error", message=message, remedy="retry")


def _unbuilt(evaluation: Evaluation, logs: Logs) -> Failed | None:
    """The gold patch shows that the tests need no network, but not that every patch needs none."""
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
