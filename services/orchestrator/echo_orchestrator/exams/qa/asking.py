"""One question through the firewall, with no answer key. Its calls get receipts like any other."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from echo_core.errors import InputError, Unavailable
from echo_core.firewall import NO_EVIDENCE, Extract
from echo_core.folders import cache_dir
from echo_core.messages import Failed
from echo_orchestrator.exam import Context
from echo_orchestrator.exams.qa import play, prompts
from echo_orchestrator.exams.qa.checking import BANK, Checked, conclude, plan_for
from echo_orchestrator.exams.qa.echo import Echo
from echo_orchestrator.exams.qa.exam import QaExam
from echo_orchestrator.exams.qa.plan import Arm
from echo_orchestrator.exams.qa.prepare import open_sources
from echo_orchestrator.exams.qa.records import Error, Item
from echo_orchestrator.exams.qa.selective import promise
from echo_orchestrator.exams.qa.verifiers import fetch_weights
from echo_orchestrator.inputs.templates import complete
from echo_orchestrator.ledger.entries import Closed, now
from echo_orchestrator.ledger.journal import writing
from echo_orchestrator.ledger.keys import receipt_key
from echo_orchestrator.ledger.ledger import NotReached
from echo_orchestrator.ledger.terms import Limits, Standing
from echo_orchestrator.options import Options, Order
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs.sitting import Sitting
from echo_orchestrator.runs.start import new_folder, write_run
from echo_orchestrator.runtimes import local
from echo_orchestrator.services import over_http

DEFAULT_MODEL = "llama/HuggingFaceTB/SmolLM2-360M-Instruct"
MAX_QUESTION_CHARS = 10_000
MAX_WAIT_S = 120
"""Someone is waiting for the answer."""


@dataclass(frozen=True)
class Asked:
    verdict: Checked
    extracts: tuple[Extract, ...]


def ask(
    question: str, options: Options, warn: Callable[[str], None], serve: local.Serve | None = None
) -> tuple[Asked, Sitting]:
    question = question.encode(errors="replace").decode().strip()
    if not 0 < len(question) <= MAX_QUESTION_CHARS:
        raise InputError(f"Ask a question of 1 to {MAX_QUESTION_CHARS:,} characters, in quotes.")
    item = Item(id="ask/0", bank=BANK.name, kind="short", question=question, gold=())
    run = _run_for(item, options)
    promise.warn_of_doubts(run.exam.plan, warn)
    with local.sitting_for(run, Order(), serve) as sitting:
        try:
            return asyncio.run(_sit(sitting, item)), sitting
        finally:
            sitting.run.exam.release()


def _run_for(item: Item, options: Options) -> files.Run:
    plan = plan_for(
        options,
        models=[{"spec": spec} for spec in options.models or [DEFAULT_MODEL]],
        evidence=open_sources(options.evidence or ["wikipedia"], Path()),
        prompts=complete({}, prompts.DEFAULTS),
    )
    fetch_weights(plan)
    return write_run(
        cache_dir() / "asked" / new_folder(plan.name).name,
        [item],
        plan=plan.model_dump(mode="json"),
        standing=Standing.EXPLORATORY,
        changes=(),
        declarations=(),
        data_sha256={},
        limits=options.applied_to(Limits(max_wait_s=MAX_WAIT_S)),
    )


async def _sit(sitting: Sitting, item: Item) -> Asked:
    with writing(sitting.run.folder / files.RECEIPTS, receipt_key()) as journal:
        async with over_http(sitting.addresses) as services:
            ledger = await sitting.open_ledger([item], journal, services)
            context = Context(ledger, services, journal.book.quotes)
            try:
                return await _answer(cast(QaExam, sitting.run.exam).echo, item, context)
            except NotReached:
                raise Unavailable(ledger.stopped or "The model was not reached.") from None
            finally:
                await journal.append(Closed(at=now(), stopped=ledger.stopped))


async def _answer(echo: Echo, item: Item, context: Context) -> Asked:
    plan, found = echo.plan, (await echo.search(item, context)).outcome
    if isinstance(found, Failed):
        raise Unavailable(f"The search failed. {found.message}")
    if not found.extracts:  # no answer could pass, so no call is paid for
        return Asked(Checked(**dict(NO_EVIDENCE)), ())
    played = await play.play(echo, BANK, plan.models[0], item, context)
    if isinstance(said := played.said(Arm.M_R), Error):
        raise Unavailable(f"The model gave no reply. {said.reason}")
    (verdict,) = await conclude(echo, [played.screened[Arm.M_R_ECHO]], context.services)
    if isinstance(verdict, Error):
        raise Unavailable(verdict.reason)
    return Asked(verdict, found.extracts)
