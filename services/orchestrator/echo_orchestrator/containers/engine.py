"""The `docker` command, which knows the user's contexts and registry logins, and Compose."""

import json
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import IO

from echo_core import conda
from echo_core.digests import file_sha256
from echo_core.errors import InputError, Unavailable
from echo_core.folders import cache_dir
from echo_orchestrator.containers.info import Engine, described
from echo_orchestrator.containers.kit_files import kit_file
from echo_orchestrator.ledger.provenance import Image

ANSWER_DEADLINE_S = 20
LOCAL = "`--runtime local` (with make, RUNTIME=local)"
MORE_IDS = (
    "Give the engine's user 262144 ids in /etc/subuid and /etc/subgid and restart the engine "
    "(`podman system migrate`, or `systemctl --user restart docker`)"
)

CAUSES = {
    r"no space left|disk quota": "A disk is full. `docker system df` shows what Docker holds; "
    "make room, and try again.",
    r"permission denied.*docker": "You may not use the Docker daemon. Join the `docker` group, "
    f"or use {LOCAL}.",
    r"connect to the docker (daemon|api)|docker daemon running|error during connect": "The Docker "
    f"daemon is not running. Start it, or use {LOCAL}.",
    r"connect to podman": f"Podman is not running. Start it, or use {LOCAL}.",
    r"toomanyrequests|too many requests|pull rate limit": "The registry limits pulls, most of all "
    "anonymous ones. Run `docker login`, or wait some hours; what has been pulled is kept.",
    r"lchown|insufficient UIDs|cannot be mapped": "The image has a file whose owner is beyond "
    f"this engine's range of ids. {MORE_IDS}.",
    r"port is already allocated|address already in use": "A port is taken. Stop what listens on "
    "it, or name another with `--port N` (with make, PORT=N).",
    r"non-overlapping ipv4|address pools have been fully": "Docker has no room for another "
    "network. Wait for other runs to end, or remove unused networks.",
    r"unauthorized|denied: |no basic auth": "The registry refused you. Run `docker login`, and "
    "check the name.",
    r"dial tcp|no such host|i/o timeout|request canceled|deadline exceeded|https client": "The "
    "registry cannot be reached. Check its address and your network.",
}


def failure(what: str, output: str) -> Unavailable:
    said = " ".join(output.strip().splitlines()[-4:])[-600:]
    cause = next((text for sign, text in CAUSES.items() if re.search(sign, said, re.I)), "")
    return Unavailable(f"{what} failed. {cause}".strip() + f"\nIt said: {said}")


def call(
    command: Sequence[object],
    *,
    what: str,
    env: Mapping[str, str] | None = None,
    stdin: IO[bytes] | int = subprocess.DEVNULL,
    timeout_s: float | None = None,
) -> str:
    """Returns the standard output, or raises Unavailable with the cause in plain words."""
    try:
        done = subprocess.run(
            [str(part) for part in command],
            env=env,
            stdin=stdin,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout_s,
            check=False,
        )
    except FileNotFoundError as error:
        raise Unavailable(f"{what} failed: `{command[0]}` is not installed.") from error
    except OSError as error:
        raise Unavailable(f"{what} failed: `{command[0]}`: {error.strerror}.") from error
    except subprocess.TimeoutExpired as error:
        raise Unavailable(f"{what} failed: no answer came in {timeout_s} s.") from error
    if done.returncode:
        raise failure(what, done.stderr or done.stdout)
    return done.stdout


def docker(*arguments: object, what: str = "", stdin: IO[bytes] | int = subprocess.DEVNULL) -> str:
    return call(["docker", *arguments], what=what or f"`docker {arguments[0]}`", stdin=stdin)


def engine() -> Engine:
    command = ["docker", "info", "--format", "{{json .}}"]
    said = call(command, what="Reaching Docker", timeout_s=ANSWER_DEADLINE_S)
    try:
        # A wrapper may print a notice first.
        info, _ = json.JSONDecoder().raw_decode(said, said.index("{"))
        if info.get("ServerErrors"):
            raise failure("Reaching Docker", " ".join(info["ServerErrors"]))
        return described(info)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise Unavailable(
            "What `docker info` says describes neither a Docker nor a Podman engine. Check that "
            f"`docker` is one of them and runs, or use {LOCAL}.\n"
            f"It said: {' '.join(said.split())[:200] or 'nothing.'}"
        ) from error


def find_image(name: str) -> Image | None:
    try:
        (found,) = json.loads(docker("image", "inspect", name))
    except Unavailable:
        return None
    return Image(id=found["Id"], digests=tuple(sorted(found.get("RepoDigests") or ())))


def installed_compose() -> tuple[list[str], str] | None:
    """The user's Compose and its version, if that is 2 or newer."""
    for command in (["docker", "compose"], ["docker-compose"]):
        try:
            version = call([*command, "version", "--short"], what="Compose").strip().lstrip("v")
        except Unavailable:
            continue
        if not version.startswith(("0.", "1.")):
            return command, version
    return None


def compose_command() -> list[str]:
    """The user's Compose, or else the pinned one, which is fetched once."""
    lock = kit_file("images/compose.lock.json")
    prefix = cache_dir() / "programs" / f"compose-{file_sha256(lock)[:12]}"
    if not conda.installed(lock, prefix):
        if found := installed_compose():
            return found[0]
        print("Getting Docker Compose…", file=sys.stderr, flush=True)
        try:
            conda.install(lock, prefix)
        except Unavailable as error:
            raise InputError(f"{error} Or install Docker Compose 2 or newer.") from error
    return [str(prefix / "bin" / "docker-compose")]
