"""The operator's policy. It is checked by hand, since a hook has no time to import pydantic."""

import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from echo_core.errors import InputError

ECHO_FOLDER = ".echo"
POLICY_FILE = f"{ECHO_FOLDER}/policy.toml"
STOP_FILE = f"{ECHO_FOLDER}/STOP"
MAX_POLICY_BYTES = 2**20
MAX_TIMEOUT_S = 86_400


class Check(NamedTuple):
    command: tuple[str, ...]
    timeout_s: float = 600
    at_stop: bool = True
    """Whether an agent that changed code needs its pass before it may stop."""


class Policy(NamedTuple):
    stop: bool = False
    deny: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    programs: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    """Patterns of more files that belong to the tests."""
    source: tuple[str, ...] = ()
    """Patterns of files that do not, whatever their names."""
    share: tuple[str, ...] = ()
    """Folders that git ignores, and that the tests need in a copy of the project."""
    checks: Mapping[str, Check] = MappingProxyType({})

    def stated(self) -> dict[str, Any]:
        """As plain data for the journal, in the shortest form that a policy file allows."""
        checks = {
            name: check.command if check == Check(check.command) else check._asdict()
            for name, check in self.checks.items()
        }
        unused = {key for key in ("tests", "source", "share") if not getattr(self, key)}
        return {k: v for k, v in self._asdict().items() if k not in unused} | {"checks": checks}


def read_policy(path: Path) -> Policy:
    """No file means no checks and no exceptions."""
    try:
        if path.stat().st_size > MAX_POLICY_BYTES or not path.is_file():
            raise ValueError("it must be a file of at most 1 MiB")
        return _policy(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except FileNotFoundError:
        return Policy()
    except UnicodeError:
        cause = "it is not saved as UTF-8"
    except (OSError, ValueError, RecursionError) as error:
        cause = str(error)
    raise InputError(
        f"Cannot use the policy {path}: {cause}. Correct it; see docs/how-to/guard.md."
    )


def _policy(table: dict[str, Any]) -> Policy:
    _only(Policy._fields, table, "")
    checks = table.pop("checks", {})
    if not isinstance(checks, dict):
        raise ValueError("checks: it must be a table, written [checks]")
    return Policy(
        stop=_switch("stop", table.pop("stop", False)),
        checks={name: _check(f"checks.{name}", stated) for name, stated in checks.items()},
        **{key: _words(key, stated) for key, stated in table.items()},
    )


def _check(key: str, stated: object) -> Check:
    table = stated if isinstance(stated, dict) else {"command": stated}
    _only(Check._fields, table, f"{key}.")
    check = Check(**table | {"command": _words(key, table.get("command"))})
    if not check.command:
        raise ValueError(f"{key}: its command is empty")
    if type(check.timeout_s) not in (int, float) or not 0 < check.timeout_s <= MAX_TIMEOUT_S:
        raise ValueError(f"{key}.timeout_s: it must be seconds, at most {MAX_TIMEOUT_S:,}")
    _switch(f"{key}.at_stop", check.at_stop)
    return check


def _only(known: Collection[str], table: dict[str, Any], prefix: str) -> None:
    for key in table:
        if key not in known:
            raise ValueError(f"{prefix}{key}: there is no such key, only {', '.join(known)}")


def _words(key: str, stated: object) -> tuple[str, ...]:
    if isinstance(stated, list) and all(isinstance(w, str) and "\0" not in w for w in stated):
        return tuple(stated)
    raise ValueError(f'{key}: it must be a list of texts, such as ["pytest", "-q"]')


def _switch(key: str, stated: object) -> bool:
    if isinstance(stated, bool):
        return stated
    raise ValueError(f"{key}: it must be true or false")
