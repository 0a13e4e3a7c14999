"""Asks git about a folder, without writing to its repository."""

import os
import subprocess
from pathlib import Path

_REPOSITORY_VARIABLES = {
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"),
}


def plain_environment() -> dict[str, str]:
    """Git's own hooks set variables that would aim a command in a copy at the user's index."""
    return {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}


def git(folder: Path, *arguments: str, **variables: str) -> str | None:
    """Its output, or None if it refuses or is not installed."""
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments],
            env=plain_environment() | {"GIT_OPTIONAL_LOCKS": "0"} | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    except FileNotFoundError:
        return None
    return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")


def paths(output: str | None) -> list[str]:
    return (output or "").split("\0")[:-1]


def commit_of(folder: Path, revision: str = "HEAD") -> str | None:
    return git(folder, "rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")
