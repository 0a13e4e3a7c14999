"""A project that is one episode in the workspace service."""

import base64
import gzip
import shlex
import zlib

from echo_core.digests import sha256
from echo_core.errors import EchoError, InputError, Unavailable
from echo_core.messages import MAX_TEXT_CHARS, Failed
from echo_core.workspace import Command, Ran, WorkspaceClient
from echo_firewall.guard.findings import Finding
from echo_firewall.guard.fixed.containers import check_fix
from echo_firewall.guard.policy import ECHO_FOLDER, Check, Policy
from echo_firewall.guard.project import MAX_FILE_BYTES, File, OutOfBounds, Project
from echo_firewall.guard.results import Results
from echo_firewall.guard.shell import Files
from echo_firewall.guard.survey import SURVEY_SCRIPT, surveyed

MAX_PACKED_BYTES = 140_000
"""In base64, this much fits one command's output."""

_READ = """\
here=$(pwd -P) && real=$(realpath -m -- {path}) || exit
case "$real/" in
  "$here"/{folder}/*) echo outside; exit;;
  "$here"/*) ;;
  *) echo outside; exit;;
esac
if [ ! -f {path} ]; then echo missing; exit; fi
sum=$(sha256sum < "$real") || exit
if [ $(wc -c < "$real") -le {size} ] && [ $(gzip < "$real" | wc -c) -le {packed} ]
then echo "whole $sum"; cat "$real"
else echo "large $sum"
fi"""


class WorkspaceProject(Project):
    root = "/testbed"

    def __init__(self, workspace: WorkspaceClient, episode: str) -> None:
        self._workspace = workspace
        self._episode = episode

    async def read(self, path: str) -> File | None:
        script = _READ.format(
            path=shlex.quote(path), folder=ECHO_FOLDER, size=MAX_FILE_BYTES, packed=MAX_PACKED_BYTES
        )
        heading, _, content = (await self._bytes(script)).partition(b"\n")
        state, *words = heading.decode().split()
        if state == "outside":
            raise OutOfBounds(path)
        if state == "missing":
            return None
        return File(words[0], content if state == "whole" else None)

    async def hash(self, *, keep: bool = False) -> str:
        return sha256((await self._command("true")).diff.encode())

    async def survey(self) -> Files:
        return surveyed(await self._bytes(SURVEY_SCRIPT), self.root)

    async def run(self, check: Check) -> Results:
        """Its one check is that of a fix."""
        finding = await check_fix(self._workspace, self._episode)
        return Results(exit_code=int(finding.status != "supported"), output=finding.reason)

    async def verify_fix(self, policy: Policy, check: str, base: str) -> tuple[Finding, None]:
        if base != "HEAD":
            raise InputError("An episode has one commit. Take HEAD as the base.")
        return await check_fix(self._workspace, self._episode), None

    async def _bytes(self, script: str) -> bytes:
        """The script's exact output, packed because the workspace returns limited text."""
        ran = await self._command(f"set -o pipefail; echo; ({script}\n) | gzip | base64 -w0")
        if ran.exit_code != 0:
            raise Unavailable(f"The workspace could not show its files: {ran.output[:300]!r}.")
        try:
            return gzip.decompress(base64.b64decode(ran.output.split()[-1], validate=True))
        except (ValueError, IndexError, OSError, EOFError, zlib.error) as error:
            raise Unavailable("The workspace's account of its files was cut short.") from error

    async def _command(self, command: str) -> Ran:
        order = Command(episode=self._episode, command=command, max_output_chars=MAX_TEXT_CHARS)
        try:
            ran = await self._workspace.run(order)
        except EchoError as error:
            raise Unavailable(str(error)) from error
        if isinstance(ran, Failed):
            raise Unavailable(ran.message)
        return ran
