"""Finds a local model's GGUF file. Once it is cached, that takes no network and no writing."""

import re
from pathlib import Path

from echo_core.errors import InputError
from echo_relay.hub_models import HubModel

_PART = r"\w[\w.+-]*"
_HUB_NAME = re.compile(
    rf"(?P<repo>{_PART}/{_PART})(?::(?P<quant>\w+)|/(?P<file>(?:{_PART}/)*{_PART}\.gguf))?",
    re.ASCII,
)


def find_weights(name: str) -> Path:
    try:
        path = Path(name).expanduser()
        if not path.is_file():
            path = _from_hub(_hub_model(name))
        with path.open("rb") as file:
            magic = file.read(4)
    except (OSError, RuntimeError) as error:
        raise InputError(
            f"The model {name} cannot be read or stored: {error}. "
            "Check the path, its permissions and the free space."
        ) from error
    if magic != b"GGUF":
        raise InputError(f"{path} is not a GGUF file. Name one, or download it again.")
    return path.absolute()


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
    # Of a split model, llama-server wants the first part.
    return min(model.folder.glob("*.gguf"))
