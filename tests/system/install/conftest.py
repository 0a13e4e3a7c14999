import asyncio
import os
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
UV = [sys.executable, "-m", "uv", "--no-python-downloads"]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
OLDEST = PROJECT["requires-python"].removeprefix(">=")
LEFT_OUT = ("PYTHONPATH", "VIRTUAL_ENV", "PYTHONDONTWRITEBYTECODE")
"""Two lead back to the checkout, and the third has each command compile its libraries anew."""


def call(*command, cwd, env=None, code=0):
    """Returns both streams."""
    clean = {k: v for k, v in os.environ.items() if k not in LEFT_OUT}
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=clean | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == code, done.stdout
    assert "Traceback" not in done.stdout
    return done.stdout


@dataclass
class Installed:
    """The kit in an environment of its own, outside the checkout."""

    folder: Path
    python: str

    def __call__(self, *args, **more):
        return call(self.folder / "env/bin/echo-exam", *args, cwd=self.folder, **more)

    def shell(self, line):
        return call("sh", "-c", line, cwd=self.folder)


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The sdist, and the wheel that is built from it."""
    out = tmp_path_factory.mktemp("dist")
    call(*UV, "build", "--no-build-isolation", f"--python={sys.executable}", "-o", out, cwd=ROOT)
    return next(out.glob("*.tar.gz")), next(out.glob("*.whl"))


@pytest.fixture(scope="session")
def oldest_python(tmp_path_factory):
    """This machine's, or else conda-forge's."""
    found = subprocess.run([*UV, "python", "find", OLDEST], capture_output=True, text=True)
    if not found.returncode:
        return found.stdout.strip()
    import rattler

    prefix, host = tmp_path_factory.mktemp("python"), rattler.VirtualPackage.detect()
    wanted = [f"python {OLDEST}.* *_cp*"]
    records = asyncio.run(rattler.solve(["conda-forge"], wanted, virtual_packages=host))
    asyncio.run(rattler.install(records, prefix, show_progress=False))
    return prefix / "bin" / "python"


@pytest.fixture(scope="session")
def wheel(built, oldest_python, tmp_path_factory):
    """On the oldest Python, with the locked libraries, so that no outside release breaks CI."""
    folder = tmp_path_factory.mktemp("wheel")
    call(*UV, "venv", f"--python={oldest_python}", "env", cwd=folder)
    locked = f"--constraints={ROOT / 'requirements/kit.txt'}"
    call(*UV, "pip", "install", "--python=env", locked, built[1], cwd=folder)
    return Installed(folder, OLDEST)


@pytest.fixture(scope="session")
def git(tmp_path_factory):
    """The last commit, by plain pip, with the newest libraries."""
    folder = tmp_path_factory.mktemp("git")
    call(sys.executable, "-m", "venv", "env", cwd=folder)
    call(folder / "env/bin/pip", "install", "--no-compile", f"git+{ROOT.as_uri()}", cwd=folder)
    return Installed(folder, "{}.{}".format(*sys.version_info))


@pytest.fixture(params=["wheel", pytest.param("git", marks=pytest.mark.thorough)])
def kit(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["local", "compose"])
def runtime(request, monkeypatch):
    monkeypatch.setenv("ECHO_BASE", "debian")  # so that no test asks an outside registry
    if (
        request.param == "compose"
        and subprocess.run("docker info", shell=True, capture_output=True).returncode
    ):
        pytest.skip("Docker does not answer")
    return request.param
