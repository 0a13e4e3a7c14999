"""What `docker info` says of an engine: in Docker's words, or in Podman's."""

import contextlib
import os
import pwd
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MACHINES = {"amd64": "x86_64", "arm64": "aarch64"}
ETC = Path("/etc")
CONTAINERD_ROOT = "/var/lib/containerd"
USUAL_SUBORDINATE_IDS = 65_536


@dataclass(frozen=True)
class Engine:
    version: str
    machine: str
    """As `uname -m` says it on Linux."""
    memory_bytes: int
    data_dir: str
    """Where its images lie."""
    shares_kernel: bool
    """False where containers run in a virtual machine, as under Docker Desktop."""
    rootless: bool
    podman: bool = False
    socket: str | None = None
    """Where Podman would serve Docker's API. No client finds that by itself."""
    keeps_downloads: bool = False
    """The containerd store keeps each layer compressed, beside its unpacked files."""
    highest_id: int | None = None
    """Of the users and groups that may own an image's files. None where any may."""


def described(info: dict[str, Any]) -> Engine:
    """Raises LookupError, TypeError, ValueError or AttributeError on what describes no engine."""
    return _podman(info) if "host" in info else _docker(info)


def _docker(info: dict[str, Any]) -> Engine:
    if not (info["ServerVersion"] and info["Architecture"]):
        raise ValueError("it names no server")
    options = " ".join(info.get("SecurityOptions") or ())
    rootless = "rootless" in options
    in_a_vm = "Desktop" in info["OperatingSystem"] or info.get("Name", "").startswith("colima")
    # Docker's own client, on Podman's socket. Docker names another licence, or none.
    podman = info.get("ProductLicense") == "Apache-2.0"
    containerd = "io.containerd.snapshotter" in str(info.get("DriverStatus"))
    # A containerd that Docker started keeps its data in Docker's folder.
    address = (info.get("Containerd") or {}).get("Address", "")
    apart = containerd and not rootless and "docker/containerd" not in address
    owners = _own_names() if rootless else {"dockremap"} if "name=userns" in options else None
    return Engine(
        version=f"{'Podman ' if podman else ''}{info['ServerVersion']}",
        machine=MACHINES.get(info["Architecture"], info["Architecture"]),
        memory_bytes=int(info["MemTotal"]),
        data_dir=(apart and _containerd_root()) or str(info["DockerRootDir"]),
        shares_kernel=sys.platform == "linux" and not in_a_vm,
        rootless=rootless,
        podman=podman,
        keeps_downloads=containerd,
        highest_id=min(_granted(owners, file) for file in ("subuid", "subgid")) if owners else None,
    )


def _podman(info: dict[str, Any]) -> Engine:
    host = info["host"]
    rootless = bool(host["security"]["rootless"])
    here = sys.platform == "linux" and not host.get("serviceIsRemote")
    socket = (host.get("remoteSocket") or {}).get("path", "").removeprefix("unix://")
    maps = filter(None, (host.get("idMappings") or {}).values())
    highest = (max(one["container_id"] + one["size"] - 1 for one in spans) for spans in maps)
    return Engine(
        version=f"Podman {info['version']['Version']}",
        machine=MACHINES.get(host["arch"], host["arch"]),
        memory_bytes=int(host["memTotal"]),
        data_dir=str(info["store"]["graphRoot"]),
        shares_kernel=here,
        rootless=rootless,
        podman=True,
        socket=socket if here and socket else None,
        highest_id=min(highest, default=USUAL_SUBORDINATE_IDS) if rootless else None,
    )


def _containerd_root() -> str | None:
    root = CONTAINERD_ROOT
    with contextlib.suppress(OSError, ValueError):
        root = tomllib.loads((ETC / "containerd/config.toml").read_text()).get("root") or root
    return root if os.path.isdir(root) else None  # noqa: PTH112  Path's raises where it may not look


def _own_names() -> set[str]:
    names = {str(os.getuid())}
    with contextlib.suppress(KeyError):
        names.add(pwd.getpwuid(os.getuid()).pw_name)
    return names


def _granted(owners: set[str], file: str) -> int:
    """How many ids the lines `OWNER:FIRST:COUNT` give. With none, they come from elsewhere."""
    count = 0
    with contextlib.suppress(OSError, ValueError):
        lines = (line.strip().split(":") for line in (ETC / file).read_text().splitlines())
        count = sum(int(fields[-1]) for fields in lines if fields[0] in owners)
    return count or USUAL_SUBORDINATE_IDS
