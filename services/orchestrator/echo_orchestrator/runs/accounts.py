"""The summary of a run: its state and its money, from the book."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import pairwise

from echo_core.messages import format_usd
from echo_core.relay import Quote
from echo_orchestrator.ledger.book import JUDGE_KEY, Attempt, Book, total_usd
from echo_orchestrator.ledger.seen import Seen
from echo_orchestrator.plan import Plan
from echo_orchestrator.report.summary import Account, ModelAccount, Summary
from echo_orchestrator.report.text import counted, listed, usd
from echo_orchestrator.runs.engine import Played
from echo_orchestrator.runs.folder import Run
from echo_orchestrator.runs.preregistration import standing


def summarise(run: Run, book: Book, played: Played, *, items: int, records_sha256: str) -> Summary:
    plan = run.exam.plan
    stopped = book.closed.stopped if book.closed else "The run did not close its ledger."
    unknown = [one for one in book.own_attempts if one.cost_usd is None and one.worst_usd]
    playing: list[Attempt] = []
    judging: list[Attempt] = []
    for (key, _), attempts in book.effects.items():
        (judging if key.startswith(JUDGE_KEY) else playing).extend(attempts)
    return Summary(
        plan=plan.name,
        exam=plan.exam,
        title=plan.title,
        split=plan.split,
        status="partial" if stopped else "complete",
        stopped=stopped,
        standing=standing.of(run, book.sittings),
        changes=run.frozen.changes,
        declarations=tuple(dict.fromkeys(_declarations(run, book))),
        cost_usd=book.own_usd,
        unknown_calls=len(unknown),
        unknown_usd=total_usd(unknown),
        unrepeated_calls=book.count("unknown"),
        budget_usd=book.sittings[-1].limits.budget_usd,
        models=tuple(
            _progress(_account(book, playing, model, plan.model_labels.get(model)), count, items)
            for model, count in played.counts.items()
            if model
        ),
        judges=tuple(
            _account(book, judging, judge.spec, judge.label) for judge in run.exam.judges()
        ),
        plan_sha256=run.plan_sha256,
        items_sha256=run.frozen.items_sha256,
        records_sha256=records_sha256,
    )


def on_record(plan: Plan) -> Iterator[str]:
    for source in dict.fromkeys(plan.recorded.values()):
        names = listed([name for name, by in plan.recorded.items() if by == source])
        yield f"The verdicts of {names} came from {source}. They are recorded, and not recomputed."


def _account(book: Book, among: Iterable[Attempt], model: str, label: str | None) -> Account:
    attempts = [attempt for attempt in among if attempt.account == model]
    estimates = [a.estimate_usd for a in attempts if a.estimate_usd is not None]
    quote = book.quotes.get(model)
    return Account(
        model=model,
        label=label,
        calls=len(attempts),
        cost_usd=total_usd(attempts),
        estimate_usd=sum(estimates, Decimal(0)) if estimates else None,
        providers=tuple(sorted({attempt.provider for attempt in attempts if attempt.provider})),
        caveat=quote.caveat if quote else None,
    )


def _progress(account: Account, played: int, planned: int) -> ModelAccount:
    return ModelAccount(
        **dict(account),
        state="complete" if played == planned else "cut_short" if account.calls else "not_run",
        planned=planned,
        played=played,
    )


def _as_served(seen: Seen, quote: Quote) -> Iterator[str]:
    spec, planned = seen.account, seen.planned()
    if seen.left_out:
        yield f"{spec} refused the plan's {listed(list(seen.left_out))}, so it ran on its default."
    if planned and not (quote.repeatable or quote.subscription or seen.bears_its_name(planned)):
        yield f"The replies of {spec} name another model, {planned}. It was taken for an alias."
    for name, replies in seen.served.items():
        if name != planned:
            calls = counted(replies, "call")
            yield f"{name} answered {calls} to {spec}, in place of {planned}. None is scored."
    if quote.price.free and seen.billed_usd:
        yield f"{spec} passed as free, but its replies stated costs, which are counted."


def _declarations(run: Run, book: Book) -> Iterator[str]:
    yield from standing.declarations(run, book.sittings)
    yield from run.frozen.declarations
    yield from run.exam.plan.renumbered(run.frozen.plan)
    yield from on_record(run.exam.plan)
    for sitting in book.sittings:
        yield from sitting.notes
        yield from sitting.host.runtime.notes
        for service in sitting.host.runtime.elsewhere:
            yield f"The {service} ran at an address that the user named, not under the kit's start."
            if service == "grader":
                yield "Grades are not recorded, so those shown are from the kit's own grader."
        if sitting.retry_unknown:
            yield "A resume was allowed to repeat calls of unknown outcome."
    for spec, quote in book.quotes.items():
        yield from _as_served(book.seen(spec), quote)
    if book.rescored:
        inherited = usd(book.spent_usd - book.own_usd)
        paid = "only its judge" if book.own_usd else "nothing"
        yield (
            "This report was made AFTER THE FACT, by rescoring an earlier run's replies. It paid "
            f"{paid}. What came before it cost {inherited}, and the costs by model are from then."
        )
    for before, after in pairwise(book.sittings):
        if after.rescore and after.plan_sha256 != before.plan_sha256:
            continue
        if before.host.source_sha256 != after.host.source_sha256:
            yield (
                f"The run was resumed under changed source: {before.host.source_sha256[:12]} "
                f"became {after.host.source_sha256[:12]}."
            )
        if (cap_usd := after.limits.budget_usd) not in (None, before.limits.budget_usd):
            was = format_usd(before.limits.budget_usd or Decimal(0))
            yield f"A resume moved the cap from {was} to {format_usd(cap_usd or Decimal(0))} USD."
        for model, quote in after.quotes.items():
            if model in before.quotes and before.quotes[model].identity != quote.identity:
                yield f"{model} was not the same model or build after a resume."
