"""A GGUF model is one file, or parts named `NAME-00001-of-00003.gguf` and so on."""

import re
from collections.abc import Iterable
from pathlib import Path

from echo_core.digests import file_sha256, sha256

_SPLIT = re.compile(r"-\d{5}-of-(?!0{5})(\d{5})(?=\.gguf$)")


def whole_name(name: str) -> str:
    return _SPLIT.sub("", name)


def part_names(name: str) -> list[str]:
    """All of a model's files in order, from the name of any."""
    split = _SPLIT.search(name)
    if not split:
        return [name]
    return [_SPLIT.sub(f"-{n + 1:05}-of-{split[1]}", name) for n in range(int(split[1]))]


def parts_of(weights: Path) -> list[Path]:
    return [weights.with_name(name) for name in part_names(weights.name)]


def joint_sha256(digests: Iterable[str]) -> str:
    """One file's own digest, or that of the parts' digests, which a listing can tell too."""
    first, *others = digests
    return sha256("".join(f"{one}\n" for one in (first, *others)).encode()) if others else first


def weights_sha256(weights: Path) -> str:
    return joint_sha256(map(file_sha256, parts_of(weights)))
