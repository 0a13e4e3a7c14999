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
    extras = [f"--extra={name}" for name in ("arc3", "memx", "swebench")]
    lock("requirements/kit.txt", OLDEST, "pyproject.toml", *extras, "--group", "dev")
    # Ray is large and few runs need it, so `make setup` leaves it out.
    as_the_kit = ["-c", "requirements/kit.txt"]
    lock("requirements/ray.txt", OLDEST, "pyproject.toml", "--extra=ray", *as_the_kit)
    as_ray = ["-c", "requirements/ray.txt"]
    for wanted in sorted(ROOT.glob("images/requirements/*.in")):
        if wanted.stem != "core":
            name = wanted.relative_to(ROOT)
            lock(str(name.with_suffix(".txt")), WANTED, str(name), *as_the_kit, *as_ray)
