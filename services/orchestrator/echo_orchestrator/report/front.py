"""What every form of a report says about the run itself, in the same words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from echo_core.messages import format_usd
from echo_orchestrator.ledger.terms import Standing
from echo_orchestrator.report.finding import Effect
from echo_orchestrator.report.stored import Report
from echo_orchestrator.report.summary import Account, Condition, Summary
from echo_orchestrator.report.text import UNDEFINED, counted, listed, plural, usd
from echo_orchestrator.report.view import Table, Tone, View

GATE = "The gate is the plan's pass mark: a list of conditions, given below."
SHOWN = "so its gate is only shown. A gate counts only for a preregistered run"
STANDINGS = {
    Standing.PREREGISTERED: "This run is preregistered: its plan and thresholds were fixed before "
    "the first call, so the gate counts.",
    Standing.REPRODUCTION: f"This run is a reproduction: it repeats an earlier one, {SHOWN}, the "
    "first of a plan that was fixed beforehand.",
    Standing.EXPLORATORY: f"This run is exploratory, {SHOWN}: the first of a plan that was fixed "
    "beforehand, and not changed.",
    Standing.PRACTICE: f"This is a practice run, not the exam, {SHOWN}, whose plan was fixed "
    "beforehand.",
}
CLASHES = {
    ("green", Effect.HURTS): "A green gate does not mean that it helps: the plan's conditions "
    "allow the loss that the finding's test shows.",
    ("green", Effect.UNCLEAR): "A green gate does not mean that it helps: the plan's conditions "
    "can hold where the finding's test shows nothing.",
    ("red", Effect.HELPS): "The finding's test shows a gain, but the plan asks for more than that.",
}
"""Where gate and finding seem to disagree."""
NO_PROOF = "That is no proof that there is none."
NO_FINDING = "The release that made this report gave no finding. `echo-exam rescore` adds one."


@dataclass(frozen=True)
class Front:
    tone: Tone
    """The banner's colour."""
    finding: str
    about: str
    verdict: str
    standing: str
    """What the gate is, and whether it counts."""
    conditions: tuple[tuple[str, Condition], ...]
    """Each after its id and plain name."""
    alerts: tuple[str, ...]
    """What is missing from the run."""
    notes: tuple[str, ...]
    """Changes to the plan, declarations, and caveats about models."""
    cost: str
    models: Table
    digests: dict[str, str]


def front(report: Report, view: View) -> Front:
    summary = report.summary
    effect = report.finding.effect if report.finding else None
    conditions = tuple(
        (f"{one.id} ({view.conditions[one.id]})" if one.id in view.conditions else one.id, one)
        for one in report.conditions
    )
    clash = CLASHES.get((report.gate_state, effect), "") if effect else ""
    return Front(
        tone=_tone(report),
        finding=report.finding.text if report.finding else NO_FINDING,
        about=f"{NO_PROOF * (effect is Effect.UNCLEAR)} {view.about}".strip(),
        verdict=f"{_verdict(conditions)} {clash}".strip(),
        standing=f"{GATE * bool(conditions)} {STANDINGS[summary.standing]}".strip(),
        conditions=conditions,
        alerts=tuple(_alerts(summary)),
        notes=(
            *(f"Changed from the plan: {change}" for change in summary.changes),
            *summary.declarations,
            *dict.fromkeys(f"{a.name}: {a.caveat}" for a in _accounts(summary) if a.caveat),
        ),
        cost=_cost(summary),
        models=_models(summary),
        digests={
            "Plan": summary.plan_sha256,
            "Items": summary.items_sha256,
            "Records": summary.records_sha256,
        },
    )


def tone_of(condition: Condition) -> Tone:
    return "good" if condition.holds else "bad" if condition.decided else "plain"


def _tone(report: Report) -> Tone:
    effect = report.finding.effect if report.finding else Effect.UNCLEAR
    if report.gate_state == "undecided":
        return "plain"
    if not report.green or effect is Effect.HURTS:
        return "bad"
    return "good" if effect is Effect.HELPS else "plain"


def _verdict(conditions: Sequence[tuple[str, Condition]]) -> str:
    if not conditions:
        return "This plan has no gate."
    if failed := [name for name, one in conditions if one.decided and not one.holds]:
        return f"The gate is red: {listed(failed)} {plural('does', len(failed))} not hold."
    if undecided := [name for name, one in conditions if not one.holds]:
        return f"The gate is undecided: this run cannot settle {listed(undecided)}."
    return "The gate is green: every condition holds."


def _alerts(summary: Summary) -> Iterator[str]:
    if summary.status == "partial":
        yield f"This run is partial. {summary.stopped or 'It stopped before its end.'}"
    for model in summary.models:
        if model.state == "not_run":
            yield f"{model.name} was not run."
        elif model.state == "cut_short":
            yield f"{model.name} was cut short, at {model.played:,} of {model.planned:,}."


def _cost(summary: Summary) -> str:
    cost = f"Cost: {usd(summary.cost_usd)}"
    cost += "." if summary.budget_usd is None else f", of a budget of {usd(summary.budget_usd)}."
    # A rescore may have inherited its judge's calls.
    for judge in (one for one in summary.judges if one.cost_usd <= summary.cost_usd):
        cost += f" The judge's part is {usd(judge.cost_usd)}, for {counted(judge.calls, 'call')}."
    if summary.unknown_calls:
        calls = counted(summary.unknown_calls, "call")
        cost += (
            f" Of that, {usd(summary.unknown_usd)} is the worst case of {calls} of unknown cost."
        )
    return cost


def _models(summary: Summary) -> Table:
    covered = [
        f"A subscription covered {model.name}, worth {usd(model.estimate_usd)} at list price."
        for model in _accounts(summary)
        if model.estimate_usd is not None
    ]
    return Table(
        title="Models",
        note=" ".join(covered),
        columns=("Model", "State", "Providers", "Items played", "Calls", "Cost (USD)"),
        rows=(
            *(
                _row(model, model.state.replace("_", " "), f"{model.played:,} of {model.planned:,}")
                for model in summary.models
            ),
            *(_row(judge, "judge", UNDEFINED) for judge in summary.judges),
        ),
        labels=3,
    )


def _accounts(summary: Summary) -> tuple[Account, ...]:
    return (*summary.models, *summary.judges)


def _row(account: Account, state: str, played: str) -> tuple[str, ...]:
    providers = ", ".join(account.providers) or UNDEFINED
    cost = format_usd(account.cost_usd)
    name = f"{account.label} ({account.model})" if account.label else account.model
    return name, state, providers, played, f"{account.calls:,}", cost
