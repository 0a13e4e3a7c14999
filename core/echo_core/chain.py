"""An append-only hash chain, one JSON object a line.

A link's `hash` covers all its fields but `body`, `hash` and `hmac`. The body is covered through
`body_sha256`, so that its text can be withheld without breaking the chain.
"""

import hmac
import json
from typing import Any

from pydantic_core import from_json, to_json

from echo_core.digests import digest
from echo_core.errors import AuditError

GENESIS = "0" * 64
CHAIN_FIELDS = ("seq", "prev", "body_sha256", "body", "hash", "hmac")

Link = dict[str, Any]


def sign(link_hash: str, secret: bytes) -> str:
    return hmac.new(secret, link_hash.encode(), "sha256").hexdigest()


def without_body(line: bytes) -> bytes:
    """Not by `to_json`, which spells some floats otherwise than released zips have them."""
    link = {name: value for name, value in from_json(line).items() if name != "body"}
    return json.dumps(link, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"


class Chain:
    """The end of a chain: it makes the next line, or checks it."""

    def __init__(self, name: str, *, bare: bool = False) -> None:
        self.name = name
        self.bare = bare
        """Its bodies are withheld."""
        self.length = 0
        self.head = GENESIS

    def extend(self, fields: Link, body: Any = None, secret: bytes | None = None) -> bytes:
        link = {"seq": self.length + 1, **fields, "prev": self.head, "body_sha256": digest(body)}
        self.head = link["hash"] = digest(link)
        self.length += 1
        if secret:
            link["hmac"] = sign(self.head, secret)
        link["body"] = body
        return to_json(link) + b"\n"

    def follow(self, line: bytes) -> Link:
        """Parses the next line, and raises AuditError unless it continues the chain."""
        try:
            link: Link = from_json(line)
            covered = {k: v for k, v in link.items() if k not in ("body", "hash", "hmac")}
            fits = "body" not in link if self.bare else link["body_sha256"] == digest(link["body"])
            intact = link["hash"] == digest(covered) and fits
            seq, prev = link["seq"], link["prev"]
        except (ValueError, KeyError, AttributeError) as error:
            raise self.broken("it is not a whole entry") from error
        if not intact:
            raise self.broken("it was changed after it was written")
        if seq != self.length + 1:
            raise self.broken(f"entry {seq} stands here, so entries were dropped or reordered")
        if prev != self.head:
            raise self.broken("it does not follow from the line before")
        self.length += 1
        self.head = link["hash"]
        return link

    def broken(self, why: str) -> AuditError:
        return AuditError(f"{self.name}, line {self.length + 1}: {why}.")
