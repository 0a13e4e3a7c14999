"""Builds a recipe's image. The host fetches every file and checks it, so builds need no network."""

import shutil
import sys
import tarfile
import tempfile
import tomllib
from pathlib import Path
from typing import Any

import httpx

from echo_core import conda
from echo_core.digests import sha256
from echo_core.errors import Unavailable
from echo_core.folders import cache_dir
from echo_core.proxies import downloader
from echo_orchestrator.containers.base import ensure_base
from echo_orchestrator.containers.engine import call, docker, find_image
from echo_orchestrator.containers.images import CONDA_PLATFORMS
from echo_orchestrator.exams.swebench import recipes
from echo_orchestrator.exams.swebench.recipes import Recipe

UNUSED_BY_TOOLS = ("conda-meta", "include", "man", "share/doc", "share/locale", "share/man")
DOWNLOAD_TIMEOUT_S = 120


def build(recipe: Recipe, machine: str) -> None:
    tools = recipes.tools_image()
    if not find_image(tools):
        _build_tools(tools, machine)
    print(f"Building {recipe.image}…", file=sys.stderr, flush=True)
    with tempfile.TemporaryDirectory(prefix="building-", dir=cache_dir()) as scratch:
        context = Path(scratch)
        (context / "wheels").mkdir()
        requirements = recipe.requirements.read_text("utf-8")
        for package in _locate(requirements):
            pure = next(one for one in package["wheels"] if one["url"].endswith("-any.whl"))
            _download(pure["url"], requirements, context / "wheels")
        _write_source(recipe, context / "source")
        arguments = [f"BASE={tools}", f"PACKAGE={recipe.package}"]
        _docker_build(recipe.image, recipes.INSTANCE_DOCKERFILE, context, arguments)


def _build_tools(tag: str, machine: str) -> None:
    from filelock import FileLock

    with FileLock(cache_dir() / "images.lock"):
        base = ensure_base()
    print(f"Building {tag}…", file=sys.stderr, flush=True)
    with tempfile.TemporaryDirectory(prefix="building-", dir=cache_dir()) as scratch:
        tools = Path(scratch, "tools")
        platform = CONDA_PLATFORMS[machine]
        conda.install(recipes.TOOLS_LOCK, tools, platform, runs_at=Path("/opt/tools"))
        for unused in UNUSED_BY_TOOLS:
            shutil.rmtree(tools / unused, ignore_errors=True)
        _docker_build(tag, recipes.TOOLS_DOCKERFILE, Path(scratch), [f"BASE={base.name}"])


def _docker_build(tag: str, dockerfile: Path, context: Path, arguments: list[str]) -> None:
    shutil.copyfile(dockerfile, context / "Dockerfile")
    flags = ["--force-rm", "--network=none", *(f"--build-arg={one}" for one in arguments)]
    docker("build", *flags, "-qt", tag, context, what=f"Building {tag}")
    if not find_image(tag):
        raise Unavailable(f"Docker built {tag}, but does not have it. Use the default builder.")


def _write_source(recipe: Recipe, source: Path) -> None:
    for name, text in recipe.files.items():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text(text, "utf-8")
    if recipe.release:
        (package,) = _locate(recipe.release)
        with tempfile.TemporaryDirectory(dir=source.parent) as scratch:
            sdist = _download(package["sdist"]["url"], recipe.release, Path(scratch))
            with tarfile.open(sdist) as archive:
                archive.extractall(scratch, filter="data")
            Path(scratch, sdist.name.removesuffix(".tar.gz")).rename(source)


def _locate(requirements: str) -> list[dict[str, Any]]:
    """Where the user's package index keeps each requirement's files."""
    from uv import find_uv_bin

    command = [find_uv_bin(), "pip", "compile", "-q", "--no-config", "--no-deps"]
    command += ["--format=pylock.toml", "--python-version=3.11", f"--python={sys.executable}"]
    with tempfile.TemporaryDirectory() as scratch:
        listed = Path(scratch, "requirements.in")
        listed.write_text(requirements, "utf-8")
        return list(tomllib.loads(call([*command, listed], what="Finding packages"))["packages"])


def _download(url: str, pins: str, folder: Path) -> Path:
    path = folder / httpx.URL(url).path.rpartition("/")[2]
    try:
        with downloader(url) as http:
            reply = http.get(url, follow_redirects=True, timeout=DOWNLOAD_TIMEOUT_S)
        reply.raise_for_status()
    except httpx.HTTPError as error:
        raise Unavailable(
            f"Cannot fetch {path.name} ({type(error).__name__}). Check the network, and retry."
        ) from error
    if f"--hash=sha256:{sha256(reply.content)}" not in pins:
        raise Unavailable(f"{path.name} does not have its pinned sha256. Check your package index.")
    path.write_bytes(reply.content)
    return path
