"""Which wiki is searched, in whose name, and how fast."""

import os
import re
from dataclasses import dataclass
from typing import Self

import httpx

from echo_core.errors import InputError
from echo_core.proxies import loopback_address

DEFAULT_URL = "https://en.wikipedia.org/w/api.php"
PER_MINUTE = 200
OFFLINE = "or give a local corpus with `--evidence PATH`"

_WIKIMEDIA = re.compile(
    r"(?:^|\.)(?:wiki(?:pedia|media|books|data|news|quote|source|versity|voyage)"
    r"|wiktionary|mediawiki)\.org\.?$"
)
_CONTACT = re.compile(
    r"[\w.+-]@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2}|https?://[\w-]+\.\w"
    r"|\[\[User:[^\s\]][^\]]*]]|\(\w+:[\w-]+; User:[^\s)][^)]*\)"
)
"""What Wikimedia takes for a contact. With any other text it allows 10 requests a minute."""
_CONTACTS = "your own e-mail address, the http(s):// address of your own page, or [[User:Name]]"


@dataclass(frozen=True)
class Settings:
    url: str
    contact: str = ""
    interval_s: float = 60 / PER_MINUTE
    """From a reply to the request that takes its place."""
    slow_pause_s: float = 5
    """Likewise, after a slow reply of api.php."""
    deadline_s: float = 30
    max_bytes: int = 16 * 2**20

    @property
    def wikimedia(self) -> bool:
        return bool(_WIKIMEDIA.search(httpx.URL(self.url).host))

    @classmethod
    def from_environment(cls) -> Self:
        url = wikipedia_url()
        try:
            parts = httpx.URL(url)
        except httpx.InvalidURL:
            parts = httpx.URL()
        if parts.scheme not in ("http", "https") or not parts.host:
            raise InputError(f"ECHO_WIKIPEDIA_URL is no web address. Set one like {DEFAULT_URL}.")
        settings = cls(url, _contact())
        if not settings.contact and settings.wikimedia:
            raise InputError(
                f"Wikipedia asks who is searching it. Set ECHO_CONTACT to {_CONTACTS}, {OFFLINE}."
            )
        # Whoever names a contact expects someone to read it: loopback may be a tunnel's near end.
        if loopback_address(url) and not settings.contact:
            return cls(url, interval_s=0, slow_pause_s=0)
        return settings


def wikipedia_url() -> str:
    return os.environ.get("ECHO_WIKIPEDIA_URL", "").strip() or DEFAULT_URL


def describe_wikipedia() -> str:
    """For `doctor`: the contact that searches would give, or what would stop them."""
    try:
        return Settings.from_environment().contact or "the wiki at ECHO_WIKIPEDIA_URL, no contact"
    except InputError as error:
        return str(error)


def _contact() -> str:
    contact = os.environ.get("ECHO_CONTACT", "").strip()
    if not re.fullmatch(r"[ -~]{0,200}", contact):
        raise InputError("Set ECHO_CONTACT to one line of at most 200 ASCII characters.")
    contact = re.sub(r"^\(([^()]+)\)$", r"\1", contact)  # the User-Agent has the brackets
    if contact and not _CONTACT.search(f"({contact})"):
        raise InputError(
            f"ECHO_CONTACT holds nothing that Wikipedia takes for a contact. Set it to {_CONTACTS}."
        )
    return contact
