"""What became of each test in one run of a check, read from JUnit XML or a runner's own lines."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal
from xml.etree import ElementTree

Outcome = Literal["passed", "skipped", "failed", "unloaded"]
"""From best to worst. `unloaded` is of a file or class whose tests could not even start."""
Entry = tuple[str, Outcome]

_WORST_LAST: tuple[Outcome, ...] = ("passed", "skipped", "failed", "unloaded")
_WORDS: dict[str, Outcome] = {
    **dict.fromkeys(("ok", "PASS"), "passed"),
    **dict.fromkeys(("ignored", "SKIP", "skipped", "expected"), "skipped"),
}
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_PRINTED_XML = re.compile(r"^<testsuites\b.*</testsuites>", re.MULTILINE | re.DOTALL)
_CARGO = re.compile(r"^test (.+?)(?: \(line \d+\).*?)? \.\.\. (ok|FAILED|ignored)\b", re.MULTILINE)
_GO = re.compile(r"^ *--- (PASS|FAIL|SKIP): (\S+) \(|^(?:ok  |FAIL)\t(\S+)( \[)?", re.MULTILINE)
_UNITTEST = re.compile(
    r"^(\w+) \(([\w.]+)\)(?:\n.*?)?? \.\.\. (ok$|skipped|expected)"
    r"|^(?:FAIL|ERROR|UNEXPECTED SUCCESS): ([\w.]+) \(([\w.]+)\)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Results:
    exit_code: int | None
    """None if its time ran out."""
    output: str
    outcomes: Mapping[str, Outcome] = field(default_factory=dict)
    reported: bool = False
    """Whether there was a report, even one of no tests."""

    @property
    def passed(self) -> set[str]:
        return self.having("passed")

    @property
    def failed(self) -> set[str]:
        return self.having("failed", "unloaded")

    def having(self, *outcomes: Outcome) -> set[str]:
        return {test for test, outcome in self.outcomes.items() if outcome in outcomes}


def merged(entries: Iterable[Entry]) -> dict[str, Outcome]:
    """Of two tests with one name the worse counts, so a printed pass hides no failure."""
    return dict(sorted(entries, key=lambda entry: _WORST_LAST.index(entry[1])))


def read_results(
    exit_code: int | None, output: str, reports: Iterable[bytes], folder: str
) -> Results:
    """`reports` are XML files that the run wrote, of any kind. Names lose the run's `folder`."""
    output = _COLOUR.sub("", output).replace(f"{folder}/", "")
    suites = _suites(reports) or _suites(map(str.encode, _PRINTED_XML.findall(output)))
    entries = [entry for suite in suites for entry in _junit(suite, (), f"{folder}/")]
    if not suites:
        entries = [*_cargo(output), *_go(output), *_unittest(output)]
    return Results(exit_code, output, merged(entries), reported=bool(suites or entries))


def _suites(documents: Iterable[bytes]) -> list[ElementTree.Element]:
    roots = []
    for document in documents:
        try:
            roots.append(ElementTree.fromstring(document))
        except (ElementTree.ParseError, ValueError, LookupError):
            continue
    return [root for root in roots if root.tag in ("testsuites", "testsuite")]


def _junit(suite: ElementTree.Element, groups: tuple[str, ...], prefix: str) -> Iterator[Entry]:
    for inner in suite.findall("testsuite"):
        yield from _junit(inner, (*groups, inner.get("name", "")), prefix)
    for case in suite.findall("testcase"):
        owner, name = case.get("classname", ""), case.get("name", "")
        # Node calls every test's class "test", and names a file that crashed by its path.
        owners = groups if owner == "test" else (owner,) if owner else ()
        test = "::".join((*owners, name)).replace(prefix, "")
        if case.find("skipped") is not None:
            yield test, "skipped"
        elif case.find("failure") is None and case.find("error") is None:
            yield test, "passed"
        elif case.find("error[@message='collection failure']") is not None:
            yield test, "unloaded"
        else:
            yield test, "unloaded" if re.fullmatch(r"\S+\.[cm]?[jt]sx?", test) else "failed"


def _cargo(output: str) -> Iterator[Entry]:
    for test, word in _CARGO.findall(output):
        yield test, _WORDS.get(word, "failed")


def _go(output: str) -> Iterator[Entry]:
    """A package is named after its tests."""
    waiting: list[Entry] = []
    for word, test, package, unbuilt in _GO.findall(output):
        if test:
            waiting.append((test, _WORDS.get(word, "failed")))
            continue
        yield from ((f"{package}::{test}", outcome) for test, outcome in waiting)
        waiting = []
        if unbuilt:
            yield package, "unloaded"


def _unittest(output: str) -> Iterator[Entry]:
    for test, owner, word, failed_test, failed_owner in _UNITTEST.findall(output):
        test, owner = test or failed_test, owner or failed_owner
        if "._FailedTest" in owner:
            yield test, "unloaded"
        elif failed_test.startswith(("setUp", "tearDown")):
            yield owner, "unloaded"
        else:
            yield f"{owner.removesuffix(f'.{test}')}::{test}", _WORDS.get(word, "failed")
