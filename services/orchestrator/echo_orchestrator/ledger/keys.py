"""The user's own keys: one for the receipts' HMACs and one for the seal. They never enter a run."""

import secrets
import tempfile
from dataclasses import dataclass
from pathlib import Path

from echo_core.digests import sha256
from echo_core.errors import InputError
from echo_core.folders import config_dir

KEY_BYTES = 32


@dataclass(frozen=True, repr=False)
class Key:
    secret: bytes

    @property
    def name(self) -> str:
        return sha256(b"echo-exam key name" + self.secret)[:16]


def receipt_key() -> Key:
    return _load_or_make(config_dir() / "receipts.key")


def seal_key() -> Key:
    return _load_or_make(config_dir() / "seal.key")


def known_receipt_keys() -> dict[str, bytes]:
    """The keys that can check HMACs here, by name. A stranger has none, and none is made."""
    keys = [Key(path.read_bytes()) for path in config_dir().glob("receipts*.key")]
    return {key.name: key.secret for key in keys}


def _load_or_make(path: Path) -> Key:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with tempfile.NamedTemporaryFile(dir=path.parent, buffering=0) as draft:
            draft.write(secrets.token_bytes(KEY_BYTES))
            try:
                path.hardlink_to(draft.name)
            except FileExistsError:
                return _load_or_make(path)  # another run made it first
    secret = path.read_bytes()
    if len(secret) != KEY_BYTES:
        raise InputError(f"{path} is damaged. Restore it, or move it away to have a new one made.")
    return Key(secret)
