"""Where keys come from, and who may be sent them."""

import os
import re
from pathlib import Path

import httpx

from echo_core.errors import InputError
from echo_core.proxies import loopback_address
from echo_relay.specs import base_url

OPENAI_KEY, OPENROUTER_KEY = "OPENAI_API_KEY", "OPENROUTER_API_KEY"
OPENAI_URL = "https://api.openai.com/v1"
HOMES = {"OPENAI": OPENAI_URL, "OPENROUTER": "https://openrouter.ai/api/v1"}
MAX_KEY_CHARS = 8192


def beside(variable: str, ending: str) -> str:
    """`X_API_KEY` has `X_KEY_FILE` and `X_BASE_URL` beside it."""
    return variable.removesuffix("API_KEY") + ending


def home_of(variable: str) -> str | None:
    """The server that the user meant this key for."""
    service = variable.partition("_")[0]
    names = [beside(variable, "BASE_URL"), *[f"{service}_BASE_URL"] * (service in HOMES)]
    name = next(filter(os.environ.get, names), None)
    return base_url(os.environ[name], name) if name else HOMES.get(service)


def openrouter_url() -> str:
    return home_of(OPENROUTER_KEY) or HOMES["OPENROUTER"]


def openai_server() -> str | None:
    """The one that the user has set up, if any."""
    names = (OPENAI_KEY, beside(OPENAI_KEY, "KEY_FILE"), beside(OPENAI_KEY, "BASE_URL"))
    return home_of(OPENAI_KEY) if any(map(os.environ.get, names)) else None


def openrouter_key(variable: str | None = None) -> str:
    if variable not in (None, OPENROUTER_KEY):
        return key_for(openrouter_url(), variable)
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    default = config / "openrouter" / "key"
    if key := _named_key(OPENROUTER_KEY):
        return key
    if default.exists() and (key := _file_key(default)):
        return key
    raise InputError(
        f"There is no OpenRouter key. Save one in {default}, or set OPENROUTER_API_KEY."
    )


def key_for(url: str, variable: str | None = None) -> str:
    """A plan may come from a stranger, so what it names never earns the user's key alone.

    A server may need no key, but a variable that the plan names must yield one.
    """
    target, home = httpx.URL(url), httpx.URL(home_of(variable or OPENAI_KEY) or "")
    meant = (target.scheme, target.netloc) == (home.scheme, home.netloc)
    meant |= bool(loopback_address(url)) and variable in (None, OPENAI_KEY)
    key = _named_key(variable or OPENAI_KEY) if meant else ""
    if variable and not key:
        raise InputError(
            f"The plan takes the key for {url} from {variable}. Set that or "
            f"{beside(variable, 'KEY_FILE')}"
            + ("." if meant else f", and {beside(variable, 'BASE_URL')}={url} to send it there.")
        )
    return key


def _named_key(variable: str) -> str:
    if key := os.environ.get(variable, "").strip():
        return _checked(key, variable)
    file_variable = beside(variable, "KEY_FILE")
    if name := os.environ.get(file_variable):
        # A key pasted in place of its file's name must not reach a message.
        return _file_key(Path(name).expanduser(), f"The file that {file_variable} names")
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
