"""From a plan and flags to a new run folder. Nothing here calls a model."""

import asyncio
import contextlib
import os
import secrets
from collections.abc import Awaitable, Callable, Iterable, Sequence, Set
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from echo_core.digests import file_sha256
from echo_core.errors import AuditError, EchoError, InputError
from echo_core.messages import Message, describe
from echo_core.relay import Model
from echo_orchestrator import folder as files
from echo_orchestrator import frozen_file, history, seal, statement
from echo_orchestrator.audit import check_files, check_plan
from echo_orchestrator.exam import Context, Prepared, exam_type
from echo_orchestrator.ledger.journal import reading
from echo_orchestrator.ledger.ledger import Ledger
from echo_orchestrator.options import SINGULAR, Options, Spending
from echo_orchestrator.plan import FrozenPlan, Plan, Science, Signed, Standing
from echo_orchestrator.plan_files import PlanFile, names_a_folder, read_plan
from echo_orchestrator.provenance import source_sha256
from echo_orchestrator.report.build import sha256_of
from echo_orchestrator.services import in_process

RUNS = Path("runs")
NEEDS_BUDGET = (
    "{spec} costs money, and nothing is spent without an order. "
    "Name a cap with --budget-usd (BUDGET=... for make)."
)
COMMON_FIELDS = {"plan", "split", "arms", "limit", *Spending.model_fields}
RERUN_FIELDS = {"plan", "models", *Spending.model_fields}

T = TypeVar("T")


@dataclass(frozen=True)
class Earlier:
    """A run that is as it was sealed, for a new one to draw on."""

    run: files.Run
    name: str
    """For declarations: it fits this run alone, and holds no path."""

    @classmethod
    def open(cls, folder: Path) -> "Earlier":
        run = files.Run.open(folder)
        try:
            sealed = seal.read(folder)
            check_files(folder, sealed)
        except AuditError as error:
            raise AuditError(f"{folder} cannot be used again. {error}") from error
        return cls(run, f"the run whose report has the sha256 {sealed.files[files.REPORT_JSON]}")

    @property
    def source(self) -> PlanFile:
        """Its order to spend, and the balance behind that, were for that run only."""
        limits = self.run.frozen.limits.model_copy(update={"budget_usd": None, "balance_usd": None})
        return PlanFile(self.run.folder / files.PLAN, self.run.exam.plan, limits)

    def recall(self, read: Callable[[Sequence[Any], Context], Awaitable[T]]) -> T:
        """Calls `read` with the run's items and a context that replays its receipts."""

        async def replaying() -> T:
            with reading(self.run.folder / files.RECEIPTS) as journal:
                check_plan(self.run, journal)
                async with in_process() as services:
                    past = Context(Ledger(journal), services, journal.book.quotes)
                    return await read(self.run.read_items(), past)

        return asyncio.run(replaying())


def open_plan(options: Options) -> tuple[PlanFile, Earlier | None]:
    """The plan that the options name, and the run that it is from, if they name one."""
    earlier = Earlier.open(Path(options.plan)) if names_a_folder(options.plan) else None
    return earlier.source if earlier else read_plan(frozen_file.spelt_out(options).plan), earlier


def frozen_from(
    source: PlanFile, earlier: Earlier | None, options: Options, out: Path | None
) -> files.Run:
    return freeze_again(earlier, options, out) if earlier else freeze(source, options, out)


def prepare(source: PlanFile, options: Options) -> Prepared[Any, Any]:
    """The plan with every flag applied, and its sample."""
    plan, changes = apply_flags(source.plan, options)
    exam = exam_type(plan.exam)
    if flags := _flags_beyond(options, COMMON_FIELDS | exam.flags):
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


def freeze(source: PlanFile, options: Options, out: Path | None) -> files.Run:
    require_empty(out)
    found, options = frozen_file.find(options.plan), frozen_file.spelt_out(options)
    prepared = prepare(source, options)
    plan, science = prepared.plan, science_of(prepared)
    kept, changes, said = None, tuple(prepared.changes), []
    if found and statement.holds(found):
        kept = Signed(statement=found.statement, signature=found.signature)
        changes = tuple(statement.differences(found.statement, science, source_sha256()))
        said = list(statement.declarations(found.statement))
    elif found:
        changes = ("the frozen plan: its signature does not match it", *changes)
    return _write(
        out or new_folder(plan.name),
        prepared.items,
        plan=science.plan,
        standing=_standing(source, plan, changes, kept),
        changes=changes,
        declarations=(*said, *prepared.declarations, *_stand_ins(plan)),
        data_sha256=science.data_sha256,
        limits=options.applied_to(source.limits),
        preregistration=kept,
    )


