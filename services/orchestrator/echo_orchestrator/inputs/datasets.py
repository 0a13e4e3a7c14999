"""Benchmark files at pinned revisions, and the seeded draw from them."""

import csv
import gzip
import json
import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from echo_core.digests import file_sha256, sha256
from echo_core.errors import InputError
from echo_core.folders import cache_dir


@dataclass(frozen=True)
class Pin:
    """One file of a data set on the Hugging Face Hub."""

    repo: str
    revision: str
    file: str
    sha256: str
    local: str
    """Its path under `--data DIR`."""
    gated: bool = False


@dataclass(frozen=True)
class DataFile:
    path: Path
    sha256: str
    declarations: tuple[str, ...]
    """What a report must say about it."""


def access(repo: str) -> str:
    """The steps to a gated data set."""
    return (
        f"Sign in at https://huggingface.co/datasets/{repo} and accept its terms. Then make a "
        "read token at https://huggingface.co/settings/tokens, and set HF_TOKEN to it or run "
        "`hf auth login`."
    )


def obtain(pin: Pin, data_dir: Path | None) -> DataFile:
    """The file from `data_dir` if one is given, and otherwise from the Hub or its cache."""
    path = Path(_from_hub(pin)) if data_dir is None else _on_disk(pin, data_dir)
    try:
        found = file_sha256(path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check `--data DIR`.") from error
    if found == pin.sha256:
        return DataFile(path, found, ())
    if data_dir is None:
        raise InputError(
            f"{pin.file} from {pin.repo} has sha256 {found}, not the pinned {pin.sha256}. Delete "
            f"{path.resolve()} and retry, or pass `--data DIR` with the file at DIR/{pin.local}."
        )
    declaration = (
        f"The file {path.name} (sha256 {found}) is not the pinned {pin.file} of {pin.repo} "
        f"at revision {pin.revision[:10]}, so its rows may differ."
    )
    return DataFile(path, found, (declaration,))


def _on_disk(pin: Pin, data_dir: Path) -> Path:
    path = data_dir / pin.local
    as_on_the_hub = path.with_name(path.name.partition(".")[0] + Path(pin.file).suffix)
    plain = path.with_name(path.name.removesuffix(".gz"))
    for candidate in (as_on_the_hub, path, plain, plain.with_name(f"{plain.name}.gz")):
        if candidate.is_file():
            return candidate
    raise InputError(
        f"{path} is missing. Pass `--data DIR` with the file at DIR/{pin.local}, "
        f"or leave `--data` out to fetch {pin.repo} from the Hub."
    )


def reach(pin: Pin) -> None:
    """Raises as a download would, and fetches nothing."""
    _from_hub(pin, dry_run=True)


def _from_hub(pin: Pin, *, dry_run: bool = False) -> Any:
    from huggingface_hub import hf_hub_download

    try:
        return hf_hub_download(
            pin.repo,
            pin.file,
            repo_type="dataset",
            revision=pin.revision,
            cache_dir=cache_dir() / "datasets",
            endpoint=os.environ.get("HF_ENDPOINT"),
            dry_run=dry_run,
        )
    except Exception as error:  # the library also passes on the errors of its transports
        if pin.gated and (why := _locked_out(error)):
            raise InputError(
                f"{pin.repo} is gated, and {why}. {access(pin.repo)} Or pass `--data DIR` with "
                f"the file at DIR/{pin.local}."
            ) from None  # the library's error holds the request, and with it the token
        raise InputError(
            f"Cannot fetch {pin.file} of {pin.repo} from the Hub ({type(error).__name__}). Check "
            f"the connection, or pass `--data DIR` with the file at DIR/{pin.local}."
        ) from error


def _locked_out(error: Exception) -> str | None:
    from huggingface_hub import get_token
    from huggingface_hub.errors import HfHubHTTPError

    if not get_token():
        return "no Hub token was found"
    for one in (error, error.__cause__):
        if isinstance(one, HfHubHTTPError) and one.response.status_code in (401, 403):
            return "the Hub refused your token"
    return None


def stream_rows(path: Path, columns: Sequence[str] | None = None) -> Iterator[dict[str, Any]]:
    """A CSV, JSON Lines or Parquet file, exactly as published. Of the last, only `columns`."""
    try:
        if path.suffix == ".parquet":
            import pyarrow.parquet

            with pyarrow.parquet.ParquetFile(path) as table:
                for batch in table.iter_batches(batch_size=256, columns=columns):
                    yield from batch.to_pylist()
            return
        opener = gzip.open if path.suffix == ".gz" else open
        with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
            if ".csv" in path.suffixes:
                yield from csv.DictReader(file)
            else:
                yield from (json.loads(line) for line in file if line.strip())
    except (OSError, EOFError, ValueError, RecursionError, csv.Error, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {error}. Replace it with a whole copy.") from error


def draw(
    ids: Iterable[str], *, seed: int, dev: int | None, exam: int | None
) -> dict[str, list[str]]:
    """The ids of each split, whatever their order and on any Python.

    Ids are ranked by a hash. The exam takes from the top and dev from the bottom, so the size of
    one never moves the other. None takes every row that the other split leaves.
    """
    ranked = sorted(set(ids), key=lambda one: sha256(f"{seed}:{one}".encode()))
    if (dev or 0) + (exam or 0) > len(ranked):
        raise InputError(
            f"The plan asks for {dev or 0} dev and {exam or 0} exam rows, and the data has "
            f"{len(ranked)}. Ask for fewer, or use the whole file."
        )
    if exam is None and dev:
        exam = len(ranked) - dev
    return {"exam": ranked[:exam], "dev": ranked[exam or 0 :][::-1][:dev]}
