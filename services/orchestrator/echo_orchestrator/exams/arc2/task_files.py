"""ARC's task files, from a folder or from an archive that is read in memory."""

import gzip
import io
import json
import tarfile
import zlib
from collections.abc import Iterable
from pathlib import Path, PurePath, PurePosixPath
from typing import Any

from echo_core.errors import InputError
from echo_core.grids import fault_in
from echo_core.sandbox import MAX_INPUTS
from echo_orchestrator.exams.arc2.records import Pair, Task

MAX_TASKS = 5_000
MAX_ID_CHARS = 100
MAX_FILE_BYTES = 4 * 2**20
MAX_TOTAL_BYTES = 128 * 2**20
"""In a folder's task files, or in an archive after decompression."""

_KEYS = ("train", "test", "input", "output")
_SHAPE = (
    'Write one task in each file: {"train": [{"input": [[0, 1]], "output": [[1, 0]]}], '
    '"test": [{"input": [[0, 2]], "output": [[2, 0]]}]}.'
)


def in_folder(path: Path) -> list[Task]:
    """The tasks of a folder's `.json` files, or of one file, sorted by id."""
    try:
        files = [one for one in path.iterdir() if _is_task(one)] if path.is_dir() else [path]
        _check_amount(str(path), [file.stat().st_size for file in files])
        return _tasks((file, _read(file)) for file in sorted(files))
    except OSError as error:
        raise InputError(
            f"Cannot read {error.filename or path}: {error.strerror}. Check the path."
        ) from error


def in_archive(path: Path, folder: str) -> list[Task]:
    """The tasks in a `.tar.gz` file's folders of this name, sorted by id."""
    try:
        with gzip.open(path) as file:
            data = file.read(MAX_TOTAL_BYTES + 1)
        if len(data) > MAX_TOTAL_BYTES:
            raise InputError(
                f"{path} unpacks to over {MAX_TOTAL_BYTES // 2**20} MiB. Use an archive of tasks."
            )
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
            members = [
                member
                for member in archive
                if (name := PurePosixPath(member.name)).parent.name == folder
                and _is_task(name)
                and member.isfile()
            ]
            _check_amount(f"The folder {folder} of {path}", [member.size for member in members])
            return _tasks(
                (PurePath(f"{path}/{member.name}"), packed.read(MAX_FILE_BYTES + 1))
                for member in members
                if (packed := archive.extractfile(member))
            )
    except (OSError, EOFError, zlib.error, tarfile.TarError) as error:
        raise InputError(f"Cannot read {path}: {error}. Replace it with a whole copy.") from error


def _is_task(path: PurePath) -> bool:
    return path.suffix.lower() == ".json" and not path.name.startswith(".")


def _read(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"{path} is not a plain file. Move it away, or name a task file.")
    with path.open("rb") as file:
        return file.read(MAX_FILE_BYTES + 1)


def _check_amount(where: str, sizes_bytes: list[int]) -> None:
    if not sizes_bytes:
        raise InputError(
            f"{where} has no task file. Name the folder that holds the ID.json files themselves."
        )
    if len(sizes_bytes) > MAX_TASKS:
        raise InputError(f"{where} has over {MAX_TASKS:,} task files. Split it.")
    if sum(sizes_bytes) > MAX_TOTAL_BYTES:
        raise InputError(f"{where} has over {MAX_TOTAL_BYTES // 2**20} MiB of tasks. Split it.")


def _tasks(files: Iterable[tuple[PurePath, bytes]]) -> list[Task]:
    paths: dict[str, PurePath] = {}
    tasks = []
    for path, data in files:
        if first := paths.get(path.stem.lower()):
            raise InputError(f"{first} and {path} have the same id, {path.stem}. Rename one.")
        paths[path.stem.lower()] = path
        tasks.append(_task(path, data))
    return sorted(tasks, key=lambda task: task.id)


def _task(path: PurePath, data: bytes) -> Task:
    if len(path.stem) > MAX_ID_CHARS or not path.stem.isprintable():
        raise InputError(
            f"{str(path)!r}: the name is the task's id, which has at most {MAX_ID_CHARS} "
            "printable characters. Rename the file."
        )
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path} is over {MAX_FILE_BYTES // 2**20} MiB. {_SHAPE}")
    try:
        value = json.loads(data, object_pairs_hook=lambda pairs: _fields(path, pairs))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}, column {error.colno}: broken JSON ({error.msg}). "
            f"{_SHAPE}"
        ) from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Unpack it, or save it as UTF-8.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path}: broken JSON (nested too deep, or a number too long). {_SHAPE}"
        ) from error
    if not isinstance(value, dict):
        raise InputError(f"{path} is not a JSON object. {_SHAPE}")
    return Task(id=path.stem, train=_pairs(path, value, "train"), test=_pairs(path, value, "test"))


def _fields(path: PurePath, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = {}
    for key, value in pairs:
        name = key.strip().lower()
        if name in fields:
            raise InputError(f'{path}: an object has two keys named "{name}". Remove one.')
        if name in _KEYS:
            fields[name] = value
    return fields


def _pairs(path: PurePath, task: dict[str, Any], part: str) -> tuple[Pair, ...]:
    examples = task.get(part)
    if not isinstance(examples, list) or not examples:
        raise InputError(f'{path} has no "{part}" list with an example in it. {_SHAPE}')
    if len(examples) > MAX_INPUTS:
        raise InputError(
            f"{path} has {len(examples):,} {part} examples. Keep at most {MAX_INPUTS}."
        )
    return tuple(
        _pair(f"{path}: {part} example {number}", example)
        for number, example in enumerate(examples, 1)
    )


def _pair(place: str, example: object) -> Pair:
    if not isinstance(example, dict):
        raise InputError(f"{place} is not an object with an input and an output. {_SHAPE}")
    for side in ("input", "output"):
        if example.get(side) is None:
            raise InputError(
                f"{place} has no {side}. Add it: every example needs both grids, and a test's "
                "output is what answers are scored against."
            )
        if fault := fault_in(example[side]):
            raise InputError(
                f"{place}'s {side} {fault}. Correct that grid (rows and columns count from 0)."
            )
    # Validation would walk every cell a second time.
    return Pair.model_construct(
        input=tuple(map(tuple, example["input"])), output=tuple(map(tuple, example["output"]))
    )
