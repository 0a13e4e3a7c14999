"""Installs pinned conda-forge packages into a folder, without conda or root.

A lock is JSON: for each platform, a list of `{"file": "<subdir>/<name>", "sha256", "depends"}`.
A platform that it lacks is solved from its `specs`, which pin versions but no digests.
"""

import asyncio
import json
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from echo_core.digests import file_sha256
from echo_core.errors import Unavailable
from echo_core.folders import cache_dir

if TYPE_CHECKING:
    from rattler import RepoDataRecord

CHANNEL = "conda-forge"
OLDEST_SYSTEMS = {
    "linux": {"__unix": "0", "__linux": "4.18", "__glibc": "2.28"},
    "osx": {"__unix": "0", "__osx": "13.0"},
}
"""What a lock may ask of the machine that installs it."""

T = TypeVar("T")


def installed(lock: Path, prefix: Path, platform: str | None = None) -> bool:
    return _marker(lock, prefix, platform).exists()


def is_locked(lock: Path, platform: str | None = None) -> bool:
    import rattler

    return (platform or str(rattler.Subdir.current())) in json.loads(lock.read_bytes())


def install(
    lock: Path, prefix: Path, platform: str | None = None, *, runs_at: Path | None = None
) -> None:
    """Makes `prefix` hold exactly the lock's packages. Once it does, nothing is read or written.

    `runs_at` is where the folder will be when its programs run, if it is to be moved.
    """
    if installed(lock, prefix, platform):
        return
    import rattler
    from filelock import FileLock

    target = rattler.Subdir(platform) if platform else rattler.Subdir.current()
    pins = json.loads(lock.read_bytes())
    if str(target) in pins:
        records = [_record(pin) for pin in pins[str(target)]]
    else:
        records = solve(pins["specs"], str(target))
    try:
        prefix.mkdir(parents=True, exist_ok=True)
        with FileLock(prefix.with_name(f".{prefix.name}.lock")):
            if installed(lock, prefix, platform):
                return
            for stale in prefix.glob(".installed-*"):
                stale.unlink()
            packages = cache_dir() / "conda"
            _run(
                lambda: rattler.install(
                    records,
                    prefix,
                    cache_dir=packages,
                    platform=target,
                    show_progress=False,
                    alternative_target_prefix=runs_at,
                )
            )
            _marker(lock, prefix, platform).touch()
    # rattler's exceptions have no base class of their own.
    except Exception as error:
        raise Unavailable(
            f"The packages of {lock.name} could not be installed from {CHANNEL}: {error}. "
            f"Check the network, that any proxy is not a SOCKS one, and that {prefix} can be "
            "written."
        ) from error


def _marker(lock: Path, prefix: Path, platform: str | None) -> Path:
    return prefix / f".installed-{platform or 'native'}-{file_sha256(lock)[:16]}"


def solve(specs: Sequence[str], platform: str) -> "list[RepoDataRecord]":
    import rattler

    system = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in OLDEST_SYSTEMS[platform.partition("-")[0]].items()
    ]
    subdirs = [rattler.Subdir(platform), rattler.Subdir("noarch")]
    try:
        return _run(
            lambda: rattler.solve([CHANNEL], specs, platforms=subdirs, virtual_packages=system)
        )
    except Exception as error:
        raise Unavailable(
            f"{CHANNEL} gave no solution for {platform}: {error}. Check the specs and the network."
        ) from error


def _record(pin: dict[str, Any]) -> "RepoDataRecord":
    import rattler

    subdir, file_name = pin["file"].split("/")
    name, version, build = file_name.removesuffix(".conda").removesuffix(".tar.bz2").rsplit("-", 2)
    package = rattler.PackageRecord(
        name,
        version,
        rattler.BuildString(build),
        0,
        subdir,
        depends=pin["depends"],
        sha256=bytes.fromhex(pin["sha256"]),
    )
    channel = rattler.Channel(CHANNEL).base_url
    return rattler.RepoDataRecord(package, file_name, channel + pin["file"], channel)


def _run(work: Callable[[], Coroutine[Any, Any, T]]) -> T:
    """In a thread of its own, since the caller may be inside an event loop."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(lambda: asyncio.run(work())).result()
