"""The project's files at one moment: one hash for all, and what changed since an earlier one."""

import contextlib
import hashlib
import json
import os
import stat
import time
from collections.abc import Iterator
from pathlib import Path

from echo_firewall.guard.local import state
from echo_firewall.guard.local.git import git, paths
from echo_firewall.guard.policy import ECHO_FOLDER

CACHES = frozenset(
    {".git", ".cache", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis"}
    | {".coverage", ".DS_Store", ".gradle", ".tox", ".nox", ".venv", "node_modules"}
)
CACHES_IF_MARKED = {"venv": "pyvenv.cfg", "env": "pyvenv.cfg", "target": "CACHEDIR.TAG"}
"""Source folders have these names too, so they count unless their tool's own file is in them."""
PROSE = (".md", ".markdown", ".rst", ".adoc")
KEPT_SNAPSHOTS = 16
SETTLED_NS = 2 * 10**9
"""A file this new may change again within one tick of its file system's clock."""

Files = dict[str, list[str]]
"""For each path, its state, and the stamp under which that state may be used again."""


def project_files(root: Path) -> list[str]:
    """All but caches, and what git ignores. Some may have been deleted."""
    found = []
    for line in untracked_files(root, "-ct", "--stage"):
        # "? PATH" if it is not tracked, and else "H MODE OBJECT STAGE\tPATH"
        path = line[2:] if line[0] == "?" else line.partition("\t")[2]
        if line.startswith("H 160000 ") or path.endswith("/"):  # a repository of its own
            inner = path.rstrip("/")
            if (root / inner / ".git").exists():
                found += [f"{inner}/{name}" for name in project_files(root / inner)]
        else:
            found.append(path)
    # Git lists nothing either where a repository further up ignores the whole project.
    return [path for path in found or _walk(root) if not is_left_out(path)]


def untracked_files(root: Path, *more: str) -> list[str]:
    marked = [f"/{name}/" for name in CACHES_IF_MARKED if _is_cache(root / name)]
    left_out = [f"--exclude={pattern}" for pattern in (*CACHES, *marked)]
    return paths(git(root, "ls-files", "-zo", "--exclude-standard", *left_out, *more))


def is_left_out(path: str) -> bool:
    """A cache is, even where it was committed."""
    return is_the_guards(path) or not CACHES.isdisjoint(path.split("/"))


def is_the_guards(path: str) -> bool:
    """Or the file in which Claude Code notes each permission that its user gives."""
    return f"/{ECHO_FOLDER}/" in f"/{path}" or path.endswith(".claude/settings.local.json")


def _walk(root: Path) -> Iterator[str]:
    for folder, folders, names in os.walk(root):
        here = Path(folder)
        folders[:] = [name for name in folders if not _is_cache(here / name)]
        links = [name for name in folders if (here / name).is_symlink()]
        prefix = "" if here == root else f"{here.relative_to(root)}/"
        yield from (prefix + name for name in (*names, *links))


def _is_cache(path: Path) -> bool:
    marker = CACHES_IF_MARKED.get(path.name)
    return os.path.lexists(path / marker) if marker else path.name in CACHES


class Snapshot:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._loaded: dict[str, Files] = {}
        newest = _saved(root)[-1:]
        known = self._load(newest[0].name) if newest else {}
        self._files: Files = {}
        settled_ns = time.time_ns() - SETTLED_NS
        for path in sorted(project_files(root)):
            whole_path = f"{root}/{path}"
            try:
                status = os.lstat(whole_path)
            except OSError:
                continue
            stamp = f"{status.st_ctime_ns} {status.st_mtime_ns} {status.st_size} {status.st_ino}"
            if (entry := known.get(path)) and entry[1] == stamp:
                self._files[path] = entry
            else:
                settled = status.st_ctime_ns < settled_ns
                self._files[path] = [_state(Path(whole_path), status), stamp if settled else ""]
        listing = "".join(f"{path}\0{entry[0]}\0" for path, entry in self._files.items())
        self.hash = hashlib.sha256(os.fsencode(listing)).hexdigest()

    @property
    def paths(self) -> list[str]:
        return list(self._files)

    def knows(self, earlier_hash: str) -> bool:
        return (self._root / state.LOCAL_FOLDER / f"files-{earlier_hash}").exists()

    def save(self) -> str:
        state.keep(self._root, f"files-{self.hash}", json.dumps(self._files))
        for old in _saved(self._root)[:-KEPT_SNAPSHOTS]:
            old.unlink(missing_ok=True)
        return self.hash

    def changed_since(self, earlier_hash: str) -> list[str]:
        """Empty also where that snapshot is no longer kept."""
        if earlier_hash == self.hash or not self.knows(earlier_hash):
            return []
        earlier = self._load(f"files-{earlier_hash}")
        # An entry that was used again is the very same object.
        others = [p for p, entry in self._files.items() if entry is not earlier.get(p)]
        edited = [p for p in others if self._files[p][0] != earlier.get(p, [""])[0]]
        return [*edited, *(earlier.keys() - self._files.keys())]

    def _load(self, name: str) -> Files:
        if name not in self._loaded:
            try:
                self._loaded[name] = dict(json.loads(state.recall(self._root, name)))
            except (ValueError, TypeError):
                return {}
        return self._loaded[name]


def _saved(root: Path) -> list[Path]:
    """Oldest first."""
    with contextlib.suppress(OSError):
        return sorted((root / state.LOCAL_FOLDER).glob("files-*"), key=os.path.getmtime)
    return []


def _state(path: Path, status: os.stat_result) -> str:
    try:
        if stat.S_ISLNK(status.st_mode):
            return f"link {path.readlink()}"
        if not stat.S_ISREG(status.st_mode):
            return "special"
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        return f"unreadable {error.errno}"
