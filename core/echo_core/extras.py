"""The optional parts of the kit, and the command that adds one to this very installation."""

import json
import shlex
import sys
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote, urlsplit

from echo_core import __version__
from echo_core.errors import InputError

KIT = "echo-exam"
MODULES = {
    "arc3": ("arc_agi", "arcengine"),
    "memx": ("gymnasium", "minigrid"),
    "ray": ("ray",),
    "swebench": ("docker", "swebench"),
}
OF_SERVICE = {"games": "arc3", "memx": "memx", "harness": "swebench", "workspace": "swebench"}
NEW_ENVIRONMENT = "echo-exam-env"


def installed(extra: str) -> bool:
    return all(map(find_spec, MODULES[extra]))


def require(extra: str) -> None:
    if not installed(extra):
        raise InputError(f"The kit's `{extra}` extra is not installed. {how_to_install(extra)}")


def require_for(services: Iterable[str]) -> None:
    """For services that will run on this Python. Their images hold their own libraries."""
    for extra in sorted({OF_SERVICE[name] for name in services if name in OF_SERVICE}):
        require(extra)


def how_to_install(extra: str) -> str:
    """A sentence, and then the command on a line of its own."""
    source, uv = _source(extra), [sys.executable, "-m", "uv"]
    if extra == "arc3" and sys.version_info < (3, 12):
        if not source:
            return "It needs Python 3.12 or newer. Install the kit again there, with that extra."
        make = [*uv, "venv", "--python", ">=3.12,<3.14", NEW_ENVIRONMENT]
        fill = [*uv, "pip", "install", "--python", NEW_ENVIRONMENT, *source]
        return (
            "It needs Python 3.12 or newer. `--runtime compose` plays the games without it. "
            f"Or run this, and then use {NEW_ENVIRONMENT}/bin/{KIT}:\n"
            f"  {shlex.join(make)} && {shlex.join(fill)}"
        )
    # An environment that uv made has no pip, but uv comes with the kit.
    pip = [sys.executable, "-m", "pip"] if find_spec("pip") else [*uv, "pip"]
    # Both take the kit that is already there for this name and version, and ask no index for it.
    wanted = source or [f"{KIT}[{extra}]=={__version__}"]
    return f"Install it with:\n  {shlex.join([*pip, 'install', *wanted])}"


def _source(extra: str) -> list[str]:
    """The kit with this extra, from where it came. Empty if that is unknown, gone or secret."""
    from importlib.metadata import distributions

    records = filter(None, (kit.read_text("direct_url.json") for kit in distributions(name=KIT)))
    origin = json.loads(next(records, "{}"))
    url = origin.get("url", "")
    parts = urlsplit(url)
    login = parts.netloc.rpartition("@")[0]
    gone = parts.scheme == "file" and not Path(unquote(parts.path)).exists()
    if not url or gone or parts.query or login not in ("", "git"):
        return []
    if origin.get("dir_info", {}).get("editable"):
        return ["--editable", f"{unquote(parts.path)}[{extra}]"]
    if vcs := origin.get("vcs_info"):  # the same commit, so that a run can still be resumed
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
        url = url.replace("+file:///", "+file://localhost/")  # older pips want a host
    if folder := origin.get("subdirectory"):
        url += f"#subdirectory={folder}"
    return [f"{KIT}[{extra}] @ {url}"]
