"""The guard's view of a folder."""

import asyncio
import os
import sys
from pathlib import Path

from echo_core.digests import digest, file_sha256, sha256
from echo_core.errors import InputError, Unavailable
from echo_firewall.guard.findings import Finding
from echo_firewall.guard.fixed.copies import copies
from echo_firewall.guard.fixed.verdict import verify_fix
from echo_firewall.guard.journal import Journal, JournalFile
from echo_firewall.guard.local.git import commit_of, git
from echo_firewall.guard.local.running import environment, run_check
from echo_firewall.guard.local.snapshot import Snapshot
from echo_firewall.guard.local.state import named_root
from echo_firewall.guard.policy import (
    ECHO_FOLDER,
    POLICY_FILE,
    STOP_FILE,
    Check,
    Policy,
    read_policy,
)
from echo_firewall.guard.project import MAX_FILE_BYTES, File, OutOfBounds, Project
from echo_firewall.guard.results import Results
from echo_firewall.guard.survey import LocalFiles
from echo_firewall.guard.tools import Guard


def open_guard(root: Path) -> Guard:
    """Reads the policy and replays the journal."""
    root = named_root(root)
    policy = read_policy(root / POLICY_FILE)
    journal = JournalFile(root / ECHO_FOLDER)
    _record_policy(policy, journal)

    def policy_changed() -> bool:
        try:
            return read_policy(root / POLICY_FILE) != policy
        except InputError:
            return True

    stopped = (root / STOP_FILE).exists
    return Guard(
        LocalProject(root), policy, journal, stopped=stopped, policy_changed=policy_changed
    )


def _record_policy(policy: Policy, journal: Journal) -> None:
    now = digest(policy.stated())
    if now == (journal.memory.policy_sha256 or digest(Policy().stated())):
        return
    if journal.chain.length:
        print("The guard's policy has changed since its last start.", file=sys.stderr)
    journal.append("policy", {"sha256": now, **policy.stated()})


class LocalProject(Project):
    def __init__(self, root: Path) -> None:
        self._folder = root
        self.root = str(root)
        self._latest: Snapshot | None = None

    async def read(self, path: str) -> File | None:
        try:
            return await asyncio.to_thread(self._read, path)
        except OSError as error:
            raise Unavailable(f"Cannot read {path!r}: {error.strerror}.") from error

    async def hash(self, *, keep: bool = False) -> str:
        self._latest = snapshot = await asyncio.to_thread(Snapshot, self._folder)
        if keep:
            snapshot.save()
        return snapshot.hash

    async def survey(self) -> LocalFiles:
        return LocalFiles(self._folder)

    async def run(self, check: Check) -> Results:
        variables = environment(self._folder)
        return await run_check(check.command, self._folder, variables, check.timeout_s)

    async def verify_fix(
        self, policy: Policy, check: str, base: str
    ) -> tuple[Finding, Results | None]:
        async with copies(self._folder, policy, check, base) as bench:
            finding = await verify_fix(bench)
            caveat = "" if finding.status == "supported" or not bench.now else bench.caveat
        reason = f"Against {bench.base[:10]}: {finding.reason}{caveat}"
        return finding._replace(reason=reason), bench.now

    def changed_since(self, earlier_hash: str) -> list[str]:
        return self._latest.changed_since(earlier_hash) if self._latest else []

    def has(self, path: str) -> bool:
        return os.path.isfile(self._folder / path)  # noqa: PTH113

    def place(self) -> str:
        branch = git(self._folder, "symbolic-ref", "-q", "HEAD")
        return f"{commit_of(self._folder) or ''} {branch or ''}"

    def follows(self, place: str) -> bool:
        """On the same branch, however it was rewritten, or on a commit that descends from it."""
        commit, _, branch = place.partition(" ")
        if not commit or (branch and self.place().endswith(f" {branch}")):
            return True
        return not git(self._folder, "rev-list", "-1", commit, "^HEAD")

    def _read(self, path: str) -> File | None:
        real = Path(os.path.realpath(self._folder / path))
        if not real.is_relative_to(self._folder):
            raise OutOfBounds(path)
        # Some file systems ignore letter case.
        if real.relative_to(self._folder).as_posix().casefold().split("/")[0] == ECHO_FOLDER:
            raise OutOfBounds(path)
        # The path as given: realpath passes over a missing folder or a loop that `..` follows.
        if not (self._folder / path).is_file():
            return None
        with real.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            return File(file_sha256(real), None)
        return File(sha256(content), content)
