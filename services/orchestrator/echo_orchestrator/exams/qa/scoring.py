"""The flags that choose how replies are scored, in a run and in a rescore."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from echo_core.errors import InputError
from echo_core.firewall import AGREEMENT, RULES, VERIFIERS
from echo_core.messages import describe
from echo_orchestrator.exams.qa.brought import labels, scores
from echo_orchestrator.exams.qa.plan import CALIBRATED, QaPlan, grader_named, policy_named
from echo_orchestrator.exams.qa.records import Record
from echo_orchestrator.exams.qa.selective.calibration import Calibration
from echo_orchestrator.exams.qa.verifiers import baselines
from echo_orchestrator.inputs.flags import changed
from echo_orchestrator.inputs.texts import at_home
from echo_orchestrator.options import Options


def loaded(plan: QaPlan, plan_dir: Path) -> QaPlan:
    """With the calibration that it names."""
    if not isinstance(plan.calibration, str):
        return plan
    made = Calibration.read(plan_dir / at_home(plan.calibration))
    policy = policy_named(made.verifier) if plan.policy == CALIBRATED else plan.policy
    return _valid(plan, policy=policy, **_calibrated(made))


def with_flags(plan: QaPlan, options: Options, *kept: str) -> QaPlan:
    """`kept` are scored beside the policy too."""
    if options.calibration and options.threshold:
        raise InputError("A calibration sets the threshold. Drop --threshold or --calibration.")
    made = Calibration.read(at_home(options.calibration)) if options.calibration else None
    policy = policy_named(options.policy or (made.verifier if made else plan.policy))
    named = (*kept, *(policy_named(one, "verifier") for one in options.verifiers))
    verifiers = tuple(dict.fromkeys((*plan.verifiers, *named, *scores.named(options.scores))))
    fields: dict[str, Any] = {"policy": policy, "verifiers": verifiers}
    fields |= baselines.flagged(plan.model_copy(update=fields), options)
    if made:
        fields |= _calibrated(made)
    elif options.threshold:
        fields |= {"calibration": None, "threshold": options.threshold}
    elif plan.threshold and plan.model_copy(update=fields).thresholded != plan.thresholded:
        if policy == plan.policy:
            raise InputError(
                f"The threshold is that of {plan.thresholded}, and beside a second scored verifier "
                f"only the policy can have one. Add --policy {plan.thresholded}."
            )
        fields["threshold"] = None  # it was on another verifier's scale
    return _valid(plan, grader=grader_named(options.grader or plan.grader), **fields)


def _calibrated(made: Calibration) -> dict[str, Any]:
    is_rule = policy_named(made.verifier) in RULES.values()
    return {"calibration": made, "threshold": None if is_rule else made.threshold}


def _valid(plan: QaPlan, **fields: Any) -> QaPlan:
    try:
        return QaPlan.model_validate(dict(plan, **fields))
    except ValidationError as error:
        raise InputError(f"{describe(error)}.") from error


def rescored(plan: QaPlan, options: Options, stored: Iterable[Record]) -> tuple[QaPlan, list[str]]:
    """A scored verifier that gives way is still scored."""
    if options.labels and options.grader:
        raise InputError(
            "The export has the old grader's grades. Rescore with --grader first, and correct an "
            "export of that."
        )
    staying = with_flags(plan, options).all_verifiers
    new = with_flags(plan, options, *(name for name in plan.all_verifiers if name not in staying))
    records = list(stored) if options.scores or options.labels else []
    new = scores.with_scores(new, options.scores, map(scores.Scorable.of, records))
    baselines.require_on_record(plan, new)
    usable = list(dict.fromkeys((*plan.all_verifiers, *VERIFIERS.values(), AGREEMENT, *new.scores)))
    if lacking := [name for name in new.all_verifiers if name not in usable]:
        raise InputError(
            f"This run has no verdicts of {lacking[0]!r}, and a rescore asks no installed "
            f"verifier. Use: {', '.join(usable)}. Or run the plan with "
            f"`--verifier {lacking[0]}`, or bring its scores with `--scores {lacking[0]}=FILE`."
        )
    asked = {new.policy, *new.verifiers} - {plan.policy, *plan.verifiers}
    fed = any(plan.has_evidence(bank.treatment) for bank in plan.banks)
    if plan.replies and not fed and (hungry := asked.intersection(VERIFIERS.values())):
        raise InputError(
            f"{min(hungry)} holds a reply to evidence, and this run has none. Run its replies "
            "again with --evidence SOURCE."
        )
    baselines.require_usable(new)
    new.check_grader(new.grader)
    if options.judge and plan.replies and (lacking_gold := plan.replies.without_gold):
        raise InputError(
            f"A judge needs the gold answer, and {lacking_gold:,} of the replies in "
            f"{plan.replies.name} had none that can be used. Run a file that has them."
        )
    said = list(changes(plan, new))
    if options.labels:
        new = labels.with_labels(new, options.labels, records)
        said.append(f"grades: the user's corrections in {options.labels.name}")
    return new, said


def changes(old: QaPlan, new: QaPlan) -> Iterator[str]:
    if new.policy != old.policy:
        yield changed("policy", [new.policy], [old.policy])
    if set(new.verifiers) - set(old.all_verifiers):
        yield changed("verifiers", new.verifiers, old.verifiers)
    for name, brought in new.scores.items():
        if brought != old.scores.get(name):
            skipped = f", without {brought.skipped:,} for no reply here" * bool(brought.skipped)
            mapped = ", mapped into 0 to 1" * brought.squashed
            yield f"{name}: the scores in {brought.name}{mapped}{skipped}"
    if (new.threshold, new.calibration) != (old.threshold, old.calibration):
        yield changed("threshold", [_threshold(new)], [_threshold(old)])
    if (samples := new.consistency_samples) != old.consistency_samples:
        yield changed("samples", [str(samples)], [str(old.consistency_samples)])
    if new.grader != old.grader:
        yield changed("grader", [new.grader], [old.grader])


def _threshold(plan: QaPlan) -> str:
    said = str(plan.threshold or "the verifier's own")
    return f"{said} (calibrated for {plan.calibrated.max_wrong:g})" if plan.calibrated else said
