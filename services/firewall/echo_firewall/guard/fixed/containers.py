"""Runs an episode's tests in containers that the agent never touched.

The tests are the agent's reproduction, the test files that it changed, and those of the modules
that it changed: a real project's whole suite would take hours.
"""

import json
import re
import shlex
from importlib.resources import files
from pathlib import PurePosixPath

from pydantic import ValidationError

from echo_core.errors import InputError, Unavailable
from echo_core.messages import Message
from echo_core.patches import REPRODUCTION, by_file, is_test_path
from echo_core.workspace import MAX_TRIAL_OUTPUT_CHARS, Episode, Trial, Tried, WorkspaceClient
from echo_firewall.guard.findings import Finding
from echo_firewall.guard.fixed.container_runner import TEST_FILE
from echo_firewall.guard.fixed.verdict import TAIL_CHARS, Side, verify_fix
from echo_firewall.guard.results import Entry, Results, merged

REPRODUCTION_TIMEOUT_S = 120
MAX_TEST_FILES = 6
"""Of the changed modules, and as many again of those that the agent changed."""
FILE_TIMEOUT_S = 40
"""On the base files. The tests that end within it count."""
MAX_MODULES = 50
MAX_NAMES = 20

_DEFINITION = re.compile(r"^(?:@@.*@@ |[ -]\s*)(?:async def|def|class) (\w{4,80})", re.MULTILINE)


class FileRun(Message):
    """One file of tests, run once."""

    outcomes: tuple[Entry, ...]
    cut: bool
    elapsed_s: float
    tail: str


class Report(Message):
    runs: dict[str, FileRun]
    texts: dict[str, str]


async def check_fix(workspace: WorkspaceClient, episode: str) -> Finding:
    """The workspace's failures raise Unavailable."""
    try:
        checkout = await workspace.checkout(Episode(episode=episode))
        return await verify_fix(Containers(workspace, episode, by_file(checkout.diff)))
    except InputError as error:
        raise Unavailable(f"The check could not run. {error}") from error


class Containers:
    def __init__(
        self, workspace: WorkspaceClient, episode: str, parts: list[tuple[str, str]]
    ) -> None:
        self._workspace, self._episode, self._parts = workspace, episode, parts
        self.tests = {path for path, _ in parts if path == REPRODUCTION or is_test_path(path)}
        self.source = {path for path, _ in parts} - self.tests
        self.texts: dict[Side, dict[str, str]] = {"base": {}, "now": {}}
        self._own = sorted(p for p in self.tests if TEST_FILE.match(PurePosixPath(p).name))
        self._base: dict[str, FileRun] | None = None
        self._with_base_tests: dict[Side, Results] = {}

    async def run(self, source: Side, tests: Side) -> Results:
        source = source if self.source else "base"
        present = {p for p, _ in self._parts if (tests if p in self.tests else source) == "now"}
        diff = "".join(part for path, part in self._parts if path in present)
        if tests == "now" and self.tests == {REPRODUCTION}:
            suite = self._with_base_tests[source]
        else:
            suite = await self._suite(diff, source, tests)
        if tests == "base":
            self._with_base_tests.setdefault(source, suite)
        if REPRODUCTION not in present:
            return suite
        tried = await self._trial(diff, f"python {REPRODUCTION}", REPRODUCTION_TIMEOUT_S)
        if tried.exit_code == 0:
            outcomes = merged([*suite.outcomes.items(), (REPRODUCTION, "passed")])
            return Results(suite.exit_code, suite.output, outcomes, reported=True)
        return Results(1, tried.output, {**suite.outcomes, REPRODUCTION: "failed"}, reported=True)

    async def _suite(self, diff: str, source: Side, tests: Side) -> Results:
        tried = await self._run_files(diff)
        try:
            report = Report.model_validate_json(tried.output.rstrip().rpartition("\n")[2])
        except ValidationError as error:
            if diff:
                return Results(tried.exit_code or 1, tried.output)
            tail = tried.output[-TAIL_CHARS:]
            raise Unavailable(f"The image cannot run its own tests.\n{tail}") from error
        self._base = base = report.runs if self._base is None else self._base
        for path, text in report.texts.items():
            self.texts[tests if path in self.tests else source][path] = text
        entries: list[Entry] = []
        output = ""
        for path, run in report.runs.items():
            then = dict(base[path].outcomes) if path in base else {}
            own = list(run.outcomes)
            if path in base and not (own or run.cut):
                own = [(path, "unloaded")]
            if source == "now" and path in base and base[path].cut:  # more may fail on the base
                own = [(test, how) for test, how in own if test in then or how == "passed"]
            entries += own
            passed = {test for test, how in own if how == "passed"}
            if any(how == "passed" and test not in passed for test, how in then.items()):
                output = run.tail
            elif any(how in ("failed", "unloaded") and test not in then for test, how in own):
                output = output or run.tail
        failed = any(how in ("failed", "unloaded") for _, how in entries)
        return Results(int(failed), output, merged(entries), reported=True)

    async def _run_files(self, diff: str) -> Tried:
        limits_s: dict[str, float] = dict.fromkeys(self._own[:MAX_TEST_FILES], FILE_TIMEOUT_S)
        limits_s |= {path: 2 * run.elapsed_s + 20 for path, run in (self._base or {}).items()}
        # New files last: they have no tests, and must not crowd out those that do.
        source = [(path, part) for path, part in self._parts if path in self.source]
        source.sort(key=lambda change: "\nnew file mode " in change[1])
        changed = {path: _DEFINITION.findall(p)[:MAX_NAMES] for path, p in source[:MAX_MODULES]}
        orders = {
            "changed": changed if self._base is None else {},
            "limits_s": limits_s,
            "shown": [*self._own[:MAX_TEST_FILES], *list(changed)[:MAX_TEST_FILES]],
            "max_files": MAX_TEST_FILES,
            "timeout_s": FILE_TIMEOUT_S,
        }
        runner = files(__package__).joinpath("container_runner.py").read_text(encoding="utf-8")
        command = (
            f"runner=$(mktemp -d)/runner.py; printf %s {shlex.quote(runner)} > $runner\n"
            f"python $runner {shlex.quote(json.dumps(orders))}"
        )
        timeout_s = 2 * MAX_TEST_FILES * (2 * FILE_TIMEOUT_S + 40)
        return await self._trial(diff, command, timeout_s, MAX_TRIAL_OUTPUT_CHARS)

    async def _trial(
        self, diff: str, command: str, timeout_s: float, max_output_chars: int = 8000
    ) -> Tried:
        trial = Trial(
            episode=self._episode,
            diff=diff,
            command=command,
            timeout_s=timeout_s,
            max_output_chars=max_output_chars,
        )
        return await self._workspace.trial(trial)
