"""Finds how a project runs its tests."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from echo_core.patches import is_test_file
from echo_firewall.guard.local.snapshot import project_files

BUILD_FILES = {
    "Cargo.toml": ("rust", ["cargo", "test"]),
    "go.mod": ("go", ["go", "test", "./..."]),
    "pom.xml": ("maven", ["mvn", "-q", "test"]),
    "gradlew": ("gradle", ["./gradlew", "cleanTest", "test", "--continue"]),
}
NODE_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn"}


def outside_environment(root: Path) -> Path | None:
    """Poetry's, or the active one. An agent's hooks may start with neither in sight."""
    if (root / "poetry.lock").exists() and shutil.which("poetry"):
        asked = subprocess.run(["poetry", "env", "info", "--path"], cwd=root, capture_output=True)
        if asked.returncode == 0:
            return Path(os.fsdecode(asked.stdout).strip())
    active = os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX")
    return Path(active) if active else None


def find_checks(root: Path, search_path: str) -> dict[str, list[str]]:
    """The first is called `unit`, and the others by their language."""
    found = {"python": _python(root, search_path), "node": _node(root)}
    found |= dict(check for file, check in BUILD_FILES.items() if (root / file).exists())
    commands = [(name, command) for name, command in found.items() if command]
    if not commands and re.search(r"^test *:", _text(root / "Makefile"), re.MULTILINE):
        return {"unit": ["make", "test"]}
    return {name if place else "unit": command for place, (name, command) in enumerate(commands)}


def _python(root: Path, search_path: str) -> list[str]:
    tests = [path for path in project_files(root) if path.endswith(".py") and is_test_file(path)]
    if not tests:
        return []
    if (root / "uv.lock").exists():
        return ["uv", "run", "python", "-m", "pytest", "-q"]
    pytest, python = (shutil.which(name, path=search_path) for name in ("pytest", "python3"))
    if pytest and (not python or Path(pytest).parent != Path(python).parent):
        return ["pytest", "-q"]
    if not pytest and (root / "manage.py").exists():
        return ["python3", "manage.py", "test", "-v", "2"]
    if not pytest and any("unittest" in _text(root / path) for path in tests):
        loose = (root / "tests").is_dir() and not (root / "tests/__init__.py").exists()
        return ["python3", "-m", "unittest", *(["discover", "-s", "tests"] if loose else [])]
    return ["python3", "-m", "pytest", "-q"]  # this form also finds modules at the project's top


def _node(root: Path) -> list[str]:
    try:
        script = json.loads(_text(root / "package.json"))["scripts"]["test"]
    except (ValueError, KeyError, TypeError):
        return []
    manager = next((name for lock, name in NODE_LOCKS.items() if (root / lock).exists()), "npm")
    return [] if "no test specified" in str(script) else [manager, "test"]


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", errors="replace") if path.is_file() else ""
