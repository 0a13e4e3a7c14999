"""Local models. Only the kit's own conversions are passed on, since nobody else offers them."""

import io
import re
import tarfile
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from echo_core.digests import digest, file_sha256
from echo_core.errors import InputError
from echo_core.folders import cache_dir
from echo_core.relay import Quote
from echo_orchestrator import host
from echo_orchestrator.containers.engine import docker, find_image
from echo_orchestrator.ledger.provenance import Image

MODELS = "/cache/models"
LICENCE = "/usr/share/common-licenses/Apache-2.0"


@dataclass(frozen=True)
class Weights:
    spec: str
    sha256: str
    file: str
    """A name that is safe in a script and a page."""
    converted: bool

    @property
    def files(self) -> list[str]:
        """Several for a split model."""
        return host.part_names(self.file)


def local_weights(quotes: Mapping[str, Quote]) -> list[Weights]:
    return [
        Weights(
            spec,
            sha256,
            re.sub(r"[^\w.-]", "_", quote.identity.get("model_file") or "model.gguf"),
            spec.removeprefix("llama/").partition(":")[0] in host.CONVERTED_REVISIONS,
        )
        for spec, quote in quotes.items()
        if (sha256 := quote.identity.get("gguf_sha256"))
    ]


def build_image(models: Sequence[Weights], relay: Image) -> Image:
    """Files and no program. Docker copies them into an empty volume that is mounted over them."""
    tag = f"echo-exam-weights:{digest(sorted([m.spec, m.sha256] for m in models))[:12]}"
    if image := find_image(tag):
        return image
    texts = {
        "LICENSE": docker("run", "--rm", "--network=none", relay.id, "cat", LICENCE),
        "NOTICE": "".join(
            f"{model.spec.removeprefix('llama/')}, from the Hugging Face Hub, under Apache-2.0. "
            "Changed: converted to GGUF and quantised to Q8_0.\n"
            for model in models
        ),
    }
    paths = [_cached(model) for model in models]
    with tempfile.TemporaryFile(dir=cache_dir()) as layer:
        with tarfile.open(fileobj=layer, mode="w") as archive:
            for name, text in texts.items():
                archive.addfile(_entry(name, len(text.encode())), io.BytesIO(text.encode()))
            for path in paths:
                name = path.relative_to(cache_dir() / "models").as_posix()
                with path.open("rb") as file:
                    archive.addfile(_entry(name, path.stat().st_size), file)
        layer.seek(0)
        return Image(id=docker("import", "-", tag, stdin=layer).strip())


def _cached(model: Weights) -> Path:
    path = host.prepare_model(model.spec, with_server=False)
    assert path, "a model with a GGUF file is a local one"
    if file_sha256(path) != model.sha256 or not path.is_relative_to(cache_dir() / "models"):
        raise InputError(f"{path} is not the file that the run used. Publish where it was made.")
    return path


def _entry(name: str, size_bytes: int) -> tarfile.TarInfo:
    entry = tarfile.TarInfo(f"{MODELS[1:]}/{name}")
    entry.size = size_bytes
    return entry
