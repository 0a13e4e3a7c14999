"""Reads a plan from a shipped name or a TOML file."""

import os
import tomllib
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from echo_core.errors import InputError
from echo_core.messages import describe
from echo_orchestrator.exam import exam_type
from echo_orchestrator.plan import Limits, Plan

SHIPPED = Path(__file__).parent / "plans"
MAX_PLAN_BYTES = 2**20


@dataclass(frozen=True)
class PlanFile:
    path: Path
    plan: Plan
    limits: Limits

    @property
    def is_shipped(self) -> bool:
        """True also for a copy that changes nothing."""
        name = self.plan.name
        return name in shipped_names() and read_plan(name).plan == self.plan


def shipped_names() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.toml"))


def names_a_folder(name: str) -> bool:
    """A shipped plan's name wins over a folder of that name, which `./NAME` still reaches."""
    return name not in shipped_names() and os.path.isdir(name)  # noqa: PTH112 - as in plan_path


def plan_path(name: str) -> Path:
    path = SHIPPED / f"{name}.toml" if name in shipped_names() else Path(name)
    if not os.path.isfile(path):  # noqa: PTH113 - it also refuses names that no file can have
        raise InputError(
            f"There is no plan {name!r}. Name a TOML file, or one of: {', '.join(shipped_names())}."
        )
    if path.stat().st_size > MAX_PLAN_BYTES:
        raise InputError(f"{path} is over 1 MiB, so it is no plan. Name a TOML file.")
    return path


def read_plan(name: str) -> PlanFile:
    path = plan_path(name)
    try:
        fields = tomllib.loads(path.read_text("utf-8-sig"))
        limits = Limits.model_validate(fields.pop("limits", {}))
        plan = exam_type(fields.get("exam")).plan_type.model_validate(fields)
    except ValidationError as error:
        raise InputError(
            f"{path}: {describe(error)}. `echo-exam plans NAME` prints one."
        ) from error
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is not TOML in UTF-8: {error}. Mend it, and run again."
        ) from error
    if limits.budget_usd is not None:
        raise InputError(f"{path}: a file cannot order spending. Pass --budget-usd instead.")
    return PlanFile(path, plan, limits)
