"""Fetches a model from the Hugging Face Hub into the cache."""

import re
import shutil
from pathlib import Path

from filelock import FileLock
from huggingface_hub import RepoFile, hf_hub_download, list_repo_files, list_repo_tree
from huggingface_hub.errors import (
    GatedRepoError,
    HFValidationError,
    RemoteEntryNotFoundError,
    RepositoryNotFoundError,
)

from echo_core.errors import EchoError, InputError, Unavailable
from echo_relay.gguf_parts import joint_sha256, part_names, whole_name
from echo_relay.hub_models import CONVERTED_REVISIONS, HubModel, progress

SOURCE_FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
DEFAULT_QUANTS = ("Q4_K_M", "Q8_0")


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


def listed_sha256(model: HubModel) -> str | None:
    """What the model's digest will be, if the Hub tells. It hides that of a gated one."""
    try:
        files = {
            entry.path: entry.lfs.sha256 if entry.lfs else ""
            for entry in list_repo_tree(model.repo, recursive=True)
            if isinstance(entry, RepoFile)
        }
        digests = [files[name] for name in choose_files(model, list(files))]
    except Exception:  # the download meets the same fault, and names it
        return None
    told = all(re.fullmatch(r"[0-9a-f]{64}", digest) for digest in digests)
    return joint_sha256(digests) if told else None


def choose_files(model: HubModel, names: list[str]) -> list[str]:
    """The one GGUF that a name means: whole if the repository has it so, or else in its parts."""
    ggufs = (name for name in names if name.endswith(".gguf") and "mmproj" not in name.lower())
    firsts = sorted({part_names(name)[0] for name in ggufs})
    if not firsts:
        raise InputError(
            f"{model.repo} holds no GGUF file. Name a GGUF repository (often {model.repo}-GGUF), "
            f"or one of {', '.join(CONVERTED_REVISIONS)}."
        )
    wholes = {Path(name).name for name in firsts if name == whole_name(name)}
    models = [n for n in firsts if n == whole_name(n) or whole_name(Path(n).name) not in wholes]
    if model.file:
        choices = [[name for name in firsts if name == part_names(model.file)[0]]]
    elif model.quant:
        choices = [_of_quant(model.quant, models)]
    else:
        choices = [*(_of_quant(quant, models) for quant in DEFAULT_QUANTS), models]
    for chosen in choices:
        if len(chosen) == 1:
            parts = part_names(chosen[0])
            if missing := sorted(set(parts) - set(names)):
                raise InputError(f"{model.repo} lacks {missing[0]}. Name another of its models.")
            return parts
    raise InputError(
        f"That name does not pick one file of {model.repo}. Write llama/{model.repo}/FILE "
        f"with one of: {', '.join(models[:30])}."
    )


def _of_quant(quant: str, models: list[str]) -> list[str]:
    """By the file's name, or else its folder's. UD-Q4_K_M is another quant than Q4_K_M."""
    name = re.escape(quant)
    for pattern in (
        rf"(^|(?<!\bUD)[-._/]){name}\.gguf$",
        rf"[-._/]{name}\.gguf$",
        rf"(^|/){name}/",
    ):
        if found := [one for one in models if re.search(pattern, whole_name(one), re.I)]:
            return found
    return []


def _download(model: HubModel, revision: str | None, folder: Path) -> list[Path]:
    try:
        if revision:
            names = SOURCE_FILES
        elif model.file and model.file == whole_name(model.file):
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
