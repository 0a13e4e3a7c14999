"""A model on the Hugging Face Hub, and its place in the cache."""

import sys
from dataclasses import dataclass
from pathlib import Path

from echo_core.errors import InputError
from echo_core.folders import cache_dir

CONVERTED_REVISIONS = {
    "HuggingFaceTB/SmolLM2-135M-Instruct": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    "HuggingFaceTB/SmolLM2-360M-Instruct": "a10cc1512eabd3dde888204e902eca88bddb4951",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": "31b70e2e869a7173562077fd711b654946d38674",
}


class OtherWeights(InputError):
    """The Hub's model is not the one that a plan pins, so it is not worth its download."""


@dataclass(frozen=True)
class HubModel:
    repo: str
    quant: str = ""
    file: str = ""

    @property
    def folder(self) -> Path:
        """It appears whole or not at all, and holds only this model's GGUF files."""
        choice = self.file.replace("/", "--") or self.quant.upper() or "default"
        return cache_dir() / "models" / self.repo.replace("/", "--") / choice


def progress(step: str) -> None:
    print(f"{step}…", file=sys.stderr, flush=True)
