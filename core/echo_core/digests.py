"""Canonical JSON (RFC 8785) and SHA-256, so that any language can recompute a digest."""

import hashlib
from pathlib import Path
from typing import Any

import rfc8785
from pydantic import BaseModel


def canonical(value: Any) -> bytes:
    return rfc8785.dumps(value.model_dump(mode="json") if isinstance(value, BaseModel) else value)


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digest(value: Any) -> str:
    """The SHA-256 of a message or of plain JSON data."""
    return sha256(canonical(value))


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
