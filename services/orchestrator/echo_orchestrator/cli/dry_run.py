"""`run --dry-run`: the same checks as a run and what it would cost, with no model call."""

import asyncio
import tempfile
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from echo_core.errors import EchoError, InputError
from echo_core.game_files import UNCONFINED
from echo_core.messages import format_usd
from echo_orchestrator import statistics
from echo_orchestrator.cli.running import say_why
from echo_orchestrator.cli.terminal import say
from echo_orchestrator.exam import AnyExam, exam_of
from echo_orchestrator.host import OtherWeights
from echo_orchestrator.inputs.flags import apply_flags
from echo_orchestrator.ledger.terms import Limits
from echo_orchestrator.options import Options
from echo_orchestrator.runs.forecast import Forecast, forecast, shortfall
from echo_orchestrator.runs.preflight import Preflight, preflight
from echo_orchestrator.runs.start import Wanted
from echo_orchestrator.runtimes import local
from echo_orchestrator.runtimes.needs import require_extras
from echo_orchestrator.services import over_http

COLUMNS = ("Calls", "Expected USD", "Worst USD", "Whole pairs", "At worst")
UNCHECKED = "Images need no extra. Without it, a service went unchecked, and `local` cannot run:"
AGAINST = 0.25
"""The share of changes that go the wrong way, in the less hopeful case."""


def dry_run(options: Options, runtime: str = "local") -> int:
    wanted = Wanted.by(options)
    source = wanted.source
    say(f"{source.plan.title}\nDry run: no model is called, and nothing is spent.")
    limits = options.applied_to(source.limits)
    problems: list[EchoError] = []
    items: Sequence[Any] = ()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            run = wanted.write(Path(scratch, "run"))
            exam, items = run.exam, run.read_items()
            say(f"Standing: {run.frozen.standing}.")
            say_why(run)
        except EchoError as error:  # the models and the evidence can be checked all the same
            problems.append(error)
            plan = apply_flags(source.plan, options)[0]
            if options.evidence:
                plan = plan.model_copy(update={"evidence": options.evidence})
            exam = exam_of(plan)
    try:
        if runtime == "ray":
            from echo_orchestrator.runtimes.ray import home

            if service := home.service_to_spread(exam):
                home.require_ready(service)
            else:
                say(f"Runtime: local, because {home.NOTHING_TO_SPREAD}.")
                runtime = "local"
        exam.obstacles(items)
    except OtherWeights:
        raise  # the checks below would download them
    except EchoError as error:
        problems.append(error)
    checked = asyncio.run(_check(exam, items, limits))
    if runtime in ("compose", "auto"):  # there the container confines a game
        checked.notes += [f"Outside Compose: {e}" for e in checked.problems if UNCONFINED in str(e)]
        checked.problems = [one for one in checked.problems if UNCONFINED not in str(one)]
    try:
        require_extras(exam)
    except InputError as missing:
        # These checks run on this Python, and a service that lacks its extra says the same.
        checked.problems = [one for one in checked.problems if str(one) != str(missing)]
        if runtime == "local":
            problems.append(missing)
        else:
            checked.notes.append(f"{UNCHECKED}\n{missing}")
    for line in (*checked.notes, *checked.remarks, *exam.announce(items)):
        say(line)
    if items and checked.quotes:
        cap_usd = checked.cap_usd(limits)
        rows = list(forecast(exam, items, checked.quotes, cap_usd))
        _print(rows, limits)
        if cap_usd is not None and (short := shortfall(exam, items, rows, cap_usd)):
            say(f"\n{short}")
    for what, n in exam.pairs(items).items():
        if n:
            say(f"\n{sensitivity(n, what)}")
    if messages := dict.fromkeys(map(str, problems + checked.problems)):
        say("\nThis would stop the run:\n" + "\n".join(f"- {message}" for message in messages))
        return InputError.exit_code
    if checked.paid and limits.budget_usd is None:
        say("\nThe run needs an order to spend: name a cap with --budget-usd.")
    else:
        say("\nNothing found that would stop the run.")
    return 0


def sensitivity(n: int, what: str) -> str:
    """How large an effect a sample of `n` can detect."""
    test = (
        f"for an {statistics.POWER:.0%} chance that a model's exact paired test "
        f"shows it at the {statistics.ALPHA:.0%} level"
    )
    start = f"What this sample can detect ({what}: {n:,}).\n"
    one_way = statistics.detectable_share(n)
    if one_way is None:
        return f"{start}Nothing: even a change in every one is too little {test}. Add more."
    mixed = statistics.detectable_share(n, against=AGAINST)

    def amount(share: float) -> str:
        return f"{100 * share:.3g}% of them (about {round(share * n)})"

    return (
        f"{start}If all changes go one way, ECHO must change the outcome of {amount(one_way)}\n"
        f"{test}.\nIf {AGAINST:.0%} of the changes go the other way, "
        + (f"it must change {amount(mixed)}." if mixed else "no effect is large enough.")
        + "\nA smaller effect may be real and still go unseen."
    )


async def _check(exam: AnyExam, items: Sequence[Any], limits: Limits) -> Preflight:
    with local.services_for(exam.services(), Path("dry-run")) as addresses:
        async with over_http(addresses) as services:
            return await preflight(exam, items, services, limits, limits.balance_usd)


def _print(rows: Sequence[Forecast], limits: Limits) -> None:
    width = max(len(row.model) for row in rows)

    def line(label: str, cells: Sequence[str]) -> None:
        say(label.ljust(width) + "".join(cell.rjust(16) for cell in cells))

    def cells(group: Sequence[Forecast]) -> list[str]:
        items = sum(row.items for row in group)
        return [
            f"{sum(row.calls for row in group):,}",
            f"{sum((row.expected_usd for row in group), Decimal(0)):.4f}",
            f"{sum((row.worst_usd for row in group), Decimal(0)):.4f}",
            f"{sum(row.expected_items for row in group):,} of {items:,}" if items else "",
            f"{sum(row.worst_items for row in group):,} of {items:,}" if items else "",
        ]

    say("")
    line("Model", COLUMNS)
    for row in rows:
        line(row.model, cells([row]))
    line("Total", cells(rows))
    cap = (
        "a run with no cap" if limits.budget_usd is None else f"{format_usd(limits.budget_usd)} USD"
    )
    say(
        f"\nA whole pair is one item with all its arms; the last two columns say how many\n"
        f"{cap} buys.\n"
        "The expected cost guesses at the replies' length, and a model that reasons can "
        "pass it.\nThe worst case has every reply at its token limit, without retries. The cap "
        "holds in either case."
    )
