"""Replies through ECHO outside an exam: no gold answer, and only what was checked is said."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any, get_args

import tenacity
from pydantic import Field, ValidationError, model_validator

from echo_core.errors import InputError, Unavailable
from echo_core.firewall import (
    BASELINES,
    MAX_EXTRACTS,
    READS,
    Extract,
    FirewallClient,
    Found,
    Search,
    Verdict,
)
from echo_core.grader import Attempt, Kind
from echo_core.messages import Failed, describe
from echo_orchestrator import host
from echo_orchestrator.exam import Context
from echo_orchestrator.exams.qa import scoring
from echo_orchestrator.exams.qa.echo import Echo, Reply
from echo_orchestrator.exams.qa.plan import Arm, Bank, QaPlan
from echo_orchestrator.exams.qa.records import Error
from echo_orchestrator.exams.qa.verifiers import foreign
from echo_orchestrator.ledger.ledger import Unrecorded
from echo_orchestrator.options import Options
from echo_orchestrator.runs.engine import Progress
from echo_orchestrator.services import Services

BANK = Bank(name="ask", arms=(Arm.M_R_ECHO,))
QUESTIONS_AT_ONCE = 8
SEARCH_TRIES = 5


class Checked(Verdict):
    """A verdict whose `output` has only the parts of the reply that the extracts support."""

    unchecked: str = ""
    """The rest of an accepted reply."""
    citation: Extract | None = None
    """The extract that an accepted answer rests on."""


class Said(Attempt):
    """A reply with its extracts, as users give them."""

    extracts: tuple[Extract, ...] = Field(max_length=MAX_EXTRACTS)

    @model_validator(mode="before")
    @classmethod
    def _as_given(cls, row: dict[str, Any]) -> dict[str, Any]:
        def shaped(extract: object) -> object:
            if not isinstance(extract, Mapping):
                return extract if isinstance(extract, Extract) else {"text": extract}
            return {k: v for k, v in extract.items() if k in Extract.model_fields and v is not None}

        if row.get("kind") not in get_args(Kind):  # as in a file of questions
            row = row | {"kind": "choice" if row.get("options") else "short"}
        if isinstance(extracts := row.get("extracts"), list | tuple):
            row = row | {"extracts": list(map(shaped, extracts))}
        return row

    @property
    def reply(self) -> Reply:
        attempt = Attempt(**{name: getattr(self, name) for name in Attempt.model_fields})
        return Reply(attempt, self.extracts)


def plan_for(options: Options, **fields: Any) -> QaPlan:
    """What stands in for a plan where there is no exam."""
    fields = {"policy": READS, "evidence": (), "banks": (BANK,)} | fields
    try:
        plan = QaPlan(name="ask", exam="qa", title="One question", **fields)
    except ValidationError as error:
        raise InputError(f"{describe(error)}.") from error
    plan = scoring.with_flags(plan, options)
    if (name := plan.policy) in BASELINES:
        raise InputError(
            f"{name} is a baseline for exams: it needs a run's models, and checks no extract. "
            f"Use `echo-exam run PLAN --policy {name}`, or here reads, contains or supports."
        )
    if plan.calibration and plan.policy != plan.calibrated_verifier:
        raise InputError(
            f"The calibration is of {plan.calibrated_verifier}, and says nothing of {plan.policy}. "
            "Leave out the policy, or the calibration."
        )
    return plan.model_copy(update={"foreign": foreign.sources(plan)})


async def check(
    plan: QaPlan, replies: Sequence[Reply], services: Services, progress: Progress
) -> list[Checked | Error]:
    """It leaves no receipts. The replies to one question take turns, and so share a reading."""
    echo, context = Echo(plan), Context(Unrecorded(), services, {})
    by_question: dict[str, list[int]] = {}
    for number, reply in enumerate(replies):
        by_question.setdefault(reply.attempt.question, []).append(number)
    waiting, consulted = iter(by_question.values()), list(replies)
    progress.step, progress.total = plan.policy, len(replies)

    async def work() -> None:
        for number in (number for numbers in waiting for number in numbers):
            consulted[number] = await echo.consult(replies[number], context)
            progress.done += 1

    try:
        await echo.load()
        await asyncio.gather(*(work() for _ in range(QUESTIONS_AT_ONCE)))
    finally:
        echo.release()
    return await conclude(echo, consulted, services)


async def conclude(
    echo: Echo, replies: Sequence[Reply], services: Services
) -> list[Checked | Error]:
    """The policy's verdict on each reply that `consult` gave."""
    policy, found = echo.plan.policy, list[Checked | Error]()
    claims = await echo.read(replies, services)
    verdicts = await echo.verify(replies, claims, services)
    for claim, verdict in zip(claims, (one[policy] for one in verdicts), strict=True):
        if isinstance(verdict, Error):
            found.append(verdict)
            continue
        fields = dict(verdict)
        if verdict.accepted:
            parts = host.split_reply(claim, verdict, foreign=policy in echo.plan.foreign)
            fields["output"], fields["unchecked"] = parts
            fields["citation"] = (
                None if verdict.extract is None else claim.extracts[verdict.extract]
            )
        found.append(Checked(**fields))
    return found


async def search(one: Search, services: Services) -> Found:
    def outcome(state: tenacity.RetryCallState) -> Any:
        return state.outcome and state.outcome.result()

    retrying = tenacity.AsyncRetrying(
        retry=tenacity.retry_if_result(lambda r: isinstance(r, Failed) and r.remedy == "retry"),
        wait=lambda state: outcome(state).retry_after_s or tenacity.wait_exponential()(state),
        stop=tenacity.stop_after_attempt(SEARCH_TRIES),
        retry_error_callback=outcome,
    )
    found: Found | Failed = await retrying(services[FirewallClient].search, one)
    if isinstance(found, Failed):
        raise Unavailable(f"The search for {one.question[:80]!r} failed: {found.message}")
    return found
