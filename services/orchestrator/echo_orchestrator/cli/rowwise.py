"""`grade`, `verify` and `search`: one line of JSON out for each row in."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from echo_core.errors import InputError, Unavailable
from echo_core.firewall import FirewallClient, Search, Sources
from echo_core.grader import UNANSWERABLE, Case, GraderClient
from echo_core.messages import Message, describe
from echo_orchestrator.cli.progress import watch_if_long
from echo_orchestrator.cli.terminal import say
from echo_orchestrator.exams.qa import checking
from echo_orchestrator.exams.qa.plan import latest_grader
from echo_orchestrator.exams.qa.prepare import open_sources
from echo_orchestrator.exams.qa.records import Error
from echo_orchestrator.exams.qa.selective import promise
from echo_orchestrator.exams.qa.verifiers import fetch_weights
from echo_orchestrator.inputs.rows import json_lines
from echo_orchestrator.options import Options
from echo_orchestrator.runs.engine import Progress
from echo_orchestrator.runtimes.local import using
from echo_orchestrator.services import Services

M = TypeVar("M", bound=Message)
Row = dict[str, Any]


def grade(file: Path, grader_name: str) -> None:
    def shape(row: Row) -> Row:
        gold = UNANSWERABLE if row.get("unanswerable") is True else row.get("gold")
        listed = gold if isinstance(gold, list) or gold is None else [gold]
        return row | {"gold": listed and [_text(one) for one in listed]}

    grader, cases = latest_grader(grader_name), _read(file, Case, shape)
    grading = using(lambda services: services[GraderClient].grade(grader, cases), "grader")
    _print(asyncio.run(grading))


def verify(file: Path, flags: Options) -> int:
    def shape(row: Row) -> Row:
        options = row.get("options")
        return row | {"options": list(map(_text, options)) if isinstance(options, list) else None}

    plan = checking.plan_for(flags)
    promise.warn_of_doubts(plan, partial(say, error=True))
    replies, progress = [row.reply for row in _read(file, checking.Said, shape)], Progress()
    fetch_weights(plan)

    async def verify_all(services: Services) -> list[checking.Checked | Error]:
        watching = asyncio.create_task(watch_if_long(progress))
        try:
            return await checking.check(plan, replies, services, progress)
        finally:
            watching.cancel()

    verdicts = asyncio.run(using(verify_all, "grader", "firewall"))
    _print(verdicts)
    return Unavailable.exit_code if any(isinstance(one, Error) for one in verdicts) else 0


def search(file: Path, evidence: Sequence[str]) -> None:
    sources = tuple(open_sources(evidence, Path()))
    searches = _read(file, Search, lambda row: row | {"sources": sources})

    async def search_all(services: Services) -> None:
        await services[FirewallClient].check(Sources(sources=sources))
        for one in searches:
            found = await checking.search(one, services)
            print(found.model_dump_json(include={"extracts"}), flush=True)

    asyncio.run(using(search_all, "firewall"))


def _read(file: Path, row_type: type[M], shape: Callable[[Row], Row]) -> list[M]:
    rows, fields = [], row_type.model_fields
    for line, row in json_lines(file):
        if "answer" in row:
            row["answer"] = _text(row["answer"])
        known = {k: v for k, v in shape(row).items() if k in fields and v is not None}
        try:
            rows.append(row_type.model_validate(known))
        except ValidationError as error:
            raise InputError(f"{file}, line {line}: {describe(error)}. Mend that row.") from error
    return rows


def _text(value: object) -> object:
    return str(value) if type(value) in (int, float) else value


def _print(rows: Iterable[Message]) -> None:
    """A citation is one of the row's own extracts, so its number is enough."""
    for row in rows:
        print(row.model_dump_json(exclude={"citation"}))
