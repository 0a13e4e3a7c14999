"""`doctor`: what this machine has, and what a run would still need."""

import os
import platform
import shutil
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from echo_core import __version__, extras
from echo_core.errors import InputError, Unavailable
from echo_core.folders import cache_dir, config_dir
from echo_orchestrator import host
from echo_orchestrator.cli.terminal import say
from echo_orchestrator.containers.engine import engine, installed_compose
from echo_orchestrator.containers.images import unfit
from echo_orchestrator.ledger.provenance import source_sha256
from echo_orchestrator.report.text import counted
from echo_orchestrator.runs.seal import own_fingerprint
from echo_orchestrator.runtimes.ray.terms import named_address

GIB = 2**30


def examine() -> None:
    for subject, finding in _findings():
        say(f"{subject:16}{finding}")


def _findings() -> Iterator[tuple[str, str]]:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    cores = counted(os.cpu_count() or 1, "core")
    cache_dir().mkdir(parents=True, exist_ok=True)
    yield "Kit", f"echo-exam {__version__}, source {source_sha256()[:12]}"
    yield "Python", platform.python_version()
    yield "Architecture", f"{platform.system()} {platform.machine()}, {cores}"
    yield "Memory", f"{memory / GIB:.1f} GiB"
    yield "Disk", f"{_free(Path())} here, {_free(cache_dir())} in the cache, {cache_dir()}"
    yield from _docker()
    yield "llama.cpp", host.describe_build()
    ready = host.readers_are_ready()
    yield "reads", "has its weights" if ready else "needs its weights: `echo-exam weights`, 900 MB"
    for extra in extras.MODULES:
        there = extras.installed(extra)
        yield f"Extra {extra}", "installed" if there else f"absent. {extras.how_to_install(extra)}"
    if extras.installed("ray"):
        yield "Ray", _ray()
    yield "Signing key", f"{own_fingerprint()}, in {config_dir()}"
    yield "OpenRouter key", _openrouter_key()
    yield "Wikipedia", host.describe_wikipedia()


def _docker() -> Iterator[tuple[str, str]]:
    try:
        found = engine()
    except Unavailable as error:
        yield "Docker engine", f"{str(error).splitlines()[0]} Runs will use the local runtime."
        return
    memory = f"{found.memory_bytes / GIB:.1f} GiB of memory"
    yield "Docker engine", f"{found.version}, {found.machine}, {memory}"
    if found.shares_kernel and Path(found.data_dir).exists():
        yield "Docker's disk", f"{_free(Path(found.data_dir))} in {found.data_dir}"
    if why := unfit(found):
        yield "Compose", f"cannot be used: {why}. Runs will use the local runtime."
        return
    compose = installed_compose()
    yield (
        "Compose",
        compose[1] if compose else "none from version 2, so the kit uses its pinned one",
    )


def _ray() -> str:
    try:
        address = named_address()
    except InputError as error:
        return str(error)
    cluster = f"the cluster at {address}" if address else "a cluster that each run starts"
    return f"{version('ray')}, with {cluster}"


def _openrouter_key() -> str:
    try:
        host.openrouter_key()
    except InputError as error:
        return f"{error} Only paid models need it."
    return "found"


def _free(folder: Path) -> str:
    return f"{shutil.disk_usage(folder).free / GIB:.0f} GiB free"
