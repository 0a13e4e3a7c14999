"""A stand-in `docker` program, whose images are the files in the folder `have` beside it."""

import json
import os

PROGRAM = """#!/bin/sh
cd "$(dirname "$0")" || exit
case "$1 $2" in
  "info "*) cat info.json ;;
  "image inspect") test -e "have/$3" && echo '[{"Id": "sha256:1", "RepoDigests": []}]' ;;
  "image rm") test ! -e "busy-$3" && rm "have/$3" ;;
  "pull -q") test ! -e "refuse-$3" && echo "$3" >> pulls && touch "have/$3" ;;
  *) exit 1 ;;
esac
"""


def describe(folder, machine="x86_64", system="Docker Desktop"):
    info = {"ServerVersion": "28", "Architecture": machine, "MemTotal": 1, "SecurityOptions": []}
    info |= {"DockerRootDir": str(folder), "OperatingSystem": system}
    (folder / "info.json").write_text(json.dumps(info))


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
