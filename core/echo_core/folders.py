"""Where the kit keeps things outside a run folder."""

import os
from pathlib import Path


def _folder(own_variable: str, xdg_variable: str, default: str) -> Path:
    if own := os.environ.get(own_variable):
        return Path(own).absolute()
    return Path(os.environ.get(xdg_variable) or Path.home() / default) / "echo-exam"


def cache_dir() -> Path:
    """Programs, models, indexes and logs: all that can be fetched or built again."""
    return _folder("ECHO_CACHE_DIR", "XDG_CACHE_HOME", ".cache")


def config_dir() -> Path:
    """The user's signing keys."""
    return _folder("ECHO_CONFIG_DIR", "XDG_CONFIG_HOME", ".config")
