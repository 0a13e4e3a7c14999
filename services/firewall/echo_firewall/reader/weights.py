"""The models' pinned weights: fetched or found, checked, and converted once into the cache."""

import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from echo_core.digests import digest, file_sha256
from echo_core.errors import InputError, Unavailable
from echo_core.folders import cache_dir

FOLDER_VARIABLE = "ECHO_READER_WEIGHTS"
WITHOUT_WEIGHTS = "`--policy supports` needs no weights."
CONVERSION = 1
"""It rises when `graph.py` writes another file from the same weights."""


@dataclass(frozen=True, eq=False)
class Pin:
    repo: str
    revision: str
    files: dict[str, str]
    """Their SHA-256 digests."""

    @property
    def name(self) -> str:
        return f"{self.repo}@{self.revision}"

    def prepared(self, file: str) -> Path:
        return folder() / self.repo / file


RERANKER = Pin(
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    {
        "config.json": "380e02c93f431831be65d99a4e7e5f67c133985bf2e77d9d4eba46847190bacc",
        "model.safetensors": "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
        "tokenizer.json": "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
    },
)
READER = Pin(
    "deepset/roberta-base-squad2",
    "adc3b06f79f797d1c575d5479d6f5efe54a9e3b4",
    {
        "config.json": "64fa58495a722d57609c22f199824bfe98c19be068136a70c268214a08cb8060",
        "model.safetensors": "ac5db66fdcfecb400345d09787b71009d60805ef9883451071669cf951b5e2c7",
    },
)
ENTAILMENT = Pin(
    "cross-encoder/nli-MiniLM2-L6-H768",
    "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
    {
        "config.json": "8b0e41caff7567c0f53e6983f35591c3dec59507c9173ab125c5823394fb57f3",
        "model.safetensors": "ec9c5b6a08b60d7a01b465c7ed44b496244dfd1bed3274c95875a74cea89ab35",
        "tokenizer.json": "82139106e603ee4e1d5bc99d056ccbed5a92bc24848b1b5a7137c26e00d0dbf6",
    },
)
PINS = (RERANKER, READER, ENTAILMENT)


def folder() -> Path:
    return cache_dir() / "readers" / digest([CONVERSION, *(pin.name for pin in PINS)])[:12]


def are_ready() -> bool:
    return all(pin.prepared("").is_dir() for pin in PINS)


def require() -> None:
    if not are_ready():
        raise Unavailable(
            f"The firewall lacks the weights of `reads`, in {folder()}. `echo-exam weights` "
            f"fetches them. {WITHOUT_WEIGHTS}"
        )


def prepare() -> Path:
    """Each model is made beside its folder and renamed last, so an interruption leaves no half."""
    from filelock import FileLock

    for pin in PINS:
        ready = pin.prepared("")
        if not ready.is_dir():
            ready.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(folder() / ".lock"):
                if not ready.is_dir():
                    _convert(pin, ready)
    return folder()


def _convert(pin: Pin, ready: Path) -> None:
    from echo_firewall.reader import graph

    work = ready.with_name(f".{ready.name}.partial")
    source = _find(pin, work / "source")
    for name, sha256 in pin.files.items():
        if file_sha256(source / name) != sha256:
            shutil.rmtree(work, ignore_errors=True)
            raise InputError(
                f"{name} of {pin.repo} is not that of revision {pin.revision}: its digest differs. "
                f"Fetch it again. {WITHOUT_WEIGHTS}"
            )
    (made := work / "ready").mkdir(parents=True, exist_ok=True)
    graph.convert(source, made / "model.onnx")
    if "tokenizer.json" in pin.files:
        shutil.copyfile(source / "tokenizer.json", made / "tokenizer.json")
    made.rename(ready)
    shutil.rmtree(work)


def _find(pin: Pin, downloads: Path) -> Path:
    if named := os.environ.get(FOLDER_VARIABLE):
        source = Path(named).expanduser() / pin.repo
        if missing := [name for name in pin.files if not (source / name).is_file()]:
            raise InputError(
                f"{FOLDER_VARIABLE} names a folder without {pin.repo}/{missing[0]}, which `reads` "
                f"needs. `hf download {pin.repo} {' '.join(pin.files)} --revision {pin.revision} "
                f"--local-dir {source}` puts it there. {WITHOUT_WEIGHTS}"
            )
        return source
    from huggingface_hub import hf_hub_download

    print(f"Fetching {pin.repo}, once, for `reads`…", file=sys.stderr, flush=True)
    try:
        for name in pin.files:
            hf_hub_download(pin.repo, name, revision=pin.revision, local_dir=downloads)
    except Exception as error:  # the Hub's client lets its HTTP library's errors through
        raise Unavailable(
            f"`reads` needs the weights of {pin.repo}, which could not be fetched from the Hub "
            f"({type(error).__name__}). Check the network and the free space, or set "
            f"{FOLDER_VARIABLE} to a folder that has them. {WITHOUT_WEIGHTS}"
        ) from error
    return downloads
