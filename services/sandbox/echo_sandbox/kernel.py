"""The Linux calls with which a process gives up its rights. A refusal raises OSError."""

import ctypes
import os
import struct
from collections.abc import Iterable

PDEATHSIG, DUMPABLE, NO_NEW_PRIVS = 1, 4, 38

_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, _INSTRUCTION_BYTES = 22, 2, 8
_LANDLOCK_CREATE_RULESET, _LANDLOCK_ADD_RULE, _LANDLOCK_RESTRICT_SELF = 444, 445, 446
_PATH_BENEATH, _READ_FILE, _READ_DIR = 1, 4, 8
_LANDLOCK_FILE_RIGHTS = {1: 13, 2: 14, 3: 15, 4: 15}
"""How many rights each version of Landlock knows. Later ones know at least 16."""
_libc = ctypes.CDLL(None, use_errno=True)


def prctl(option: int, value: int) -> None:
    _require(_libc.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))))


def load_filter(code: "ctypes.Array[ctypes.c_char]") -> None:
    program = struct.pack("HP", len(code) // _INSTRUCTION_BYTES, ctypes.addressof(code))
    _require(_libc.prctl(_PR_SET_SECCOMP, ctypes.c_ulong(_SECCOMP_MODE_FILTER), program))


def new_ruleset(readable: Iterable[str] = ()) -> int | None:
    """Grants nothing but to read these files and folders. None where there is no Landlock."""
    version = _libc.syscall(_LANDLOCK_CREATE_RULESET, None, ctypes.c_size_t(0), 1)
    if version < 1:
        return None
    files = 2 ** _LANDLOCK_FILE_RIGHTS.get(version, 16) - 1
    tcp, signals_and_sockets = (3 if version >= 4 else 0), (3 if version >= 6 else 0)
    handled = struct.pack("QQQ", files, tcp, signals_and_sockets)
    size = ctypes.c_size_t(len(handled))
    ruleset = _require(_libc.syscall(_LANDLOCK_CREATE_RULESET, handled, size, 0))
    for path in readable:
        rights = _READ_FILE | (_READ_DIR if os.path.isdir(path) else 0)  # noqa: PTH112
        place = os.open(path, os.O_PATH)
        rule = struct.pack("=Qi", rights, place)
        _require(_libc.syscall(_LANDLOCK_ADD_RULE, ruleset, _PATH_BENEATH, rule, 0))
        os.close(place)
    return ruleset


def enforce(ruleset: int) -> None:
    _require(_libc.syscall(_LANDLOCK_RESTRICT_SELF, ruleset, 0))


def _require(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
