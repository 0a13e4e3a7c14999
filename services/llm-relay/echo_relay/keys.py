"""Where keys come from, and who may be sent them."""

import os
import re
from pathlib import Path

import httpx

from echo_core.errors import InputError
from echo_core.transport import loopback_address
from echo_relay.specs import base_url

OPENAI_URL = "https://api.openai.com/v1"
MAX_KEY_CHARS = 8192


def openrouter_key() -> str:
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    default = config / "openrouter" / "key"
    if key := _named_key("OPENROUTER"):
        return key
    if default.exists() and (key := _file_key(default)):
        return key
    raise InputError(
        f"There is no OpenRouter key. Save one in {default}, or set OPENROUTER_API_KEY."
    )


def openai_key(url: str) -> str:
    """A plan may come from a stranger, so its address alone never earns the user's key."""
    target = httpx.URL(url)
    home = httpx.URL(base_url(os.environ.get("OPENAI_BASE_URL") or OPENAI_URL, "OPENAI_BASE_URL"))
    if loopback_address(url) or (target.scheme, target.netloc) == (home.scheme, home.netloc):
        return _named_key("OPENAI")
    return ""


def _named_key(prefix: str) -> str:
    if key := os.environ.get(f"{prefix}_API_KEY", "").strip():
        return _checked(key, f"{prefix}_API_KEY")
    if name := os.environ.get(f"{prefix}_KEY_FILE"):
        # A key pasted in place of its file's name must not reach a message.
        return _file_key(Path(name).expanduser(), f"The file that {prefix}_KEY_FILE names")
    return ""


def _file_key(path: Path, source: str = "") -> str:
    source = source or str(path)
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            key = file.read(MAX_KEY_CHARS + 1).strip()
    except OSError as error:
        raise InputError(f"{source} cannot be read: {error.strerror}. Save a key there.") from None
    return key and _checked(key, source)


def _checked(key: str, source: str) -> str:
    if len(key) > MAX_KEY_CHARS or not re.fullmatch(r"[\w.~+/:|@#$%^&*!-]+=*", key, re.ASCII):
        raise InputError(
            f"{source} does not hold a key. Put the key alone in it, as one line of plain text "
            "with no quotes or variable name."
        )
    return key
