"""The cases in a page: JSON, deflated and spelt in base 85, one batch on a line.

Builds of zlib deflate the same bytes differently, so two pages are compared by what they hold.
"""

import re
import zlib
from base64 import b85decode, b85encode
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import islice
from string import ascii_lowercase, ascii_uppercase, digits
from typing import BinaryIO

from pydantic_core import to_json

from echo_orchestrator.report.view import Case

BATCH_CASES = 48
LEVEL = 4
"""Higher levels take twice the time, to save 3%."""
DIGITS = bytes(code for code in range(33, 127) if code not in b"<>&\"'`A_-")
"""No markup can be spelt with these, and by chance nothing that `publish` would take for a key."""
_STANDARD = f"{digits}{ascii_uppercase}{ascii_lowercase}!#$%&()*+-;<=>?@^_`{{|}}~".encode()
_LINE = re.compile(rb'<div class="packed">([%s]+)</div>\n' % re.escape(DIGITS))


def batches(cases: Iterable[Case]) -> Iterator[str]:
    """In turn, what the page reads of a batch at once, and the rest, which it reads when asked.

    Models share their extracts, so a text that came before in its batch is replaced by its number.
    """
    left = iter(cases)
    while batch := [case.model_dump(exclude_defaults=True) for case in islice(left, BATCH_CASES)]:
        seen: dict[str, int] = {}
        for block in (b for case in batch for s in case["sections"] for b in s["blocks"]):
            if block["text"] in seen:
                block["text"] = seen[block["text"]]
            else:
                seen[block["text"]] = len(seen)
        yield pack(to_json([(case.pop("facets"), case.pop("scores", {})) for case in batch]))
        yield pack(to_json(batch))


def pack(data: bytes) -> str:
    deflater = zlib.compressobj(LEVEL, strategy=zlib.Z_FILTERED)
    deflated = deflater.compress(data) + deflater.flush()
    return b85encode(deflated).translate(bytes.maketrans(_STANDARD, DIGITS)).decode()


def unpack(line: bytes, most_bytes: int = 0) -> bytes | None:
    """None unless the line is one whole stream, within that size, and nothing else."""
    if not (found := _LINE.fullmatch(line)):
        return None
    inflater = zlib.decompressobj()
    try:
        deflated = b85decode(found[1].translate(bytes.maketrans(DIGITS, _STANDARD)))
        data = inflater.decompress(deflated, most_bytes)
    except (ValueError, zlib.error):
        return None
    return data if inflater.eof and not inflater.unused_data else None


def same_page(derived: Iterable[bytes], stored: BinaryIO) -> bool:
    """Byte for byte, but for how each batch was deflated."""
    for line in _lines(derived):
        if (other := stored.readline(16 * len(line))) != line:
            held = unpack(line)
            if held is None or held != unpack(other, len(held) + 1):
                return False
    return not stored.read(1)


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    line = b""
    for chunk in chunks:
        for part in BytesIO(chunk):
            line += part
            if line.endswith(b"\n"):
                yield line
                line = b""
    if line:
        yield line
