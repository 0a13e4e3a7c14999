"""ECHO for applications: one answer verified, or one question asked."""

import asyncio
import atexit
import warnings
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from os import PathLike, fspath
from pathlib import Path

from pydantic import ValidationError

from echo_core.errors import InputError, Unavailable
from echo_core.firewall import Extract, Search
from echo_core.messages import describe
from echo_exam._runs import Money, Place
from echo_orchestrator.exams.qa import asking, checking
from echo_orchestrator.exams.qa.checking import Checked
from echo_orchestrator.exams.qa.echo import Reply
from echo_orchestrator.exams.qa.prepare import open_sources
from echo_orchestrator.exams.qa.records import Error
from echo_orchestrator.exams.qa.selective import promise
from echo_orchestrator.exams.qa.verifiers import fetch_weights
from echo_orchestrator.options import Options
from echo_orchestrator.runs.engine import Progress
from echo_orchestrator.runtimes import local
from echo_orchestrator.services import Services

_kept = local.KeptServices()
atexit.register(_kept.close)


def verify(
    question: str,
    answer: str,
    extracts: str | Sequence[str | Extract | Mapping[str, object]] | None = None,
    *,
    evidence: Place | Sequence[Place] | None = None,
    options: Sequence[str] = (),
    policy: str | None = None,
    threshold: float | None = None,
    calibration: Place | None = None,
) -> Checked:
    """Holds an answer to your extracts, or to those that ECHO finds in `evidence`.

    A verifier's failure raises Unavailable, and is never a refusal.
    """
    if (extracts is None) == (evidence is None):
        raise InputError("Give either extracts=[…] or evidence=…, such as a folder of documents.")
    flags = {"policy": policy, "threshold": threshold, "calibration": calibration}
    plan = checking.plan_for(Options.from_flags(plan="verify", **flags))
    given = [extracts] if isinstance(extracts, str | Extract | Mapping) else extracts
    row = {"question": question, "answer": answer, "options": options, "extracts": given or ()}
    try:
        reply = checking.Said.model_validate(row).reply
        sources = () if evidence is None else tuple(open_sources(_listed(evidence), Path()))
        search = None if evidence is None else Search(question=question, sources=sources)
    except ValidationError as error:
        raise InputError(f"{describe(error)}.") from error
    promise.warn_of_doubts(plan.model_copy(update={"evidence": sources}), _warn)
    fetch_weights(plan)

    async def work(services: Services) -> Checked | Error:
        found = (await checking.search(search, services)).extracts if search else reply.extracts
        return (await checking.check(plan, [Reply(reply.attempt, found)], services, Progress()))[0]

    with ThreadPoolExecutor(1) as aside:
        checked = aside.submit(asyncio.run, local.using(work, "grader", "firewall")).result()
    if isinstance(checked, Error):
        raise Unavailable(checked.reason)
    return checked


def ask(
    question: str,
    *,
    model: str | None = None,
    evidence: Place | Sequence[Place] = "wikipedia",
    policy: str | None = None,
    threshold: float | None = None,
    calibration: Place | None = None,
    budget_usd: Money | None = None,
    price: str | None = None,
) -> Checked:
    """Does what `echo-exam ask` does. `budget_usd` caps this one call."""
    options = Options.from_flags(
        plan="ask",
        models=[model] if model else None,
        evidence=_listed(evidence),
        policy=policy,
        threshold=threshold,
        calibration=calibration,
        budget_usd=budget_usd,
        prices=price,
    )
    with ThreadPoolExecutor(1) as aside:
        return aside.submit(asking.ask, question, options, _warn, _kept.serve).result()[0].verdict


def _warn(doubt: str) -> None:
    warnings.warn(doubt, stacklevel=1)


def _listed(evidence: Place | Sequence[Place]) -> list[str]:
    return [
        fspath(one) for one in ([evidence] if isinstance(evidence, str | PathLike) else evidence)
    ]
