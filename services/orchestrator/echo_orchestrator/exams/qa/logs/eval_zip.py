"""The members of Inspect's `.eval` files, which are ZIPs with zstd or deflate inside."""

import copy
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from echo_core.errors import InputError
from echo_orchestrator.inputs.texts import MAX_BYTES

MAX_UNPACKED_BYTES = 2 * 2**30
ZSTD = 93
HEADERS = ("header.json", "_journal/start.json")
"""An unfinished log has only the second."""
_SAMPLE = re.compile(r"samples/.+_epoch_\d+(/sample)?\.json", re.DOTALL)


def members(path: Path) -> Iterator[tuple[str, bytes]]:
    """The header, and then each sample. Of two members with one name, the later counts."""
    try:
        with zipfile.ZipFile(path) as archive:
            parts = {part.filename: part for part in archive.infolist()}
            if not (header := next((name for name in HEADERS if name in parts), None)):
                raise zipfile.BadZipFile(f"it has no {HEADERS[0]}")
            wanted = [parts[name] for name in (header, *filter(_SAMPLE.fullmatch, parts))]
            sizes = [max(part.file_size, part.compress_size) for part in wanted]
            if max(sizes) > MAX_BYTES or sum(sizes) > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"{path} unpacks to over {MAX_UNPACKED_BYTES // 2**30} GiB, or has a sample of "
                    f"over {MAX_BYTES // 2**20} MiB. Have Inspect write logs of fewer samples."
                )
            for part in wanted:
                yield part.filename, _unpack(archive, part)
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError) as error:
        raise InputError(
            f"{path} is not a whole log of Inspect's ({error!s:.100}). Copy it again, once Inspect "
            "has ended."
        ) from error


def _unpack(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> bytes:
    """Never more than the size that it states."""
    if part.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        with archive.open(part) as file:
            return file.read(part.file_size)
    if part.compress_type != ZSTD:
        raise zipfile.BadZipFile("a member is packed by neither zstd nor deflate")
    import pyarrow

    # `zipfile` has zstd only from Python 3.14, so it is asked for the bytes as they are stored.
    stored = copy.copy(part)
    stored.compress_type, stored.file_size = zipfile.ZIP_STORED, part.compress_size
    del stored.CRC
    with pyarrow.CompressedInputStream(pyarrow.BufferReader(archive.read(stored)), "zstd") as file:
        data: bytes = file.read(part.file_size)
    if zlib.crc32(data) != part.CRC:
        raise zipfile.BadZipFile(f"{part.filename} fails its checksum")
    return data
