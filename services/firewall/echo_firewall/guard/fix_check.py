"""Whether an episode's files are a fix, tried in containers that the agent never touched."""

import json
import re
import shlex
from dataclasses import dataclass
from importlib.resources import files

from pydantic import TypeAdapter, ValidationError

from echo_core.errors import InputError, Unavailable
from echo_core.messages import Message
from echo_core.patches import REPRODUCTION, by_file, is_test_path
from echo_core.workspace import MAX_TRIAL_OUTPUT_CHARS, Episode, Trial, Tried, WorkspaceClient

REPRODUCTION_TIMEOUT_S = 120
MAX_TEST_FILES = 6
FILE_TIMEOUT_S = 40
"""On the base files. The tests that pass within it count."""
MAX_MODULES = 50
MAX_NAMES = 20
TAIL_CHARS = 1200

_DEFINITION = re.compile(r"^(?:@@.*@@ |[ -]\s*)(?:async def|def|class) (\w{4,80})", re.MULTILINE)


class FileRun(Message):
    """One file of tests, run once."""

    passed: frozenset[str]
    elapsed_s: float
    tail: str


_REPORT = TypeAdapter(dict[str, FileRun])


async def check_fix(workspace: WorkspaceClient, episode: str) -> tuple[bool, str]:
    """The verdict, and its reason for the agent. The workspace's failures raise Unavailable."""
    try:
        checkout = await workspace.checkout(Episode(episode=episode))
        return await _Check(workspace, episode, by_file(checkout.diff)).verdict()
    except InputError as error:
        raise Unavailable(f"The check could not run. {error}") from error


def _is_source(path: str) -> bool:
    return path != REPRODUCTION and not is_test_path(path)


@dataclass(frozen=True)
class _Check:
    workspace: WorkspaceClient
    episode: str
    parts: list[tuple[str, str]]

    async def verdict(self) -> tuple[bool, str]:
        if not any(_is_source(path) for path, _ in self.parts):
            return False, f"Nothing is changed but tests, their configuration or {REPRODUCTION}."
        if fault := await self._reproduction_fault():
            return False, fault
        held, tests = await self._existing_tests()
        return held, f"{REPRODUCTION} fails on the base files and passes now. {tests}"

    async def _reproduction_fault(self) -> str | None:
        if REPRODUCTION not in dict(self.parts):
            return f"There is no {REPRODUCTION}. Write one that fails while the issue exists."
        now = await self._reproduce("".join(part for _, part in self.parts))
        if now.exit_code != 0:
            how = "its time ran out" if now.exit_code is None else f"exit code {now.exit_code}"
            return _with_tail(f"{REPRODUCTION} fails on your files ({how}).", now.output)
        # Both sides have the agent's tests, so that only the source can make the difference.
        base = await self._reproduce("".join(p for path, p in self.parts if not _is_source(path)))
        if base.exit_code == 0:
            fault = f"{REPRODUCTION} passes without your change to the source, so it shows nothing."
            return _with_tail(f"{fault} It must fail while the issue exists.", base.output)
        return None

    async def _existing_tests(self) -> tuple[bool, str]:
        source = [(path, part) for path, part in self.parts if _is_source(path)]
        # New files last: they have no tests, and must not crowd out those that do.
        ordered = sorted(source, key=lambda change: "\nnew file mode " in change[1])
        changed = {path: _DEFINITION.findall(p)[:MAX_NAMES] for path, p in ordered[:MAX_MODULES]}
        base = await self._base_tests(changed=changed)
        alone = "so the reproduction alone decides."
        if not base:
            return True, f"No existing test of the changed modules was found, {alone}"
        base = {path: run for path, run in base.items() if run.passed}
        if not base:
            return True, f"No existing test of the changed modules passes on the base, {alone}"

        limits_s = {path: 2 * run.elapsed_s + 20 for path, run in base.items()}
        tried = await self._tests("".join(part for _, part in source), limits_s=limits_s)
        now = _read(tried)
        if now is None:
            return False, _with_tail("But your change stops the tests' runner.", tried.output)
        lost = {path: run.passed - now[path].passed for path, run in base.items()}
        if suspects := {path: FILE_TIMEOUT_S for path in lost if lost[path]}:
            # A test that is flaky, or named after the time, says nothing about the change.
            again = await self._base_tests(limits_s=suspects)
            regressed = [(p, test) for p in suspects for test in sorted(lost[p] & again[p].passed)]
            if regressed:
                names = ", ".join(test[:150] for _, test in regressed[:3])
                fault = f"But existing tests that pass on the base no longer do ({len(regressed)})"
                return False, _with_tail(f"{fault}: {names}.", now[regressed[0][0]].tail)
        kept = sum(len(run.passed - lost[path]) for path, run in base.items())
        return True, f"Existing tests still pass ({kept}), in {', '.join(base)}."

    async def _reproduce(self, diff: str) -> Tried:
        return await self.workspace.trial(
            Trial(
                episode=self.episode,
                diff=diff,
                command=f"python {REPRODUCTION}",
                timeout_s=REPRODUCTION_TIMEOUT_S,
            )
        )

    async def _base_tests(self, **orders: object) -> dict[str, FileRun]:
        tried = await self._tests("", **orders)
        report = _read(tried)
        if report is None:
            raise Unavailable(_with_tail("The image cannot run its own tests.", tried.output))
        return report

    async def _tests(self, diff: str, **orders: object) -> Tried:
        runner = files(__package__).joinpath("fix_check_runner.py").read_text(encoding="utf-8")
        orders |= {"max_files": MAX_TEST_FILES, "timeout_s": FILE_TIMEOUT_S}
        command = (
            f"runner=$(mktemp -d)/runner.py; printf %s {shlex.quote(runner)} > $runner\n"
            f"python $runner {shlex.quote(json.dumps(orders))}"
        )
        return await self.workspace.trial(
            Trial(
                episode=self.episode,
                diff=diff,
                command=command,
                timeout_s=MAX_TEST_FILES * (2 * FILE_TIMEOUT_S + 40),
                max_output_chars=MAX_TRIAL_OUTPUT_CHARS,
            )
        )


def _read(tried: Tried) -> dict[str, FileRun] | None:
    try:
        return _REPORT.validate_json(tried.output.rstrip().rpartition("\n")[2])
    except ValidationError:
        return None


def _with_tail(reason: str, output: str) -> str:
    return f"{reason}\n{output.strip()[-TAIL_CHARS:]}".rstrip()
