"""Packages that a test installs for itself, in a folder of its own."""

import subprocess
import sys
import zipfile
from pathlib import Path

EXAMPLE = Path(__file__).parents[1] / "contracts" / "example_verifier"


def install_example(site):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", site]
    subprocess.run(build, cwd=EXAMPLE, check=True, capture_output=True)
    with zipfile.ZipFile(next(site.glob("*.whl"))) as wheel:
        wheel.extractall(site)


def install(site, name, source, *, verifier=None, version="1.0"):
    """`source` defines the class `It`."""
    info = site / f"{name}.dist-info"
    info.mkdir(parents=True, exist_ok=True)
    (info / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n")
    (info / "entry_points.txt").write_text(f"[echo_exam.verifiers]\n{verifier or name} = {name}:It")
    (site / f"{name}.py").write_text(source)
