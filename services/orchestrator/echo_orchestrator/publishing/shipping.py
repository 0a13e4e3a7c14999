"""Gets a run's images to a stranger: through a registry, or as archives."""

import re
from collections.abc import Mapping
from pathlib import Path

from echo_core.errors import InputError, Unavailable
from echo_orchestrator.containers.engine import docker, engine, find_image
from echo_orchestrator.ledger.provenance import Image

REGISTRY = re.compile(r"[a-z0-9][a-z0-9.-]*(:\d{1,5})?(/[a-z0-9][a-z0-9._-]*)*")
IMAGE_ID = re.compile(r"sha256:[0-9a-f]{64}")


def checked_registry(text: str) -> str:
    """The refusal does not repeat the text, which may hold a password."""
    if not REGISTRY.fullmatch(registry := text.rstrip("/")):
        raise InputError(
            "Write the registry as HOST[:PORT][/PATH], in lower case, with no https:// and no "
            "login, such as registry.example.org/lab. `docker login` takes the password."
        )
    return registry


def require_present(images: Mapping[str, Image]) -> None:
    engine()
    for name, image in images.items():
        if not (name.isidentifier() and IMAGE_ID.fullmatch(image.id) and find_image(image.id)):
            raise InputError(
                f"The run's {name} image, {image.id[:19]}, is gone from this Docker, and a new "
                "build would not be the one that ran. Publish where the run was made, or bring "
                "its images back with `docker load` or `docker pull`."
            )


def push(name: str, image: Image, registry: str) -> str:
    """Returns the image's name by registry digest."""
    repository = f"{registry}/echo-exam-{name}"
    tag = f"{repository}:{image.id.removeprefix('sha256:')[:12]}"
    tags = docker("image", "inspect", '--format={{join .RepoTags " "}}', image.id).split()
    docker("tag", image.id, tag)
    try:
        said = docker("push", tag, what=f"Pushing to {registry}")
    finally:
        if tags and tag not in tags:  # taking an image's only tag would remove the image
            docker("rmi", "--no-prune", tag)
    if not (digests := re.findall(rf"digest: ({IMAGE_ID.pattern})", said)):
        raise Unavailable(f"{registry} gave no digest for {tag}. Use another registry, or none.")
    return f"{repository}@{digests[-1]}"


def save(image: Image, archive: Path) -> str:
    """Returns the image's id, which `docker load` gives it again."""
    docker("save", f"--output={archive}", image.id, what=f"Saving {archive.name}")
    archive.chmod(0o644)
    return image.id
