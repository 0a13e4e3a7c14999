"""Builds `.venv` for `make setup`. Runs on any Python from 3.9, with the standard library alone."""

from __future__ import annotations

import asyncio
import importlib.util
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = ROOT / ".tools"
VENV = ROOT / ".venv"
UV = TOOLS / "bootstrap" / "bin" / "uv"
WANTED = "3.13"
OLDEST = "3.11"


def run(*command: object) -> None:
    if subprocess.run([str(part) for part in command], cwd=ROOT, check=False).returncode:
        sys.exit("Set-up failed: see the error above, mend it, and run `make setup` again.")


def install_tools() -> None:
    python = sys.executable
    if importlib.util.find_spec("pip") is None:
        if importlib.util.find_spec("ensurepip") is None:
            sys.exit(f"{python} has neither pip nor venv. Install python3-venv, and try again.")
        venv.create(TOOLS / "pip", with_pip=True, symlinks=True)
        python = str(TOOLS / "pip" / "bin" / "python")
    os.environ.update(PIP_ROOT_USER_ACTION="ignore", PIP_DISABLE_PIP_VERSION_CHECK="1")
    lock = ["--require-hashes", "-r", "requirements/bootstrap.txt"]
    run(python, "-m", "pip", "install", "-q", "--upgrade", "--target", TOOLS / "bootstrap", *lock)


def make_venv(python: object) -> bool:
    command = [str(UV), "venv", "-q", "--clear", "--python", str(python), str(VENV)]
    quick = {**os.environ, "UV_HTTP_RETRIES": "0"}
    return subprocess.run(command, capture_output=True, env=quick, check=False).returncode == 0


def make_venv_from_conda_forge() -> bool:
    """Where uv cannot download a Python, a package mirror may still serve conda-forge's."""
    sys.path.insert(0, str(TOOLS / "bootstrap"))

    async def install() -> None:
        import rattler

        host = rattler.VirtualPackage.detect()
        wanted = [f"python {WANTED}.* *_cp*"]
        records = await rattler.solve(["conda-forge"], wanted, virtual_packages=host)
        await rattler.install(records, TOOLS / "python", show_progress=False)

    try:
        asyncio.run(install())
    except Exception as error:  # rattler's errors share no base class
        print(f"Python {WANTED} is not to be had ({error}); looking for {OLDEST} or newer.")
        return False
    return make_venv(TOOLS / "python" / "bin" / "python")


def add_ray() -> None:
    print("Adding Ray to .venv from the hash-locked requirements.", flush=True)
    lock = ["--compile-bytecode", "--require-hashes", "-r", "requirements/ray.txt"]
    run(UV, "pip", "install", "-q", "--python", VENV / "bin" / "python", *lock)


def main() -> None:
    print("Setting up .venv from the hash-locked requirements.", flush=True)
    install_tools()
    named = os.environ.get("ECHO_PYTHON")
    python = VENV / "bin" / "python"
    if named:
        run(UV, "venv", "-q", "--clear", "--python", named, VENV)
    elif not (
        python.exists()
        or make_venv(WANTED)
        or make_venv_from_conda_forge()
        or make_venv(f">={OLDEST}")
    ):
        sys.exit(f"Found no Python {OLDEST} or newer. Install one, and run `make setup` again.")
    install = [UV, "pip", "install", "-q", "--python", python]
    run(*install, "--compile-bytecode", "--require-hashes", "-r", "requirements/kit.txt")
    run(*install, "--no-deps", "--no-build-isolation", "--editable", ".")
    run(python, "--version")


if __name__ == "__main__":
    if sys.argv[1:] == ["ray"]:
        add_ray()
    else:
        main()
