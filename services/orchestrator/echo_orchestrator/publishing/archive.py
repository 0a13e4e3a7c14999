"""The published zip: written plainly, and read as a stranger's file."""

import contextlib
import shutil
import stat
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from echo_core.digests import file_sha256
from echo_core.errors import AuditError, InputError
from echo_orchestrator.publishing import gated
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs import seal as seals

RUN = "run"
PRIVATE_CREDITS = f"{gated.FOLDER}/ATTRIBUTION.md"
MAX_ENTRIES = 10_000
MAX_NAME_BYTES = 255
MAX_TOTAL_BYTES = 4 * 2**30
MAX_RATIO = 200
LARGE_BYTES = 16 * 2**20
"""Up to this size anything may expand as much as it likes."""
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError)


def write(folder: Path, target: Path) -> None:
    """Entries carry no time, owner or mode of this machine."""
    with zipfile.ZipFile(target, "w") as archive:
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            entry = zipfile.ZipInfo(path.relative_to(folder).as_posix())
            entry.compress_type, entry.file_size = zipfile.ZIP_DEFLATED, path.stat().st_size
            entry.external_attr = (stat.S_IFREG | 0o644) << 16
            with path.open("rb") as source, archive.open(entry, "w") as sink:
                shutil.copyfileobj(source, sink)
        entries = archive.infolist()
    _check(entries, target.stat().st_size)


@contextlib.contextmanager
def opened(path: Path, withheld: Path | None = None) -> Iterator[tuple[Path, seals.Seal | None]]:
    """The run in a folder or zip and, if it was published, the seal that held around it."""
    with _opened(path) as (folder, outer):
        if not withheld:
            yield folder, outer
            return
        if not outer or not gated.is_split(outer):
            raise InputError(f"Nothing is withheld from {path}. Leave --withheld out.")
        with tempfile.TemporaryDirectory(prefix="echo-audit-") as scratch:
            yield _joined(folder, withheld, Path(scratch)), outer


def _joined(folder: Path, withheld: Path, scratch: Path) -> Path:
    _unpack(withheld, scratch)
    items, sealed = scratch / RUN / files.ITEMS, seals.read(folder).files
    receipts = items.with_name(files.RECEIPTS)
    if not (items.is_file() and receipts.is_file()):
        raise InputError(f"{withheld} is no withheld part. Name the zip with PRIVATE in its name.")
    if file_sha256(receipts) != sealed.get(files.RECEIPTS):
        raise AuditError(f"{withheld.name} belongs to another run, or was changed after sealing.")
    return Path(shutil.copytree(folder.parent, scratch, dirs_exist_ok=True), RUN)


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[tuple[Path, seals.Seal | None]]:
    if not path.is_file():
        yield _find_run(path)
        return
    with tempfile.TemporaryDirectory(prefix="echo-audit-") as scratch:
        folder = Path(scratch)
        _unpack(path, folder)
        folder = _unwrapped(folder)
        if (folder / PRIVATE_CREDITS).exists() and not (folder / files.SEAL).exists():
            raise InputError(
                f"{path} is a private part. Use `audit PUBLIC_ZIP --withheld` with it."
            )
        if not any((folder / name).exists() for name in (RUN, files.SEAL, files.PLAN)):
            raise InputError(f"{path} holds no run. Name a zip that `echo-exam publish` wrote.")
        yield _find_run(folder)


def _unwrapped(root: Path) -> Path:
    """A file manager zips the folder and not its files, and puts its own litter beside it."""
    held = [
        path for path in sorted(root.rglob("*")) if path.is_file() and not seals.is_litter(path)
    ]
    sealed = [path.parent for path in held if path.match(files.SEAL) and path.parent.parent == root]
    tops = sealed or list({root / path.relative_to(root).parts[0] for path in held})
    if (root / files.SEAL).exists() or len(tops) != 1 or not tops[0].is_dir():
        return root
    if added := next((path for path in held if not path.is_relative_to(tops[0])), None):
        raise AuditError(f"{added.relative_to(root)} lies in the zip, and under no {files.SEAL}.")
    return tops[0]


def _find_run(folder: Path) -> tuple[Path, seals.Seal | None]:
    if (folder / files.PLAN).exists() or not (folder / RUN).is_dir():
        return folder, None
    if link := next((path for path in folder.rglob("*") if path.is_symlink()), None):
        raise AuditError(f"{link.relative_to(folder)} is a link.")
    if not (folder / files.SEAL).is_file():
        raise AuditError(f"The {files.SEAL} beside {RUN}/ is missing.")
    outer = seals.read(folder)
    changes = seals.differences(folder, outer)
    if gated.is_split(outer):  # the private part may be unpacked here: the run's own seal checks it
        joined = {PRIVATE_CREDITS, *(f"{RUN}/{name}" for name in seals.read(folder / RUN).files)}
        changes = {k: v for k, v in changes.items() if k in outer.files or k not in joined}
    if changes:
        raise AuditError(seals.describe_changes(changes))
    return folder / RUN, outer


def _unpack(path: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            _check(archive.infolist(), path.stat().st_size)
            # zipfile stops at each entry's stated size, so the sizes checked are the sizes written.
            archive.extractall(folder)
    except (FileExistsError, NotADirectoryError, IsADirectoryError) as error:
        raise AuditError("The zip uses one name for both a file and a folder.") from error
    except DAMAGE as error:
        raise AuditError(
            f"{path.name} is damaged, or is no zip: {str(error)[:200] or 'it ends early'}. "
            "Fetch it again, or name a run's folder."
        ) from error


def _check(entries: Sequence[zipfile.ZipInfo], packed_bytes: int) -> None:
    if len(entries) > MAX_ENTRIES:
        raise AuditError(f"The zip has over {MAX_ENTRIES:,} entries.")
    seen = set()
    for entry in entries:
        # Some file systems tell neither letter cases nor forms of an accent apart.
        name = unicodedata.normalize("NFC", entry.filename.removesuffix("/")).casefold()
        if fault := "appears twice" if name in seen else _fault(entry):
            raise AuditError(f"The zip's entry {entry.filename[:100]!r} {fault}.")
        seen.add(name)
    total_bytes = sum(entry.file_size for entry in entries)
    if total_bytes > MAX_TOTAL_BYTES:
        raise AuditError(f"The zip expands past the limit of {MAX_TOTAL_BYTES // 2**30} GiB.")
    if _swells(total_bytes, packed_bytes):
        raise AuditError(f"The zip expands past the limit of {MAX_RATIO} times its size.")


def _fault(entry: zipfile.ZipInfo) -> str | None:
    name = entry.filename.removesuffix("/")
    if {"", ".", ".."} & set(name.split("/")) or "\\" in name or name[1:2] == ":":
        return "leaves the folder"
    if len(name.encode()) > MAX_NAME_BYTES:
        return f"has a name of over {MAX_NAME_BYTES} bytes"
    if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
        return "is a link or a device"
    if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "is encrypted, or packed otherwise than by deflate"
    if entry.header_offset < 0:
        return "is damaged"
    if _swells(entry.file_size, entry.compress_size):
        return f"expands past the limit of {MAX_RATIO} times its size"
    return None


def _swells(size_bytes: int, packed_bytes: int) -> bool:
    return size_bytes > max(LARGE_BYTES, MAX_RATIO * packed_bytes)
