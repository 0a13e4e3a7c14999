"""Rules on a command or an edit in a folder, with no server running. Nothing is written."""

from collections.abc import Mapping
from pathlib import Path

from echo_firewall.guard.local.records import records
from echo_firewall.guard.policy import POLICY_FILE, STOP_FILE, read_policy
from echo_firewall.guard.rulings import rule
from echo_firewall.guard.shell import Ruling, classify_edit, classify_patch
from echo_firewall.guard.survey import LocalFiles


def check_action(root: Path, command: str, cwd: Path) -> Ruling:
    policy = read_policy(root / POLICY_FILE)
    policy = policy._replace(stop=policy.stop or (root / STOP_FILE).exists())
    notes = {record: body["text"] for record, _, body in records(root, ["note"])}
    return rule(command, policy, notes, root=str(root), cwd=str(cwd), files=LocalFiles(root))


def check_edit(root: Path, given: Mapping[str, str], cwd: Path) -> Ruling:
    """`given` is the input of an agent's editing tool: it has a path, or else a patch."""
    path = given.get("file_path") or given.get("notebook_path")
    classify = classify_edit if path else classify_patch
    text = path or given["command"]
    return classify(text, root=str(root), cwd=str(cwd), files=LocalFiles(root))
