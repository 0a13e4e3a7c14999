"""Whether an agent may end its turn."""

import json
import re
import shlex
from pathlib import Path
from typing import NamedTuple

from echo_firewall.guard.agents.settings_files import LAUNCHER, PLACES
from echo_firewall.guard.check_history import KINDS, CheckHistory, tests_pass
from echo_firewall.guard.findings import named
from echo_firewall.guard.local import state
from echo_firewall.guard.local.git import commit_of, git, paths
from echo_firewall.guard.local.records import records
from echo_firewall.guard.local.snapshot import PROSE, Snapshot, is_left_out, untracked_files
from echo_firewall.guard.policy import POLICY_FILE, STOP_FILE, read_policy

MAX_REFUSALS = 3
"""In one turn."""
MAX_REPEATS = 8
"""For an agent that does not say whether a hook has continued its turn."""
NO_COMMIT = "files "
"""Before the hash of the files, where a start has no commit."""
_COMMITTING = re.compile(r"\w+ (commit|cherry-pick|revert|am|rebase \((?!start|finish))")


class Answer(NamedTuple):
    refusal: str = ""
    """For the agent, which must go on."""
    remark: str = ""
    """For the user."""


def remember_start(root: Path) -> None:
    """Changes count from here, so that a commit does not hide them."""
    state.keep(root, "start", commit_of(root) or NO_COMMIT + Snapshot(root).save())


def at_stop(root: Path, session: str, *, continued: bool) -> Answer:
    """A refusal is not repeated for ever: then the user is told that nothing is verified."""
    try:
        answer, files = _judge(root)
    except Exception as error:
        answer, files = Answer(f"The guard failed, so nothing is verified. {error}"), ""
    turns = json.loads(state.recall(root, "refusals") or "{}")
    count, before = turns.pop(session, (0, None))
    unchanged = before == [files, answer.refusal]
    count = count if continued or unchanged else 0
    if count >= MAX_REPEATS or (continued and (unchanged or count >= MAX_REFUSALS)):
        answer = Answer(remark=answer.refusal.partition("\n")[0] or answer.remark)
    if answer.refusal:
        turns[session] = (count + 1, [files, answer.refusal])
    state.keep(root, "refusals", json.dumps(dict(list(turns.items())[-20:])))
    return answer


def _judge(root: Path) -> tuple[Answer, str]:
    """With the hash of the files."""
    policy = read_policy(root / POLICY_FILE)
    if policy.stop or (root / STOP_FILE).exists():
        return Answer(), ""
    code = _changed_code(root)
    if not code:
        remember_start(root)
        return Answer(), ""
    snapshot, history = Snapshot(root), CheckHistory()
    shown, _, accepted = state.recall(root, "accepted").partition(" ")
    if snapshot.knows(accepted) and not any(map(_is_code, snapshot.changed_since(accepted))):
        remember_start(root)
        return Answer(), snapshot.hash
    remarks, number = {}, 0
    for number, kind, body in records(root, KINDS):
        history.take(number, kind, body)
        if number > int(shown or 0) and not body.get("vanished"):
            remarks[body.get("remark", "")] = True
    faults, commands = [], []
    if not policy.checks:
        faults.append(f"No check is declared in {POLICY_FILE}.")
    for name, check in policy.checks.items():
        if not check.at_stop or history.is_fixed(name, check.command, snapshot.hash):
            continue
        run = history.last_run(name, check.command)
        finding = tests_pass(name, run, snapshot.hash, snapshot.changed_since)
        if finding.status != "supported":
            faults.append(finding.reason)
            commands.append(f"`{_program(root)} verify {shlex.quote(name)}`")
    if not faults:
        remember_start(root)
        state.keep(root, "accepted", f"{number} {snapshot.hash}")
        return Answer(remark=" ".join(list(filter(None, remarks))[-3:])), snapshot.hash
    todo = f"In {root}, run {' and '.join(commands)}. " if commands else ""
    if commands and (root / ".git").exists():
        todo += (
            "Before you say that a bug is fixed, add `--base COMMIT`, with a commit that still "
            "has it (HEAD, unless you have committed). "
        )
    refusal = (
        f"Changed code has no fresh pass: {named(code)}. {' '.join(faults)}\n"
        f"{todo}If there can be no pass, tell the user so plainly, and stop."
    )
    return Answer(refusal), snapshot.hash


def _changed_code(root: Path) -> list[str]:
    """Some of it, if there is any."""
    start = state.recall(root, "start")
    head = commit_of(root)
    if not head or start.startswith(NO_COMMIT):
        snapshot, start = Snapshot(root), start.removeprefix(NO_COMMIT)
        changed = snapshot.changed_since(start) if snapshot.knows(start) else snapshot.paths
        return list(filter(_is_code, changed))
    since = start if start not in ("", head) and _has_own_commits(root, start) else head
    differing = git(root, "diff", "--name-only", "--no-renames", "--relative", "-z", since, "--")
    if differing is None:
        raise OSError(f"Git cannot compare the files in {root} with {since}.")
    return list(filter(_is_code, paths(differing))) or list(filter(_is_code, untracked_files(root)))


def _has_own_commits(root: Path, start: str) -> bool:
    """Whether HEAD has commits since `start` that were made here, and not pulled."""
    new = (git(root, "rev-list", "-1000", "HEAD", f"^{start}") or "").split()
    moves = (git(root, "reflog", "-1000", "--format=%H %gs") or "").splitlines()
    return not {move.split()[0] for move in moves if _COMMITTING.match(move)}.isdisjoint(new)


def _is_code(path: str) -> bool:
    is_setting = is_left_out(path) or any(path in places for places in PLACES.values())
    return not (is_setting or path.lower().endswith(PROSE))


def _program(root: Path) -> str:
    return f"sh {LAUNCHER}" if (root / LAUNCHER).exists() else "echo-exam guard"
