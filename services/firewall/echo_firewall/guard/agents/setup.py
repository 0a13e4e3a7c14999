"""`guard init`: writes the policy and an agent's settings, and tries each check."""

import math
import os
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

from echo_core.errors import InputError, Unavailable
from echo_firewall.guard.agents.detection import find_checks, outside_environment
from echo_firewall.guard.agents.settings import Table, edited, settings
from echo_firewall.guard.agents.settings_files import LAUNCHER, Agent
from echo_firewall.guard.agents.stopping import remember_start
from echo_firewall.guard.findings import ending, named
from echo_firewall.guard.fixed.verdict import MAX_RUNS
from echo_firewall.guard.local import state
from echo_firewall.guard.local.git import git, paths
from echo_firewall.guard.local.project import open_guard
from echo_firewall.guard.local.running import environment, until_signalled, virtual_environment
from echo_firewall.guard.local.snapshot import Snapshot
from echo_firewall.guard.policy import ECHO_FOLDER, POLICY_FILE, Check, read_policy
from echo_firewall.guard.tools import Guard

COPYING_S = 120
TAIL_LINES = 10
BLANK_POLICY = """\
# The ECHO guard's policy for this project. The kit's docs/how-to/guard.md lists its keys.
"""
NEXT_STEPS: dict[Agent, str] = {
    "claude-code": "Start Claude Code anew, and approve the server echo-guard.",
    "codex": "Trust the project in Codex, and its hooks under /hooks: until then Codex skips them.",
    "cursor": "Trust the folder in Cursor, and switch on the server echo-guard.",
}


def set_up(root: Path, agent: Agent, kit: Path, tell: Callable[[str], None]) -> bool:
    """`kit` is this machine's `echo-exam`. False if there is no check, or one cannot start."""
    checks = read_policy(root / POLICY_FILE).checks
    longest_s = max((check.timeout_s for check in checks.values()), default=Check(()).timeout_s)
    texts = settings(root, agent, math.ceil(MAX_RUNS * (longest_s + COPYING_S)))
    texts[LAUNCHER] = files(__package__).joinpath("launcher.sh").read_text("utf-8")
    texts[f"{ECHO_FOLDER}/.gitattributes"] = "guard eol=lf\n"
    for path in (*texts, POLICY_FILE):
        if not (root / path).resolve().is_relative_to(root):
            raise InputError(f"{root / path} leads out of the project. Replace the link by a file.")

    tell(f"Guarding {root}. For another folder, use --root.")
    state.keep(root, "kit", str(kit))
    if outside := outside_environment(root):
        state.keep(root, "environment", str(outside))
    if found := virtual_environment(root):
        tell(f"Checks run in the environment {found}.")

    def declare(policy: Table) -> None:
        if not checks:
            policy["checks"] = find_checks(root, environment(root)["PATH"])

    texts[POLICY_FILE] = edited(root / POLICY_FILE, declare, blank=BLANK_POLICY)
    for path, text in sorted(texts.items()):
        tell(f"{_write(root / path, text):8}{path}")
    (root / LAUNCHER).chmod(0o755)

    guard = open_guard(root)
    remember_start(root)
    ready = until_signalled(_try_checks(guard, root, tell))
    ignored = paths(git(root, "ls-files", "-zoi", "--exclude-standard", "--", *texts))
    if ignored:
        tell(f"Git ignores {', '.join(ignored)}. To share these, add them with `git add -f`.")
    tell(f"Commit the files above and {ECHO_FOLDER}/.gitignore. {NEXT_STEPS[agent]}")
    return ready


def _write(path: Path, text: str) -> str:
    old = path.read_bytes().decode("utf-8-sig", errors="replace") if path.exists() else None
    if old == text:
        return "Kept"
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.resolve().with_name(f"draft-{os.urandom(8).hex()}")
    draft.write_bytes(text.encode())
    if old is not None:
        draft.chmod(path.stat().st_mode)
    draft.replace(path.resolve())
    return "Wrote" if old is None else "Updated"


async def _try_checks(guard: Guard, root: Path, tell: Callable[[str], None]) -> bool:
    checks = (await guard.list_checks()).checks
    if not checks:
        tell(f'No tests were found. Declare a check in {POLICY_FILE}, such as unit = ["pytest"].')
    ready = bool(checks)
    for name, command in checks.items():
        tell(f"Running the check {name!r}: {' '.join(command)}")
        try:
            run = await guard.run_check(name)
        except (Unavailable, InputError) as error:
            tell(f"  {error}")
            ready = False
            continue
        last = guard.journal.memory.history.runs[name]
        if not run.passed:
            tell("\n".join(f"  | {line}" for line in run.output_tail.splitlines()[-TAIL_LINES:]))
        counts = ", ".join(f"{count} {outcome}" for outcome, count in last.counts.items())
        if counts:
            tell(f"  It {ending(run.exit_code)}. Its tests: {counts}.")
        else:
            tell(f"  It {ending(run.exit_code)}, and reported no tests, so it can show no fix.")
        if written := Snapshot(root).changed_since(last.project_hash):
            tell(f"  It wrote {named(written)}. That makes a run stale: have git ignore output.")
    return ready
