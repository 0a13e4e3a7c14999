"""The instances' images: the official ones are pulled, and the kit's own are built."""

import contextlib
import math
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from echo_core.addresses import named_addresses
from echo_core.digests import digest
from echo_core.errors import InputError, Unavailable
from echo_core.folders import cache_dir
from echo_orchestrator.containers.engine import LOCAL, MORE_IDS, docker, engine, find_image
from echo_orchestrator.containers.info import Engine
from echo_orchestrator.containers.pulling import pull
from echo_orchestrator.exams.swebench import recipes
from echo_orchestrator.exams.swebench.plan import BankName
from echo_orchestrator.exams.swebench.records import Item
from echo_orchestrator.report.text import counted

OFFICIAL_IMAGE_GB = 2
"""An estimate of what each adds to the layers that they share."""
LARGER_IMAGE_GB = {"matplotlib/matplotlib": 11, "pydata/xarray": 7, "scikit-learn/scikit-learn": 4}
"""The most that is reported for matplotlib's, and allowances for two more large environments."""
SHARED_LAYERS_GB = 3
WITH_DOWNLOADS = 1.4
"""An allowance for the compressed copies."""
HIGHEST_ID = {"matplotlib/matplotlib": 197_609}
"""Its build unpacks an archive whose files keep their owner."""
INSTEAD = "or use `--bank sdist`, whose images the kit builds"

Images = dict[str, str]
"""The repository of each image, by the image's name."""


def announce(bank: BankName, items: Sequence[Item]) -> list[str]:
    names = _images(items)
    if bank == "verified":
        how = (
            f"official, x86, pulled if missing, about {_needed_gb(names, False)} GB in all, "
            f"or {_needed_gb(names, True)} GB in a containerd store"
        )
    else:
        how = "not official, built here if missing"
    return [f"Images ({len(names)}; {how}):", *(f"  {name}" for name in names)]


def check_machine(bank: BankName, items: Sequence[Item]) -> Engine:
    """Raises InputError if the instances cannot run here. Changes nothing."""
    try:
        found = engine()
    except Unavailable as error:
        # The usual way round a missing Docker does not help this exam.
        cause = str(error).replace(f", or use {LOCAL}", "")
        raise InputError(f"The SWE-bench exam needs Docker. {cause}") from error
    if bank == "verified":
        if found.machine != "x86_64":
            raise InputError(
                f"The official images are for x86_64, and this Docker runs on {found.machine}. "
                f"Use an x86 machine, {INSTEAD}."
            )
        missing = _missing(items)
        _require_ids(found, missing)
        _require_room(found, missing, _free_gb(found))
    elsewhere = os.environ.get("DOCKER_HOST") or named_addresses(["harness"])
    if found.socket and not elsewhere and not Path(found.socket).exists():
        raise InputError(
            f"The SWE-bench exam needs Podman's socket, and there is none at {found.socket}. Run "
            f"`systemctl {'--user ' if found.rootless else ''}start podman.socket`."
        )
    return found


def fetch(bank: BankName, items: Sequence[Item]) -> None:
    from filelock import FileLock

    found = check_machine(bank, items)
    missing = _missing(items)
    if not missing:
        return
    cache_dir().mkdir(parents=True, exist_ok=True)
    last = None
    with FileLock(cache_dir() / "instance-images.lock"):
        for number, (name, repo) in enumerate(missing.items(), 1):
            if find_image(name):  # another run got it while this one waited
                continue
            if bank == "verified":
                # The sizes are estimates, and a full disk harms more than this run.
                _require_room(found, {name: repo}, _free_gb(found, last))
                print(f"Pulling {name} ({number} of {len(missing)})…", file=sys.stderr, flush=True)
                _pull(name)
                last = name
            else:
                _build(name)


def tidy(bank: BankName, items: Sequence[Item]) -> None:
    """Removes the official images that the kit pulled. One that is in use stays."""
    for name in _images(items) if bank == "verified" else ():
        with contextlib.suppress(Unavailable, OSError):
            if _pulled_mark(name).exists():
                docker("image", "rm", name)
                _pulled_mark(name).unlink()


def _pull(name: str) -> None:
    mark = _pulled_mark(name)
    mark.parent.mkdir(exist_ok=True)
    # Marked first, so that a run killed as its pull ends still cleans up when it is resumed.
    mark.write_text(name, "utf-8")
    try:
        pull(name)
    except Unavailable as error:
        mark.unlink()
        raise Unavailable(f"{error}\nTry again, {INSTEAD}.") from error


def _build(name: str) -> None:
    from echo_orchestrator.exams.swebench import building

    recipe = recipes.by_image().get(name)
    if recipe is None:
        raise InputError(f"This version of the kit has no recipe for {name}. Start a new run.")
    building.build(recipe, engine().machine)


def _images(items: Sequence[Item]) -> Images:
    return {item.instance.image: item.instance.repo for item in items}


def _missing(items: Sequence[Item]) -> Images:
    return {name: repo for name, repo in _images(items).items() if not find_image(name)}


def _require_ids(found: Engine, missing: Images) -> None:
    for repo in missing.values():
        if found.highest_id is not None and found.highest_id < HIGHEST_ID.get(repo, 0):
            raise InputError(
                f"The images of {repo} have files of uid {HIGHEST_ID[repo]}, and this rootless or "
                f"remapped engine has ids up to {found.highest_id} only. {MORE_IDS}, use an engine "
                f"that runs as root, {INSTEAD}."
            )


def _require_room(found: Engine, missing: Images, free_gb: float | None) -> None:
    needed_gb = _needed_gb(missing, found.keeps_downloads)
    if missing and free_gb is not None and free_gb < needed_gb:
        raise InputError(
            f"The images still to pull need about {needed_gb} GB for "
            f"{counted(len(missing), 'instance')}, and Docker's disk has {free_gb:.0f} GB free in "
            f"{found.data_dir}. Make room, run fewer instances, {INSTEAD}."
        )


def _needed_gb(images: Images, keeps_downloads: bool) -> int:
    own_gb = sum(LARGER_IMAGE_GB.get(repo, OFFICIAL_IMAGE_GB) for repo in images.values())
    return math.ceil((SHARED_LAYERS_GB + own_gb) * (WITH_DOWNLOADS if keeps_downloads else 1))


def _free_gb(found: Engine, image: str | None = None) -> float | None:
    """A disk that cannot be seen from here can be seen from a container, once there is an image."""
    if found.shares_kernel:
        with contextlib.suppress(OSError):
            return shutil.disk_usage(found.data_dir).free / 1e9
    if image:
        flags = ["--rm", "--network=none", "--cap-drop=ALL", "--entrypoint=df"]
        with contextlib.suppress(Unavailable, LookupError, ValueError):
            return int(docker("run", *flags, image, "-B1", "--output=avail", "/").split()[-1]) / 1e9
    return None


def _pulled_mark(name: str) -> Path:
    return cache_dir() / "pulled-images" / digest(name)
