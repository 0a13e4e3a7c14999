"""Finds a local model's GGUF file. Once it is cached, that takes no network and no writing."""

import re
from pathlib import Path

from echo_core.errors import InputError
from echo_relay.gguf_parts import parts_of, whole_name
from echo_relay.hub_models import CONVERTED_REVISIONS, HubModel, OtherWeights

_PART = r"\w[\w.+-]*"
_HUB_NAME = re.compile(
    rf"(?P<repo>{_PART}/{_PART})(?::(?P<quant>{_PART})|/(?P<file>(?:{_PART}/)*{_PART}\.gguf))?",
    re.ASCII,
)


def find_weights(name: str) -> Path:
    """Of a split model it gives the first part, which is the one that llama-server wants."""
    try:
        parts = parts_of(_on_disk(name) or _from_hub(_hub_model(name)))
        for path in parts:
            if not path.is_file():
                raise InputError(f"{path} is missing. Put all parts of the model in one folder.")
            with path.open("rb") as file:
                if file.read(4) != b"GGUF":
                    raise InputError(f"{path} is not a GGUF file. Name one, or download it again.")
    except (OSError, RuntimeError) as error:
        raise InputError(
            f"The model {name} cannot be read or stored: {error}. "
            "Check the path, its permissions and the free space."
        ) from error
    return parts[0].absolute()


def refuse_other_weights(name: str, gguf_sha256: str) -> None:
    """Before a download. What is on disk already is checked once it is loaded."""
    if not _HUB_NAME.fullmatch(name) or _on_disk(name):
        return
    model = _hub_model(name)
    if model.repo in CONVERTED_REVISIONS or any(model.folder.glob("*.gguf")):
        return
    from echo_relay.hub import listed_sha256

    if (listed := listed_sha256(model)) not in (None, gguf_sha256):
        raise OtherWeights(
            f"llama/{name} is not the plan's model: the Hub lists its GGUF with the sha256 "
            f"{listed}, not {gguf_sha256}. Nothing was downloaded. Name another with --model."
        )


def _on_disk(name: str) -> Path | None:
    """A file, or a folder whose GGUF files are the parts of one model."""
    path = Path(name).expanduser()
    if path.is_file():
        return path
    firsts = {parts_of(file)[0] for file in path.glob("*.gguf")}
    return firsts.pop() if len(firsts) == 1 else None


def _hub_model(name: str) -> HubModel:
    match = _HUB_NAME.fullmatch(name)
    if not match or match["repo"].lower().endswith(".gguf"):
        raise InputError(
            f"There is no file {name}. After llama/, write a GGUF file's path (an absolute one "
            "gives llama//…), or a Hub name: owner/repo, owner/repo:Q4_K_M or owner/repo/file.gguf."
        )
    return HubModel(**match.groupdict(""))


def _from_hub(model: HubModel) -> Path:
    if not any(model.folder.glob("*.gguf")):
        from echo_relay.hub import fetch

        fetch(model)
    # A cache may hold a model both whole and in parts.
    wants_parts = model.file != whole_name(model.file)
    files = sorted(model.folder.glob("*.gguf"))
    return min(files, key=lambda file: (file.name != whole_name(file.name)) != wants_parts)
