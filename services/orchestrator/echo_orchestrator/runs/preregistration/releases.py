"""What the kit's releases shipped, so that a run of any of them can still be checked."""

import tomllib
from functools import cache
from pathlib import Path

from echo_core.messages import Message, Sha256


class Releases(Message):
    commits: dict[Sha256, str]
    """By the digest of their source."""
    exams: dict[str, tuple[Sha256, ...]]
    """By a shipped plan's name, each `standing.exam_sha256` that it has had."""


@cache
def releases() -> Releases:
    return Releases.model_validate(tomllib.loads(Path(__file__).with_suffix(".toml").read_text()))
