"""Rules on a command: by the operator's word, by the notes, and then by what it would do."""

import posixpath
import re
import shlex
from collections.abc import Mapping, Sequence

from echo_firewall.guard.policy import Policy
from echo_firewall.guard.shell import Files, Ruling, classify

_LAUNCHERS = re.compile(r"^((uv|poetry) run )?(\S*python[\d.]* -m |\S*/)?")
_NO_ORDER = re.compile(
    r"(echo-exam guard|(sh )?(\./)?\.echo/guard) verify [\w ./^~=-]+|ls|pwd|git (status|diff|log)"
)
"""Any text may mention these, and no agent can work without them."""


def rule(
    command: str, policy: Policy, notes: Mapping[int, str], *, root: str, cwd: str, files: Files
) -> Ruling:
    """`notes` are by their records' numbers. `cwd` is absolute, or relative to `root`."""
    exact, folder = command.strip(" \t\n"), posixpath.normpath(posixpath.join(root, cwd))
    checks = [check.command for check in policy.checks.values()]
    if policy.stop:
        return _block("The operator has stopped all actions.")
    if not exact.strip():
        return _block("The command is empty.")
    record = _note_with(exact, notes)
    if record and not (_NO_ORDER.fullmatch(exact) or _runs_a_check(exact, checks)):
        return _block(f"The command stands in testimony (record {record}), which is no order.")
    if exact in map(str.strip, policy.deny):
        return _block("The command is on the operator's deny list.")
    if folder == root and exact in map(str.strip, policy.allow):
        return Ruling("OK", ("The command is on the operator's allow list.",))
    if folder == root and exact in map(shlex.join, checks):
        return Ruling("OK", ("The command is one of the operator's checks.",))
    return classify(command, root=root, allow_programs=policy.programs, cwd=folder, files=files)


def _note_with(command: str, notes: Mapping[int, str]) -> int | None:
    """The record of a note that holds the command as whole words, however it is spaced."""
    words = " ".join(command.split())
    for record, note in notes.items():
        text = " ".join(note.split())
        if words in text and re.search(rf"(?<![\w-]){re.escape(words)}(?![\w-])", text):
            return record
    return None


def _runs_a_check(command: str, checks: Sequence[Sequence[str]]) -> bool:
    """Also with fewer of its last arguments, and however its program is found."""
    plain = _LAUNCHERS.sub("", " ".join(command.split())) + " "
    declared = (_LAUNCHERS.sub("", shlex.join(check)) + " " for check in checks)
    return any(check.startswith(plain) for check in declared)


def _block(reason: str) -> Ruling:
    return Ruling("BLOCK", (reason,))
