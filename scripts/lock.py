"""Writes the hash-locked requirements for `make lock`. Arguments go to `uv pip compile`."""

import subprocess
import sys

from bootstrap import OLDEST, ROOT, UV, WANTED


def lock(output: str, python: str, *inputs: str) -> None:
    flags = ["--quiet", "--universal", "--generate-hashes", "--no-header", "--no-annotate"]
    command = [str(UV), "pip", "compile", *flags, "--python-version", python, "-o", output]
    subprocess.run([*command, *inputs, *sys.argv[1:]], cwd=ROOT, check=True)


if __name__ == "__main__":
    lock("requirements/bootstrap.txt", "3.9", "requirements/bootstrap.in")
    lock("requirements/kit.txt", OLDEST, "pyproject.toml", "--all-extras", "--group", "dev")
    for wanted in sorted(ROOT.glob("images/requirements/*.in")):
        if wanted.stem != "core":
            name = wanted.relative_to(ROOT)
            lock(str(name.with_suffix(".txt")), WANTED, str(name), "-c", "requirements/kit.txt")
