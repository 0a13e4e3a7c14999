"""A test log's verdict, by the rules of swebench 5."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Literal

from echo_core.harness import Fault, Instance
from echo_core.messages import Message

VERSION = "5.0.2"
START_MARKER = ">>>>> Start Test Output"
END_MARKER = ">>>>> End Test Output"
EXIT_MARKER = ">>>>> Test Exit Code"

PASSING = frozenset({"PASSED", "XFAIL"})
FAILING = frozenset({"FAILED", "ERROR"})
_GAVE_UP = re.compile(r">>>>> (Patch Apply Failed|Reset Failed|Tests Errored|Tests Timed Out)")
_EXIT_CODE = re.compile(rf"(?m)^{EXIT_MARKER}: (\d{{1,3}})$")
_NAMELESS = re.compile(r"(?m)^[ \t]*(?:PASSED|FAILED)\S*[ \t]*$")
_LAST_UNSIGNALLED_CODE = 128

Parser = Callable[[str], Mapping[str, str]]
"""From a log to each test's status."""


class Report(Message):
    """An instance's entry in `report.json`."""

    resolved: bool = False
    rules: str = VERSION
    fault: Fault | None = None
    exit_code: int | None = None
    """Of the test command."""
    contradicted: bool = False
    """The command failed, and its log shows results but no failure. So none of them counts."""
    tests_status: dict[str, dict[Literal["success", "failure"], list[str]]]


def grade(instance: Instance, log: str, parse: Parser, fault: Fault | None = None) -> Report:
    log = re.sub(r"\r\n?", "\n", log)
    # The script's own line is the last. The tests may have printed others.
    codes = [] if fault else _EXIT_CODE.findall(log)
    exit_code = int(codes[-1]) if codes else None
    statuses = {} if exit_code is None else _statuses(log, parse)
    contradicted = bool(exit_code and statuses and FAILING.isdisjoint(statuses.values()))
    statuses = {} if contradicted else statuses
    tests_status = {
        "FAIL_TO_PASS": _sorted_out(instance.fail_to_pass, statuses, PASSING),
        "PASS_TO_PASS": _sorted_out(instance.pass_to_pass, statuses, PASSING | {"SKIPPED"}),
    }
    resolved = bool(statuses) and not any(one["failure"] for one in tests_status.values())
    if not resolved and (exit_code is None or exit_code > _LAST_UNSIGNALLED_CODE):
        fault = fault or "killed"
    return Report(
        resolved=resolved,
        fault=fault,
        exit_code=exit_code,
        contradicted=contradicted,
        tests_status=tests_status,
    )


def _statuses(log: str, parse: Parser) -> Mapping[str, str]:
    if _GAVE_UP.search(log) or START_MARKER not in log or END_MARKER not in log:
        return {}
    log = _NAMELESS.sub("", log)  # seaborn's parser trips over a status with no test
    try:
        return parse(log.split(START_MARKER)[1].partition(END_MARKER)[0]) or parse(log)
    except IndexError:  # so do others, on lines that no test runner prints
        return {}


def _sorted_out(
    tests: Sequence[str], statuses: Mapping[str, str], good: frozenset[str]
) -> dict[Literal["success", "failure"], list[str]]:
    holds = {test: _status(test, statuses) in good for test in tests}
    return {
        "success": [test for test in tests if holds[test]],
        "failure": [test for test in tests if not holds[test]],
    }


def _status(test: str, statuses: Mapping[str, str]) -> str | None:
    """The data set cuts some names off inside their parameters. Those that start so must agree."""
    if test in statuses or test.count("[") <= test.count("]"):
        return statuses.get(test)
    found = [status for name, status in statuses.items() if name.startswith(test)]
    return found[0] if len({status in PASSING for status in found}) == 1 else None
