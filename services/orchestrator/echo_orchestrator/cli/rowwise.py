"""`grade`, `verify` and `search`: one line of JSON out for each row in."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import tenacity
from pydantic import ValidationError

from echo_core.errors import InputError, Unavailable
from echo_core.firewall import Claim, Extract, FirewallClient, Found, Search, Sources
from echo_core.grader import Case, GraderClient
from echo_core.messages import Failed, Message, describe
from echo_orchestrator.exams.qa.plan import latest_grader, latest_policy
from echo_orchestrator.exams.qa.prepare import open_sources
from echo_orchestrator.inputs.rows import json_lines
from echo_orchestrator.services import Services, in_process

M = TypeVar("M", bound=Message)
T = TypeVar("T")
Row = dict[str, Any]

SEARCH_TRIES = 5


def grade(file: Path, grader_name: str) -> None:
    def shape(row: Row) -> Row:
        gold = row.get("gold")
        listed = gold if isinstance(gold, list) or gold is None else [gold]
        return row | {"gold": listed and [_text(one) for one in listed]}

    grader, cases = latest_grader(grader_name), _read(file, Case, shape)
    _print(_using("grader", lambda services: services[GraderClient].grade(grader, cases)))


def verify(file: Path, policy_name: str) -> None:
    def shape(row: Row) -> Row:
        if not isinstance(extracts := row.get("extracts"), list):
            return row
        whole = [_known(e, Extract) if isinstance(e, dict) else {"text": e} for e in extracts]
        return row | {"extracts": whole}

    policy, claims = latest_policy(policy_name), _read(file, Claim, shape)
    _print(_using("firewall", lambda services: services[FirewallClient].verify(policy, claims)))


def search(file: Path, evidence: Sequence[str]) -> None:
    sources = tuple(open_sources(evidence, Path()))
    searches = _read(file, Search, lambda row: row | {"sources": sources})

    async def search_all(services: Services) -> None:
        await services[FirewallClient].check(Sources(sources=sources))
        for one in searches:
            found = await _search(services[FirewallClient], one)
            print(found.model_dump_json(include={"extracts"}), flush=True)

    _using("firewall", search_all)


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


def _using(name: str, work: Callable[[Services], Awaitable[T]]) -> T:
    async def with_service() -> T:
        async with in_process(name) as services:
            return await work(services)

    return asyncio.run(with_service())


def _print(rows: Iterable[Message]) -> None:
    for row in rows:
        print(row.model_dump_json())
