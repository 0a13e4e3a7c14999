"""`compose.yaml` and `images/`, in a checkout or in an installed wheel."""

import tomllib
from pathlib import Path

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
