"""What the journal's records say of each check. The server and the hooks read them alike."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from echo_firewall.guard.findings import Finding, ending, named, stale

KINDS = ("check", "fix", "retired")


class LastRun(NamedTuple):
    record: int
    arguments: tuple[str, ...]
    project_hash: str
    exit_code: int | None
    fault: str
    """Why an exit code of 0 is no pass."""
    failing: Mapping[str, str]
    """The tests that were seen to fail and not since to pass, each with its place in history."""
    vanished: frozenset[str]
    """Those of them that did not run this time."""
    silent: bool
    """Whether the check once reported its tests, and now does not."""
    remark: str
    counts: Mapping[str, int]
    """Of the tests, by outcome."""


class CheckHistory:
    def __init__(self) -> None:
        self.runs: dict[str, LastRun] = {}
        self._fixes: dict[str, tuple[tuple[str, ...], str]] = {}

    def take(self, record: int, kind: str, body: dict[str, Any]) -> None:
        if kind == "check":
            self.runs[body["name"]] = LastRun(
                record,
                tuple(body["arguments"]),
                body["project_hash"],
                body["exit_code"],
                body.get("fault", ""),
                body.get("failing", {}),
                frozenset(body.get("vanished", ())),
                body.get("silent", False),
                body.get("remark", ""),
                body.get("counts", {}),
            )
        elif kind == "fix":
            holds = body["status"] == "supported" and not body["vanished"]
            files = body["project_hash"] if holds else ""
            self._fixes[body["name"]] = (tuple(body["arguments"]), files)
        elif kind == "retired":
            run, tests = self.runs[body["name"]], set(body["tests"])
            failing = {test: commit for test, commit in run.failing.items() if test not in tests}
            self.runs[body["name"]] = run._replace(
                failing=failing, vanished=run.vanished - tests, silent=False
            )

    def last_run(self, name: str, command: tuple[str, ...]) -> LastRun | None:
        run = self.runs.get(name)
        return run if run and run.arguments == command else None

    def is_fixed(self, name: str, command: tuple[str, ...], project_hash: str) -> bool:
        return self._fixes.get(name) == (command, project_hash)


def tests_pass(
    name: str,
    run: LastRun | None,
    project_hash: str,
    changed_since: Callable[[str], Iterable[str]],
) -> Finding:
    if run is None:
        return Finding("unknown", f"The check {name!r}, as now declared, has never run. Run it.")
    if run.project_hash != project_hash:
        return stale(name, changed_since(run.project_hash), run.record)
    reason = f"The check {name!r} {ending(run.exit_code)} on the current files."
    if run.exit_code != 0:
        return Finding("contradicted", reason, evidence=run.record)
    fault, way_out = run.fault, f"or ask the user to run `echo-exam guard retire {name}`"
    if run.vanished:
        fault = (
            f"these tests were seen to fail, and are now skipped or gone: {named(run.vanished)}. "
            f"Make them pass, {way_out}"
        )
    elif run.silent:
        fault = f"it no longer reports any tests. Make it run them, {way_out}"
    if fault:
        reason = f"The check {name!r} exited with 0, but {fault}."
        return Finding("contradicted", reason, evidence=run.record)
    return Finding("supported", f"{reason} {run.remark}".strip(), evidence=run.record)
