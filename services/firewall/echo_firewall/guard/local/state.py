"""What the guard keeps about this machine alone, in a folder that git ignores."""

import os
from pathlib import Path

from echo_core.errors import InputError
from echo_firewall.guard.policy import ECHO_FOLDER

LOCAL_FOLDER = f"{ECHO_FOLDER}/local"


def find_root(start: Path) -> Path:
    """The nearest folder with a guard or a repository, from `start` upwards; else `start`."""
    start = start.resolve()
    for folder in (start, *start.parents):
        if (folder / ECHO_FOLDER).is_dir() or (folder / ".git").exists():
            return folder
    return start


def named_root(root: Path) -> Path:
    if not root.is_dir():
        raise InputError(f"{root} is no folder. Name the project's folder with --root.")
    return root.resolve()


def recall(root: Path, name: str) -> str:
    try:
        return os.fsdecode((root / LOCAL_FOLDER / name).read_bytes())
    except OSError:
        return ""


def keep(root: Path, name: str, text: str) -> None:
    folder = root / LOCAL_FOLDER
    if folder.resolve() != folder:
        raise InputError(f"{folder} leads through a symbolic link. Remove the link.")
    folder.mkdir(parents=True, exist_ok=True)
    for file, content in ((".gitignore", "*\n"), (name, text)):
        draft = folder / f"draft-{os.urandom(8).hex()}"
        draft.write_bytes(os.fsencode(content))
        draft.replace(folder / file)
