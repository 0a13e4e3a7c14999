"""Reads a plan from a shipped name or a TOML file."""

import os
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError, create_model

from echo_core.errors import InputError
from echo_core.suggestions import did_you_mean, nearest
from echo_orchestrator.exam import EXAMS, exam_type
from echo_orchestrator.inputs import plan_faults
from echo_orchestrator.ledger.terms import Limits
from echo_orchestrator.plan import Plan

SHIPPED = Path(__file__).parents[1] / "plans"
STARTER = "own"
"""Shipped to be copied. Its questions are the user's, so shipping it registers nothing."""
MAX_PLAN_BYTES = 2**20


@dataclass(frozen=True)
class PlanFile:
    path: Path
    plan: Plan
    limits: Limits
    declarations: Sequence[str] = ()

    @property
    def is_shipped(self) -> bool:
        """True also for a copy that changes nothing."""
        name = self.plan.name
        return name != STARTER and name in shipped_names() and read_plan(name).plan == self.plan


def shipped_names() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.toml"))


def names_a_folder(name: str) -> bool:
    """A shipped plan's name wins over a folder of that name, which `./NAME` still reaches."""
    return name not in shipped_names() and os.path.isdir(name)  # noqa: PTH112 - as in plan_path


def plan_path(name: str) -> Path:
    path = SHIPPED / f"{name}.toml" if name in shipped_names() else Path(name)
    if not os.path.isfile(path):  # noqa: PTH113 - it also refuses names that no file can have
        raise InputError(
            f"There is no plan {name!r}.{did_you_mean(name, shipped_names())} "
            f"Name a TOML file, or one of: {', '.join(shipped_names())}."
        )
    if path.stat().st_size > MAX_PLAN_BYTES:
        raise InputError(f"{path} is over 1 MiB, so it is no plan. Name a TOML file.")
    return path


def read_plan(name: str) -> PlanFile:
    path = plan_path(name)
    fields = _parse(path)
    try:
        plan, limits = _validate(fields)
    except InputError as error:
        raise InputError(f"{path}: {error} `echo-exam plans NAME` prints a plan.") from error
    if limits.budget_usd is not None:
        raise InputError(f"{path}: a file cannot order spending. Pass --budget-usd instead.")
    return PlanFile(path, plan, limits, plan.renumbered(fields))


def _parse(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        advice = plan_faults.syntax(text, error)
        raise InputError(f"{path} is not TOML in UTF-8: {error}. {advice}") from error


def _validate(fields: dict[str, Any]) -> tuple[Plan, Limits]:
    if fault := next(plan_faults.oversized(fields), None):
        raise InputError(fault)
    if "exam" not in fields:
        near = nearest("exam", fields, cutoff=0.7)
        raise InputError(
            f"There is no key `{near[:60]}`. Did you mean 'exam'?"
            if near
            else plan_faults.slipped(fields, "exam")
            or f"`exam` is missing. Set it to one of: {', '.join(EXAMS)}."
        )
    plan_type = exam_type(fields["exam"]).plan_type
    # One model for the whole file, so that `limits` is among the suggestions.
    file_type = create_model("PlanFile", __base__=plan_type, limits=(Limits, Limits()))
    try:
        file_type.model_validate(fields)
    except ValidationError as error:
        raise InputError(plan_faults.explain(error, file_type)) from error
    given = fields.pop("limits", {})
    limits = Limits.model_validate(given | {"max_calls_given": "max_calls" in given})
    return plan_type.model_validate(fields), limits
