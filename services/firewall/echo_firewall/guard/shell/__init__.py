"""Rules on a shell command from its text alone. Nothing is run, and no file is read."""

from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType

from echo_core.guard import Ruling
from echo_firewall.guard.shell._scope import Blocked, Scope
from echo_firewall.guard.shell._walk import Walk

__all__ = ["MAX_CHARACTERS", "classify"]

MAX_CHARACTERS = 100_000


def classify(
    command: str,
    *,
    root: str,
    protected: Sequence[str] = (),
    links: Mapping[str, str] = MappingProxyType({}),
    allow_programs: Collection[str] = (),
) -> Ruling:
    """Rule on `command`, started in the project folder `root`.

    `protected` are project-relative paths that may not change. `links` maps each
    project-relative symlink to its absolute target.
    """
    walk = Walk(Scope(root, protected, links, allow_programs))
    try:
        if len(command) > MAX_CHARACTERS:
            raise Blocked(f"The command is over {MAX_CHARACTERS:,} characters. Split it up.")
        walk.read(command)
    except Blocked as blocked:
        return Ruling(decision="BLOCK", reasons=(str(blocked),))
    if not walk.cuts:
        return Ruling(decision="OK", reasons=("Every part of the command is allowed.",))
    text = bytearray(command.encode())
    for start, end in sorted(walk.cuts, reverse=True):
        text[start:end] = walk.cuts[start, end].replacement.encode()
    reasons = tuple(dict.fromkeys(cut.reason for cut in walk.cuts.values()))
    return Ruling(decision="MODIFY", reasons=reasons, suggestion=text.decode().strip())
