"""`seal.json`: every other file's SHA-256, signed with Ed25519."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Literal

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from pydantic import Field, ValidationError

from echo_core.digests import canonical, file_sha256, sha256
from echo_core.errors import AuditError
from echo_core.messages import Count, Message, Sha256, describe
from echo_orchestrator.ledger.keys import seal_key
from echo_orchestrator.runs import folder as files

LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")
"""File managers drop these into any folder that they show."""
APPLE_DOUBLE = bytes.fromhex("0005160700020000")
"""Begins each `._NAME`, in which macOS keeps the attributes of NAME."""
MAX_LITTER_BYTES = 2**24
_TAG = re.compile(rb"<(?:!doctype|[a-z][a-z1-6]*)[\s/>]", re.IGNORECASE)
THUMBNAILS = bytes.fromhex("d0cf11e0a1b11ae1")
"""Begins a real `Thumbs.db`, whose pictures hold any bytes, and so also tags by chance."""


class Contents(Message):
    format: Literal[1] = 1
    files: dict[str, Sha256]
    receipts: Count
    public_key: str = Field(pattern=r"^[0-9a-f]{64}$")


class Seal(Contents):
    signature: str = Field(pattern=r"^[0-9a-f]{128}$")
    """Over the canonical JSON of the other fields."""

    @property
    def signer(self) -> str:
        return fingerprint(bytes.fromhex(self.public_key))


def fingerprint(public_key: bytes) -> str:
    return f"SHA256:{sha256(public_key)}"


def own_fingerprint() -> str:
    return fingerprint(bytes.fromhex(own_public_key()))


def own_public_key() -> str:
    return _private_key().public_key().public_bytes_raw().hex()


def sign(message: Message) -> str:
    return _private_key().sign(canonical(message)).hex()


def is_signed(value: object, public_key: str, signature: str) -> bool:
    try:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key))
        key.verify(bytes.fromhex(signature), canonical(value))
    except (InvalidSignature, ValueError):
        return False
    return True


def write(folder: Path, *, receipts: int, only: Collection[str] | None = None) -> None:
    """With `only`, a stray file stays outside the seal, so that removing it mends the run."""
    sealed = {k: v for k, v in _digests(folder).items() if v and (only is None or k in only)}
    contents = Contents(files=sealed, receipts=receipts, public_key=own_public_key())
    seal = Seal(**dict(contents), signature=sign(contents))
    files.write(folder / files.SEAL, [canonical(seal)])


def read(folder: Path) -> Seal:
    """The seal, once its own signature holds."""
    if not (folder / files.SEAL).is_file():
        raise AuditError(
            f"{files.SEAL} is missing. If the run was killed, `echo-exam resume` finishes it."
        )
    data = (folder / files.SEAL).read_bytes()
    try:
        seal = Seal.model_validate_json(data)
    except ValidationError as error:
        raise AuditError(f"{files.SEAL} is damaged: {describe(error)}.") from error
    contents = seal.model_dump(mode="json", exclude={"signature"})
    if not is_signed(contents, seal.public_key, seal.signature):
        raise AuditError(f"{files.SEAL}: the signature does not match its contents.")
    if data != canonical(seal):
        raise AuditError(f"{files.SEAL} was changed after it was written.")
    return seal


def differences(folder: Path, seal: Seal) -> dict[str, str]:
    """For each file that is not as sealed, what happened to it."""
    found = _digests(folder)
    return {
        name: "is missing"
        if name not in found
        else "was changed after sealing"
        if name in seal.files
        else "was added after sealing"
        for name in sorted(found.keys() | seal.files.keys())
        if found.get(name) != seal.files.get(name)
    }


def describe_changes(changes: dict[str, str]) -> str:
    return "; ".join(f"{name} {what}" for name, what in changes.items()) + "."


def is_litter(path: Path) -> bool:
    """A file manager's own file, and not a page under a name like one."""
    named = path.name in LITTER
    if not (named or path.name.startswith("._")) or not path.is_file():
        return False
    with path.open("rb") as file:
        data = file.read(MAX_LITTER_BYTES + 1)
    if named and data.startswith(THUMBNAILS):
        return True
    plain = len(data) <= MAX_LITTER_BYTES and not _TAG.search(data)
    return plain and (named or data.startswith(APPLE_DOUBLE))


def _digests(folder: Path) -> dict[str, str]:
    """What is neither a file nor a folder, such as a link to one, has an empty digest."""
    return {
        path.relative_to(folder).as_posix(): file_sha256(path) if path.is_file() else ""
        for path in sorted(folder.rglob("*"))
        if (path.is_symlink() or not path.is_dir())
        and path != folder / files.SEAL
        and not is_litter(path)
    }


def _private_key() -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(seal_key().secret)
