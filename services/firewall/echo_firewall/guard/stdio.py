"""The guard for one folder, on standard input and output."""

import asyncio
import signal
import sys
from pathlib import Path

from mcp.server.stdio import stdio_server

from echo_core.digests import digest
from echo_core.errors import InputError
from echo_firewall.guard.journal import Journal, JournalFile
from echo_firewall.guard.local_project import LocalProject
from echo_firewall.guard.policy import Policy, read_policy
from echo_firewall.guard.project import ECHO_FOLDER
from echo_firewall.guard.server import create_server
from echo_firewall.guard.tools import Guard


def serve(root: Path) -> None:
    if not root.is_dir():
        raise InputError(f"{root} is no folder. Name the project's folder with --root.")
    project = LocalProject(root)
    guard = open_guard(project)

    def end(number: int, _: object) -> None:
        project.kill_checks()  # they have sessions of their own, and would outlive the server
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, end)
    asyncio.run(_converse(guard))


def open_guard(project: LocalProject) -> Guard:
    """Reads the policy and replays the journal."""
    folder = Path(project.root, ECHO_FOLDER)
    policy_file = folder / "policy.toml"
    policy = read_policy(policy_file)
    journal = JournalFile(folder)
    _record_policy(policy, journal)

    def policy_changed() -> bool:
        try:
            return read_policy(policy_file) != policy
        except InputError:
            return True

    stopped = (folder / "STOP").exists
    return Guard(project, policy, journal, stopped=stopped, policy_changed=policy_changed)


def _record_policy(policy: Policy, journal: Journal) -> None:
    last = journal.memory.policy_sha256 or digest(Policy())
    if digest(policy) == last:
        return
    if journal.chain.length:
        print("The guard's policy has changed since its last start.", file=sys.stderr)
    journal.append("policy", {"sha256": digest(policy), **policy.model_dump()})


async def _converse(guard: Guard) -> None:
    server = create_server(lambda _: guard)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
