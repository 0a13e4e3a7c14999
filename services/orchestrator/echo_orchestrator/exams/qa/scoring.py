"""The flags that choose how replies are scored, in a run and in a rescore."""

from collections.abc import Iterator

from pydantic import ValidationError

from echo_core.errors import InputError
from echo_core.firewall import AGREEMENT, RULES, VERIFIERS
from echo_core.messages import describe
from echo_orchestrator.exams.qa.plan import QaPlan, grader_named, policy_named
from echo_orchestrator.exams.qa.verifiers import baselines
from echo_orchestrator.inputs.flags import changed
from echo_orchestrator.options import Options


def with_flags(plan: QaPlan, options: Options, *kept: str) -> QaPlan:
    """`kept` are scored beside the policy too."""
    policy = policy_named(options.policy) if options.policy else plan.policy
    named = (*plan.verifiers, *kept, *(policy_named(one, "verifier") for one in options.verifiers))
    fields: dict[str, object] = {"policy": policy, "verifiers": tuple(dict.fromkeys(named))}
    fields |= baselines.flagged(plan.model_copy(update=fields), options)
    # A threshold is on one verifier's scale.
    is_same = plan.model_copy(update=fields).thresholded == plan.thresholded
    threshold = options.threshold or (plan.threshold if is_same else None)
    grader = grader_named(options.grader or plan.grader)
    try:
        return QaPlan.model_validate(dict(plan, threshold=threshold, grader=grader) | fields)
    except ValidationError as error:
        raise InputError(f"{describe(error)}.") from error


def rescored(plan: QaPlan, options: Options) -> tuple[QaPlan, list[str]]:
    """A scored policy that gives way is still scored."""
    leaves = options.policy and policy_named(options.policy) != plan.policy
    new = with_flags(plan, options, *({plan.policy} - set(RULES.values()) if leaves else ()))
    baselines.require_on_record(plan, new)
    usable = list(dict.fromkeys((*plan.all_verifiers, *VERIFIERS.values(), AGREEMENT)))
    if lacking := [name for name in new.all_verifiers if name not in usable]:
        raise InputError(
            f"This run has no verdicts of {lacking[0]!r}, and a rescore asks no installed "
            f"verifier. Use: {', '.join(usable)}. Or run the plan with `--verifier {lacking[0]}`."
        )
    baselines.require_usable(new)
    new.check_grader(new.grader)
    return new, list(changes(plan, new))


def changes(old: QaPlan, new: QaPlan) -> Iterator[str]:
    if new.policy != old.policy:
        yield changed("policy", [new.policy], [old.policy])
    if set(new.verifiers) - set(old.all_verifiers):
        yield changed("verifiers", new.verifiers, old.verifiers)
    if new.threshold != old.threshold:
        before, after = (str(plan.threshold or "the verifier's own") for plan in (old, new))
        yield changed("threshold", [after], [before])
    if (samples := new.consistency_samples) != old.consistency_samples:
        yield changed("samples", [str(samples)], [str(old.consistency_samples)])
    if new.grader != old.grader:
        yield changed("grader", [new.grader], [old.grader])
