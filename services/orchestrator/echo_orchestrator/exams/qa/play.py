"""The effects of one question: at most one search and two calls. ECHO's arms need none."""

from dataclasses import dataclass
from decimal import Decimal

from echo_core.firewall import SEARCHED, Extract, FirewallClient, Found, Search
from echo_core.relay import Answered, Chat, Model, Truncated, Turn
from echo_orchestrator.exam import Context, Foreseen
from echo_orchestrator.exams.qa import prompts
from echo_orchestrator.exams.qa.plan import Arm, Bank, QaPlan
from echo_orchestrator.exams.qa.records import Item
from echo_orchestrator.ledger.ledger import Done, Effect

FULL_EXTRACTS = (Extract(title="t" * 64, text="x" * 256),) * 8
EXPECTED_TOKENS = {"short": 100, "choice": 400, "number": 300}
"""Guesses, between a model that answers at once and one that reasons first."""


@dataclass(frozen=True)
class Play:
    model: str
    item: Item
    arms: tuple[Arm, ...]
    search: Done[Found] | None
    replies: dict[Arm, Done[Answered | Truncated]]
    """For M and M+R. After a failed search M+R has none."""

    @property
    def extracts(self) -> tuple[Extract, ...]:
        found = self.search and self.search.outcome
        return found.extracts if isinstance(found, Found) else ()


async def play(plan: QaPlan, bank: Bank, model: Model, item: Item, context: Context) -> Play:
    shown: dict[Arm, tuple[Extract, ...]] = {}
    search = None
    if bank.asks(Arm.M):
        shown[Arm.M] = ()
    if bank.asks(Arm.M_R):
        search = await search_for(plan, item, context)
        if isinstance(search.outcome, Found):
            shown[Arm.M_R] = search.outcome.extracts
    chats = {
        arm: Chat(
            model=model,
            messages=(Turn(role="user", content=prompts.render(plan.prompts, item, extracts)),),
            max_tokens=bank.max_tokens,
        )
        for arm, extracts in shown.items()
    }
    async with context.room_for(chats.values()):
        replies = {
            arm: await context.ask(f"{item.id}/{arm}/{model.spec}", chat)
            for arm, chat in chats.items()
        }
    return Play(model.spec, item, bank.arms, search, replies)


def foresee(plan: QaPlan, bank: Bank, item: Item) -> list[Foreseen]:
    shown = {Arm.M: (), Arm.M_R: FULL_EXTRACTS}
    return [
        Foreseen(
            input_bytes=len(prompts.render(plan.prompts, item, extracts).encode()),
            max_tokens=bank.max_tokens,
            expected_tokens=EXPECTED_TOKENS[item.kind],
        )
        for arm, extracts in shown.items()
        if bank.asks(arm)
    ]


async def search_for(plan: QaPlan, item: Item, context: Context) -> Done[Found]:
    """The key names no model, so all models get the same extracts."""
    if item.recorded:
        return Done(item.recorded, attempts=0, elapsed_s=0, cost_usd=Decimal(0))
    search = Search(question=item.question, sources=plan.sources)
    effect: Effect[Found] = Effect(
        key=f"{item.id}/search",
        request=search,
        perform=lambda _: context.services[FirewallClient].search(search),
        outcomes=SEARCHED,
        account="the search",
    )
    return await context.ledger.once(effect)
