"""Which kit ran, and on what."""

import functools
import os
import platform
import re
from importlib import metadata, util
from pathlib import Path
from typing import Annotated

from pydantic import Field

from echo_core import __version__
from echo_core.digests import digest, sha256
from echo_core.launcher import APPS
from echo_core.messages import Message, Sha256

LIBRARIES = (
    *("antlr4-python3-runtime", "anyascii", "jinja2", "kiwisolver", "latex2sympy2-extended"),
    *("markupsafe", "matplotlib", "mpmath", "numpy", "pillow", "pint", "pydantic"),
    *("pyspellchecker", "python-dateutil", "rapidfuzz", "rfc8785", "scipy", "sympy", "text2num"),
)
"""Those that have a say in a derived file's bytes."""

Version = Annotated[str, Field(pattern=r"^[\w.+!-]+$", max_length=64)]
r"""A length inside the pattern, as in `\w{1,64}`, would take 15 ms to compile."""


class Image(Message):
    id: str
    digests: tuple[str, ...] = ()
    """Empty until the image has been pushed or pulled."""


class Nodes(Message):
    """Nodes of a Ray cluster that are alike, as they describe themselves."""

    count: int = 1
    image: str | None
    """The tag of the kit's image, which is a digest of all that went into it."""
    source_sha256: Sha256
    platform: str
    python: str


class Cluster(Message):
    """A Ray cluster at the start of a sitting."""

    ray: str
    service: str
    """The one that ran on it."""
    cpus: int
    replicas: int
    nodes: tuple[Nodes, ...]


class Runtime(Message):
    name: str
    images: dict[str, Image] = Field(default_factory=dict)
    base: str | None = None
    """What the images were built on."""
    engine: str | None = None
    cluster: Cluster | None = Field(default=None, exclude_if=lambda cluster: cluster is None)
    elsewhere: tuple[str, ...] = ()
    """Services that the user ran apart, so that nothing here vouches for their code."""
    notes: tuple[str, ...] = ()
    """Declarations for the report."""


class Host(Message):
    kit_version: str
    source_sha256: Sha256
    platform: str
    python: str
    runtime: Runtime
    libraries: dict[str, Version] = Field(default_factory=dict, exclude_if=lambda value: not value)

    @property
    def is_this_release(self) -> bool:
        """Whether it names this very code, on the same builds of the same libraries."""

        def build(host: Host) -> object:
            return host.source_sha256, host.libraries, host.platform, host.python.split(".")[:2]

        return build(self) == build(this_host(self.runtime))


def package_dirs() -> dict[str, Path]:
    names = {"echo_core"} | {app.partition(".")[0] for app in APPS.values()}
    specs = {name: util.find_spec(name) for name in sorted(names)}
    return {name: Path(spec.origin).parent for name, spec in specs.items() if spec and spec.origin}


def source_files(package: Path) -> list[Path]:
    return [package / name for name in _source_names(package)]


def _source_names(package: Path) -> list[str]:
    """As strings, because every run waits for this, and paths take far longer."""
    return sorted(
        f"{folder}/{name}".removeprefix(f"{package}/")
        for folder, _, names in os.walk(package)
        if not folder.endswith("/__pycache__")
        for name in names
        if not name.startswith(".")
    )


@functools.cache
def source_sha256() -> str:
    """Covers the code, plans and prompts of every service, however the kit was installed."""
    return digest(
        {
            f"{top}/{name}": sha256((package / name).read_bytes())
            for top, package in package_dirs().items()
            for name in _source_names(package)
        }
    )


@functools.cache
def libraries() -> dict[str, str]:
    return {name: _version(name) for name in LIBRARIES}


def _version(name: str) -> str:
    """`metadata.version` parses a library's whole description first."""
    head = metadata.distribution(name).read_text("METADATA") or ""
    return (
        line[1] if (line := re.search(r"^Version: (\S+)", head, re.M)) else metadata.version(name)
    )


def this_host(runtime: Runtime) -> Host:
    return Host(
        kit_version=__version__,
        source_sha256=source_sha256(),
        platform=f"{platform.system().lower()}/{platform.machine()}",
        python=platform.python_version(),
        runtime=runtime,
        libraries=libraries(),
    )
