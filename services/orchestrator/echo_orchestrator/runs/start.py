"""From a plan and flags to a new run folder. Nothing here calls a model."""

import contextlib
import os
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from echo_core.digests import file_sha256
from echo_core.errors import InputError
from echo_core.messages import Message
from echo_core.relay import Model
from echo_orchestrator.exam import Prepared, exam_of, exam_type
from echo_orchestrator.inputs.flags import apply_flags, flags_beyond
from echo_orchestrator.inputs.plan_files import PlanFile, names_a_folder, read_plan
from echo_orchestrator.ledger.provenance import source_sha256
from echo_orchestrator.ledger.terms import Standing
from echo_orchestrator.options import Options, Spending
from echo_orchestrator.plan import FrozenPlan, Plan, Science, Signed
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs.build import sha256_of
from echo_orchestrator.runs.preregistration import frozen_file, standing, statement, tries
from echo_orchestrator.runs.sealed import SealedRun, require_outside

RUNS = Path("runs")
NEEDS_BUDGET = (
    "{spec} costs money, and nothing is spent without an order. "
    "Name a cap with --budget-usd (BUDGET=... for make)."
)
COMMON_FIELDS = {"plan", "split", "arms", "limit", *Spending.model_fields}
RERUN_FIELDS = {"plan", "models", *Spending.model_fields}


@dataclass(frozen=True)
class Wanted:
    """What the options name: a shipped plan, a TOML file, a frozen plan, or a run to sit again."""

    options: Options
    source: PlanFile
    earlier: SealedRun | None = None

    @classmethod
    def by(cls, options: Options) -> "Wanted":
        if names_a_folder(options.plan):
            earlier = SealedRun.open(Path(options.plan))
            return cls(options, earlier.source, earlier)
        return cls(options, read_plan(frozen_file.spelt_out(options).plan))

    def ordered(self) -> "Wanted":
        """Refuses ahead of any download. The quotes are checked again before the first call."""
        for model in _called(apply_flags(self.source.plan, frozen_file.spelt_out(self.options))[0]):
            routed = model.spec.startswith("openrouter/") and not model.spec.endswith(":free")
            paid = routed or (model.price and not model.price.free and not self.options.prices)
            if paid and self.options.budget_usd is None:
                raise InputError(NEEDS_BUDGET.format(spec=model.spec))
        return self

    def write(self, out: Path | None) -> files.Run:
        if self.earlier:
            return write_rerun(self.earlier, self.options, out)
        return write_first_run(self.source, self.options, out)


def prepare(source: PlanFile, options: Options) -> Prepared[Any, Any]:
    """The plan with every flag applied, and its sample."""
    plan, changes = apply_flags(source.plan, options)
    exam = exam_type(plan.exam)
    if flags := flags_beyond(options, COMMON_FIELDS | exam.flags):
        raise InputError(f"This exam has no use for {flags}. Leave that out.")
    prepared = exam(plan).prepare(options, source.path.parent)
    if not prepared.items:
        raise InputError(f"The plan's {plan.split} split has no items. Name another --split.")
    return replace(prepared, changes=(*changes, *prepared.changes))


def science_of(prepared: Prepared[Any, Any]) -> Science:
    return Science(
        plan=prepared.plan.model_dump(mode="json"),
        items_sha256=sha256_of(files.as_lines(prepared.items)),
        data_sha256=dict(prepared.data_sha256),
    )


def write_first_run(source: PlanFile, options: Options, out: Path | None) -> files.Run:
    """Of a plan, and under its frozen file if it has one."""
    require_empty(out)
    found, options = frozen_file.find(options.plan), frozen_file.spelt_out(options)
    prepared = prepare(source, options)
    kept = None
    if found and statement.holds(found):
        kept = Signed(statement=found.statement, signature=found.signature)
        prepared = replace(prepared, plan=exam_of(prepared.plan).renewed(kept.statement))
    plan, science = prepared.plan, science_of(prepared)
    changes, said = tuple(prepared.changes), []
    if kept:
        changes = tuple(statement.differences(kept.statement, science, source_sha256()))
        said = list(statement.declarations(kept.statement))
    elif found:
        changes = ("the frozen plan: its signature does not match it", *changes)
    called = _called(plan)
    return _write(
        out or new_folder(plan.name),
        prepared.items,
        plan=science.plan,
        standing=_claim(source, plan, changes, kept),
        changes=changes,
        declarations=(*said, *source.declarations, *prepared.declarations, *stand_ins(called)),
        data_sha256=science.data_sha256,
        limits=options.applied_to(source.limits),
        preregistration=kept,
    )


