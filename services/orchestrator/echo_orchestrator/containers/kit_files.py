"""`compose.yaml` and `images/`, in a checkout or in an installed wheel."""

import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

import yaml

import echo_core
from echo_core.messages import Message


class Pins(Message):
    base: str
    python: str
    glibc: str
    debian_suite: str
    debian_packages: tuple[str, ...]


def kit_file(name: str) -> Path:
    packages = Path(echo_core.__file__).parents[1]
    shipped = packages / "echo_exam_files"
    return (shipped if shipped.is_dir() else packages.parent) / name


def pins() -> Pins:
    return Pins.model_validate(tomllib.loads(kit_file("images/pins.toml").read_text("utf-8")))


def project_of(names: Collection[str]) -> dict[str, Any]:
    """Docker has room for about thirty networks, so a run makes only those that it uses."""
    kit = yaml.safe_load(kit_file("compose.yaml").read_text("utf-8"))
    services = {name: dict(kit["services"][name]) for name in names}
    absent = kit["services"].keys() - services.keys()
    for service in services.values():
        service.pop("profiles", None)
        service["networks"] = [name for name in service["networks"] if name not in absent]
        if not service["networks"]:
            service["network_mode"] = "none"
            del service["networks"]
    project = {"services": services}
    for part in ("networks", "secrets"):
        used = {name for service in services.values() for name in service.get(part, ())}
        project[part] = {name: value for name, value in kit[part].items() if name in used}
    return project
