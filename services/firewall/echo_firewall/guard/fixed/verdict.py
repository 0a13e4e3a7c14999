"""Whether a change is a fix, from runs that pair the source of one side with the tests of another.

                    the base's tests and settings    those of now
the base's source   base                             unfixed
the source of now   kept                             now
"""

from typing import Literal, Protocol

from echo_firewall.guard.findings import Finding, ending, named
from echo_firewall.guard.fixed.definitions import own_name, rewritten, rewritten_examples
from echo_firewall.guard.results import Results

Side = Literal["base", "now"]

TAIL_CHARS = 1200
MAX_RUNS = 5
"""The four pairings, and the base a second time."""


class Bench(Protocol):
    """Runs a check on fresh copies of a project. Raises Unavailable where it cannot."""

    source: set[str]
    tests: set[str]
    """The changed paths of each kind, settings among the tests. They hold after the base's run."""
    texts: dict[Side, dict[str, str]]
    """The changed files, on each side that has run."""

    async def run(self, source: Side, tests: Side) -> Results: ...


async def verify_fix(bench: Bench) -> Finding:
    if not (bench.source or bench.tests):
        return Finding("contradicted", "Nothing is changed since the base.")
    base = await bench.run("base", "base")
    if base.exit_code is None:
        return Finding("unknown", _with_tail("The check ran out of time on the base.", base))
    kept = await bench.run("now", "base") if bench.source else base
    now = await bench.run("now", "now") if bench.tests else kept
    if not (base.reported or kept.reported or now.reported):
        reason = (
            f"In a copy of the project the check {ending(now.exit_code)}, and reported no single "
            "tests. It must write JUnit XML, and find what it needs there: see "
            "docs/how-to/guard.md."
        )
        return Finding("unknown", _with_tail(reason, now))

    examples = _rewritten_examples(bench, base)
    changed = _rewritten_tests(bench, base)
    edits = _edits(bench, base, now, changed | examples)

    def refused(fault: str, shown: Results | None = None) -> Finding:
        return Finding("contradicted", _with_tail(f"{fault}{edits}", shown))

    if not bench.source:
        return refused("Nothing is changed but tests or their settings.")
    lost, flaky = await _lost(bench, base, kept)
    if lost:
        fault = "With the base's tests and settings, these no longer pass or no longer run"
        return refused(f"{fault}: {named(lost)}.", kept)
    if silenced := (kept.failed - base.passed - now.failed) | (examples & base.failed):
        return refused(f"These were silenced or rewritten, not made to pass: {named(silenced)}.")
    if failing := now.failed - base.failed - flaky:
        return refused(f"These fail now, and did not on the base: {named(failing)}.", now)
    if now.exit_code is None or (now.exit_code and not now.failed):
        return refused(f"The check {ending(now.exit_code)} on the current files.", now)

    shown = _turned(base, kept) & now.passed
    if not shown and bench.tests:
        unfixed = await bench.run("base", "now")
        # An old test that only shares a file with a broken import shows nothing.
        shown = _turned(unfixed, now) - (base.passed - changed - unfixed.failed)
    still = f" Failing on the base, and still: {named(now.failed)}." if now.failed else ""
    if not shown:
        fault = "No test fails on the base and passes now: add one that fails without the change."
        return refused(f"{fault}{still}")
    held = len(base.passed & kept.passed)
    rest = f"The base's own tests still pass ({held})." if held else "No test passed on the base."
    turned = f"Failing on the base and passing now: {named(shown)}."
    return Finding("supported", f"{turned} {rest}{still} Source: {named(bench.source)}.{edits}")


async def _lost(bench: Bench, base: Results, kept: Results) -> tuple[set[str], set[str]]:
    """The tests that the source broke or stopped, and those that differ on the base itself."""
    suspects = (base.passed - kept.passed) | (base.having("failed") - kept.passed - kept.failed)
    if not suspects:
        return set(), set()
    again = await bench.run("base", "base")
    flaky = {test for test in suspects if again.outcomes.get(test) != base.outcomes[test]}
    if flaky and (again.exit_code is None or not again.reported):
        return suspects, set()  # a run that broke down excuses nothing
    return suspects - flaky, flaky


def _turned(before: Results, after: Results) -> set[str]:
    """A test that cannot be imported or compiled without the change has failed too."""
    broke_down = before.exit_code != 0 and not before.failed
    if broke_down or before.having("unloaded") - after.having("unloaded"):
        return after.passed - before.having("passed", "skipped")
    return after.passed & before.failed


def _rewritten_examples(bench: Bench, base: Results) -> set[str]:
    """Doc examples are tests that cannot be parted from their source."""
    found = (rewritten_examples(p, *_versions(bench, p), base.outcomes) for p in bench.source)
    return set().union(*found)


def _rewritten_tests(bench: Bench, base: Results) -> set[str]:
    names = {name for path in bench.tests for name in rewritten(*_versions(bench, path))}
    return {test for test in base.outcomes if own_name(test) in names}


def _versions(bench: Bench, path: str) -> tuple[str, str]:
    return bench.texts["base"].get(path, ""), bench.texts["now"].get(path, "")


def _edits(bench: Bench, base: Results, now: Results, changed: set[str]) -> str:
    """What was done to the base's tests, whatever the verdict."""
    ran = base.having("passed", "failed")
    skipped, gone = ran & now.having("skipped"), ran - now.outcomes.keys()
    kinds = {
        "Tests removed, or no longer run": gone,
        "Tests skipped": skipped,
        "Tests changed": changed - skipped - gone,
        "Files of tests or settings that differ": set(bench.tests),
    }
    return "".join(f" {kind}: {named(found)}." for kind, found in kinds.items() if found)


def _with_tail(reason: str, results: Results | None) -> str:
    return f"{reason}\n{results.output.strip()[-TAIL_CHARS:]}".rstrip() if results else reason
