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
    **dict.fromkeys(("ignored", "SKIP"), "skipped"),
}
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_PRINTED_XML = re.compile(r"^<testsuites\b.*</testsuites>", re.MULTILINE | re.DOTALL)
_CARGO = re.compile(r"^test (.{1,1000}?) \.\.\. (ok|FAILED|ignored)\b", re.MULTILINE)
_GO = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \(|^(?:ok  |FAIL)\t(\S+)( \[)?", re.MULTILINE)
_UNITTEST_START = re.compile(r"^(\w+) \(([\w.]+)\)(?:\n.*?)?? \.\.\. ", re.MULTILINE)
_UNITTEST_SKIP = re.compile(r"""^(skipped ['"]|expected failure$)""", re.MULTILINE)
_UNITTEST_FAILURE = re.compile(
    r"^(?:FAIL|ERROR|UNEXPECTED SUCCESS): ([\w.]+) \(([\w.]+)\)", re.MULTILINE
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
        outcome = "skipped" if test.endswith(" - compile") else _WORDS.get(word, "failed")
        yield re.sub(r" \(line \d+\).*| - should panic$", "", test), outcome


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
    """A log line may come between a test and its `ok`, so one that ran and did not fail passed."""
    _, *parts = _UNITTEST_START.split(output)
    if not parts or not re.search(r"^Ran \d+ tests? in ", output, re.MULTILINE):
        return
    for test, owner, rest in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        name, loaded = _unittest_name(test, owner)
        if loaded:
            yield name, "skipped" if _UNITTEST_SKIP.search(rest) else "passed"
    for test, owner in _UNITTEST_FAILURE.findall(output):
        name, loaded = _unittest_name(test, owner)
        yield name, "failed" if loaded else "unloaded"


def _unittest_name(test: str, owner: str) -> tuple[str, bool]:
    """And whether it is a test, not a module or class that could not be set up."""
    if "._FailedTest" in owner:
        return test, False
    if test.startswith(("setUp", "tearDown")):
        return owner, False
    return f"{owner.removesuffix(f'.{test}')}::{test}", True
