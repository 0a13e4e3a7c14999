"""A stand-in `docker` program, whose images are the files in the folder `have` beside it.

Each line of `refuse-IMAGE` fails one pull, and `run-output` is what any container prints.
"""

import json
import os

PROGRAM = """#!/bin/sh
cd "$(dirname "$0")" || exit
case "$1 $2" in
  "info "*) cat info.json ;;
  "image inspect") test -e "have/$3" && echo '[{"Id": "sha256:1", "RepoDigests": []}]' ;;
  "image rm") test ! -e "busy-$3" && rm "have/$3" ;;
  "pull -q")
    name=${3#docker.io/}
    echo "$3" >> tries
    if test -s "refuse-$name"; then
      head -n 1 "refuse-$name" >&2
      tail -n +2 "refuse-$name" > rest && mv rest "refuse-$name"
      exit 1
    fi
    echo "$3" >> pulls && touch "have/$name" ;;
  "context inspect") echo unix:///home/user/.colima/default/docker.sock ;;
  "run "*) echo "$*" >> runs && cat run-output ;;
  *) exit 1 ;;
esac
"""


def describe(folder, machine="x86_64", system="Docker Desktop", **more):
    info = {"ServerVersion": "28", "Architecture": machine, "MemTotal": 1, "SecurityOptions": []}
    info |= {"DockerRootDir": str(folder), "OperatingSystem": system}
    (folder / "info.json").write_text(json.dumps(info | more))


def describe_podman(folder, ids=None, **more):
    """Cut down from Podman 4.3.1's output as root. With `ids` it is rootless, and has that many."""
    spans = ids and [
        {"container_id": 0, "host_id": 1000, "size": 1},
        {"container_id": 1, "host_id": 100000, "size": ids},
    ]
    host = {
        "arch": "amd64",
        "idMappings": {"gidmap": spans, "uidmap": spans},
        "memTotal": 25273536512,
        "os": "linux",
        "remoteSocket": {"path": str(folder / "podman.sock")},
        "serviceIsRemote": False,
        "security": {"rootless": bool(ids), "seccompEnabled": True, "selinuxEnabled": False},
    }
    info = {
        "host": host | more,
        "store": {"graphDriverName": "vfs", "graphRoot": str(folder)},
        "registries": {},
        "version": {"APIVersion": "4.3.1", "Version": "4.3.1", "OsArch": "linux/amd64"},
    }
    (folder / "info.json").write_text(json.dumps(info, indent=2))


def describe_podmans_socket(folder):
    """What tells it apart, as Docker's client 28.2.2 gave it for Podman 4.3.1."""
    describe(folder, "amd64", "debian", ServerVersion="4.3.1", ProductLicense="Apache-2.0")


def install(folder, images=()):
    """Returns a PATH on which it comes first."""
    (folder / "have").mkdir()
    for name in images:
        (folder / "have" / name).parent.mkdir(exist_ok=True)
        (folder / "have" / name).touch()
    (folder / "docker").write_text(PROGRAM)
    (folder / "docker").chmod(0o755)
    describe(folder)
    return f"{folder}{os.pathsep}{os.environ['PATH']}"
