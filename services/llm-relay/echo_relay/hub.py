"""Fetches a model from the Hugging Face Hub into the cache."""

import re
import shutil
from pathlib import Path

from filelock import FileLock
from huggingface_hub import hf_hub_download, list_repo_files
from huggingface_hub.errors import (
    GatedRepoError,
    HFValidationError,
    RemoteEntryNotFoundError,
    RepositoryNotFoundError,
)

from echo_core.errors import EchoError, InputError, Unavailable
from echo_relay.hub_models import CONVERTED_REVISIONS, HubModel, progress

SOURCE_FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
DEFAULT_QUANTS = ("Q4_K_M", "Q8_0")
_SPLIT = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)")


def fetch(model: HubModel) -> None:
    """Works beside the model's folder and renames last, so an interruption leaves no half."""
    folder = model.folder
    work = folder.with_name(f".{folder.name}.partial")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        if any(folder.glob("*.gguf")):
            return
        ready = work / "ready"
        shutil.rmtree(ready, ignore_errors=True)
        ready.mkdir(parents=True)
        revision = CONVERTED_REVISIONS.get(model.repo)
        if revision and (model.file or model.quant.upper() not in ("", "Q8_0")):
            raise InputError(f"{model.repo} comes as Q8_0 only. Write llama/{model.repo}.")
        progress(f"Fetching {model.repo}")
        paths = _download(model, revision, work / "source")
        if revision:
            from echo_relay.convert import convert

            progress(f"Converting {model.repo} to Q8_0")
            convert(work / "source", ready / f"{Path(model.repo).name}-Q8_0.gguf")
        else:
            for path in paths:
                path.rename(ready / path.name)
        ready.rename(folder)
        shutil.rmtree(work)


def choose_files(model: HubModel, names: list[str]) -> list[str]:
    """The one GGUF that a name means, in all its parts."""
    models: dict[str, list[str]] = {}
    for name in sorted(names):
        if name.endswith(".gguf") and "mmproj" not in name.lower():
            models.setdefault(_SPLIT.sub("", name), []).append(name)
    if not models:
        raise InputError(
            f"{model.repo} holds no GGUF file. Name a GGUF repository (often {model.repo}-GGUF), "
            f"or one of {', '.join(CONVERTED_REVISIONS)}."
        )
    if model.file:
        choices = [[name for name in models if name == _SPLIT.sub("", model.file)]]
    else:
        choices = [
            [name for name in models if re.search(rf"(^|[-._/]){quant}\.gguf$", name, re.I)]
            for quant in ([model.quant] if model.quant else DEFAULT_QUANTS)
        ]
        if not model.quant:
            choices.append(list(models))
    for chosen in choices:
        if len(chosen) == 1:
            return models[chosen[0]]
    raise InputError(
        f"That name does not pick one file of {model.repo}. Write llama/{model.repo}/FILE "
        f"with one of: {', '.join(list(models)[:30])}."
    )


def _download(model: HubModel, revision: str | None, folder: Path) -> list[Path]:
    try:
        if revision:
            names = SOURCE_FILES
        elif model.file and not _SPLIT.search(model.file):
            names = [model.file]
        else:
            names = choose_files(model, list_repo_files(model.repo))
        return [
            Path(hf_hub_download(model.repo, name, revision=revision, local_dir=folder))
            for name in names
        ]
    except EchoError:
        raise
    except GatedRepoError as error:
        raise InputError(f"{model.repo} is gated. Accept its terms and set HF_TOKEN.") from error
    except (RepositoryNotFoundError, RemoteEntryNotFoundError, HFValidationError) as error:
        name = f"{model.repo}/{model.file}".rstrip("/")
        raise InputError(f"{name} is neither a file here nor on the Hub. Check it.") from error
    # The Hub's client lets the errors of its own HTTP library through, which has changed before.
    except Exception as error:
        raise Unavailable(
            f"{model.repo} could not be fetched from the Hub ({type(error).__name__}). "
            "Check the network and the free space, or name a GGUF file on disk."
        ) from error
