"""The file that `freeze` writes: the signed statement, and the flags that find its inputs."""

import os
from collections.abc import Callable
from pathlib import Path

from pydantic import ValidationError

from echo_core.errors import InputError
from echo_core.messages import describe
from echo_orchestrator.inputs.plan_files import shipped_names
from echo_orchestrator.options import Options
from echo_orchestrator.plan import Signed
from echo_orchestrator.runs import folder as files

SUFFIX = ".json"
MAX_BYTES = 8 * 2**20
NAMED_EVIDENCE = ("wikipedia", "practice")


class FrozenFile(Signed):
    flags: Options
    """With paths from the file's own folder. They are not signed: what they lead to is."""


def beside(plan: str) -> Path:
    """For a shipped plan's name, that is in the current folder."""
    return Path(f"{plan.removesuffix('.toml')}.frozen{SUFFIX}")


def is_named(plan: str) -> bool:
    return plan.lower().endswith(SUFFIX) and os.path.isfile(plan)  # noqa: PTH113 - any name


def find(plan: str) -> FrozenFile | None:
    path = plan if is_named(plan) else str(beside(plan))
    return read(Path(path)) if is_named(path) else None


def read(path: Path) -> FrozenFile:
    way_on = "Restore the file that `echo-exam freeze` wrote, or move this one away."
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over 8 MiB, so it is no frozen plan. {way_on}")
    try:
        return FrozenFile.model_validate_json(path.read_text("utf-8-sig", "replace"))
    except ValidationError as error:
        raise InputError(f"{path} is no frozen plan: {describe(error)}. {way_on}") from error


def write(path: Path, kept: Signed, options: Options) -> None:
    def relative(name: str) -> str:
        # A link keeps its own name, by which a corpus is known.
        whole = Path(os.path.abspath(Path(name).expanduser()))  # noqa: PTH100
        return os.path.relpath(whole.parent.resolve() / whole.name, path.parent.resolve())

    flags = _with_paths(options, relative).model_dump(mode="json", exclude_defaults=True)
    file = FrozenFile(**dict(kept), flags=Options(**flags))
    unsaid = {"flags": Options.model_fields.keys() - flags.keys()}
    files.write(path, [file.model_dump_json(indent=2, exclude=unsaid).encode(), b"\n"])


def spelt_out(options: Options) -> Options:
    """In place of a frozen file's name, its plan and flags. The user's own flags go over them."""
    if not is_named(options.plan):
        return options
    path = Path(options.plan)
    home = path.parent.resolve()
    frozen = _with_paths(read(path).flags, lambda name: os.path.normpath(home / name))
    given = options.model_dump(exclude_defaults=True, exclude={"plan"})
    # A file cannot order spending.
    return frozen.model_copy(update={"budget_usd": None, "balance_usd": None} | given)


def _with_paths(options: Options, move: Callable[[str], str]) -> Options:
    paths = {name: Path(move(str(value))) for name, value in options if isinstance(value, Path)}
    plan = options.plan if options.plan in shipped_names() else move(options.plan)
    evidence = tuple(name if name in NAMED_EVIDENCE else move(name) for name in options.evidence)
    return options.model_copy(update={**paths, "plan": plan, "evidence": evidence})
