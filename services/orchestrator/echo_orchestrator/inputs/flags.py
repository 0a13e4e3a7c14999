"""What the flags that every exam takes do to a plan, and how a report words a change."""

from collections.abc import Iterable, Sequence, Set
from typing import Any

from pydantic import ValidationError

from echo_core.errors import InputError
from echo_core.messages import describe
from echo_core.relay import Model
from echo_orchestrator.options import SINGULAR, Options
from echo_orchestrator.plan import Plan
from echo_orchestrator.report.text import plural, require_apart


def apply_flags(plan: Plan, options: Options) -> tuple[Plan, list[str]]:
    split = options.split or plan.split
    planned = [model.spec for model in plan.models]
    fields: dict[str, Any] = dict(plan, split=split)
    fields["dev_models"] = plan.dev_models if split == "dev" else ()
    changes = []
    if options.models and not plan.asks_models:
        raise InputError("This run's replies were recorded, so it asks no model. Drop --model.")
    if options.models and list(options.models) != planned:
        known = {model.spec: model for model in plan.all_models}
        specs = dict.fromkeys(options.models)
        fields |= {"models": [known.get(s, {"spec": s}) for s in specs], "dev_models": ()}
        changes.append(changed("models", specs, planned))
    if options.judge and "judge" in fields:
        judges = [fields["judge"].spec] if fields["judge"] else []
        if judges != [options.judge]:
            same = (m for m in plan.all_models if m.spec == options.judge)
            fields["judge"] = next(same, options.judge)
            changes.append(changed("judge", [options.judge], judges))
    if options.replies:
        if options.models:
            raise InputError("--replies asks no model: its file names the systems. Drop --model.")
        fields |= {"models": (), "dev_models": ()}
    if options.arms and options.arms != plan.arms:
        fields["arms"] = options.arms
        changes.append(changed("arms", options.arms, plan.arms or ["all"]))
    if options.limit and options.limit != plan.limit:
        fields["limit"] = options.limit
        items = plural("item", options.limit)
        changes.append(f"limit: only the first {options.limit} {items} of each sample")
    try:
        plan = type(plan).model_validate(fields)
    except ValidationError as error:
        raise InputError(f"{describe(error)}. See `echo-exam run --help`.") from error
    _refuse_repeats(plan.all_models)
    return plan, changes


def _refuse_repeats(models: Sequence[Model]) -> None:
    specs = [model.spec for model in models]
    if repeated := [spec for spec in specs if specs.count(spec) > 1]:
        raise InputError(f"The plan names {repeated[0]} twice. Keep one, or make two plans.")
    require_apart({model.spec: model.label for model in models})


def changed(what: str, new: Iterable[str], old: Iterable[str]) -> str:
    return f"{what}: {', '.join(new)}, in place of {', '.join(old) or 'none'}"


def flags_beyond(options: Options, taken: Set[str]) -> str:
    given = options.model_dump(exclude_defaults=True, exclude=set(taken))
    return ", ".join(f"--{SINGULAR.get(name, name)}" for name in given)
