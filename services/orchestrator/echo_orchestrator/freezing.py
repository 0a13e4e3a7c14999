"""From a plan and flags to a new run folder. Nothing here calls a model."""

import contextlib
import os
import secrets
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ValidationError

from echo_core.digests import file_sha256
from echo_core.errors import InputError
from echo_core.messages import describe
from echo_core.relay import Model
from echo_orchestrator import folder as files
from echo_orchestrator.exam import exam_type
from echo_orchestrator.options import Options
from echo_orchestrator.plan import FrozenPlan, Plan, Standing
from echo_orchestrator.plan_files import PlanFile

RUNS = Path("runs")
NEEDS_BUDGET = (
    "{spec} costs money, and nothing is spent without an order. "
    "Name a cap with --budget-usd (BUDGET=... for make)."
)


def freeze(source: PlanFile, options: Options, out: Path | None) -> files.Run:
    if out and out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} already holds files. Name a new --out, or `echo-exam resume` it.")
    plan, changes = _apply_flags(source.plan, options)
    prepared = exam_type(plan.exam)(plan).prepare(options, source.path.parent)
    if not prepared.items:
        raise InputError(f"The plan's {plan.split} split has no items. Name another --split.")
    changes += prepared.changes
    folder = out or _new_folder(plan.name)
    files.write(folder / files.ITEMS, files.as_lines(prepared.items))
    frozen = FrozenPlan(
        plan=prepared.plan.model_dump(mode="json"),
        standing=_standing(source, plan, changes),
        changes=tuple(changes),
        declarations=(*prepared.declarations, *_stand_ins(plan)),
        data_sha256=dict(prepared.data_sha256),
        items_sha256=file_sha256(folder / files.ITEMS),
        limits=options.applied_to(source.limits),
    )
    files.write(folder / files.PLAN, [frozen.model_dump_json(indent=2).encode(), b"\n"])
    return files.Run.open(folder)


def require_order(source: PlanFile, options: Options) -> None:
    """Refuses ahead of any download. The quotes are checked again before the first call."""
    for model in _apply_flags(source.plan, options)[0].models:
        routed = model.spec.startswith("openrouter/") and not model.spec.endswith(":free")
        if options.budget_usd is None and (routed or (model.price and not model.price.free)):
            raise InputError(NEEDS_BUDGET.format(spec=model.spec))


def discard_if_unstarted(folder: Path) -> bool:
    """A run that never began leaves nothing behind, so the same command works again."""
    receipts = folder / files.RECEIPTS
    if receipts.exists() and receipts.stat().st_size:
        return False
    for name in (files.PLAN, files.ITEMS, files.RECEIPTS):
        (folder / name).unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        folder.rmdir()
    return True


def _apply_flags(plan: Plan, options: Options) -> tuple[Plan, list[str]]:
    split = options.split or plan.split
    planned = [model.spec for model in plan.models]
    fields = dict(plan) | {"split": split, "dev_models": plan.dev_models if split == "dev" else ()}
    changes = []
    if options.models and list(options.models) != planned:
        known = {model.spec: model for model in (*plan.models, *plan.dev_models)}
        specs = dict.fromkeys(options.models)
        fields |= {"models": [known.get(s, {"spec": s}) for s in specs], "dev_models": ()}
        changes.append(changed("models", specs, planned))
    if options.arms and options.arms != plan.arms:
        fields["arms"] = options.arms
        changes.append(changed("arms", options.arms, plan.arms or ["all"]))
    if options.limit and options.limit != plan.limit:
        fields["limit"] = options.limit
        changes.append(f"limit: only the first {options.limit} items of each sample")
    try:
        plan = type(plan).model_validate(fields)
    except ValidationError as error:
        raise InputError(f"{describe(error)}. See `echo-exam run --help`.") from error
    _refuse_repeats([*plan.models, *plan.dev_models])
    return plan, changes


def _refuse_repeats(models: Sequence[Model]) -> None:
    specs = [model.spec for model in models]
    if repeated := [spec for spec in specs if specs.count(spec) > 1]:
        raise InputError(f"The plan names {repeated[0]} twice. Keep one, or make two plans.")


def changed(what: str, new: Iterable[str], old: Iterable[str]) -> str:
    return f"{what}: {', '.join(new)}, in place of {', '.join(old) or 'none'}"


def _standing(source: PlanFile, plan: Plan, changes: Sequence[str]) -> Standing:
    if plan.practice:
        return Standing.PRACTICE
    if changes or plan.split == "dev" or not source.is_shipped:
        return Standing.EXPLORATORY
    return Standing.PREREGISTERED


def _stand_ins(plan: Plan) -> list[str]:
    routed = any(model.spec.startswith("openrouter/") for model in plan.models)
    if routed and os.environ.get("OPENROUTER_BASE_URL"):
        return ["OPENROUTER_BASE_URL replaced OpenRouter's own address."]
    return []


def _new_folder(name: str) -> Path:
    return RUNS / f"{name}-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
