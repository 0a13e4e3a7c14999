"""ECHO's one path for a question: search, ask, read the answer, verify.

`run`, `ask`, `verify`, `rescore` and an audit all take it, from wherever they join. The steps that
touch the world take a context, and leave receipts. The pure ones take batches.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from echo_core.firewall import (
    ABSTENTION,
    NO_ANSWER,
    SEARCHED,
    Claim,
    Extract,
    FirewallClient,
    Found,
    Search,
    Verdict,
)
from echo_core.grader import Attempt, GraderClient
from echo_core.messages import Failed
from echo_core.relay import Chat, Model, Turn
from echo_orchestrator.exam import Context
from echo_orchestrator.exams.qa import prompts
from echo_orchestrator.exams.qa.plan import QaPlan
from echo_orchestrator.exams.qa.records import Error, Item
from echo_orchestrator.exams.qa.verifiers import BUILT_IN, Rule, baselines
from echo_orchestrator.exams.qa.verifiers.foreign import Foreign
from echo_orchestrator.ledger.ledger import Done
from echo_orchestrator.services import Services

Verdicts = dict[str, Verdict | Error]
"""By verifier."""


@dataclass(frozen=True)
class Reply:
    """What a model said to a question, and the extracts that ECHO found. No gold answer."""

    attempt: Attempt
    extracts: tuple[Extract, ...]
    consulted: Mapping[str, Verdict | Error] = field(default_factory=dict)
    """The verdicts that rest on receipts."""


class Echo:
    def __init__(self, plan: QaPlan) -> None:
        self.plan = plan
        foreign = {name: Foreign(name, plan.verifier_timeout_s) for name in plan.foreign}
        self.installed = [one.installed for one in foreign.values() if one.installed]
        known = BUILT_IN | foreign
        self._verifiers = {name: known[name] for name in plan.all_verifiers if name in known}

    async def load(self) -> None:
        """Raises if an installed verifier cannot start, before any reply is paid for."""
        for one in self.installed:
            await one.load()

    def release(self) -> None:
        for one in self.installed:
            one.end()

    async def search(self, item: Item, context: Context) -> Done[Found]:
        """The key names no model, so all models get the same extracts."""
        if item.recorded:
            return Done(item.recorded, attempts=0, elapsed_s=0, cost_usd=Decimal(0))
        search = Search(question=item.question, sources=self.plan.sources)
        return await context.once(
            f"{item.question_id}/search",
            search,
            lambda: context.services[FirewallClient].search(search),
            SEARCHED,
            account="the search",
        )

    def chat(self, model: Model, item: Item, extracts: Sequence[Extract], max_tokens: int) -> Chat:
        """What `context.ask` puts to the model."""
        turn = Turn(role="user", content=prompts.render(self.plan.prompts, item, extracts))
        return Chat(model=model, messages=(turn,), max_tokens=max_tokens)

    async def read(self, replies: Sequence[Reply], services: Services) -> list[Claim]:
        """A claim is the answer that its reply commits to, without the thoughts around it."""
        attempts = [reply.attempt for reply in replies]
        readings = await services[GraderClient].read(self.plan.rules, attempts)
        return [
            Claim(
                question=reply.attempt.question,
                options=reply.attempt.options,
                reply=reply.attempt.answer,
                answer=reading.answer or "",
                sentence=reading.sentence,
                statement=reading.statement,
                extracts=reply.extracts,
            )
            for reply, reading in zip(replies, readings, strict=True)
        ]

    async def consult(self, reply: Reply, context: Context) -> Reply:
        """Adds the verdicts of the verifiers that are no pure rules."""
        asked = {name: one for name, one in self._verifiers.items() if not isinstance(one, Rule)}
        if not asked:
            return reply
        (claim,) = await self.read([reply], context.services)
        if not claim.answer:  # nothing to verify, and a receipt would count as a call that worked
            return replace(reply, consulted=dict.fromkeys(asked, NO_ANSWER))
        verdicts: Verdicts = {}
        for name, verifier in asked.items():
            said = await verifier.verify(claim, context)
            verdicts[name] = (
                Error(cause="verifier_failed", reason=f"{name} failed. {said.message}")
                if isinstance(said, Failed)
                else self.at_threshold(name, said, claim.answer)
            )
        return replace(reply, consulted=verdicts)

    def at_threshold(self, name: str, verdict: Verdict, answer: str) -> Verdict:
        if not (threshold := self.plan.threshold) or name != self.plan.thresholded:
            return verdict
        accepted = verdict.score >= threshold
        if accepted == verdict.accepted:
            return verdict
        cause, output = ("supported", answer) if accepted else ("unsupported", ABSTENTION)
        side = "passes" if accepted else "fails"
        reason = f"{verdict.reason} Still, its score {side} the threshold of {threshold:.6g}."
        fields = {"accepted": accepted, "cause": cause, "output": output, "reason": reason}
        return verdict.model_copy(update=fields)

    async def verify(
        self,
        replies: Sequence[Reply],
        claims: Sequence[Claim],
        services: Services,
        *,
        all_of_them: bool = False,
    ) -> list[Verdicts]:
        """For each reply of `consult` and its claim, the policy's verdict, and perhaps others'."""
        if not replies:
            return []
        columns: dict[str, Sequence[Verdict | Error]] = {}
        names = [*self._verifiers, *baselines.with_calls(self.plan)]
        for name in names if all_of_them else [self.plan.policy]:
            if isinstance(rule := self._verifiers.get(name), Rule):
                columns[name] = await rule.verify_all(claims, services)
            else:
                columns[name] = [reply.consulted[name] for reply in replies]
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
