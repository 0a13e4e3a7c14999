"""`grade`, `verify` and `search`: one line of JSON out for each row in."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Any, TypeVar, get_args

import tenacity
from pydantic import Field, ValidationError

from echo_core.addresses import named_addresses
from echo_core.errors import InputError, Unavailable
from echo_core.firewall import MAX_EXTRACTS, Extract, FirewallClient, Found, Search, Sources
from echo_core.grader import UNANSWERABLE, Attempt, Case, GraderClient, Kind
from echo_core.messages import Failed, Message, describe
from echo_orchestrator.exam import Context
from echo_orchestrator.exams.qa.asking import plan_for
from echo_orchestrator.exams.qa.echo import Echo, Reply, Verdicts
from echo_orchestrator.exams.qa.plan import latest_grader
from echo_orchestrator.exams.qa.prepare import open_sources
from echo_orchestrator.exams.qa.records import Error
from echo_orchestrator.inputs.rows import json_lines
from echo_orchestrator.ledger.ledger import Unrecorded
from echo_orchestrator.runtimes.local import services_for
from echo_orchestrator.services import Services, in_process, over_http

M = TypeVar("M", bound=Message)
T = TypeVar("T")
Row = dict[str, Any]

SEARCH_TRIES = 5


class _Said(Attempt):
    extracts: tuple[Extract, ...] = Field(max_length=MAX_EXTRACTS)


def grade(file: Path, grader_name: str) -> None:
    def shape(row: Row) -> Row:
        gold = UNANSWERABLE if row.get("unanswerable") is True else row.get("gold")
        listed = gold if isinstance(gold, list) or gold is None else [gold]
        return row | {"gold": listed and [_text(one) for one in listed]}

    grader, cases = latest_grader(grader_name), _read(file, Case, shape)
    _print(_using(lambda services: services[GraderClient].grade(grader, cases), "grader"))


def verify(file: Path, policy: str | None) -> int:
    def shape(row: Row) -> Row:
        options = row.get("options")
        row["options"] = list(map(_text, options)) if isinstance(options, list) else None
        if row.get("kind") not in get_args(Kind):  # as in a file of questions
            row["kind"] = "choice" if row["options"] else "short"
        if not isinstance(extracts := row.get("extracts"), list):
            return row
        whole = [_known(e, Extract) if isinstance(e, dict) else {"text": e} for e in extracts]
        return row | {"extracts": whole}

    echo, rows = Echo(plan_for(policy)), _read(file, _Said, shape)

    async def verify_all(services: Services) -> list[Verdicts]:
        await echo.load()
        context, replies = Context(Unrecorded(), services, {}), []
        for row in rows:
            attempt = Attempt(**{name: getattr(row, name) for name in Attempt.model_fields})
            replies.append(await echo.consult(Reply(attempt, row.extracts), context))
        return await echo.verify(replies, services)

    verdicts = [found[echo.plan.policy] for found in _using(verify_all, "grader", "firewall")]
    _print(verdicts)
    return Unavailable.exit_code if any(isinstance(one, Error) for one in verdicts) else 0


def search(file: Path, evidence: Sequence[str]) -> None:
    sources = tuple(open_sources(evidence, Path()))
    searches = _read(file, Search, lambda row: row | {"sources": sources})

    async def search_all(services: Services) -> None:
        await services[FirewallClient].check(Sources(sources=sources))
        for one in searches:
            found = await _search(services[FirewallClient], one)
            print(found.model_dump_json(include={"extracts"}), flush=True)

    _using(search_all, "firewall")


async def _search(firewall: FirewallClient, one: Search) -> Found:
    def outcome(state: tenacity.RetryCallState) -> Any:
        return state.outcome and state.outcome.result()

    retrying = tenacity.AsyncRetrying(
        retry=tenacity.retry_if_result(lambda r: isinstance(r, Failed) and r.remedy == "retry"),
        wait=lambda state: outcome(state).retry_after_s or tenacity.wait_exponential()(state),
        stop=tenacity.stop_after_attempt(SEARCH_TRIES),
        retry_error_callback=outcome,
    )
    found: Found | Failed = await retrying(firewall.search, one)
    if isinstance(found, Failed):
        raise Unavailable(f"The search for {one.question[:80]!r} failed: {found.message}")
    return found


def _read(file: Path, row_type: type[M], shape: Callable[[Row], Row]) -> list[M]:
    rows = []
    for line, row in json_lines(file):
        if "answer" in row:
            row["answer"] = _text(row["answer"])
        try:
            rows.append(row_type.model_validate(_known(shape(row), row_type)))
        except ValidationError as error:
            raise InputError(f"{file}, line {line}: {describe(error)}. Mend that row.") from error
    return rows


def _known(row: Row, row_type: type[Message]) -> Row:
    return {k: v for k, v in row.items() if k in row_type.model_fields and v is not None}


def _text(value: object) -> object:
    return str(value) if type(value) in (int, float) else value


def _using(work: Callable[[Services], Awaitable[T]], *names: str) -> T:
    """As in a run, a service that the user started is used."""

    async def with_services(opening: AbstractAsyncContextManager[Services]) -> T:
        async with opening as services:
            return await work(services)

    if not named_addresses(names):
        return asyncio.run(with_services(in_process(*names)))
    with services_for(set(names), Path("rows")) as addresses:
        return asyncio.run(with_services(over_http(addresses)))


def _print(rows: Iterable[Message]) -> None:
    for row in rows:
        print(row.model_dump_json())