def freeze_again(earlier: Earlier, options: Options, out: Path | None) -> files.Run:
    """The same plan, items and recorded inputs. Only the models and the limits may differ."""
    if flags := _flags_beyond(options, RERUN_FIELDS):
        raise InputError(
            f"A rerun is the same exam, so it takes no {flags}. For another exam on "
            "the same extracts, use `echo-exam run PLAN --evidence RUN`."
        )
    require_empty(out)
    old = earlier.run
    plan, changes = apply_flags(old.exam.plan, options)
    folder = out or new_folder(plan.name)
    require_outside(folder, old)
    said = f"This is a rerun of {earlier.name}, with its items and recorded inputs."
    return _write(
        folder,
        earlier.recall(old.exam.again),
        plan=plan.model_dump(mode="json"),
        standing=Standing.PRACTICE if plan.practice else Standing.REPRODUCTION,
        changes=(*old.frozen.changes, *changes),
        declarations=tuple(dict.fromkeys((*old.frozen.declarations, said, *_stand_ins(plan)))),
        data_sha256=old.frozen.data_sha256,
        limits=options.applied_to(earlier.source.limits),
    )


def _flags_beyond(options: Options, taken: Set[str]) -> str:
    given = options.model_dump(exclude_defaults=True, exclude=set(taken))
    return ", ".join(f"--{SINGULAR.get(name, name)}" for name in given)


def require_outside(folder: Path, run: files.Run) -> None:
    if folder.resolve().is_relative_to(run.folder.resolve()):
        raise InputError(
            f"{folder} is inside the run, whose seal it would break. Name another --out."
        )


def require_empty(out: Path | None) -> None:
    if out and out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} already holds files. Name a new --out, or `echo-exam resume` it.")


def _write(folder: Path, items: Sequence[Message], **fields: Any) -> files.Run:
    files.write(folder / files.ITEMS, files.as_lines(items))
    frozen = FrozenPlan(items_sha256=file_sha256(folder / files.ITEMS), **fields)
    files.write_plan(folder, frozen)
    run = files.Run.open(folder)
    history.note(run)
    return run


def require_order(source: PlanFile, options: Options) -> None:
    """Refuses ahead of any download. The quotes are checked again before the first call."""
    for model in _called(apply_flags(source.plan, frozen_file.spelt_out(options))[0]):
        routed = model.spec.startswith("openrouter/") and not model.spec.endswith(":free")
        if options.budget_usd is None and (routed or (model.price and not model.price.free)):
            raise InputError(NEEDS_BUDGET.format(spec=model.spec))


def _called(plan: Plan) -> list[Model]:
    return [*plan.models, *exam_type(plan.exam)(plan).judges()]


def discard_if_unstarted(folder: Path) -> bool:
    """A run that never began leaves nothing behind, so the same command works again."""
    receipts = folder / files.RECEIPTS
    if receipts.exists() and receipts.stat().st_size:
        return False
    with contextlib.suppress(EchoError):
        history.note(files.Run.open(folder), discarded=True)
    for name in (files.PLAN, files.ITEMS, files.RECEIPTS):
        (folder / name).unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        folder.rmdir()
    return True


def apply_flags(plan: Plan, options: Options) -> tuple[Plan, list[str]]:
    split = options.split or plan.split
    planned = [model.spec for model in plan.models]
    fields: dict[str, Any] = dict(plan, split=split)
    fields["dev_models"] = plan.dev_models if split == "dev" else ()
    changes = []
    if options.models and list(options.models) != planned:
        known = {model.spec: model for model in (*plan.models, *plan.dev_models)}
        specs = dict.fromkeys(options.models)
        fields |= {"models": [known.get(s, {"spec": s}) for s in specs], "dev_models": ()}
        changes.append(changed("models", specs, planned))
    if options.judge and "judge" in fields:
        judges = [fields["judge"].spec] if fields["judge"] else []
        if judges != [options.judge]:
            same = (m for m in (*plan.models, *plan.dev_models) if m.spec == options.judge)
            fields["judge"] = next(same, options.judge)
            changes.append(changed("judge", [options.judge], judges))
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


def _standing(
    source: PlanFile, plan: Plan, changes: Sequence[str], kept: Signed | None
) -> Standing:
    if plan.practice:
        return Standing.PRACTICE
    if changes or plan.split == "dev" or not (kept or source.is_shipped):
        return Standing.EXPLORATORY
    if kept and history.has_sat_frozen(kept.statement.science):
        return Standing.REPRODUCTION
    if exam_type(plan.exam).sat_once and history.has_sat(plan.name):
        return Standing.REPRODUCTION
    return Standing.PREREGISTERED


def _stand_ins(plan: Plan) -> list[str]:
    routed = any(model.spec.startswith("openrouter/") for model in _called(plan))
    if routed and os.environ.get("OPENROUTER_BASE_URL"):
        return ["OPENROUTER_BASE_URL replaced OpenRouter's own address."]
    return []


def new_folder(name: str) -> Path:
    return RUNS / f"{name}-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
