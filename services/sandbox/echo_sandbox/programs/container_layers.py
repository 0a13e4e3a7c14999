"""The layers that a container adds, as far as a process can see them from inside."""

from pathlib import Path

_HOST_NAMESPACES = {"pid": 0xEFFFFFFC, "ipc": 0xEFFFFFFF}
"""The kernel gives its first namespaces these fixed numbers."""
_MEMORY_FILES = ("memory.max", "memory/memory.limit_in_bytes")
_TASK_FILES = ("pids.max", "pids/pids.max")
_UNLIMITED = 2**62


def container_layers() -> tuple[str, ...]:
    seen = {
        "namespaces": all(_is_own(kind, host) for kind, host in _HOST_NAMESPACES.items()),
        "cgroup": any(map(_is_limit, _MEMORY_FILES)) and any(map(_is_limit, _TASK_FILES)),
    }
    return tuple(layer for layer, in_force in seen.items() if in_force)


def _is_own(kind: str, host: int) -> bool:
    namespace = Path("/proc/self/ns", kind)
    return namespace.exists() and namespace.stat().st_ino != host


def _is_limit(name: str) -> bool:
    try:
        return int(Path("/sys/fs/cgroup", name).read_text()) < _UNLIMITED
    except (OSError, ValueError):
        return False
