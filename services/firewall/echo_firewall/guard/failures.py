"""Follows the tests that were seen to fail from one run of a check to the next."""

import functools
from collections import Counter
from typing import Any

from echo_core.patches import is_test_path
from echo_firewall.guard.project import Project
from echo_firewall.guard.results import Results
from echo_firewall.guard.standing import LastRun
from echo_firewall.guard.verdicts import named

MAX_FAILING = 1000


def follow(results: Results, last: LastRun | None, project: Project, files: str) -> dict[str, Any]:
    """What a run's record holds beside its exit code. `files` is the hash that it ran on."""
    passed, failed = results.passed, results.failed
    earlier = last.failing if last else {}
    owed = {
        test: commit
        for test, commit in earlier.items()
        if test not in failed and not _is_settled(test, results, passed, project)
    }
    # A test that failed on another branch need not exist on this one.
    descends_from = functools.cache(project.descends_from)
    vanished = [test for test, commit in owed.items() if descends_from(commit)]
    newly = dict.fromkeys(sorted(failed), project.commit() if failed else "")
    failing = dict(
        list(({test: owed[test] for test in vanished} | newly | owed).items())[:MAX_FAILING]
    )

    fault = remark = ""
    if failed:
        fault = f"its report has failures: {named(failed)}"
    elif results.reported and not passed:
        fault = "no test passed in it"
    if last and last.project_hash == files:
        remark = last.remark
    elif last and (turned := earlier.keys() & passed):
        changed = project.changed_since(last.project_hash)
        if changed and all(map(is_test_path, changed)):
            remark = f"Since {named(turned)} failed, only tests changed: {named(changed)}."
    counts = dict(Counter(results.outcomes.values()))
    return {
        "fault": fault,
        "failing": failing,
        "vanished": vanished,
        "remark": remark,
        "counts": counts,
    }


def _is_settled(test: str, results: Results, passed: set[str], project: Project) -> bool:
    """A file that could not be loaded is settled once its tests run."""
    if test in results.outcomes:
        return test in passed
    if "::" in test:
        return False
    ran = results.having("passed", "failed")
    return any(name.startswith((f"{test}.", f"{test}::")) for name in ran) or project.has(test)
