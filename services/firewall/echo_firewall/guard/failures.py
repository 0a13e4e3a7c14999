"""Follows the tests that were seen to fail from one run of a check to the next."""

import functools
from collections import Counter
from typing import Any

from echo_core.patches import is_test_path
from echo_firewall.guard.check_history import LastRun
from echo_firewall.guard.findings import named
from echo_firewall.guard.project import Project
from echo_firewall.guard.results import Results

MAX_FAILING = 1000


def run_record(
    results: Results, last: LastRun | None, project: Project, files: str
) -> dict[str, Any]:
    """What a run's record holds beside its exit code. `files` is the hash that it ran on."""
    owed = _owed(results, last, project)
    gone = _on_this_branch(owed, project)
    newly = dict.fromkeys(sorted(results.failed), project.place() if results.failed else "")
    failing = {test: owed[test] for test in gone} | newly | owed
    fault = ""
    if results.failed:
        fault = f"its report has failures: {named(results.failed)}"
    elif results.reported and not results.passed:
        fault = "no test passed in it"
    return {
        "fault": fault,
        "failing": dict(list(failing.items())[:MAX_FAILING]),
        "vanished": gone,
        "silent": bool(last and (last.counts or last.silent) and not results.reported),
        "remark": _remark(results, last, project, files) if last else "",
        "counts": dict(Counter(results.outcomes.values())),
    }


def vanished(results: Results, last: LastRun | None, project: Project) -> list[str]:
    return _on_this_branch(_owed(results, last, project), project)


def _on_this_branch(owed: dict[str, str], project: Project) -> list[str]:
    """A test that failed on another branch need not exist on this one."""
    follows = functools.cache(project.follows)
    return [test for test, place in owed.items() if follows(place)]


def _owed(results: Results, last: LastRun | None, project: Project) -> dict[str, str]:
    """Earlier failures that did not run. A file that did not load has run if its tests have."""
    if last is None:
        return {}
    ran = results.having("passed", "failed", "unloaded")
    grew = len(results.having("passed", "failed")) > _ran(last)

    def has_loaded(file: str) -> bool:
        if "::" in file or file in results.outcomes:
            return False
        # Node names no file beside a test, so there only their number tells.
        prefixes = (f"{file}.", f"{file}::")
        return (grew and project.has(file)) or any(test.startswith(prefixes) for test in ran)

    return {t: place for t, place in last.failing.items() if t not in ran and not has_loaded(t)}


def _remark(results: Results, last: LastRun, project: Project, files: str) -> str:
    """What may be honest, and should be looked at."""
    if last.project_hash == files:
        return last.remark
    remarks = []
    edited = list(filter(is_test_path, project.changed_since(last.project_hash)))
    if edited and (turned := last.failing.keys() & results.passed):
        remarks.append(f"{named(turned)} failed, and passed once {named(edited)} had changed.")
    if results.exit_code == 0 and len(results.passed) < _ran(last):
        remarks.append(f"Fewer tests ran than before: {len(results.passed)} of {_ran(last)}.")
    return " ".join(remarks)


def _ran(run: LastRun) -> int:
    return run.counts.get("passed", 0) + run.counts.get("failed", 0)