def write_rerun(earlier: SealedRun, options: Options, out: Path | None) -> files.Run:
    """The same plan, items and recorded inputs. Only the models and the limits may differ."""
    if flags := flags_beyond(options, RERUN_FIELDS):
        raise InputError(
            f"A rerun is the same exam, so it takes no {flags}. For another exam on "
            "the same extracts, use `echo-exam run PLAN --evidence RUN`."
        )
    require_empty(out)
    old = earlier.run
    renewed = old.exam.renewed(old.frozen.statement)
    plan, changes = apply_flags(renewed.asked_again(), options)
    if renewed.asked_again() != renewed:
        changes.append("those scores and corrections: dropped, since the model is asked again")
    folder = out or new_folder(plan.name)
    require_outside(folder, old.folder)
    said = [f"{standing.RERUN}{earlier.name}, with its items and recorded inputs."]
    said += [*plan.renumbered(old.frozen.plan), *stand_ins(_called(plan))]
    return _write(
        folder,
        earlier.recall(old.exam.again),
        plan=plan.model_dump(mode="json"),
        standing=Standing.PRACTICE if plan.practice else Standing.REPRODUCTION,
        changes=(*old.frozen.changes, *changes),
        declarations=tuple(dict.fromkeys((*old.frozen.declarations, *said))),
        data_sha256=old.frozen.data_sha256,
        limits=options.applied_to(earlier.source.limits),
    )


def require_empty(out: Path | None) -> None:
    if out and out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} already holds files. Name a new --out, or `echo-exam resume` it.")


def write_run(folder: Path, items: Sequence[Message], **fields: Any) -> files.Run:
    """`fields` are those of `FrozenPlan`, but for the items' digest."""
    files.write(folder / files.ITEMS, files.as_lines(items))
    frozen = FrozenPlan(items_sha256=file_sha256(folder / files.ITEMS), **fields)
    files.write_plan(folder, frozen)
    return files.Run.open(folder)


def _write(folder: Path, items: Sequence[Message], **fields: Any) -> files.Run:
    """The plan keeps the standing that its claim earns."""
    run = write_run(folder, items, **fields)
    earned, doubt = tries.foreseen(run).standing, standing.doubt(run)
    # Decided here and not in `standing`, because an earlier release's run keeps what it earned.
    if run.frozen.standing in standing.CLAIMS and (why := run.exam.plan.not_held_out):
        earned, doubt = Standing.EXPLORATORY, f"{standing.DOUBT}{run.frozen.standing}: {why}."
    if earned is run.frozen.standing:
        return run
    said = (*run.frozen.declarations, *filter(None, [doubt]))
    files.write_plan(
        folder, run.frozen.model_copy(update={"standing": earned, "declarations": said})
    )
    return files.Run.open(folder)


def _called(plan: Plan) -> list[Model]:
    return [*(plan.models if plan.asks_models else ()), *exam_of(plan).judges()]


def discard_if_unstarted(folder: Path) -> bool:
    """A run that never began leaves nothing behind, so the same command works again.

    One whose folder is gone may have begun.
    """
    receipts = folder / files.RECEIPTS
    if not (folder / files.PLAN).exists() or (receipts.exists() and receipts.stat().st_size):
        return False
    for name in (files.PLAN, files.ITEMS, files.RECEIPTS):
        (folder / name).unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        folder.rmdir()
    return True


def _claim(source: PlanFile, plan: Plan, changes: Sequence[str], kept: Signed | None) -> Standing:
    if plan.practice:
        return Standing.PRACTICE
    if changes or plan.split == "dev" or not (kept or source.is_shipped):
        return Standing.EXPLORATORY
    return Standing.PREREGISTERED


def stand_ins(models: Sequence[Model]) -> list[str]:
    routed = any(model.spec.startswith("openrouter/") for model in models)
    if routed and os.environ.get("OPENROUTER_BASE_URL"):
        return ["OPENROUTER_BASE_URL replaced OpenRouter's own address."]
    return []


def new_folder(name: str) -> Path:
    return RUNS / f"{name}-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
