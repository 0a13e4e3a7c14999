"""Verifiers whose code is not the kit's. What they say is a receipt, which no audit recomputes."""

import asyncio
import contextlib
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from echo_core.digests import digest
from echo_core.errors import InputError, Lost
from echo_core.firewall import ABSTENTION, BASELINES, Claim, Verdict
from echo_core.messages import Failed, Outcome
from echo_orchestrator.exam import Context
from echo_orchestrator.exams.qa.plan import QaPlan
from echo_orchestrator.exams.qa.verifiers import BUILT_IN, failure, fit, too_slow
from echo_orchestrator.exams.qa.verifiers.installed import Installed, entry_point, package_of
from echo_orchestrator.ledger.ledger import NotReached
from echo_orchestrator.runtimes.local import runs_elsewhere

FIREWALL = "the firewall at ECHO_FIREWALL_URL"


class Verified(Outcome):
    outcome: Literal["verified"] = "verified"
    verdict: Verdict


VERIFIED: TypeAdapter[Verified | Failed] = TypeAdapter(
    Annotated[Verified | Failed, Field(discriminator="outcome")]
)


def sources(plan: QaPlan) -> dict[str, str]:
    """For each of the plan's verifiers that would be foreign here and now, whose code it is."""
    names = [name for name in plan.all_verifiers if name not in {*BASELINES, *plan.scores}]
    found = {name: package_of(entry_point(name)) for name in names if name not in BUILT_IN}
    if runs_elsewhere("firewall"):
        found |= {name: FIREWALL for name in names if name in BUILT_IN}
    return found if plan.screens else {}


def require_same(plan: QaPlan) -> None:
    """One run never mixes the verdicts of two sources under one name."""
    now, own = sources(plan), "the kit's own rules"
    for name in sorted(now.keys() | plan.foreign.keys()):
        if now.get(name) != plan.foreign.get(name):
            raise InputError(
                f"This run takes the verdicts of {name} from {plan.foreign.get(name, own)}, and "
                f"here they would come from {now.get(name, own)}. Restore that, or start a new run "
                "of the plan: `--evidence RUN` keeps these extracts."
            )


class Foreign:
    """An installed verifier, or one of the kit's as a firewall elsewhere applies it."""

    def __init__(self, name: str, timeout_s: float) -> None:
        self.name, self._timeout_s = name, timeout_s
        self.installed = None if name in BUILT_IN else Installed(name, timeout_s)
        # Claims queue before the ledger, so that after Ctrl-C only one is still in flight.
        self._turn = asyncio.Lock() if self.installed else contextlib.nullcontext()

    async def verify(self, claim: Claim, context: Context) -> Verdict | Failed:
        """The receipt is found by the reply, so that another reading of it loses no verdict."""
        said = [claim.question, claim.options, claim.reply, [one.text for one in claim.extracts]]
        try:
            async with self._turn:
                done = await context.once(
                    f"verdict/{self.name}/{digest(said)}",
                    claim.model_copy(update={"answer": "", "sentence": "", "statement": ""}),
                    lambda: self._perform(claim, context),
                    VERIFIED,
                    account=f"the verifier {self.name}",
                )
        except NotReached:  # the replies are paid for, so their item stays in the report
            return failure("The run never asked it about this reply.")
        return done.outcome if isinstance(done.outcome, Failed) else done.outcome.verdict

    async def _perform(self, claim: Claim, context: Context) -> Verified | Failed:
        said = await self._ask(claim, context)
        if isinstance(said, Failed):
            return said
        if fault := _nonsense(said, claim):
            return failure(f"Its verdict makes no sense: {fault}.")
        # A verifier decides. It puts no words of its own in the model's mouth.
        output = claim.answer if said.accepted else ABSTENTION
        kept = {"output": output, "reason": fit(said.reason)}
        return Verified(verdict=said.model_copy(update=kept))

    async def _ask(self, claim: Claim, context: Context) -> Verdict | Failed:
        if self.installed:
            return await self.installed.verify(claim, context)
        try:
            async with asyncio.timeout(self._timeout_s):
                return await BUILT_IN[self.name].verify(claim, context)
        except TimeoutError:
            return too_slow(self._timeout_s)
        except (InputError, Lost) as error:
            return failure(str(error))
        except ValueError:
            return failure("The firewall did not answer with one verdict.")


def _nonsense(verdict: Verdict, claim: Claim) -> str | None:
    if verdict.accepted != (verdict.cause == "supported"):
        return f"`accepted` is {verdict.accepted}, and `cause` is {verdict.cause}"
    texts = [text for one in claim.extracts for text in (one.text, one.title)]
    if not all(any(span in text for text in texts) for span in verdict.other_spans):
        return "one of its `other_spans` is in no extract"
    if verdict.extract is None:
        return "it has a `span`, and no `extract`" if verdict.span else None
    if verdict.extract not in range(len(claim.extracts)):
        return f"`extract` counts from 0, and there are {len(claim.extracts)}"
    cited = claim.extracts[verdict.extract]
    if verdict.span and not any(verdict.span in text for text in (cited.text, cited.title)):
        return "its `span` is not in its `extract`"
    return None
