"""Canonical JSON (RFC 8785) and SHA-256, so that any language can recompute a digest."""

import hashlib
import json
from pathlib import Path
from typing import Any

import rfc8785
from pydantic import BaseModel

_SORTED = json.JSONEncoder(ensure_ascii=False, sort_keys=True, separators=(",", ":"))


def canonical(value: Any) -> bytes:
    """Python's own encoder is twice as fast as `rfc8785`, so it writes all that it can."""
    data = value.model_dump(mode="json") if isinstance(value, BaseModel) else value
    try:
        return _SORTED.encode(_written_alike(data)).encode()
    except (TypeError, ValueError):
        return rfc8785.dumps(data)


def _written_alike(data: Any) -> Any:
    """With 1 for 1.0. It raises at what the two would spell or sort differently."""
    kind = type(data)
    if kind is str or kind is bool or data is None:
        return data
    if kind is dict and "".join(data).isascii():
        return {k: v if type(v) is str else _written_alike(v) for k, v in data.items()}
    if kind is list or kind is tuple:
        return [_written_alike(one) for one in data]
    if kind in (int, float) and (data == 0 or 1e-4 <= abs(data) < 2**53):
        return data if data % 1 else int(data)
    raise TypeError(kind)


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digest(value: Any) -> str:
    """The SHA-256 of a message or of plain JSON data."""
    return sha256(canonical(value))


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
