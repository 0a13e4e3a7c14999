"""The image under all others: the pinned one, or Debian's packages where no registry answers."""

import os
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from echo_core.digests import digest
from echo_core.errors import Unavailable
from echo_core.folders import cache_dir
from echo_orchestrator.containers.engine import call, docker, find_image
from echo_orchestrator.containers.kit_files import pins
from echo_orchestrator.containers.pulling import TRIES, pull
from echo_orchestrator.ledger.provenance import Image

PULL_DEADLINE_S = 600
RECIPE = (
    "--quiet",
    "--variant=essential",
    "--dpkgopt=path-exclude=/usr/share/man/*",
    "--dpkgopt=path-exclude=/usr/share/locale/*",
    # These would carry the building machine's name, or the time, into the image.
    '--customize-hook=rm -rf "$1"/etc/hostname "$1"/etc/resolv.conf "$1"/var/log/*',
    '--customize-hook=find "$1"/usr -name __pycache__ -prune -exec rm -r {} +',
    '--customize-hook=chroot "$1" sh -c "python3 -m compileall -qq '
    '--invalidation-mode=unchecked-hash /usr/lib/python3.*"',
)


@dataclass(frozen=True)
class Base:
    name: str
    image: Image
    description: str


def ensure_base() -> Base:
    """`ECHO_BASE=debian` builds from packages without asking a registry."""
    pinned = pins()
    recipe = digest([pinned.debian_suite, pinned.debian_packages, RECIPE])
    own = f"echo-exam-base:{pinned.debian_suite}-{recipe[:12]}"
    if os.environ.get("ECHO_BASE") != "debian":
        if not (find_image(pinned.base) or find_image(own)):
            _try_to_pull(pinned.base)
        if image := find_image(pinned.base):
            return Base(pinned.base, image, pinned.base)
    image = find_image(own) or _build_from_debian(own)
    said = f"built here from Debian {pinned.debian_suite}'s packages, not the pinned base"
    return Base(own, image, said)


def _try_to_pull(name: str) -> None:
    can_build = shutil.which("apt-get")
    try:
        pull(name, tries=1 if can_build else TRIES, timeout_s=PULL_DEADLINE_S)
    except Unavailable as error:
        if not can_build:
            raise
        print(f"{str(error).splitlines()[0]} Using Debian's packages instead.", file=sys.stderr)


def _build_from_debian(name: str) -> Image:
    print("Building the base image from Debian's packages…", file=sys.stderr, flush=True)
    pinned = pins()
    program = _mmdebstrap()
    with_its_helpers = os.pathsep.join([str(program.parent), *os.get_exec_path()])
    with tempfile.TemporaryDirectory() as scratch:
        archive = Path(scratch, "base.tar")
        packages = f"--include={','.join(pinned.debian_packages)}"
        call(
            [program, *RECIPE, packages, pinned.debian_suite, archive],
            what="Building the base image with mmdebstrap",
            env=os.environ | {"SOURCE_DATE_EPOCH": "0", "PATH": with_its_helpers},
        )
        return Image(id=docker("import", archive, name).strip())


def _mmdebstrap() -> Path:
    """The user's, or else Debian's package unpacked in the cache. The system is not changed."""
    if found := shutil.which("mmdebstrap"):
        return Path(found)
    home = cache_dir() / "programs" / "mmdebstrap"
    program = home / "usr" / "bin" / "mmdebstrap"
    if not program.exists():
        what = "Getting mmdebstrap from Debian's packages"
        home.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "partial").mkdir()
            apt = ["env", "-C", scratch, "apt-get", "-qq", f"-oDir::State::Lists={scratch}"]
            apt += [f"-oDir::Cache={scratch}"]
            # One broken source among the user's must not stop it; a missing package still does.
            call(["sh", "-c", '"$@" update; "$@" download mmdebstrap', "sh", *apt], what=what)
            call(["dpkg-deb", "-x", *Path(scratch).glob("*.deb"), home], what=what)
    return program
