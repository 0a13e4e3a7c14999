"""The instances' images: the official ones are pulled, and the kit's own are built."""

import contextlib
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from echo_core.digests import digest
from echo_core.errors import InputError, Unavailable
from echo_core.folders import cache_dir
from echo_orchestrator.containers.engine import LOCAL, Engine, docker, engine, find_image
from echo_orchestrator.exams.swebench import recipes
from echo_orchestrator.exams.swebench.plan import BankName
from echo_orchestrator.exams.swebench.records import Item

OFFICIAL_IMAGE_GB = 2
"""An estimate of what each adds to the layers that they share."""
SHARED_LAYERS_GB = 3
INSTEAD = "or use `--bank sdist`, whose images the kit builds"


def announce(bank: BankName, items: Sequence[Item]) -> list[str]:
    names = _names(items)
    if bank == "verified":
        how = f"official, x86, pulled if missing, about {_needed_gb(names)} GB in all"
    else:
        how = "not official, built here if missing"
    return [f"Images ({len(names)}; {how}):", *(f"  {name}" for name in names)]


def check_machine(bank: BankName, items: Sequence[Item]) -> None:
    """Raises InputError if the instances cannot run here. Changes nothing."""
    try:
        found = engine()
    except Unavailable as error:
        # The usual way round a missing Docker does not help this exam.
        cause = str(error).replace(f", or use {LOCAL}", "")
        raise InputError(f"The SWE-bench exam needs Docker. {cause}") from error
    if bank != "verified":
        return
    if found.machine != "x86_64":
        raise InputError(
            f"The official images are for x86_64, and this Docker runs on {found.machine}. "
            f"Use an x86 machine, {INSTEAD}."
        )
    missing = _missing(items)
    free_gb = _free_gb(found)
    if missing and free_gb is not None and free_gb < _needed_gb(missing):
        raise InputError(
            f"The {len(missing)} images still to pull need about {_needed_gb(missing)} GB, and "
            f"Docker's disk has {free_gb:.0f} GB free. Make room, run fewer instances, {INSTEAD}."
        )


def fetch(bank: BankName, items: Sequence[Item]) -> None:
    from filelock import FileLock

    check_machine(bank, items)
    missing = _missing(items)
    if not missing:
        return
    cache_dir().mkdir(parents=True, exist_ok=True)
    with FileLock(cache_dir() / "instance-images.lock"):
        for number, name in enumerate(missing, 1):
            if find_image(name):  # another run got it while this one waited
                continue
            if bank == "verified":
                print(f"Pulling {name} ({number} of {len(missing)})…", file=sys.stderr, flush=True)
                _pull(name)
            else:
                _build(name)


def tidy(bank: BankName, items: Sequence[Item]) -> None:
    """Removes the official images that the kit pulled. One that is in use stays."""
    for name in _names(items) if bank == "verified" else ():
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
        docker("pull", "-q", name, what=f"Pulling {name}")
    except Unavailable as error:
        mark.unlink()
        raise Unavailable(f"{error}\nTry again, {INSTEAD}.") from error


def _build(name: str) -> None:
    from echo_orchestrator.exams.swebench import building

    recipe = recipes.by_image().get(name)
    if recipe is None:
        raise InputError(f"This version of the kit has no recipe for {name}. Start a new run.")
    building.build(recipe, engine().machine)


def _names(items: Sequence[Item]) -> list[str]:
    return list(dict.fromkeys(item.instance.image for item in items))


def _missing(items: Sequence[Item]) -> list[str]:
    return [name for name in _names(items) if not find_image(name)]


def _needed_gb(names: Sequence[str]) -> int:
    return SHARED_LAYERS_GB + OFFICIAL_IMAGE_GB * len(names)


def _free_gb(found: Engine) -> float | None:
    """None where Docker's disk cannot be seen from here."""
    if found.shares_kernel:
        with contextlib.suppress(OSError):
            return shutil.disk_usage(found.data_dir).free / 1e9
    return None


def _pulled_mark(name: str) -> Path:
    return cache_dir() / "pulled-images" / digest(name)
