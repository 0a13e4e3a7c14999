"""One Compose project: its secrets, its variables, and what it adds to `compose.yaml`."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from echo_core.addresses import new_token
from echo_core.digests import file_sha256
from echo_core.folders import cache_dir
from echo_core.launcher import APPS, USE_DOCKER
from echo_orchestrator.containers.engine import call, compose_command, docker, engine
from echo_orchestrator.containers.project import project_of
from echo_orchestrator.ledger.keys import receipt_key, seal_key
from echo_orchestrator.ledger.provenance import Runtime

NOBODY = "65532:65532"
"""Who the containers run as when the user is root."""
SOCKET = "/var/run/docker.sock"
API_KEYS = ("openrouter.key", "openai.key")


def container_user() -> str:
    return f"{os.getuid()}:{os.getgid()}" if os.getuid() else NOBODY


@dataclass
class Stack:
    project: str
    folder: Path
    """Only the user can enter it. It holds the secrets while the containers run."""
    overlay: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Additions to services, by name."""
    variables: dict[str, str] = field(default_factory=dict)

    def write_secrets(self, given: Mapping[str, str]) -> None:
        """Tokens that are not given are made, and API keys that are not given stay empty."""
        texts = {f"{name}.token": new_token() for name in APPS} | dict.fromkeys(API_KEYS, "")
        secrets = {name: text.encode() for name, text in (texts | dict(given)).items()}
        secrets |= {"receipts.key": receipt_key().secret, "seal.key": seal_key().secret}
        for name, secret in secrets.items():
            (self.folder / name).write_bytes(secret)
            (self.folder / name).chmod(0o644)

    def mount(self, service: str, source: Path, target: str) -> None:
        volume = {"type": "bind", "source": str(source), "target": target, "read_only": True}
        self.overlay.setdefault(service, {}).setdefault("volumes", []).append(volume)

    def set_variable(self, service: str, name: str, value: str) -> None:
        self.overlay.setdefault(service, {}).setdefault("environment", {})[name] = value

    def settle(self, runtime: Runtime, work_dir: Path, *overlays: Path) -> None:
        """Writes the whole project into one file, which later commands need alone."""
        variables = {
            "ECHO_USER": container_user(),
            "ECHO_RUNTIME": runtime.model_dump_json(),
            "ECHO_SECRETS_DIR": str(self.folder),
            "ECHO_SANDBOX_TOKEN_SHA256": file_sha256(self.folder / "sandbox.token"),
            "ECHO_GAMES_TOKEN_SHA256": file_sha256(self.folder / "games.token"),
            "ECHO_WORK_DIR": str(work_dir.absolute()),
            "ECHO_MODELS_DIR": str(_shared_cache("models")),
            "ECHO_CORPORA_DIR": str(_shared_cache("corpora")),
            "ECHO_READERS_DIR": str(_shared_cache("readers")),
            "ECHO_GAMES_DIR": str(_shared_cache("games")),
        }
        variables |= _docker_socket(runtime)
        for name in APPS:
            image = runtime.images.get(name)
            variables[f"ECHO_{name.upper()}_IMAGE"] = image.id if image else "not-started"
        base, own = self.folder / "base.json", self.folder / "overlay.json"
        keys = [path.name for path in self.folder.glob("*_API_KEY")]
        base.write_text(json.dumps(project_of(APPS if overlays else runtime.images, keys)))
        own.write_text(json.dumps({"services": self.overlay}).replace("$", "$$"))
        parts = [f"--file={path}" for path in (base, *overlays, own)]
        merge = [*compose_command(), f"--project-name={self.project}", "--env-file=/dev/null"]
        env = os.environ | variables | self.variables
        self.file.write_text(call([*merge, *parts, "config"], what="Reading compose.yaml", env=env))

    @property
    def file(self) -> Path:
        return self.folder / "compose.yaml"

    def command(self, *arguments: str) -> list[str]:
        project = [f"--project-name={self.project}", f"--file={self.file}"]
        return [*compose_command(), *project, *arguments]


def _docker_socket(runtime: Runtime) -> dict[str, str]:
    """The socket where the engine runs. In a virtual machine, only a container sees its group."""
    path, group = SOCKET, "0"
    if images := [runtime.images[name] for name in USE_DOCKER if name in runtime.images]:
        named = docker("context", "inspect", "--format={{.Endpoints.docker.Host}}").strip()
        named = os.environ.get("DOCKER_HOST") or named
        if engine().shares_kernel and named.startswith("unix://"):
            path = named.removeprefix("unix://")
        flags = ["--rm", "--network=none", "--cap-drop=ALL", "--security-opt=label=disable"]
        flags += [f"--mount=type=bind,source={path},target={SOCKET},readonly", images[0].id]
        what = "Finding the group of Docker's socket"
        group = docker("run", *flags, "stat", "-c%g", SOCKET, what=what).strip()
    return {"ECHO_DOCKER_SOCKET": path, "ECHO_DOCKER_GROUP": group}


def _shared_cache(name: str) -> Path:
    folder = cache_dir() / name
    folder.mkdir(parents=True, exist_ok=True)
    if container_user() == NOBODY:
        call(["chmod", "-R", "a+rX", folder], what=f"Opening {folder} to the containers")
    return folder
