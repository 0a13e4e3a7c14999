"""One image a service. A tag is the digest of all that goes in, so nothing is built twice."""

import contextlib
import fnmatch
import shutil
import sys
import tarfile
import tempfile
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from echo_core import conda
from echo_core.digests import digest, file_sha256
from echo_core.errors import InputError, Unavailable
from echo_core.folders import cache_dir
from echo_core.launcher import APPS
from echo_orchestrator.containers.base import Base, ensure_base
from echo_orchestrator.containers.engine import LOCAL, call, docker, find_image
from echo_orchestrator.containers.info import Engine
from echo_orchestrator.containers.kit_files import kit_file, pins
from echo_orchestrator.ledger.provenance import Image, Runtime, package_dirs, source_files

Tagged = tuple[str, Image]

BUILDS_AT_ONCE = 3
CONDA_PLATFORMS = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}
NOT_ON_PODMAN = "Podman cannot make the closed networks that the kit's containers need"
UNUSED_BY_LLAMA = ("*ilp64*", "*_gf_*", "*_tbb_thread*", "*blacs*", "*scalapack*")


def unfit(engine: Engine) -> str | None:
    """Why the services' containers cannot run on it."""
    if engine.machine not in CONDA_PLATFORMS:
        return f"the kit has no images for {engine.machine}"
    return NOT_ON_PODMAN if engine.podman else None


def ensure_images(names: Collection[str], engine: Engine) -> Runtime:
    if why := unfit(engine):
        raise InputError(f"Compose cannot be used: {why}. Use {LOCAL}.")
    with _building() as base:

        def ensure(name: str) -> tuple[str, Image]:
            return name, _service(name, _libraries(name, base, engine.machine))[1]

        with ThreadPoolExecutor(BUILDS_AT_ONCE) as builders:
            images = dict(builders.map(ensure, sorted(names)))
    notes = []
    if "relay" in names and not conda.is_locked(_llama_lock(), CONDA_PLATFORMS[engine.machine]):
        notes.append("On this platform llama.cpp is pinned by version, but not by sha256.")
    return Runtime(
        name="compose",
        images=images,
        base=base.description,
        engine=f"Docker {engine.version} on linux/{engine.machine}",
        notes=tuple(notes),
    )


def ensure_node_image(engine: Engine) -> str:
    """The tag of the image for Ray's nodes."""
    with _building() as base:
        libraries = _libraries("node", base, engine.machine)
        return _with_source("node", "node", libraries, package_dirs())[0]


@contextlib.contextmanager
def _building() -> Iterator[Base]:
    from filelock import FileLock

    cache_dir().mkdir(parents=True, exist_ok=True)
    with FileLock(cache_dir() / "images.lock"):
        yield ensure_base()


def _libraries(name: str, base: Base, machine: str) -> Tagged:
    lock = kit_file(f"images/requirements/{name}.txt")

    def fill(root: Path) -> None:
        _install_requirements(lock, root / "opt/echo/site", machine)
        if name == "relay":
            _install_llama(root / "opt/llama", machine)

    inputs = [lock, _llama_lock()] if name == "relay" else [lock]
    return _ensure(f"{name}-libraries", "libraries", (base.name, base.image), inputs, fill)


def _service(name: str, libraries: Tagged) -> Tagged:
    """The orchestrator holds every package's source, because a run's source digest covers all."""
    own = ("echo_core", APPS[name].partition(".")[0])
    return _with_source(
        name, "service", libraries, package_dirs() if name == "orchestrator" else own
    )


def _with_source(name: str, recipe: str, libraries: Tagged, wanted: Collection[str]) -> Tagged:
    packages = [folder for package, folder in package_dirs().items() if package in wanted]
    sources = {
        path: path.relative_to(package.parent)
        for package in packages
        for path in source_files(package)
    }

    def fill(root: Path) -> None:
        for path, inside in sources.items():
            target = root / "opt/echo/src" / inside
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)

    return _ensure(name, recipe, libraries, list(sources), fill)


def _ensure(
    name: str, recipe: str, parent: Tagged, inputs: list[Path], fill: Callable[[Path], None]
) -> Tagged:
    dockerfile = kit_file(f"images/{recipe}.Dockerfile")
    everything = [dockerfile, kit_file("images/pins.toml"), *inputs]
    key = digest(
        [
            name,
            parent[1].id,
            UNUSED_BY_LLAMA,
            *([path.name, file_sha256(path)] for path in everything),
        ]
    )
    tag = f"echo-exam-{name}:{key[:12]}"
    if image := find_image(tag):
        return tag, image
    print(f"Building {tag}…", file=sys.stderr, flush=True)
    with _context(dockerfile, fill) as archive, archive.open("rb") as context:
        flags = [f"--build-arg=BASE={parent[0]}", f"--build-arg=SERVICE={name}"]
        flags += [f"--build-arg=TAG={tag}"]
        docker(
            "build", "--force-rm", "-qt", tag, *flags, "-", what=f"Building {tag}", stdin=context
        )
    if image := find_image(tag):
        return tag, image
    raise Unavailable(f"Docker built {tag}, but does not have it. Use the default builder.")


@contextlib.contextmanager
def _context(dockerfile: Path, fill: Callable[[Path], None]) -> Iterator[Path]:
    """An archive with no owner, time or mode of this machine in it."""

    def plain(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        mode = 0o755 if entry.isdir() or entry.mode & 0o100 else 0o644
        return entry.replace(mtime=0, mode=mode, uid=0, gid=0, uname="", gname="", deep=False)

    with tempfile.TemporaryDirectory(prefix="building-", dir=cache_dir()) as scratch:
        fill(Path(scratch, "root"))
        with tarfile.open(Path(scratch, "context.tar"), "w") as archive:
            archive.add(dockerfile, "Dockerfile", filter=plain)
            archive.add(Path(scratch, "root"), "root", filter=plain)
        yield Path(scratch, "context.tar")


def _install_requirements(lock: Path, site: Path, machine: str) -> None:
    from uv import find_uv_bin

    pinned = pins()
    target = [f"--python-version={pinned.python}", f"--target={site}", f"--python={sys.executable}"]
    target += [f"--python-platform={machine}-manylinux_{pinned.glibc}", "--only-binary=:all:"]
    install = [find_uv_bin(), "pip", "install", "-q", "--no-config", "--require-hashes", "-r", lock]
    call([*install, *target], what=f"Fetching the libraries in {lock.name}")
    # Scripts, and the records of them, name this machine's Python.
    for path in [site / "bin", *site.glob("*.dist-info/RECORD"), *site.rglob("tests")]:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _install_llama(target: Path, machine: str) -> None:
    whole = target.parents[2] / "llama"
    conda.install(_llama_lock(), whole, CONDA_PLATFORMS[machine], runs_at=Path("/opt/llama"))
    for path in [whole / "bin" / "llama-server", *whole.glob("lib/*.so*")]:
        if not any(fnmatch.fnmatch(path.name, unused) for unused in UNUSED_BY_LLAMA):
            (target / path.parent.name).mkdir(parents=True, exist_ok=True)
            path.rename(target / path.relative_to(whole))


def _llama_lock() -> Path:
    return package_dirs()["echo_relay"] / "llama.lock.json"
